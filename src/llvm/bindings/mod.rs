//! LLVM's C API, loaded at run time. This is the crate's only unsafe code.
//!
//! A [`Value`], a [`Type`] or a [`Block`] borrows its [`Module`]. All that may free one takes the
//! module as `&mut`: running passes, emitting, stripping debug information, and erasing, which is
//! [`Module::rewrite`]. So no handle can outlive what it points to. A handle of the wrong kind, or
//! of another module, is a panic.
//!
//! The builder does not check that its operands' types fit, and LLVM may abort on what it is given,
//! so all of this runs in the worker process, where a fault costs one build.
#![allow(unsafe_code)]

#[macro_use]
mod api;
mod builder;
mod debug;
mod machine;
mod module;
mod types;
mod value;

pub use api::{load, set_options, version};
pub use builder::Builder;
pub use debug::{Frame, LineTable};
pub use machine::Machine;
pub use module::Module;
pub use types::{Type, TypeKind};
pub use value::{Block, Opcode, Value};
