//! Instructions that reach into another lane, or into a register by its index.

use super::registers::{Cell, VIEWS};
use super::{Decoded, Decoder};
use crate::isa::amdgcn::operand::{EXEC, M0, Operand};
use crate::isa::amdgcn::syntax::Instruction;
use crate::isa::{Across, Reg, ZERO};

/// The longest array that LLVM keeps in registers.
const LONGEST_ARRAY: u32 = 32;

impl<'m> Decoder<'m> {
    pub(super) fn between_lanes(&mut self, instruction: &'m Instruction) -> Decoded {
        let [to, a, b] = [0, 1, 2].map(|index| instruction.operand(index));
        let m0 = Operand::Scalar { first: M0, count: 1 };
        let value = match (instruction.opcode.as_str(), to, a, b) {
            (
                "v_readlane_b32",
                &Operand::Scalar { first, .. },
                &Operand::Vector { first: from, .. },
                &Operand::Integer(lane),
            ) if self.spills.contains(&(from, lane as u32)) => {
                let views = VIEWS.map(|view| self.get(Cell::Spill(from, lane as u32, view)));
                self.write_views(first, views);
                return Some(());
            }
            ("v_readlane_b32", ..) => {
                let (value, lane) = (self.value(a, false), self.value(b, false));
                self.across(Across::Gather, value, lane)
            }
            ("v_readfirstlane_b32", ..) => {
                let value = self.value(a, false);
                self.under_exec(|this| this.across(Across::First, value, ZERO))
            }
            ("v_writelane_b32", &Operand::Vector { first, .. }, ..) => {
                if let (Some(from), &Operand::Integer(lane)) =
                    (a.scalar().filter(|from| from & !1 != EXEC), b)
                {
                    self.spills.insert((first, lane as u32));
                    for view in VIEWS {
                        let value = self.get(Cell::Scalar(from, view));
                        self.set(Cell::Spill(first, lane as u32, view), value);
                    }
                }
                let inputs = [to, a, b].map(|own| self.value(own, false));
                let value = self.formula("select(b, a, eq(c, lane))", &inputs);
                self.set(Cell::Vector(first), value);
                return Some(());
            }
            ("ds_bpermute_b32", ..) => {
                let (at, value) = (self.value(a, false), self.value(b, false));
                let lane = self
                    .formula(&format!("shr(add(a, {}), 2)", instruction.number("offset")), &[at]);
                self.under_exec(|this| this.across(Across::Gather, value, lane))
            }
            ("s_set_gpr_idx_on", ..) => {
                let index = self.value(to, false);
                self.indexing =
                    Some((self.formula("and(a, 255)", &[index]), a.symbol().unwrap_or_default()));
                return Some(());
            }
            ("s_set_gpr_idx_off", ..) => return self.indexing.take().map(drop),
            ("v_movrels_b32" | "s_movrels_b32" | "v_movreld_b32" | "s_movreld_b32", ..) => {
                let index = self.value(&m0, false);
                return self.move_indexed(to, a, index, instruction.opcode.contains("reld"));
            }
            ("v_mov_b32", ..) => {
                let (index, mode) = self.indexing?;
                return self.move_indexed(to, a, index, mode.contains("DST"));
            }
            _ => return None,
        };
        self.write_word(to, value);
        Some(())
    }

    fn move_indexed(
        &mut self,
        to: &Operand,
        from: &Operand,
        index: Reg,
        indexes_result: bool,
    ) -> Decoded {
        let first = self.value(from, false);
        let mut value = self.formula("copy(a)", &[first]);
        let array = if indexes_result { to } else { from };
        for nth in (0..LONGEST_ARRAY)
            .take_while(|&nth| array.scalar().is_none_or(|first| first + nth < M0))
        {
            let inputs =
                [self.value(&array.word(nth), false), value, index, self.constant(nth.into())];
            if indexes_result {
                let element = self.formula("select(b, a, eq(c, d))", &inputs);
                self.write_word(&array.word(nth), element);
            } else {
                value = self.formula("select(a, b, eq(c, d))", &inputs);
            }
        }
        if !indexes_result {
            self.write_word(to, value);
        }
        Some(())
    }
}
