//! A thread on which one job runs and only the newest waits.

use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use crate::base::cancel::Cancel;

type Job<State> = Box<dyn FnOnce(&mut State) + Send>;

pub struct Newest<State> {
    running: Option<(Sender<Job<State>>, JoinHandle<()>)>,
    latest: Cancel,
}

impl<State: Send + 'static> Newest<State> {
    /// The jobs share `state`.
    pub fn start(mut state: State) -> Self {
        let (sender, jobs) = mpsc::channel::<Job<State>>();
        let thread = thread::spawn(move || jobs.iter().for_each(|job| job(&mut state)));
        Newest { running: Some((sender, thread)), latest: Cancel::default() }
    }

    /// Cancels every earlier job.
    pub fn submit(&mut self, job: impl FnOnce(&mut State, &Cancel) + Send + 'static) {
        std::mem::take(&mut self.latest).set();
        let cancel = self.latest.clone();
        let unless_cancelled = move |state: &mut State| {
            if !cancel.is_set() {
                job(state, &cancel);
            }
        };
        if let Some((sender, _)) = &self.running {
            let _ = sender.send(Box::new(unless_cancelled));
        }
    }
}

impl<State> Drop for Newest<State> {
    fn drop(&mut self) {
        self.latest.set();
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
