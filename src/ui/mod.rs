//! The fronts, which show a `model` and compute no cost.

pub mod cli;
mod diff;
mod explain;
mod expression;
mod lsp;
mod picture;
mod report;
#[cfg(any(test, fuzzing))]
pub mod robustness;
mod syntax;
mod tui;
