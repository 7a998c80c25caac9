//! LLVM's C API, loaded at run time. This is the crate's only unsafe code.
//!
//! Handles are plain copies of LLVM's pointers, valid while their [`Module`] lives and, for an
//! instruction, until it is erased. The types don't enforce that, so they are used only inside the
//! worker process, where a fault costs one build.
#![allow(unsafe_code)]

#[macro_use]
mod api;
mod builder;
mod debug;
mod machine;
mod module;
mod types;
mod value;

pub use api::{load, version};
pub use builder::Builder;
pub use debug::{Frame, LineTable};
pub use machine::Machine;
pub use module::Module;
pub use types::{Type, TypeKind};
pub use value::{Block, Opcode, Value};
