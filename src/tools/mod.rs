//! Finding and running other programs.

pub mod clang;
pub mod process;
pub mod rocm;
pub mod toolkit;
