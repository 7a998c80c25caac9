//! Finding and running other programs.

pub mod clang;
pub mod dpcpp;
mod invocation;
pub mod libraries;
mod preprocessor;
pub mod process;
pub mod rocm;
mod search;
pub mod toolkit;

pub use invocation::{Invocation, Tool, as_operand};
pub use search::find;
