//! Packed arithmetic, which is an instruction of the table on each of two elements, and the
//! multiply-adds that mix widths.

use super::formula::type_named;
use super::{Decoded, Decoder};
use crate::asm::amdgcn::operand::Operand;
use crate::asm::amdgcn::syntax::Instruction;
use crate::lir::{Func, Kind, Reg, Ty};

const MODIFIERS: &[&str] = &["op_sel", "op_sel_hi", "neg_lo", "neg_hi", "clamp"];

impl Decoder<'_> {
    pub(super) fn packed(&mut self, instruction: &Instruction) -> Decoded {
        if !instruction.has_only(&[MODIFIERS]) {
            return None;
        } else if instruction.starts_with(&["v_fma_mix", "v_mad_mix"]) {
            return self.mixed(instruction);
        }
        let name = instruction.opcode.strip_prefix("v_pk_")?;
        let row = Self::row(instruction, &format!("v_{name}"))?;
        let ty = type_named(instruction.last_word())?;
        let (to, sources) = instruction.operands.split_first()?;
        let mut sources = Vec::from_iter(sources);
        sources.extend(instruction.accumulates().then_some(to));

        let mut results = Vec::new();
        for (side, [selects, negates]) in
            [["op_sel", "neg_lo"], ["op_sel_hi", "neg_hi"]].into_iter().enumerate()
        {
            let mut inputs = Vec::new();
            for (nth, source) in sources.iter().enumerate() {
                let is_high = match name {
                    "mov_b32" => instruction.flag("op_sel", nth, false)?,
                    _ => instruction.flag(selects, nth, side == 1)?,
                };
                let mut input = self.element(source, ty, is_high)?;
                if instruction.flag(negates, nth, false)? {
                    (ty.kind == Kind::Float).then_some(())?;
                    input = self.with(Func::Xor, Ty::U32, input, 1 << (ty.bits - 1));
                }
                inputs.push(input);
            }
            // This one moves an element of each source.
            let inputs = if name == "mov_b32" { inputs.get(side..)? } else { &inputs };
            let result = self.formula(&row.result.replace('T', instruction.last_word()), inputs);
            results.push(self.scaled(instruction, result));
        }
        for (nth, result) in (0..).zip(results) {
            match to.vector().filter(|_| ty.bits == 16) {
                Some(register) => self.write_half(register, nth == 1, result),
                None => self.write_word(&to.word(nth), result),
            }
        }
        Some(())
    }

    /// One of the two elements of a source.
    fn element(&mut self, source: &Operand, ty: Ty, is_high: bool) -> Option<Reg> {
        Some(match (source, ty.bits) {
            (Operand::Float(_), 16) => {
                let word = self.typed_value(source, ty);
                self.half_of_word(word, is_high)
            }
            (_, 16) => self.half_of_operand(source, is_high),
            (Operand::Scalar { .. } | Operand::Vector { .. } | Operand::Integer(0), 32) => {
                self.value(&source.word(is_high.into()), false)
            }
            // The guides don't say what lies above any other constant.
            (_, 32) if !is_high => self.value(source, false),
            _ => return None,
        })
    }

    /// Here `op_sel_hi` says that a source has 16 bits.
    fn mixed(&mut self, instruction: &Instruction) -> Decoded {
        let [to, sources @ ..] = &instruction.operands[..] else { return None };
        if instruction.has("neg_lo") || instruction.has("neg_hi") {
            return None;
        }
        let mut inputs = Vec::new();
        for (nth, source) in sources.iter().enumerate() {
            let is_half = instruction.flag("op_sel_hi", nth, false)?;
            let is_high = instruction.flag("op_sel", nth, false)?;
            let ty = Ty { kind: Kind::Float, bits: if is_half { 16 } else { 32 } };
            let value = self.with_signs(source, ty, &mut |this, source| match source {
                Operand::Half { .. } => Some(this.value(source, false)),
                _ if is_half => this.element(source, ty, is_high),
                _ => Some(this.typed_value(source, ty)),
            })?;
            inputs.push(if is_half { self.formula("to_f32.f16(a)", &[value]) } else { value });
        }
        let is_fused = instruction.starts_with(&["v_fma"]);
        let mut result = self.formula(
            if is_fused { "fma.f32(a, b, c)" } else { "add.f32(mul.f32(a, b), c)" },
            &inputs,
        );
        if instruction.last_word() == "f32" {
            result = self.scaled(instruction, result);
            self.write_word(to, result);
            return Some(());
        }
        // The guides don't say whether it rounds once or twice, so both must agree.
        let once = "to_f16.f64(fma.f64(to_f64.f32(a), to_f64.f32(b), to_f64.f32(c)))";
        let both = [self.formula("to_f16.f32(a)", &[result]), self.formula(once, &inputs)];
        result = self.formula("select(a, unmodelled(a, b), eq(a, b))", &both);
        result = self.scaled(instruction, result);
        match to.vector() {
            Some(register) => self.write_half(register, instruction.mentions(&["mixhi"]), result),
            None => self.write_word(to, result),
        }
        Some(())
    }
}
