//! Integer and float arithmetic, comparisons, moves and conversions.

use super::{Decoded, Decoder, first_type, types};
use crate::isa::ptx::operand::Operand;
use crate::isa::ptx::syntax::Instruction;
use crate::isa::{Func, Kind, Op, Reg, Relation, Rounding, Ty, ZERO};

/// Whether an instruction that we don't reproduce still depends on its operands alone.
pub fn is_pure(name: &str) -> bool {
    const PURE: &str = "add sub mul mad fma div rcp sqrt rsqrt sin cos lg2 ex2 tanh abs neg min max \
                        cvt mov set setp selp slct copysign testp";
    PURE.split_whitespace().any(|pure| pure == name)
}

fn relation(instruction: &Instruction) -> Option<Relation> {
    let name = instruction.modifiers().find(|m| {
        m.len() <= 3
            && !m.ends_with(|c: char| c.is_ascii_digit())
            && !["ftz", "and", "or", "xor"].contains(m)
    })?;
    let (ordered, or_unordered) = name.strip_suffix('u').map_or((name, false), |rest| (rest, true));
    let relation = match ordered {
        "eq" => Relation::EQUAL,
        "ne" => Relation::DIFFERENT,
        "lt" | "lo" => Relation::LESS,
        "le" | "ls" => Relation::AT_MOST,
        "gt" | "hi" => Relation::GREATER,
        "ge" | "hs" => Relation::AT_LEAST,
        "num" => Relation::AT_MOST.or(Relation::GREATER),
        "nan" => Relation::UNORDERED,
        _ => return None,
    };
    Some(if or_unordered { relation.or(Relation::UNORDERED) } else { relation })
}

impl<'m> Decoder<'m> {
    pub(super) fn arithmetic(&mut self, instruction: &'m Instruction) -> Decoded {
        let ty = first_type(instruction)?;
        let value = match instruction.name() {
            "mov" => return self.mov(instruction, ty),
            "setp" | "set" => return self.compare(instruction),
            "cvt" => self.convert(instruction)?,
            "selp" => {
                let [a, b] = self.sources(instruction, ty);
                let condition = self.value(instruction.operand(3), Ty::PREDICATE);
                self.compute(Func::Select, ty, &[a, b, condition])
            }
            "slct" => {
                let (tested, [a, b]) =
                    (*types(instruction)?.get(1)?, self.sources(instruction, ty));
                let sign = self.value(instruction.operand(3), tested);
                let condition = self.compute(Func::Compare(Relation::AT_LEAST), tested, &[sign]);
                self.compute(Func::Select, ty, &[a, b, condition])
            }
            _ if ty.kind == Kind::Float => self.float(instruction, ty)?,
            _ => self.integer(instruction, ty)?,
        };
        self.finish(instruction.operand(0), value)
    }

    fn mov(&mut self, instruction: &'m Instruction, ty: Ty) -> Decoded {
        let (result, source) = (instruction.operand(0), instruction.operand(1));
        let part =
            |whole: &Operand| Ty::unsigned((ty.bits / whole.members().len().max(1) as u32).max(1));
        let value = match (result, source) {
            (Operand::Vector(results), Operand::Name(..) | Operand::Integer(_)) => {
                let (whole, bits) = (self.value(source, ty), part(result).bits);
                let whole = self.compute(Func::Copy, ty, &[whole]);
                return (0..).zip(results).try_for_each(|(index, result): (u32, _)| {
                    let shifted =
                        self.with(Func::Shr, Ty::unsigned(ty.bits), whole, (index * bits).into());
                    self.assign(result, shifted)
                });
            }
            (Operand::Vector(_), _) => return None,
            (_, Operand::Vector(parts)) => parts.iter().rev().fold(ZERO, |high, operand| {
                let low = self.value(operand, part(source));
                let low = self.with(Func::And, Ty::U64, low, part(source).truncate(u64::MAX));
                let high = self.with(Func::Shl, Ty::U64, high, part(source).bits.into());
                self.compute(Func::Or, Ty::U64, &[high, low])
            }),
            _ => self.parameter_address(instruction, 0).unwrap_or_else(|| self.value(source, ty)),
        };
        self.finish(result, value)
    }

    fn integer(&mut self, instruction: &'m Instruction, ty: Ty) -> Option<Reg> {
        let name = instruction.name();
        let func = match name {
            "add" | "addc" | "sub" | "subc" => {
                if let ("add", &Operand::Integer(added)) = (name, instruction.operand(2)) {
                    self.parameter_address(instruction, added);
                }
                let [a, b] = self.sources(instruction, ty);
                return Some(self.sum(instruction, ty, a, b));
            }
            "mul" | "mad" | "madc" | "mul24" | "mad24" => {
                return Some(self.product(instruction, ty));
            }
            "neg" => {
                let [a] = self.sources(instruction, ty);
                return Some(self.compute(Func::Sub, ty, &[ZERO, a]));
            }
            "sad" => {
                let [a, b, c] = self.sources(instruction, ty);
                let (larger, smaller) =
                    (self.compute(Func::Max, ty, &[a, b]), self.compute(Func::Min, ty, &[a, b]));
                let distance = self.compute(Func::Sub, ty, &[larger, smaller]);
                return Some(self.compute(Func::Add, ty, &[distance, c]));
            }
            "div" => Func::Div,
            "rem" => Func::Rem,
            "min" => Func::Min,
            "max" => Func::Max,
            "abs" => Func::Abs,
            _ => return None,
        };
        let value = self.plain(instruction, func, ty);
        Some(if instruction.has("relu") { self.compute(Func::Max, ty, &[value]) } else { value })
    }

    /// `func` of the instruction's operands as they stand.
    pub(super) fn plain(&mut self, instruction: &'m Instruction, func: Func, ty: Ty) -> Reg {
        let from: Vec<Reg> =
            instruction.operands.iter().skip(1).map(|o| self.value(o, ty)).collect();
        self.compute(func, ty, &from)
    }

    /// The addition or subtraction in an instruction, with its carries and its saturation.
    fn sum(&mut self, instruction: &'m Instruction, ty: Ty, a: Reg, b: Reg) -> Reg {
        let subtracts = instruction.name().starts_with("sub");
        let func = if subtracts { Func::Sub } else { Func::Add };
        if instruction.has("sat") {
            let [a, b] =
                [a, b].map(|x| self.compute(Func::Convert(ty, Rounding::Nearest), ty, &[x]));
            let exact = self.compute(func, Ty::U64, &[a, b]);
            return self.compute(Func::Clamp(ty), ty.doubled(), &[exact]);
        }
        let carry = self.frame().carry;
        let addends = if instruction.name().ends_with('c') { vec![b, carry] } else { vec![b] };
        let (mut total, mut carried) = (a, ZERO);
        for addend in addends {
            let next = self.compute(func, ty, &[total, addend]);
            if instruction.has("cc") {
                let compared = if subtracts { [total, addend] } else { [next, total] };
                let wrapped =
                    self.compute(Func::Compare(Relation::LESS), Ty::unsigned(ty.bits), &compared);
                carried = self.compute(Func::Or, Ty::PREDICATE, &[carried, wrapped]);
            }
            total = next;
        }
        if instruction.has("cc") {
            self.push(Op::Compute {
                func: Func::Copy,
                ty: Ty::U64,
                to: carry,
                from: [carried, ZERO, ZERO],
            });
        }
        total
    }

    fn product(&mut self, instruction: &'m Instruction, ty: Ty) -> Reg {
        let [a, b] = self.sources(instruction, ty);
        let result_ty = if instruction.has("wide") { ty.doubled() } else { ty };
        let product = if instruction.name().ends_with("24") {
            let whole = self.compute(Func::MulWide, Ty { bits: 24, ..ty }, &[a, b]);
            self.with(Func::Shr, Ty::U64, whole, if instruction.has("hi") { 16 } else { 0 })
        } else if instruction.has("wide") {
            self.compute(Func::MulWide, ty, &[a, b])
        } else {
            self.compute(if instruction.has("hi") { Func::MulHigh } else { Func::Mul }, ty, &[a, b])
        };
        if instruction.name().starts_with("mul") {
            return product;
        }
        let added = self.value(instruction.operand(3), result_ty);
        self.sum(instruction, result_ty, product, added)
    }

    /// Only what IEEE 754 fixes to the bit, rounded to nearest.
    fn float(&mut self, instruction: &'m Instruction, ty: Ty) -> Option<Reg> {
        if instruction.modifiers().any(|m| !matches!(m, "rn" | "ftz" | "sat" | "f32" | "f64")) {
            return None;
        }
        let sign = 1 << (ty.bits - 1);
        let bits = Ty::unsigned(ty.bits);
        let from: Vec<Reg> =
            instruction.operands.iter().skip(1).map(|o| self.flushed(instruction, o, ty)).collect();
        let value = match (instruction.name(), &from[..]) {
            ("add", [_, _]) => self.compute(Func::Add, ty, &from),
            ("sub", [_, _]) => self.compute(Func::Sub, ty, &from),
            ("mul", [_, _]) => self.compute(Func::Mul, ty, &from),
            ("div", [_, _]) => self.compute(Func::Div, ty, &from),
            ("min", [_, _]) => self.compute(Func::Min, ty, &from),
            ("max", [_, _]) => self.compute(Func::Max, ty, &from),
            ("fma" | "mad", [_, _, _]) => self.compute(Func::FusedMulAdd, ty, &from),
            ("sqrt", [_]) => self.compute(Func::Sqrt, ty, &from),
            ("rcp", &[a]) => {
                let one = self.constant(ty.float_bits(1.0));
                self.compute(Func::Div, ty, &[one, a])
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

    fn flushed(&mut self, instruction: &Instruction, operand: &'m Operand, ty: Ty) -> Reg {
        let value = self.value(operand, ty);
        let flushes = instruction.has("ftz") && ty == Ty { kind: Kind::Float, bits: 32 };
        if flushes { self.compute(Func::Flush, ty, &[value]) } else { value }
    }

    fn float_result(&mut self, instruction: &Instruction, ty: Ty, mut value: Reg) -> Reg {
        if instruction.has("ftz") && ty.bits == 32 {
            value = self.compute(Func::Flush, ty, &[value]);
        }
        if instruction.has("sat") {
            value = self.compute(Func::Max, ty, &[value]);
            value = self.with(Func::Min, ty, value, ty.float_bits(1.0));
        }
        value
    }

    fn convert(&mut self, instruction: &'m Instruction) -> Option<Reg> {
        let (&[to, from], [_, source]) = (&types(instruction)?[..], &instruction.operands[..])
        else {
            return None;
        };
        let mode =
            instruction.modifiers().find(|modifier| modifier.starts_with('r')).unwrap_or("rn");
        let rounding = match mode.trim_end_matches('i') {
            "rn" => Rounding::Nearest,
            "rz" => Rounding::Zero,
            "rm" => Rounding::Down,
            "rp" => Rounding::Up,
            _ => return None,
        };
        let value = self.flushed(instruction, source, from);
        let func = match (to.kind, from.kind) {
            (Kind::Float, Kind::Float) if mode.ends_with('i') && to == from => {
                Func::Round(rounding)
            }
            (Kind::Float, _) | (_, Kind::Float) => Func::Convert(to, rounding),
            _ if instruction.has("sat") => Func::Clamp(to),
            _ => Func::Convert(to, rounding),
        };
        let value = self.compute(func, from, &[value]);
        Some(if to.kind == Kind::Float { self.float_result(instruction, to, value) } else { value })
    }

    fn compare(&mut self, instruction: &'m Instruction) -> Decoded {
        let types = types(instruction)?;
        let (result_ty, ty) = (types[0], *types.last()?);
        let (a, b) = (instruction.operand(1), instruction.operand(2));
        let compared = [self.flushed(instruction, a, ty), self.flushed(instruction, b, ty)];
        let holds = self.compute(Func::Compare(relation(instruction)?), ty, &compared);
        let combine = [("and", Func::And), ("or", Func::Or), ("xor", Func::Xor)];
        let combine = combine.into_iter().find(|(name, _)| instruction.has(name));

        let results = instruction.operand(0).members();
        let mut values = vec![holds];
        if results.len() > 1 {
            values.push(self.not(Ty::PREDICATE, holds));
        }
        for value in &mut values {
            if let Some((_, func)) = combine {
                let other = self.value(instruction.operand(3), Ty::PREDICATE);
                *value = self.compute(func, Ty::PREDICATE, &[*value, other]);
            }
            if instruction.name() == "set" {
                let yes = if result_ty.kind == Kind::Float {
                    result_ty.float_bits(1.0)
                } else {
                    u64::MAX
                };
                let yes = self.constant(yes);
                *value = self.compute(Func::Select, result_ty, &[yes, ZERO, *value]);
            }
        }
        match results {
            [result] => self.finish(result, values[0]),
            _ => results
                .iter()
                .zip(values)
                .try_for_each(|(result, value)| self.assign(result, value)),
        }
    }
}
