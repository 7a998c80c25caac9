//! Finding and running other programs.

pub mod clang;
pub mod dpcpp;
pub mod process;
pub mod rocm;
pub mod toolkit;
