//! Branches, calls and returns.

use std::collections::HashMap;

use super::registers::{Cell, View};
use super::{ARGUMENT_REGISTERS, Decoded, Decoder, Frame};
use crate::isa::amdgcn::operand::{Operand, VCC};
use crate::isa::amdgcn::syntax::{Function, Instruction};
use crate::isa::{Across, BlockId, End, Op, ZERO};

impl<'m> Decoder<'m> {
    pub(super) fn body(&mut self, function: &'m Function, on_return: End) {
        let operands = function.instructions.iter().flat_map(|instruction| &instruction.operands);
        let mut blocks = HashMap::new();
        for &start in operands.filter_map(|operand| function.labels.get(operand.symbol()?)) {
            blocks.entry(start).or_insert_with(|| self.new_block(End::Exit));
        }
        self.frames.push(Frame { function, blocks: blocks.clone(), on_return });
        for index in 0..=function.instructions.len() {
            if let Some(&labelled) = blocks.get(&index) {
                self.end_block(End::Jump(labelled), labelled);
            }
            if let Some(instruction) = function.instructions.get(index) {
                self.code.statement = index;
                self.instruction(instruction);
            }
        }
        // Code runs off the end only where the source says that it cannot be reached.
        self.code.program.blocks[self.code.block].end = End::Trap;
        self.frames.pop();
    }

    fn label(&self, name: &str) -> Option<BlockId> {
        let frame = self.frames.last()?;
        frame.blocks.get(frame.function.labels.get(name)?).copied()
    }

    pub(super) fn control(&mut self, instruction: &'m Instruction) -> Decoded {
        let (target, on_return) = (instruction.operand(0), self.frames.last()?.on_return);
        let symbol =
            |operand: &Operand| self.symbols.get(&operand.scalar()?).map(|&(name, _)| name);
        let end = match instruction.opcode.as_str() {
            "s_branch" => End::Jump(self.label(target.symbol()?)?),
            "s_endpgm" => End::Exit,
            "s_trap" if *target == Operand::Integer(2) => End::Trap,
            "s_barrier" => {
                self.push(Op::Barrier);
                return Some(());
            }
            "s_swappc_b64" => return self.call(symbol(instruction.operand(1))),
            "s_setpc_b64" => match symbol(target).map(|name| (name, self.label(name))) {
                Some((_, Some(far))) => End::Jump(far),
                Some((tail_callee, None)) => self.call(Some(tail_callee)).map(|()| on_return)?,
                None => on_return,
            },
            opcode => {
                return self
                    .branch(opcode.strip_prefix("s_cbranch_")?, self.label(target.symbol()?)?);
            }
        };
        let next = self.new_block(End::Exit);
        self.end_block(end, next);
        Some(())
    }

    fn branch(&mut self, test: &str, target: BlockId) -> Decoded {
        let next = self.new_block(End::Exit);
        let [mut then, mut otherwise] =
            if test.ends_with("nz") || test == "scc1" { [target, next] } else { [next, target] };
        let condition = match test {
            "scc0" | "scc1" => self.cell(Cell::Condition),
            "vccz" | "vccnz" => {
                let bit = self.bit(
                    &Operand::Scalar { first: VCC, count: self.program.hardware.lanes / 32 },
                    View::Bit,
                );
                self.across(Across::Any, bit, ZERO)
            }
            "execz" | "execnz" => {
                // On each way the lane's bit is known, whatever data decided it.
                let here = self.block;
                for (way, bit) in [(&mut otherwise, 0), (&mut then, 1)] {
                    self.code.block = self.new_block(End::Jump(*way));
                    let bit = self.constant(bit);
                    self.set(Cell::Exec, bit);
                    *way = self.block;
                }
                self.code.block = here;
                self.cell(Cell::Exec)
            }
            _ => self.unknown(true),
        };
        self.end_block(End::Branch { condition, then, otherwise }, next);
        Some(())
    }

    fn call(&mut self, symbol: Option<&str>) -> Decoded {
        let Some(callee) = symbol.and_then(|symbol| self.module.function(symbol)) else {
            // The device library's mathematics depends on its arguments alone.
            let is_pure = symbol.is_some_and(|symbol| symbol.starts_with("__ocml_"));
            for first in 0..if is_pure { 2 } else { ARGUMENT_REGISTERS } {
                let result = self.unknown(false);
                self.write_word(&Operand::Vector { first, count: 1 }, result);
            }
            if !is_pure {
                self.push(Op::ForgetLocals);
            }
            return Some(());
        };
        let back = self.new_block(End::Exit);
        let recursion =
            self.frames.iter().filter(|frame| frame.function.symbol == callee.symbol).count();
        if self.may_inline(self.frames.len(), recursion) {
            let symbols = std::mem::take(&mut self.symbols);
            self.body(callee, End::Jump(back));
            (self.symbols, self.code.block) = (symbols, back);
        } else {
            self.end_block(End::GiveUp, back);
        }
        Some(())
    }
}
