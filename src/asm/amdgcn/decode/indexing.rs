//! Instructions that reach into a register by its index.

use super::{Decoded, Decoder};
use crate::asm::amdgcn::operand::{M0, Operand};
use crate::asm::amdgcn::syntax::Instruction;
use crate::lir::Reg;

/// The longest array that LLVM keeps in registers.
const LONGEST_ARRAY: u32 = 32;

impl<'m> Decoder<'m> {
    pub(super) fn indexed(&mut self, instruction: &'m Instruction) -> Decoded {
        let [to, from] = [0, 1].map(|index| instruction.operand(index));
        let m0 = Operand::Scalar { first: M0, count: 1 };
        match (instruction.opcode.as_str(), self.indexing) {
            ("s_set_gpr_idx_on", _) => {
                let index = self.value(to, false);
                let index = self.formula("and(a, 255)", &[index]);
                self.indexing = Some((index, from.symbol().unwrap_or_default()));
                self.forget(&m0);
            }
            ("s_set_gpr_idx_off", _) => self.indexing = None,
            ("v_mov_b32", Some((index, mode @ ("gpr_idx(SRC0)" | "gpr_idx(DST)"))))
                if instruction.modifiers.is_empty() =>
            {
                self.move_indexed(to, from, index, mode.contains("DST"))
            }
            (opcode, Some(_)) if opcode.starts_with("v_") => self.give_up(),
            (
                "v_movrels_b32" | "s_movrels_b32" | "s_movrels_b64" | "v_movreld_b32"
                | "s_movreld_b32" | "s_movreld_b64",
                _,
            ) if instruction.modifiers.is_empty() => {
                let index = self.value(&m0, false);
                for nth in 0..to.count() {
                    let indexes_result = instruction.mentions(&["reld"]);
                    self.move_indexed(&to.word(nth), &from.word(nth), index, indexes_result);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn move_indexed(&mut self, to: &Operand, from: &Operand, index: Reg, indexes_result: bool) {
        let mut value = match indexes_result {
            true => {
                let moved = self.value(from, false);
                self.formula("copy(a)", &[moved])
            }
            false => self.unknown(false),
        };
        let array = if indexes_result { to } else { from };
        let is_in_array = |element: &Operand| match *element {
            Operand::Scalar { first, .. } => first < M0,
            Operand::Vector { first, .. } => self.slots(first).next().is_none(),
            _ => true,
        };
        let elements = (0..LONGEST_ARRAY).map(|nth| (nth, array.word(nth)));
        let elements =
            Vec::from_iter(elements.take_while(|(nth, own)| *nth == 0 || is_in_array(own)));
        for (nth, element) in elements {
            let inputs = [self.value(&element, false), value, index, self.constant(nth.into())];
            if indexes_result {
                let written = self.formula("select(b, a, eq(c, d))", &inputs);
                self.write_word(&element, written);
            } else {
                value = self.formula("select(a, b, eq(c, d))", &inputs);
            }
        }
        if !indexes_result {
            self.write_word(to, value);
        }
    }
}
