//! Assembly text to a [`Program`] of lane operations. No I/O, and nothing of LLVM.

pub mod address;
mod dominators;
mod function;
pub mod linear;
mod order;
mod program;
pub mod ptx;
mod slice;

pub use function::{Func, Kind, Relation, Rounding, Ty};
pub use program::*;
