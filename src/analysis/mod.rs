//! A program into its launch, its costs and its findings. No I/O.

pub mod cost;
pub mod edits;
pub mod findings;
pub mod launch;
pub mod measure;
pub mod passes;
pub mod time;
