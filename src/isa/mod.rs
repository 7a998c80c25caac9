//! Assembly text to a [`Program`] of lane operations. No I/O, and nothing of LLVM.

pub mod address;
pub mod amdgcn;
mod assembly;
mod builder;
mod dominators;
pub mod eval;
mod fields;
mod fold;
mod function;
mod half;
mod leaks;
pub mod linear;
pub mod liveness;
mod locations;
mod order;
mod pointers;
mod program;
pub mod ptx;
mod rename;
mod rounding;
mod slice;

pub use assembly::{Assembly, Outline, Role, SyntaxError};
pub use fields::{Field, FieldKind};
pub use function::{Func, Inexact, Kind, Relation, Rounding, Ty};
pub use locations::inlining_chains;
pub use program::*;
