//! Float arithmetic and conversions, as far as IEEE 754 and the manual fix them to the bit.

use super::{Decoder, types};
use crate::asm::ptx::syntax::Instruction;
use crate::lir::{Func, Inexact, Kind, Reg, Relation, Rounding, Ty};

const IS_NAN: Func = Func::Compare(Relation::UNORDERED);

/// How an instruction says it rounds, and whether to a whole number.
fn rounding(instruction: &Instruction) -> Option<(Rounding, bool)> {
    instruction.modifiers().find_map(|modifier| {
        let rounding = match modifier.trim_end_matches('i') {
            "rn" => Rounding::Nearest,
            "rz" => Rounding::Zero,
            "rm" => Rounding::Down,
            "rp" => Rounding::Up,
            _ => return None,
        };
        Some((rounding, modifier.ends_with('i')))
    })
}

impl<'m> Decoder<'m> {
    pub(super) fn float(&mut self, instruction: &Instruction, ty: Ty, from: &[Reg]) -> Option<Reg> {
        let (sign, bits) = (1 << (ty.bits - 1), Ty::unsigned(ty.bits));
        let from = Vec::from_iter(from.iter().map(|&x| self.flushed(instruction, x, ty)));
        let rounding = rounding(instruction).map_or(Rounding::Nearest, |(rounding, _)| rounding);
        let mut inexact = |operation: Inexact| self.compute(operation.rounded(rounding), ty, &from);
        let value = match (instruction.name(), &from[..]) {
            ("add", _) => inexact(Inexact::Add),
            ("sub", _) => inexact(Inexact::Sub),
            ("mul", _) => inexact(Inexact::Mul),
            ("div", _) => inexact(Inexact::Div),
            ("fma" | "mad", _) => inexact(Inexact::FusedMulAdd),
            ("sqrt", _) => inexact(Inexact::Sqrt),
            ("rcp", &[a]) => {
                let one = self.constant(ty.float_bits(1.0));
                self.compute(Inexact::Div.rounded(rounding), ty, &[one, a])
            }
            ("min" | "max", [first, rest @ ..]) => {
                rest.iter().fold(*first, |a, &b| self.extreme(instruction, ty, a, b))
            }
            ("neg", &[a]) => self.with(Func::Xor, bits, a, sign),
            ("abs", &[a]) => self.with(Func::And, bits, a, sign - 1),
            ("copysign", &[a, b]) => {
                let parts =
                    [self.with(Func::And, bits, a, sign), self.with(Func::And, bits, b, sign - 1)];
                self.compute(Func::Or, bits, &parts)
            }
            _ => return None,
        };
        Some(self.float_result(instruction, ty, value))
    }

    fn extreme(&mut self, instruction: &Instruction, ty: Ty, a: Reg, b: Reg) -> Reg {
        let func = if instruction.name() == "min" { Func::Min } else { Func::Max };
        let value = self.compute(func, ty, &[a, b]);
        if !instruction.has("NaN") {
            return value;
        }
        let (nan, is_nan) =
            (self.constant(ty.truncate(u64::MAX) >> 1), self.compute(IS_NAN, ty, &[a, b]));
        self.compute(Func::Select, ty, &[nan, value, is_nan])
    }

    /// `testp`, by the bits of the number's size. Zero counts as normal.
    pub(super) fn classify(&mut self, instruction: &'m Instruction, ty: Ty) -> Option<Reg> {
        let ([value], bits) = (self.sources(instruction, ty), Ty::unsigned(ty.bits));
        let size = self.with(Func::And, bits, value, bits.truncate(u64::MAX) >> 1);
        let infinity = ty.float_bits(f64::INFINITY);
        let less_one = self.with(Func::Sub, bits, size, 1);
        let mut is = |relation, x, limit| self.with(Func::Compare(relation), bits, x, limit);
        let largest_subnormal = (1 << infinity.trailing_zeros()) - 1;
        Some(match instruction.modifiers().next()? {
            "finite" => is(Relation::LESS, size, infinity),
            "infinite" => is(Relation::EQUAL, size, infinity),
            "number" => is(Relation::AT_MOST, size, infinity),
            "notanumber" => is(Relation::GREATER, size, infinity),
            "subnormal" => is(Relation::LESS, less_one, largest_subnormal),
            "normal" => {
                let both = [
                    is(Relation::LESS, size, infinity),
                    is(Relation::AT_LEAST, less_one, largest_subnormal),
                ];
                self.compute(Func::And, Ty::PREDICATE, &both)
            }
            _ => return None,
        })
    }

    pub(super) fn flushed(&mut self, instruction: &Instruction, value: Reg, ty: Ty) -> Reg {
        let flushes = instruction.has("ftz") && ty == Ty { kind: Kind::Float, bits: 32 };
        if flushes { self.compute(Func::Flush, ty, &[value]) } else { value }
    }

    fn float_result(&mut self, instruction: &Instruction, ty: Ty, value: Reg) -> Reg {
        let mut value = self.flushed(instruction, value, ty);
        if instruction.has("sat") {
            value = self.compute(Func::Max, ty, &[value]);
            value = self.with(Func::Min, ty, value, ty.float_bits(1.0));
        }
        value
    }

    pub(super) fn convert(&mut self, instruction: &'m Instruction) -> Option<Reg> {
        let &[to, from] = &types(instruction)?[..] else { return None };
        let (rounding, is_whole) = rounding(instruction).unwrap_or((Rounding::Nearest, false));
        let [source] = self.sources(instruction, from).map(|x| self.flushed(instruction, x, from));
        let func = match (to.kind, from.kind) {
            (Kind::Float, Kind::Float) if is_whole && to == from => Func::Round(rounding),
            (Kind::Float, _) if is_whole => return None,
            (Kind::Float, _) | (_, Kind::Float) => Func::Convert(to, rounding),
            _ if instruction.has("sat") => Func::Clamp(to),
            _ => Func::Convert(to, rounding),
        };
        let value = self.compute(func, from, &[source]);
        Some(match (to.kind, from.kind) {
            (Kind::Float, _) => self.float_result(instruction, to, value),
            // With 64 bits on either side a NaN becomes the top bit, and otherwise 0.
            (_, Kind::Float) if to.bits.max(from.bits) == 64 => {
                let top = self.constant(to.extend(1 << (to.bits - 1)));
                let is_nan = self.compute(IS_NAN, from, &[source]);
                self.compute(Func::Select, to, &[top, value, is_nan])
            }
            _ => value,
        })
    }
}
