//! Integer arithmetic, comparisons and moves.

use super::forms::half_of_pair;
use super::{Decoded, Decoder, first_type, types};
use crate::asm::ptx::operand::Operand;
use crate::asm::ptx::syntax::{Instruction, vector_named};
use crate::lir::{Func, Kind, Op, Reg, Relation, Rounding, Ty, ZERO};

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
        if let Some(half) = instruction.modifiers().find_map(half_of_pair) {
            return self.in_halves(instruction, half);
        }
        let ty = first_type(instruction)?;
        let value = match instruction.name() {
            "mov" => return self.mov(instruction, ty),
            "setp" | "set" => return self.compare(instruction),
            "testp" => self.classify(instruction, ty)?,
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
                let sign = self.flushed(instruction, sign, tested);
                let condition = self.compute(Func::Compare(Relation::AT_LEAST), tested, &[sign]);
                self.compute(Func::Select, ty, &[a, b, condition])
            }
            _ if ty.kind == Kind::Float => {
                let from = self.all_sources(instruction, ty);
                self.float(instruction, ty, &from)?
            }
            _ => self.integer(instruction, ty)?,
        };
        self.finish(instruction.operand(0), value)
    }

    /// An instruction on two numbers that share a register.
    fn in_halves(&mut self, instruction: &'m Instruction, half: Ty) -> Decoded {
        let (wholes, bits) = (self.all_sources(instruction, Ty::U64), u64::from(half.bits));
        let mut value = ZERO;
        for start in [0, bits] {
            let from =
                Vec::from_iter(wholes.iter().map(|&x| self.with(Func::Shr, Ty::U64, x, start)));
            let part = match (half.kind, instruction.name()) {
                (Kind::Float, _) => self.float(instruction, half, &from)?,
                _ if instruction.has("sat") || instruction.has("cc") => return None,
                (_, "add") => self.compute(Func::Add, half, &from),
                (_, "min") => self.compute(Func::Min, half, &from),
                (_, "max") => self.compute(Func::Max, half, &from),
                _ => return None,
            };
            let part =
                if instruction.has("relu") { self.compute(Func::Max, half, &[part]) } else { part };
            let part = self.with(Func::Shl, Ty::U64, part, start);
            value = self.compute(Func::Or, Ty::U64, &[value, part]);
        }
        self.finish(instruction.operand(0), value)
    }

    fn mov(&mut self, instruction: &'m Instruction, ty: Ty) -> Decoded {
        let (result, source) = (instruction.operand(0), instruction.operand(1));
        if instruction.modifiers().any(|modifier| vector_named(modifier).is_some()) {
            let Operand::Vector(sources) = source else { return None };
            // One of the results may be a later source.
            let values = Vec::from_iter(sources.iter().map(|source| {
                let value = self.value(source, ty);
                self.compute(Func::Copy, ty, &[value])
            }));
            return result.members().iter().zip(values).try_for_each(|(to, x)| self.assign(to, x));
        }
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
        let from = self.all_sources(instruction, ty);
        self.compute(func, ty, &from)
    }

    fn all_sources(&mut self, instruction: &'m Instruction, ty: Ty) -> Vec<Reg> {
        instruction.operands.iter().skip(1).map(|operand| self.value(operand, ty)).collect()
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

    fn compare(&mut self, instruction: &'m Instruction) -> Decoded {
        let types = types(instruction)?;
        let (result_ty, ty) = (types[0], *types.last()?);
        let compared = self.sources::<2>(instruction, ty).map(|x| self.flushed(instruction, x, ty));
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
