//! Scalar moves and logic, which is how the exec mask is saved, narrowed and restored.

use super::registers::{Cell, VIEWS, View};
use super::{Decoded, Decoder};
use crate::isa::amdgcn::operand::{EXEC, Operand};
use crate::isa::amdgcn::syntax::Instruction;
use crate::isa::{Across, Func, Reg, Relation, Ty, ZERO};

impl<'m> Decoder<'m> {
    pub(super) fn mask_operation(&mut self, instruction: &'m Instruction) -> Decoded {
        let name = instruction.opcode.strip_prefix("s_")?;
        let (name, count) = name
            .strip_suffix("_b32")
            .map(|name| (name, 1))
            .or(name.strip_suffix("_b64").map(|name| (name, 2)))?;
        let [to, a, b] = [0, 1, 2].map(|index| instruction.operand(index));
        let exec = &Operand::Scalar { first: EXEC, count };
        match name {
            "mov" => self.move_scalar(to, a, count),
            "cselect" => {
                let ([a, b], condition) =
                    ([a, b].map(|own| self.views(own, count)), self.cell(Cell::Condition));
                let chosen = [0, 1, 2].map(|view| {
                    self.compute(
                        Func::Select,
                        Ty::unsigned(32 * count),
                        &[a[view], b[view], condition],
                    )
                });
                self.write_mask(to, chosen);
            }
            _ => match name.strip_suffix("_saveexec") {
                Some(name) => {
                    let [number, bit, _] = self.views(exec, count);
                    let is_else = matches!(name, "or" | "andn2" | "and_not1");
                    let pending = if is_else { self.bit(a, View::Restored) } else { ZERO };
                    let restored = self.compute(Func::Or, Ty::PREDICATE, &[bit, pending]);
                    self.logic(name, exec, [a, exec], count)?;
                    self.write_mask(to, [number, bit, restored]);
                }
                None => self.logic(name, to, [a, b], count)?,
            },
        }
        Some(())
    }

    fn views(&mut self, operand: &Operand, count: u32) -> [Reg; 3] {
        let number = self.value(operand, count > 1);
        [
            self.compute(Func::Copy, Ty::U64, &[number]),
            self.bit(operand, View::Bit),
            self.bit(operand, View::Restored),
        ]
    }

    fn move_scalar(&mut self, to: &Operand, from: &'m Operand, count: u32) {
        let symbol = from
            .scalar()
            .and_then(|first| self.symbols.get(&first).copied())
            .or(from.symbol().map(|name| (name, false)));
        match (to.scalar(), from) {
            // Word by word, so that a known half stays known.
            (Some(to), &Operand::Scalar { first, .. })
                if ![to & !1, first & !1].contains(&EXEC) =>
            {
                for nth in 0..count {
                    let views = VIEWS.map(|view| self.get(Cell::Scalar(first + nth, view)));
                    self.write_views(to + nth, views);
                }
            }
            (_, Operand::Scalar { first: EXEC, .. } | Operand::Integer(0 | -1))
            | (Some(EXEC), Operand::Scalar { .. }) => {
                let views = self.views(from, count);
                self.write_mask(to, views);
            }
            _ => {
                let value = self.value(from, count > 1);
                self.write(to, value);
            }
        }
        self.symbols.extend(to.scalar().zip(symbol));
    }

    fn logic(&mut self, name: &str, to: &Operand, sources: [&Operand; 2], count: u32) -> Decoded {
        let (func, inverts_second, inverts_result) = match name {
            "and" => (Func::And, false, false),
            "or" => (Func::Or, false, false),
            "xor" => (Func::Xor, false, false),
            "andn2" | "and_not1" => (Func::And, true, false),
            "orn2" | "or_not1" => (Func::Or, true, false),
            "nand" => (Func::And, false, true),
            "nor" => (Func::Or, false, true),
            "xnor" => (Func::Xor, false, true),
            "not" => (Func::Or, false, true),
            _ => return None,
        };
        let sources = if name == "not" { [sources[0], &Operand::Integer(0)] } else { sources };
        let [a, b] = sources.map(|source| self.views(source, count));
        let ty = Ty::unsigned(32 * count);
        let [number, mut bit, mut restored] = [(0, ty), (1, Ty::PREDICATE), (2, Ty::PREDICATE)]
            .map(|(view, ty)| {
                let second = if inverts_second { self.not(ty, b[view]) } else { b[view] };
                let result = self.compute(func, ty, &[a[view], second]);
                if inverts_result { self.not(ty, result) } else { result }
            });
        let is_exec = |operand: &Operand| operand.scalar() == Some(EXEC);
        match name {
            // The end of an `if` or a loop, or the start of an `else`.
            "or" if is_exec(to) => bit = restored,
            // The lanes left for an `else`.
            "xor" => restored = self.compute(Func::Or, Ty::PREDICATE, &[a[2], b[2]]),
            // Lanes leave a loop.
            "andn2" | "and_not1" if is_exec(to) && is_exec(sources[0]) => {
                let entered = self.compute(Func::Or, Ty::PREDICATE, &[a[1], b[1]]);
                let words = sources[1].scalar().into_iter().flat_map(|first| first..first + count);
                words.for_each(|word| self.set(Cell::Scalar(word, View::Restored), entered));
            }
            _ => restored = bit,
        }
        let is_any = match sources.into_iter().any(is_exec) && func == Func::And {
            true => self.across(Across::Any, bit, ZERO),
            false => self.compute(Func::Compare(Relation::DIFFERENT), ty, &[number]),
        };
        self.set(Cell::Condition, is_any);
        self.write_mask(to, [number, bit, restored]);
        Some(())
    }
}
