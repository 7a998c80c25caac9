//! The lane program that every instruction set is decoded into, and the analyses of it. No I/O.

pub mod address;
pub mod builder;
pub mod dominators;
pub mod eval;
pub mod fields;
pub mod fold;
mod function;
mod half;
pub mod idioms;
pub mod leaks;
pub mod linear;
pub mod liveness;
pub mod operands;
pub mod order;
pub mod pointers;
mod program;
pub mod reach;
pub mod rename;
mod rounding;
mod signal;
mod site;
pub mod slice;
pub mod slope;
pub mod waiting;
pub mod work;

pub use function::{Func, Inexact, Kind, Relation, Rounding, Ty};
pub use program::*;
pub use signal::{CLUSTER_BARRIER, Signal};
pub use site::{Shape, Site};
