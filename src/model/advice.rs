//! What a finding suggests trying, and the change to the source that has been shown to mend it.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Load, Space};

/// The language that advice is worded in.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Dialect {
    Cuda,
    Hip,
    OpenCl,
    Sycl,
    Triton,
    Numba,
    Ir,
    /// Assembly, or a binary, whose source may be in any language.
    Bare,
}

/// What is worth trying for a finding.
#[derive(Clone, Default)]
pub enum Lead {
    #[default]
    None,
    /// Each run of accesses that could be one, by the assembly's line of the first and its width.
    Narrow(Vec<(u32, u32)>),
    /// A store that could leave its loop.
    Repeated,
    /// An access that could have this space.
    Generic(Space),
    /// A variable whose address goes to a call.
    Escaping,
    /// An array whose index comes of no data, so that a compiler may unroll it away.
    Counted,
    /// The parameters that are only read, each with the assembly's lines that read it.
    OnlyRead(Vec<(usize, Vec<u32>)>),
    Layouts(Layouts),
    /// A reduction that is mended by another order of its steps.
    Tree,
    /// Arguments of a Triton kernel, each with a power of two that divides it.
    Multiples(Vec<(String, u64)>),
    /// Launch bounds to try, each as its threads and its blocks.
    Bounds(Vec<(u32, Option<u32>)>),
}

/// Better layouts of a shared array.
#[derive(Clone)]
pub struct Layouts {
    /// As the source has it.
    pub name: String,
    /// In bytes. Without IR, that of the narrowest access.
    pub element: u64,
    /// The best first, each with the words for it.
    pub ranked: Vec<(Layout, String)>,
    /// Whether the best leaves no conflict.
    pub clears_all: bool,
    /// What to do if none can be given as a patch.
    pub otherwise: Option<String>,
}

/// All lengths are in bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Padded {
        row: u64,
        pad: u64,
    },
    /// A row's number, shifted and masked, is XORed into the numbers of its pieces.
    Swizzled {
        row: u64,
        piece: u64,
        shift: u32,
        mask: u64,
    },
}

impl Layout {
    /// Where the byte at `at` goes.
    pub fn place(self, at: u64) -> u64 {
        match self {
            Layout::Padded { row, pad } => at + at / row * pad,
            Layout::Swizzled { row, piece, shift, mask } => {
                at ^ ((((at / row) >> shift) & mask) * piece)
            }
        }
    }
}

/// New text for some bytes of a file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub file: PathBuf,
    pub bytes: Range<usize>,
    pub text: String,
}

/// What a file holds in a trial.
#[derive(Clone)]
pub struct Edited {
    pub file: PathBuf,
    pub bytes: Vec<u8>,
}

/// It has been compiled and costed.
#[derive(Serialize, Deserialize)]
pub struct Patch {
    pub edits: Vec<Edit>,
    /// In the unified format.
    pub diff: String,
    /// The traffic, the floor and the occupancy, before and after.
    pub effect: String,
    /// The time that it takes off each unit.
    pub saving: Load,
    /// What must be true of the program for it to keep its meaning.
    pub promise: Option<String>,
}

impl Edit {
    pub fn collides(&self, other: &Edit) -> bool {
        let (a, b) = (&self.bytes, &other.bytes);
        self.file == other.file && (a.start == b.start || (a.start < b.end && b.start < a.end))
    }
}
