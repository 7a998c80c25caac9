//! AMDGCN instructions to lane operations, after AMD's instruction set guides.

mod arguments;
mod arithmetic;
mod control;
mod formula;
mod lanes;
mod masks;
mod memory;
mod registers;
mod table;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use arguments::ARGUMENT_REGISTERS;

use super::operand::Operand;
use super::syntax::{Function, Instruction, Module};
use crate::arch::{Arch, Hardware};
use crate::isa::builder::{Builder, decodes_into_builder};
use crate::isa::{BlockId, End, Field, Program, Reg, fold};
use registers::Cell;

/// `None` where an instruction is not one that we know, in a form that we know.
type Decoded = Option<()>;

struct Decoder<'m> {
    module: &'m Module,
    kernel: &'m Function,
    code: Builder,
    cells: HashMap<Cell, Reg>,
    /// Whether the three indices of a work-item share `v0`, and scratch needs no descriptor.
    packs_indices: bool,
    has_scratch_buffer: bool,
    /// The kernel, then each call that is being inlined.
    frames: Vec<Frame<'m>>,
    /// The symbol that a scalar register was last given, and whether by way of the linker's table.
    symbols: HashMap<u32, (&'m str, bool)>,
    /// The registers and lanes that scalars are spilled to.
    spills: HashSet<(u32, u32)>,
    /// The vector registers whose halves are written apart.
    halved: BTreeSet<u32>,
    /// The index and the mode of an open `s_set_gpr_idx_on`.
    indexing: Option<(Reg, &'m str)>,
}

decodes_into_builder!(Decoder);

/// One inlined copy of a function.
struct Frame<'m> {
    function: &'m Function,
    /// By the index of the instruction that starts them.
    blocks: HashMap<usize, BlockId>,
    on_return: End,
}

pub fn decode(module: &Module, kernel: &Function, arch: Arch, fields: Vec<Field>) -> Program {
    let stated = kernel
        .metadata
        .as_ref()
        .map(|kernel| kernel.lanes)
        .filter(|lanes| matches!(lanes, 32 | 64));
    let hardware = Hardware { lanes: stated.unwrap_or(arch.hardware().lanes), ..arch.hardware() };
    let operands = module
        .reachable(kernel)
        .into_iter()
        .flat_map(|own| &own.instructions)
        .flat_map(|own| &own.operands);
    let halved = operands.filter_map(|own| {
        if let &Operand::Half { register, .. } = own { Some(register) } else { None }
    });
    let mut decoder = Decoder {
        module,
        kernel,
        code: Builder::new(hardware, kernel.first_line),
        cells: HashMap::new(),
        packs_indices: arch.packs_indices(),
        has_scratch_buffer: arch.has_scratch_buffer(),
        frames: Vec::new(),
        symbols: HashMap::new(),
        spills: HashSet::new(),
        halved: halved.collect(),
        indexing: None,
    };
    decoder.code.program.fields = fields;
    decoder.start_wave();
    decoder.body(kernel, End::Exit);
    fold::fold_constants(&mut decoder.code);
    decoder.resolve_arguments();
    decoder.code.program
}

impl<'m> Decoder<'m> {
    fn instruction(&mut self, instruction: &'m Instruction) {
        self.start_instruction(instruction.line);
        let decoded = self
            .control(instruction)
            .or_else(|| self.memory(instruction))
            .or_else(|| self.between_lanes(instruction))
            .or_else(|| self.mask_operation(instruction))
            .or_else(|| self.arithmetic(instruction));
        if decoded.is_none() {
            self.unmodelled(instruction);
        }
    }
}
