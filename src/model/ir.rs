//! The IR that a front end hands to LLVM, and what LLVM knows of a kernel that its assembly doesn't
//! say.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Space;
use crate::base::shared_text::SharedText;

/// The name that a by-value parameter gets if it has none.
pub const UNNAMED_PARAMETER: &str = "ptxwatch.unnamed";

#[derive(Clone, Serialize, Deserialize)]
pub enum Input {
    /// The text of the user's file: its own lines are the source lines, unless it has debug
    /// information.
    Text(SharedText),
    /// IR that we made of the user's file, and for each of its lines that of the file.
    Translated(SharedText, Vec<u32>),
    /// A module whose source lines are in its debug information.
    Bitcode(PathBuf),
}

/// What the IR knows, and the assembly doesn't say. It is empty for a build with no IR.
#[derive(Default, Serialize, Deserialize)]
pub struct IrFacts {
    /// By the function's symbol.
    pub functions: HashMap<String, FunctionFacts>,
    /// By the instruction's line in the printed IR.
    pub accesses: HashMap<u32, IrAccess>,
    /// The lengths of each shared array, outermost first, by its symbol in the assembly.
    pub dimensions: HashMap<String, Vec<u64>>,
    /// By the kernel's symbol. A name in their paths may still have a number of LLVM's after it.
    pub members: HashMap<String, Vec<Member>>,
}

/// A number or a pointer in a struct that is passed by value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Member {
    pub parameter: usize,
    pub offset: u32,
    /// What follows the parameter's name, as in `.source.strides[1]`.
    pub path: String,
    /// As LLVM spells it.
    pub ty: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct FunctionFacts {
    pub shared: Vec<Variable>,
    pub fields: Vec<Field>,
}

/// A load, a store, an atomic, or a call that is given a pointer.
#[derive(Default, Serialize, Deserialize)]
pub struct IrAccess {
    pub alignment: Option<u32>,
    /// What the source asks for, if this is a plain load of a scalar or a vector.
    pub loaded_bytes: Option<u32>,
    /// Whether it is volatile or atomic.
    pub is_ordered: bool,
    /// The name of the local variable or by-value parameter that its pointer is an offset from.
    pub variable: Option<String>,
    /// The local or shared variable that its pointer is an offset from. Its place is not known.
    pub array: Option<Variable>,
    pub atomic: Option<IrAtomic>,
}

/// An `atomicrmw` or a `cmpxchg`. The names are LLVM's, and are only to be shown.
#[derive(Serialize, Deserialize)]
pub struct IrAtomic {
    /// The operation and the type of an `atomicrmw`, such as `fmax` and `float`.
    pub update: Option<(String, String)>,
    pub is_float_arithmetic: bool,
    pub scope: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub symbol: String,
    pub space: Space,
    pub offset: u64,
    /// `None` for dynamic shared memory.
    pub size: Option<u64>,
}

/// The initial value of a variable in global or constant memory.
#[derive(Clone)]
pub struct Table {
    pub symbol: String,
    /// Zeros follow them, up to `size`.
    pub bytes: Arc<[u8]>,
    pub size: u64,
}

impl Table {
    /// `None` for one of zeros alone, which is there for the host to fill.
    pub fn new(symbol: &str, bytes: Vec<u8>, size: Option<u64>) -> Option<Table> {
        let size = size.unwrap_or(bytes.len() as u64);
        let is_set = bytes.iter().any(|&byte| byte != 0);
        is_set.then(|| Table { symbol: symbol.to_owned(), bytes: bytes.into(), size })
    }
}

/// A parameter that is a scalar, or a scalar within one. Bytes that no field covers have no known
/// type.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub parameter: usize,
    pub offset: u32,
    pub bytes: u32,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum FieldKind {
    Integer,
    Float,
    Pointer,
    Padding,
    /// One value, of a type that only its use can show.
    Word,
}

impl Field {
    pub fn byte_range(self) -> Range<u32> {
        self.offset..self.offset.saturating_add(self.bytes)
    }
}
