//! The small language that the table of instructions is written in.
//!
//! `a` to `e` are the inputs. A call such as `min.s32(a, b)` computes in the type after the dot,
//! which is `u32` if there is none.

use super::Decoder;
use crate::isa::{Func, Kind, Reg, Relation, Rounding, Ty};

pub fn type_named(name: &str) -> Option<Ty> {
    let (kind, bits) = name.split_at_checked(1)?;
    let (kind, bits) = match (kind, bits.parse().ok()?) {
        ("u" | "b", bits @ 1..=64) => (Kind::Unsigned, bits),
        ("s" | "i", bits @ 1..=64) => (Kind::Signed, bits),
        ("f", bits @ (32 | 64)) => (Kind::Float, bits),
        _ => return None,
    };
    Some(Ty { kind, bits })
}

/// The function of a name, and how many operands it takes.
fn function(name: &str) -> (Func, usize) {
    if let Some(to) = name.strip_prefix("to_").and_then(type_named) {
        let rounding = if to.kind == Kind::Float { Rounding::Nearest } else { Rounding::Zero };
        return (Func::Convert(to, rounding), 1);
    }
    if let Some(to) = name.strip_prefix("clamp_").and_then(type_named) {
        return (Func::Clamp(to), 1);
    }
    match name {
        "add" => (Func::Add, 2),
        "sub" => (Func::Sub, 2),
        "mul" => (Func::Mul, 2),
        "mulhi" => (Func::MulHigh, 2),
        "mulwide" => (Func::MulWide, 2),
        "div" => (Func::Div, 2),
        "min" => (Func::Min, 2),
        "max" => (Func::Max, 2),
        "abs" => (Func::Abs, 1),
        "and" => (Func::And, 2),
        "or" => (Func::Or, 2),
        "xor" => (Func::Xor, 2),
        "shl" => (Func::Shl, 2),
        "shr" => (Func::Shr, 2),
        "select" => (Func::Select, 3),
        "eq" => (Func::Compare(Relation::EQUAL), 2),
        "ne" => (Func::Compare(Relation::DIFFERENT), 2),
        "lt" => (Func::Compare(Relation::LESS), 2),
        "ones" => (Func::CountOnes, 1),
        "zeros" => (Func::LeadingZeros, 1),
        "reverse" => (Func::Reverse, 1),
        "field" => (Func::Field, 3),
        "permute" => (Func::Permute, 3),
        "pack" => (Func::Pack, 2),
        "high" => (Func::High, 1),
        "fma" => (Func::FusedMulAdd, 3),
        "sqrt" => (Func::Sqrt, 1),
        "trunc" => (Func::Round(Rounding::Zero), 1),
        "floor" => (Func::Round(Rounding::Down), 1),
        "ceil" => (Func::Round(Rounding::Up), 1),
        "round" => (Func::Round(Rounding::Nearest), 1),
        "copy" => (Func::Copy, 1),
        "unmodelled" => (Func::Unmodelled, 2),
        _ => unreachable!("`{name}` is in a formula, and is no function"),
    }
}

impl Decoder<'_> {
    pub(super) fn formula(&mut self, text: &str, inputs: &[Reg]) -> Reg {
        self.term(&mut text.split(['(', ')', ',', ' ']).filter(|word| !word.is_empty()), inputs)
    }

    fn term(&mut self, words: &mut dyn Iterator<Item = &str>, inputs: &[Reg]) -> Reg {
        let word = words.next().expect("a formula is whole");
        if let &[letter @ b'a'..=b'e'] = word.as_bytes() {
            return inputs
                .get(usize::from(letter - b'a'))
                .copied()
                .unwrap_or_else(|| self.unknown(false));
        } else if let Some(number) = crate::isa::amdgcn::operand::integer(word) {
            return self.constant(number as u64);
        } else if word == "lane" {
            return self.lane();
        }
        let (name, ty) = word.split_once('.').unwrap_or((word, "u32"));
        let (func, arity) = function(name);
        let operands: Vec<Reg> = (0..arity).map(|_| self.term(words, inputs)).collect();
        self.compute(func, type_named(ty).expect("a formula's types are valid"), &operands)
    }
}
