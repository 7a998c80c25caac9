//! Stopping work that a newer save or key has made pointless.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::base::limits;

#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

#[derive(Debug, PartialEq, Eq)]
pub enum NoAnswer {
    Cancelled,
    TimedOut,
    Disconnected,
}

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Waits for a child process's answer. A cancel counts only once `grace` has passed.
    pub fn wait<T>(&self, answers: &Receiver<T>, grace: Duration) -> Result<T, NoAnswer> {
        let (start, limit) = (Instant::now(), limits::compile_time());
        loop {
            match answers.recv_timeout(Duration::from_millis(10)) {
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Disconnected) => return Err(NoAnswer::Disconnected),
                Err(_) if start.elapsed() > limit => return Err(NoAnswer::TimedOut),
                Err(_) if self.is_set() && start.elapsed() > grace => {
                    return Err(NoAnswer::Cancelled);
                }
                Err(_) => {}
            }
        }
    }
}

impl std::fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            NoAnswer::Cancelled => f.write_str("was cancelled"),
            NoAnswer::TimedOut => write!(
                f,
                "ran past the limit of {} s, which {} sets",
                limits::compile_time().as_secs(),
                limits::SECONDS_VARIABLE
            ),
            NoAnswer::Disconnected => f.write_str("stopped without an answer"),
        }
    }
}
