//! PTX instructions to lane operations, after the PTX ISA manual.
//!
//! Calls are inlined, so a kernel is one graph. An instruction with no operation of its own is
//! spelled out in several, which cost nothing unless an address or a branch depends on them.

mod arithmetic;
mod bits;
mod collective;
mod control;
mod copies;
mod memory;
mod parameters;
mod values;

use std::collections::HashMap;

use super::layout::Layout;
use super::operand::Operand;
use super::syntax::{Function, Instruction, Module, type_named};
use crate::isa::{Block, BlockId, End, Func, Op, Program, Reg, Step, Ty, ZERO};
use parameters::{Parameter, Passed};

/// `None` where an instruction is not one that we know, in a form that we know.
type Decoded = Option<()>;

struct Decoder<'m> {
    module: &'m Module,
    program: Program,
    layout: Layout,
    constants: HashMap<u64, Reg>,
    cast_to_global: Vec<Reg>,
    passed: Vec<Passed>,
    /// The kernel, then each call that is being inlined.
    frames: Vec<Frame<'m>>,
    decoded: usize,
    newest_temporary: Reg,
    block: BlockId,
    /// Of the current instruction.
    guard: Option<Reg>,
    statement: usize,
    scope: usize,
    line: u32,
}

/// One inlined copy of a function.
struct Frame<'m> {
    function: &'m Function,
    /// By the scope that declares them, and their name.
    registers: HashMap<(usize, &'m str), Reg>,
    parameters: HashMap<(usize, &'m str), Parameter>,
    /// Registers that hold a fixed place in a parameter.
    parameter_places: HashMap<Reg, (Parameter, i64)>,
    /// By index into the function's variables.
    local_offsets: HashMap<usize, u64>,
    /// By the index of the instruction that starts them.
    blocks: HashMap<usize, BlockId>,
    on_return: End,
    carry: Reg,
}

/// The program, and the registers in it that the code casts to global pointers.
pub fn decode(module: &Module, kernel: &Function) -> (Program, Vec<Reg>) {
    let mut program = Program { registers: 1, constants: vec![(ZERO, 0)], ..Program::default() };
    program.blocks.push(Block::ending(End::Exit));
    let mut decoder = Decoder {
        module,
        layout: Layout::new(module, kernel, &mut program),
        program,
        constants: HashMap::from([(0, ZERO)]),
        cast_to_global: Vec::new(),
        passed: Vec::new(),
        frames: Vec::new(),
        decoded: 0,
        newest_temporary: ZERO,
        block: 0,
        guard: None,
        statement: 0,
        scope: 0,
        line: kernel.first_line,
    };
    decoder.enter(kernel, End::Exit);
    decoder.bind_arguments();
    decoder.body();
    (decoder.program, decoder.cast_to_global)
}

/// The types among an instruction's modifiers, in order. `None` if we can't compute in one.
fn types(instruction: &Instruction) -> Option<Vec<Ty>> {
    let named = instruction.modifiers().filter_map(type_named);
    named.map(|(ty, is_modelled)| is_modelled.then_some(ty)).collect()
}

fn first_type(instruction: &Instruction) -> Option<Ty> {
    types(instruction)?.first().copied()
}

impl<'m> Decoder<'m> {
    fn frame(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("the kernel's frame stays")
    }

    fn instruction(&mut self, instruction: &'m Instruction) {
        self.decoded += 1;
        self.program.blocks[self.block].instructions += 1;
        (self.scope, self.line) = (instruction.scope, instruction.line);
        self.guard = instruction.guard.as_ref().map(|guard| self.value(guard, Ty::PREDICATE));
        let decoded = match instruction.name() {
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" => self.control(instruction),
            "ld" | "ldu" | "st" | "atom" | "red" | "cvta" | "isspacep" => self.memory(instruction),
            "cp" | "ldmatrix" | "stmatrix" | "wmma" | "wgmma" | "tex" | "tld4" | "suld"
            | "sust" | "sured" => self.copy(instruction),
            "bar" | "barrier" | "membar" | "fence" | "mbarrier" | "shfl" | "vote" | "match"
            | "redux" | "activemask" | "elect" => self.collective(instruction),
            name => match self.arithmetic(instruction).or_else(|| self.bits(instruction)) {
                None if arithmetic::is_pure(name) => self.unmodelled(instruction),
                decoded => decoded,
            },
        };
        if decoded.is_none() {
            self.forget(instruction.operand(0), false);
        }
    }

    /// Results that are unknown, but equal in lanes where the operands are.
    fn unmodelled(&mut self, instruction: &'m Instruction) -> Decoded {
        let mut all = ZERO;
        for operand in instruction.operands.iter().skip(1).flat_map(Operand::members) {
            let value = self.value(operand, Ty::U64);
            all = self.compute(Func::Unmodelled, Ty::U64, &[all, value]);
        }
        instruction.operand(0).members().iter().try_for_each(|result| self.assign(result, all))
    }

    /// Makes the registers of `results` unknown.
    fn forget(&mut self, results: &'m Operand, common: bool) {
        for result in results.members() {
            if let Some(to) = self.register(result) {
                self.push(Op::Unknown { to, common });
            } else if matches!(result, Operand::Vector(_)) {
                self.forget(result, common);
            }
        }
    }

    fn new_register(&mut self) -> Reg {
        self.program.registers += 1;
        self.program.registers as Reg - 1
    }

    fn constant(&mut self, value: u64) -> Reg {
        if let Some(&register) = self.constants.get(&value) {
            return register;
        }
        let register = self.new_register();
        self.constants.insert(value, register);
        self.program.constants.push((register, value));
        register
    }

    /// Adds a step under the instruction's guard.
    fn push(&mut self, op: Op) {
        self.program.blocks[self.block].steps.push(Step { op, guard: self.guard, line: self.line });
    }

    /// Adds a step that writes a new register, which needs no guard.
    fn temporary(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        let to = self.new_register();
        self.newest_temporary = to;
        self.program.blocks[self.block].steps.push(Step {
            op: op(to),
            guard: None,
            line: self.line,
        });
        to
    }

    fn compute(&mut self, func: Func, ty: Ty, from: &[Reg]) -> Reg {
        let from = [0, 1, 2].map(|index| from.get(index).copied().unwrap_or(ZERO));
        self.temporary(|to| Op::Compute { func, ty, to, from })
    }

    /// `func` of a register and a number.
    fn with(&mut self, func: Func, ty: Ty, register: Reg, number: u64) -> Reg {
        let number = self.constant(number);
        self.compute(func, ty, &[register, number])
    }

    fn not(&mut self, ty: Ty, register: Reg) -> Reg {
        self.with(Func::Xor, ty, register, u64::MAX)
    }

    /// Writes the instruction's result. The sink `_` takes it and does nothing.
    fn assign(&mut self, result: &'m Operand, value: Reg) -> Decoded {
        if let Some(to) = self.register(result) {
            self.push(Op::Compute { func: Func::Copy, ty: Ty::U64, to, from: [value, ZERO, ZERO] });
        }
        Some(())
    }

    /// Like `assign`, for a `value` that nothing else reads: its step writes the result itself.
    fn finish(&mut self, result: &'m Operand, value: Reg) -> Decoded {
        let (to, guard) = (self.register(result)?, self.guard);
        match self.program.blocks[self.block].steps.last_mut() {
            Some(last) if self.newest_temporary == value && last.written() == Some(value) => {
                *last.registers().0? = to;
                last.guard = guard;
                Some(())
            }
            _ => self.assign(result, value),
        }
    }
}
