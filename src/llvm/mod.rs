//! LLVM IR to assembly, with links between them.
//!
//! LLVM aborts on ordinary mistakes and can hang, so it lives in a worker process that is kept warm
//! between saves. [`Lowerer`] is the parent's side, and [`serve`] the worker's.

mod bindings;
mod clauses;
mod client;
mod clusters;
mod cuts;
pub mod extract;
mod facts;
mod fields;
mod ir_text;
mod job;
mod lds;
mod members;
mod newer;
mod passes;
mod pipeline;
mod preview;
mod ptx_version;
mod retarget;
mod tags;
mod target;
mod trace;
pub mod tweaks;
mod worker;

pub use client::{Lowerer, WORKER_COMMAND};
pub use job::{Cut, Job, Lowered, Part, Traced, Tracing};
pub use worker::serve;
