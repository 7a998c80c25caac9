//! The IR that a front end hands to LLVM, and what LLVM knows of a kernel that its assembly doesn't say.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Space;
use crate::base::shared_text::SharedText;

/// The name that a by-value parameter gets if it has none.
pub const UNNAMED_PARAMETER: &str = "ptxwatch.unnamed";

#[derive(Clone, Serialize, Deserialize)]
pub enum Input {
    /// The text of the user's file: its own lines are the source lines, unless it has debug information.
    Text(SharedText),
    /// IR that we made of the user's file, and for each of its lines that of the file.
    Translated(SharedText, Vec<u32>),
    /// A module whose source lines are in its debug information.
    Bitcode(PathBuf),
}

/// What the IR knows of a kernel, and its assembly doesn't say.
#[derive(Default, Serialize, Deserialize)]
pub struct IrFacts {
    pub shared: Vec<Variable>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Variable {
    pub symbol: String,
    pub space: Space,
    pub offset: u64,
    /// `None` for dynamic shared memory.
    pub size: Option<u64>,
}

/// A parameter that is a scalar, or a scalar within one. Bytes that no field covers have no known type.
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
    pub fn span(self) -> Range<u32> {
        self.offset..self.offset.saturating_add(self.bytes)
    }
}
