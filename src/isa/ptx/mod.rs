//! PTX as clang, nvcc and Triton write it.
//!
//! The reader checks the shape of statements and nothing more, so an instruction that it has never
//! heard of is kept, its results are unknown, and any address in it gets a row.

mod decode;
mod fusion;
mod layout;
mod lexer;

mod operand;
mod parser;
mod syntax;
mod vectors;

pub use parser::parse;
pub use syntax::{Function, Module};

use super::{Outline, Program, dominators, order, pointers, slice};

/// The program of one function, with all that it calls inlined.
pub fn program(module: &Module, function: &Function) -> Program {
    let (mut program, cast_to_global) = decode::decode(module, function);
    order::arrange(&mut program);
    dominators::find_rejoins(&mut program);
    pointers::mark(&mut program, &cast_to_global, |argument| argument.ty.bits == 64);
    slice::keep_what_matters(&mut program);
    fusion::fuse(&mut program);
    program
}

pub fn outline(module: &Module, function: &Function) -> Outline {
    let name = |name: &String| if name.contains("_param_") { String::new() } else { name.clone() };
    let extent = |own: &&Function| (own.symbol.clone(), own.first_line..=own.last_line);
    Outline {
        symbol: function.symbol.clone(),
        is_kernel: function.is_kernel,
        parameters: function.parameters.iter().map(|parameter| name(&parameter.name)).collect(),
        reachable: module.reachable(function).iter().map(extent).collect(),
        required_block: function.required_block,
        most_threads: function.most_threads,
    }
}
