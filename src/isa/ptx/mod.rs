//! PTX as clang, nvcc and Triton write it.
//!
//! The reader checks the shape of statements and nothing more, so an instruction that it has never
//! heard of is kept, and its results are unknown.

mod decode;
mod fusion;
mod layout;
mod lexer;

mod locations;
mod operand;
mod parser;
mod pointers;
mod syntax;

pub use locations::inlining_chains;
pub use parser::parse;
pub use syntax::{Function, Module, Role};

use super::{Program, dominators, order, slice};

/// The program of one function, with all that it calls inlined.
pub fn program(module: &Module, function: &Function) -> Program {
    let (mut program, cast_to_global) = decode::decode(module, function);
    order::arrange(&mut program);
    dominators::find_rejoins(&mut program);
    pointers::mark(&mut program, &cast_to_global);
    slice::keep_what_matters(&mut program);
    fusion::fuse(&mut program);
    program
}
