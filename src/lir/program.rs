//! A kernel as the warp engine runs it: blocks of operations on numbered registers.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;

use super::reach::{Home, Reach};
use super::slice::Unsliced;
use super::{Func, Signal, Site, Ty};
use crate::model::{Field, Mask, OperandId, Space, Table, Variable};
use crate::target::{Hardware, Isa};

pub type Reg = u32;
pub type BlockId = usize;
/// Always holds 0, and stands in for an operand that an operation doesn't have.
pub const ZERO: Reg = 0;

#[derive(Default)]
pub struct Program {
    /// What it was decoded from.
    pub isa: Isa,
    pub hardware: Hardware,
    /// In running order: a block comes after all that lead to it, and a loop before its exits.
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub registers: usize,
    pub constants: Vec<(Reg, u64)>,
    pub sites: Vec<Site>,
    /// The sites of each memory operand.
    pub operands: IndexVec<OperandId, Vec<usize>>,
    pub calls: Vec<Call>,
    pub arguments: Vec<Argument>,
    /// The bytes of each parameter, and what is known of their types.
    pub parameter_sizes: Vec<u32>,
    /// Where each starts in AMD's argument segment, if the code reads that at a computed index.
    pub parameter_offsets: Vec<u32>,
    pub fields: Vec<Field>,
    /// The symbols of the variables in global memory.
    pub globals: Vec<String>,
    /// The variables in shared, local and constant memory.
    pub variables: Vec<Variable>,
    /// Whether the kernel reads the thread's index, and the block's index or count, in x, y and z.
    pub reads_thread: [bool; 3],
    pub reads_block: [bool; 3],
    /// The initial values of its variables in global and constant memory.
    pub tables: Vec<Table>,
    /// Whether the code makes generic addresses in shared memory.
    pub has_shared_window: bool,
    /// Whether an address or a branch may depend on what is loaded from shared memory.
    pub reads_shared_back: bool,
    /// Whether other blocks of its cluster may reach into its shared memory.
    pub spans_cluster: bool,
    pub unsliced: Arc<Unsliced>,
    /// The constants of the unsliced code that are where a variable starts.
    pub anchors: Vec<(Reg, Home)>,
    pub(super) reach: OnceLock<Reach>,
    /// The block and the place in it of each step that writes a register.
    pub(super) writers: OnceLock<HashMap<Reg, Vec<(BlockId, usize)>>>,
}

/// A call in the code, whether or not the function's body is there to be followed.
pub struct Call {
    pub line: u32,
    /// Whether it is of `printf`, which takes its arguments in an array on the stack.
    pub is_print: bool,
}

pub struct Block {
    pub steps: Vec<Step>,
    pub terminator: Terminator,
    /// How many instructions of the assembly the block stands for.
    pub instructions: u32,
    /// For each pipe, what a warp that runs it certainly asks.
    pub work: [u32; super::work::PIPES],
    /// The first block that every path from this one passes through, where there is one.
    pub rejoin: Option<BlockId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Terminator {
    Jump(BlockId),
    Branch {
        condition: Reg,
        then: BlockId,
        otherwise: BlockId,
    },
    Exit,
    /// The kernel dies here, so no launch that can be profiled takes this path.
    Trap,
    /// A call that was too deep or too large to follow.
    GiveUp,
}

/// The blocks from `header` to `latch`. Every way back to the header goes through the latch.
#[derive(Clone, Copy)]
pub struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub op: Op,
    /// Only lanes where this register is not 0 take part.
    pub guard: Option<Reg>,
    pub line: u32,
}

#[derive(Clone, Copy)]
pub enum Op {
    Compute {
        func: Func,
        ty: Ty,
        to: Reg,
        from: [Reg; 3],
    },
    Special {
        to: Reg,
        which: Special,
    },
    Argument {
        to: Reg,
        index: usize,
    },
    /// A result that we cannot know. If `is_uniform`, it is the same in all lanes.
    Unknown {
        to: Reg,
        is_uniform: bool,
    },
    /// `among` says which lanes each lane looks at.
    CrossLane {
        func: CrossLane,
        to: Reg,
        value: Reg,
        among: Reg,
    },
    /// A request to be costed. `extent` is the stride, size or source that the site's shape asks
    /// for.
    Access {
        site: usize,
        at: Address,
        extent: Reg,
    },
    /// The data of a load or a store, apart from its cost.
    Read {
        to: Reg,
        at: Address,
        ty: Ty,
    },
    Write {
        value: Reg,
        at: Address,
        ty: Ty,
    },
    /// Code that we cannot see may have written to local memory.
    ForgetLocals,
    /// No access moves across it. What it does to other warps is a signal of its own.
    Barrier,
    /// A numbered barrier has its number for an address.
    Signal {
        signal: Signal,
        at: Address,
        value: Reg,
    },
    /// An instruction that we don't compute reads this.
    Use {
        value: Reg,
    },
}

#[derive(Clone, Copy)]
pub struct Address {
    /// `None` for a generic address.
    pub space: Option<Space>,
    pub base: Reg,
    pub offset: i64,
}

#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    /// The bytes of dynamic shared memory, which are unknown unless the launch gives them.
    DynamicShared,
    /// What the launch says of the tensor copy on this line: a box, packed into one word.
    Box,
}

#[derive(Clone, Copy)]
pub enum CrossLane {
    /// The value of lane number `among`.
    Gather,
    /// The mask of lanes whose value is not 0.
    Ballot,
    /// The mask of lanes that have this lane's value.
    Match,
    Reduce(Func, Ty),
    /// Whether any lane's value is not 0.
    Any,
    /// The value of the lowest lane.
    First,
}

/// A parameter of the kernel, or a field of one that is passed by value.
#[derive(Clone, PartialEq)]
pub struct Argument {
    pub parameter: usize,
    /// Of a field.
    pub offset: Option<u32>,
    pub ty: Ty,
    pub is_pointer: bool,
    /// OpenCL's `local` pointer, as an offset from a start that we choose.
    pub is_shared_offset: bool,
    /// If not, only its use shows its type.
    pub is_typed: bool,
    /// A union's integer may be.
    pub is_read_as_float: bool,
    /// Whether `parameter` is the number of a register, in an AMDGCN function that is no kernel.
    pub is_register: bool,
    /// Whether any address or branch depends on it.
    pub matters: bool,
}

impl Argument {
    pub fn new(parameter: usize, offset: Option<u32>, ty: Ty) -> Argument {
        Argument {
            parameter,
            offset,
            ty,
            is_pointer: false,
            is_shared_offset: false,
            is_typed: false,
            is_read_as_float: false,
            is_register: false,
            matters: false,
        }
    }

    /// Its bytes within its parameter.
    pub fn byte_range(&self) -> Range<u32> {
        let start = self.offset.unwrap_or(0);
        start..start.saturating_add(self.ty.bits.div_ceil(8))
    }
}

impl Block {
    pub fn ending(terminator: Terminator) -> Block {
        Block {
            steps: Vec::new(),
            terminator,
            instructions: 0,
            work: Default::default(),
            rejoin: None,
        }
    }
}

impl Terminator {
    pub fn successors(self) -> impl Iterator<Item = BlockId> {
        match self {
            Terminator::Jump(to) => [Some(to), None],
            Terminator::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Terminator::Exit | Terminator::Trap | Terminator::GiveUp => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn condition(self) -> Option<Reg> {
        if let Terminator::Branch { condition, .. } = self { Some(condition) } else { None }
    }

    pub fn retarget(&mut self, map: impl Fn(BlockId) -> BlockId) {
        match self {
            Terminator::Jump(to) => *to = map(*to),
            Terminator::Branch { then, otherwise, .. } => {
                (*then, *otherwise) = (map(*then), map(*otherwise))
            }
            Terminator::Exit | Terminator::Trap | Terminator::GiveUp => {}
        }
    }
}

impl Loop {
    pub fn contains(self, block: BlockId) -> bool {
        (self.header..=self.latch).contains(&block)
    }
}

impl Step {
    /// The register that the step writes, and those that it reads.
    pub fn registers(&mut self) -> (Option<&mut Reg>, impl Iterator<Item = &mut Reg>) {
        let (written, read) = match &mut self.op {
            Op::Compute { to, from: [a, b, c], .. } => (Some(to), [Some(a), Some(b), Some(c)]),
            Op::Special { to, .. } | Op::Argument { to, .. } | Op::Unknown { to, .. } => {
                (Some(to), [None, None, None])
            }
            Op::CrossLane { to, value, among, .. } => (Some(to), [Some(value), Some(among), None]),
            Op::Access { at, extent, .. } => (None, [Some(&mut at.base), Some(extent), None]),
            Op::Read { to, at, .. } => (Some(to), [Some(&mut at.base), None, None]),
            Op::Write { value, at, .. } | Op::Signal { value, at, .. } => {
                (None, [Some(value), Some(&mut at.base), None])
            }
            Op::Use { value } => (None, [Some(value), None, None]),
            Op::ForgetLocals | Op::Barrier => (None, [None, None, None]),
        };
        (written, read.into_iter().flatten().chain(&mut self.guard))
    }

    pub fn written(mut self) -> Option<Reg> {
        self.registers().0.copied()
    }

    pub fn read(mut self) -> Vec<Reg> {
        self.registers().1.map(|register| *register).collect()
    }
}

impl Address {
    pub fn may_be_local(self) -> bool {
        matches!(self.space, None | Some(Space::Local))
    }

    pub fn may_be_shared(self) -> bool {
        matches!(self.space, None | Some(Space::Shared))
    }
}

impl Program {
    /// The steps that `register` is computed from, nearest first, through those that `follows`
    /// passes.
    pub fn origins(&self, register: Reg, follows: impl Fn(&Step) -> bool) -> Vec<&Step> {
        let (writers, mut seen) =
            (self.writers.get_or_init(|| self.find_writers()), HashSet::new());
        let mut new_writers = |register: Reg| {
            let places = writers.get(&register).filter(|_| seen.insert(register));
            places.into_iter().flatten().map(|&(block, nth)| &self.blocks[block].steps[nth])
        };
        let mut found = Vec::from_iter(new_writers(register));
        let mut next = 0;
        while let Some(&step) = found.get(next) {
            next += 1;
            if follows(step) {
                found.extend(step.read().iter().flat_map(|&read| new_writers(read)));
            }
        }
        found
    }

    fn find_writers(&self) -> HashMap<Reg, Vec<(BlockId, usize)>> {
        let mut writers: HashMap<_, Vec<_>> = HashMap::new();
        for (block, own) in self.blocks.iter().enumerate() {
            for (nth, step) in own.steps.iter().enumerate() {
                if let Some(to) = step.written() {
                    writers.entry(to).or_default().push((block, nth));
                }
            }
        }
        writers
    }

    /// Of a program that has been sliced, whose code reads indices that it has no use for.
    pub fn note_indices_read(&mut self) {
        for step in self.blocks.iter().flat_map(|block| &block.steps) {
            match step.op {
                Op::Special { which: Special::Thread(axis), .. } => self.reads_thread[axis] = true,
                Op::Special { which: Special::Block(axis), .. } => self.reads_block[axis] = true,
                _ => {}
            }
        }
    }

    pub fn uses_shared(&self) -> bool {
        self.has_shared_window || self.sites.iter().any(|own| own.space == Some(Space::Shared))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.blocks.iter().flat_map(|block| &block.steps)
    }
}

/// The lanes of a mask, lowest first.
pub fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The first `count` lanes.
pub fn first_lanes(count: u32) -> Mask {
    !Mask::MAX.unbounded_shl(count)
}

/// The mask of those of `N` lanes that pass `test`.
#[inline]
pub fn mask_where<const N: usize>(test: impl Fn(usize) -> bool) -> Mask {
    (0..N).fold(0, |mask, lane| mask | Mask::from(test(lane)) << lane)
}
