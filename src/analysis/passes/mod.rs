//! What each pass did to a kernel's accesses, and where two compilers part.

mod changes;
mod parting;
mod words;

pub use changes::{between, of_step};
pub use parting::parting;
