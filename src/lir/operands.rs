//! Memory operands: what a decoder says of each, and their numbers.
//!
//! Findings read these attributes and never an opcode, so they hold for every instruction set.

use std::collections::BTreeMap;

use super::{Program, Ty};

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub route: Route,
    pub ordering: Ordering,
    pub is_vector: bool,
    /// Whether it saves or restores a register for which there was no room.
    pub is_spill: bool,
    /// Whether it is, or came of, a `wmma` load or store, whose lanes the user cannot rearrange.
    pub is_fragment: bool,
    /// Whether its data goes from memory to memory, and through no register.
    pub is_copy: bool,
    /// What the PTX states, if ptxas is expected to fuse its neighbours into it.
    pub unfused_bytes: Option<u32>,
    pub atomic: Option<Atomic>,
    /// `None` where the instruction set doesn't spell it out.
    pub scope: Option<Scope>,
}

/// The way that an access takes to memory.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Route {
    /// A load, a store or an atomic with no hint.
    Plain,
    /// Through the cache for data that nothing writes.
    ReadOnly,
    /// One load for the warp, whose lanes must all have one address.
    Uniform,
    /// Through a buffer descriptor, which decides the space.
    Descriptor,
    /// A load of AMD's whose lanes exchange what they read.
    Transposed,
    /// With a cache hint, or through a unit of its own, as a texture or an asynchronous copy is.
    #[default]
    Other,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ordering {
    #[default]
    Weak,
    Volatile,
    /// Relaxed, or stronger.
    Atomic,
}

#[derive(Clone, Copy)]
pub struct Atomic {
    pub operation: AtomicOperation,
    /// `None` for a type that the engine cannot compute in, such as a pair of halves.
    pub ty: Option<Ty>,
    pub is_float: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AtomicOperation {
    Add,
    Exchange,
    CompareAndSwap,
    Other,
}

/// The threads that an access is coherent with.
#[derive(Clone, Copy)]
pub enum Scope {
    Block,
    Cluster,
    Device,
    System,
}

impl Attributes {
    pub fn is_compare_and_swap(self) -> bool {
        self.atomic.is_some_and(|atomic| atomic.operation == AtomicOperation::CompareAndSwap)
    }
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Scope::Block => "block",
            Scope::Cluster => "cluster",
            Scope::Device => "device",
            Scope::System => "system",
        }
    }
}

/// Gives each site its operand. A function that is called twice has two sites for each operand.
pub fn number(program: &mut Program) {
    let mut operands: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, site) in program.sites.iter().enumerate() {
        operands.entry((site.line, site.statement, site.direction)).or_default().push(index);
    }
    program.operands = operands.into_values().collect();
    for (operand, sites) in program.operands.iter_enumerated() {
        sites.iter().for_each(|&site| program.sites[site].operand = operand);
    }
}
