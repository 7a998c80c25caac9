//! Finding and running other programs.

pub mod clang;
pub mod dpcpp;
pub mod git;
mod invocation;
pub mod libraries;
pub mod llvm_tools;
mod preprocessor;
pub mod process;
pub mod ptxas;
pub mod python;
pub mod rocm;
mod search;
pub mod standby;
pub mod toolkit;

pub use invocation::{Invocation, Tool, as_operand};
pub use search::find;
