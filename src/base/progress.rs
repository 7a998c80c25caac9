//! The slow step that is under way, for whichever front is waiting for it.

use std::sync::{Mutex, PoisonError};

static STEPS: Mutex<Vec<&str>> = Mutex::new(Vec::new());

/// The step lasts as long as this does.
pub struct Step(&'static str);

pub fn begin(words: &'static str) -> Step {
    STEPS.lock().unwrap_or_else(PoisonError::into_inner).push(words);
    Step(words)
}

pub fn current() -> Option<&'static str> {
    STEPS.lock().unwrap_or_else(PoisonError::into_inner).last().copied()
}

impl Drop for Step {
    fn drop(&mut self) {
        let mut steps = STEPS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(at) = steps.iter().position(|own| *own == self.0) {
            steps.remove(at);
        }
    }
}
