//! `MUFU`, which estimates a reciprocal or the reciprocal of a root.
//!
//! The hardware's estimate is off in its last bits, so by itself it is unknown. Where the code goes
//! on to refine it, as every division and rounded root does, the exact value stands in for it,
//! since the corrections come to the same result from either.

use super::float::{F32, F64};
use super::{Content, Decoded, Decoder};
use crate::asm::sass::operand::Operand;
use crate::asm::sass::syntax::Instruction;
use crate::lir::{Func, ZERO};

/// How far before and after the estimate the steps that go with it may be scheduled.
const REACH: (usize, usize) = (8, 48);

fn reads(instruction: &Instruction, wanted: &Operand) -> bool {
    instruction.operands.iter().skip(1).any(|operand| match operand {
        Operand::Negated(inner) => **inner == *wanted,
        _ => operand == wanted,
    })
}

/// Whether it computes by how much a product is off from 1.
fn is_residual(instruction: &Instruction, name: &str) -> bool {
    instruction.name() == name && matches!(instruction.operand(3), Operand::Float(1.0 | -1.0))
}

/// A division of 16-bit integers adds two last places to the estimate, and rounds its product down.
fn is_short_division(near: &[Instruction]) -> bool {
    let adds_two = |own: &Instruction| {
        matches!(own.name(), "IADD" | "IADD3" | "VIADD")
            && own.operands.contains(&Operand::Integer(2))
    };
    let is_product_of = |sum: &Instruction, own: &Instruction| {
        own.opcode == "FMUL.RZ" && reads(own, sum.operand(0))
    };
    near.iter().any(|sum| adds_two(sum) && near.iter().any(|own| is_product_of(sum, own)))
}

impl Decoder<'_> {
    pub(super) fn estimate(&mut self, instruction: &Instruction) -> Decoded {
        let [to, from] = &instruction.operands[..] else { return None };
        let kind = instruction.opcode.strip_prefix("MUFU.")?;
        self.is_refined(kind, to, from).then_some(())?;
        // For a double, it takes and gives only the upper word.
        let (ty, word) = (if kind.ends_with("64H") { F64 } else { F32 }, self.value(from, F32));
        let mut value = if ty == F64 { self.pack(ZERO, word) } else { word };
        if kind.starts_with("RSQ") {
            value = self.compute(Func::Sqrt, ty, &[value]);
        }
        let one = self.constant(ty.float_bits(1.0));
        let result = self.compute(Func::Div, ty, &[one, value]);
        let word = if ty == F64 { self.halves(result)[1] } else { result };
        self.write_words(to, &[word])
    }

    fn is_refined(&self, kind: &str, to: &Operand, from: &Operand) -> bool {
        let all = &self.function.instructions;
        let near =
            &all[self.statement.saturating_sub(REACH.0)..all.len().min(self.statement + REACH.1)];
        let scales = |by: &Operand| {
            near.iter().any(|own| own.opcode == "FMUL.FTZ" && reads(own, to) && reads(own, by))
        };
        match kind {
            "RCP" => {
                from.cell().and_then(|cell| self.contents.get(&cell)) == Some(&Content::Divisor)
                    || is_short_division(near)
                    || near.iter().any(|own| own.name() == "FCHK" && own.operand(2) == from)
                    || near
                        .iter()
                        .any(|own| is_residual(own, "FFMA") && reads(own, to) && reads(own, from))
            }
            "RSQ" => scales(from) && scales(&Operand::Float(0.5)),
            "RCP64H" | "RSQ64H" => near.iter().any(|own| is_residual(own, "DFMA")),
            _ => false,
        }
    }
}
