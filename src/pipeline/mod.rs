//! A request into builds, by the list in [`stages`], and a kernel of a build into its costs.

mod advice;
mod arrays;
mod captured;
mod checking;
mod comments;
mod compile;
mod compiled;
mod costing;
mod counting;
mod demand;
mod detail;
mod fates;
pub mod flags;
mod guesses;
mod kernels;
mod lacks;
mod listing;
mod machine;
mod matrix;
mod profiles;
mod reducing;
mod remedies;
mod rows;
mod sources;
mod stages;
mod totals;
mod tracing;
mod translate;

use std::ffi::OsString;
use std::path::PathBuf;

pub use advice::{Adviser, Depth, applied};
pub use compiled::{Compiled, Late};
pub use costing::{Costed, Progress, Task};
pub use reducing::Reducer;
pub use sources::of_failure as sources_of_failure;
pub use stages::{Order, Products, Stage};
pub use translate::Translation;

use crate::frontend;
use crate::llvm::Lowerer;

/// What is kept warm from one run of the stages to the next.
#[derive(Default)]
pub struct Inspector {
    lowerer: Lowerer,
    /// With the libLLVM that is compared with.
    rival_lowerer: Lowerer,
    memory: frontend::Memory,
}

impl Inspector {
    /// What a build database last added to the preprocessor's flags.
    pub fn project_flags(&self) -> &[OsString] {
        &self.memory.project_flags
    }

    pub fn stand_by(&mut self) {
        self.memory.stand_by();
    }

    pub fn project_files(&self) -> &[PathBuf] {
        &self.memory.project_files
    }
}
