//! ptxwatch shows what a GPU kernel compiled to and what each memory instruction costs, with no GPU.
//!
//! The product is the command line; this crate's only public item is [`run`]. Data flows down this
//! list, and `docs/architecture.md` has the reasons.
//!
//! - `cli`: arguments to a `request`, with a file for each command.
//! - `watch` and `session`: saves and keys to background jobs, and their results to updates.
//! - `inspect`: the pipeline, as a list of the steps below.
//! - `front`: source to LLVM IR, or to ready assembly.
//! - `lower`: IR to assembly and the links between them, in a worker process that hosts LLVM.
//! - `sass`: assembly to machine code. Like `front`, it runs the programs that `tools` finds.
//! - `isa`: assembly to a program of lane operations.
//! - `launch`: the block, the grid and the arguments, given or guessed.
//! - `warp`: a program and a launch to memory requests.
//! - `cost` and `measure`: a request to sectors or wavefronts, and their sums over a launch.
//! - `findings`: costs and sampled addresses to what is wrong, why, and a fix.
//! - `inspection`: the results as plain data, which `report` and `tui` show.
//! - `diff`, `explain` and `syntax`: what both of those say about a listing.
//! - `share`: the same data over a socket, for a second screen.

#![deny(clippy::disallowed_methods)]

mod arch;
mod cache;
mod cancel;
mod cli;
mod cost;
mod diagnostic;
mod diff;
mod explain;
mod findings;
mod front;
mod inspect;
mod inspection;
mod isa;
mod launch;
mod limits;
mod lower;
mod measure;
mod names;
mod report;
mod request;
#[cfg(any(test, fuzzing))]
mod robustness;
mod rule;
mod sass;
mod session;
mod share;
mod shared_text;
mod signals;
mod source_line;
mod syntax;
mod text;
mod tools;
mod tui;
mod warp;
mod watch;

pub use cli::run;
#[cfg(fuzzing)]
pub use robustness::feed;
