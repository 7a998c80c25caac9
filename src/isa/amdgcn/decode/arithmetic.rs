//! The instructions of the table, comparisons and selections.

use super::formula::type_named;
use super::registers::{Cell, View};
use super::{Decoded, Decoder, table};
use crate::isa::amdgcn::operand::{EXEC, Operand, VCC};
use crate::isa::amdgcn::syntax::Instruction;
use crate::isa::{Func, Kind, Reg, Relation, Ty, ZERO};

/// What an instruction gives, held back so that both halves of a pair read before either writes.
#[derive(Default)]
struct Results {
    words: Vec<Reg>,
    flag: Option<Reg>,
}

/// The first bit and the width of `BYTE_2` or `WORD_1`.
fn part(selector: Option<&str>) -> Option<(u64, u32)> {
    let (kind, index) = selector?.split_once('_')?;
    let bits = if kind == "BYTE" { 8 } else { 16 };
    Some((u64::from(index.parse::<u8>().ok()?) * bits, bits as u32))
}

fn relation(name: &str) -> Option<Relation> {
    const ALL: u8 = 15;
    let plain = |name: &str| match name {
        "lt" => Some(Relation::LESS),
        "eq" => Some(Relation::EQUAL),
        "le" => Some(Relation::AT_MOST),
        "gt" => Some(Relation::GREATER),
        "lg" | "ne" => Some(Relation::DIFFERENT),
        "ge" => Some(Relation::AT_LEAST),
        "u" => Some(Relation::UNORDERED),
        "o" => Some(Relation::AT_MOST.or(Relation::GREATER)),
        _ => None,
    };
    plain(name).or_else(|| Some(Relation(ALL ^ plain(name.strip_prefix('n')?)?.0)))
}

impl Instruction {
    fn last_type(&self) -> &str {
        self.opcode.rsplit('_').next().unwrap_or_default()
    }

    fn is_scalar(&self) -> bool {
        self.opcode.starts_with("s_")
    }

    /// Whether the upper half of its one register source, which may hold anything, is masked off.
    fn reads_low_half(&self) -> bool {
        match (self.opcode.as_str(), &self.operands[..]) {
            (
                "v_bfe_i32" | "v_bfe_u32",
                [_, _, Operand::Integer(start @ 0..16), Operand::Integer(bits @ 0..=16)],
            ) => start + bits <= 16,
            ("v_and_b32", [_, Operand::Integer(0..=0xffff), _])
            | ("v_lshlrev_b32", [_, Operand::Integer(16..32), _]) => true,
            _ => false,
        }
    }

    /// Whether its second operand is where a carry goes.
    fn has_carry(&self) -> bool {
        !self.is_scalar()
            && ["_co_", "mad_u64_u32", "mad_i64_i32", "div_scale"]
                .iter()
                .any(|part| self.opcode.contains(part))
    }

    /// Whether `op_sel` takes the upper half of the `nth` source or, after those, of the result.
    fn selects_high(&self, nth: usize) -> bool {
        self.modifier("op_sel")
            .is_some_and(|list| list.trim_matches(['[', ']']).split(',').nth(nth) == Some("1"))
    }
}

impl<'m> Decoder<'m> {
    pub(super) fn arithmetic(&mut self, instruction: &'m Instruction) -> Decoded {
        if instruction.opcode.contains("cmp") {
            return self.compare(instruction);
        }
        let own = self.results(instruction);
        if let Some(partner) = &instruction.partner {
            let results = self.results(partner).unwrap_or_else(|| self.unmodelled_results(partner));
            let own = own.unwrap_or_else(|| self.unmodelled_results(instruction));
            self.store(partner, results);
            self.store(instruction, own);
            return Some(());
        }
        let to = instruction.operand(0).scalar();
        let symbol = instruction.operands.iter().find_map(|operand| match operand {
            Operand::Symbol(name, rest) => Some((name.as_str(), rest.contains("gotpcrel"))),
            _ => None,
        });
        self.store(instruction, own?);
        self.symbols.extend(to.zip(symbol));
        Some(())
    }

    /// The `nth` source, which is `operand`, after any selection of its bytes.
    fn source(&mut self, instruction: &Instruction, nth: usize, operand: &Operand) -> Reg {
        let ty = instruction.last_type();
        let is_wide = ty.ends_with("64") || (nth == 2 && instruction.has_carry());
        let value = match *operand {
            // A literal has only 32 bits, which for a double are the upper ones.
            Operand::Integer(bits @ 65..)
                if ty == "f64" && !(nth == 1 && instruction.opcode.contains("ldexp")) =>
            {
                self.constant((bits as u64) << 32)
            }
            Operand::Vector { first, count: 1 }
                if self.halved.contains(&first) && instruction.reads_low_half() =>
            {
                self.cell(Cell::Half(first, false))
            }
            _ => self.value(operand, is_wide),
        };
        let by_op_sel = (instruction.selects_high(nth) && !matches!(operand, Operand::Half { .. }))
            .then_some((16, 16));
        let Some((start, bits)) =
            part(instruction.modifier(&format!("src{nth}_sel"))).or(by_op_sel)
        else {
            return value;
        };
        let ty = if let Operand::Extended(_) = operand { Ty::S32 } else { Ty::U32 };
        let (start, bits) = (self.constant(start), self.constant(bits.into()));
        self.compute(Func::Field, ty, &[value, start, bits])
    }

    fn results(&mut self, instruction: &Instruction) -> Option<Results> {
        let (opcode, to, ty) =
            (instruction.opcode.as_str(), instruction.operand(0), instruction.last_type());
        let sources = instruction.operands.get(1 + usize::from(instruction.has_carry())..)?;
        if ty.ends_with("f16")
            || ["mul", "div"].iter().any(|scaled| instruction.modifier(scaled).is_some())
        {
            return None;
        }
        let words = match (opcode, sources) {
            ("v_pk_mov_b32", [a, b]) => {
                let halves = [(0, a), (1, b)]
                    .map(|(nth, own)| own.word(instruction.selects_high(nth).into()));
                Some(halves.map(|half| self.value(&half, false)).to_vec())
            }
            ("v_mov_b64", [from @ (Operand::Scalar { .. } | Operand::Vector { .. })]) => {
                Some([0, 1].map(|nth| self.value(&from.word(nth), false)).to_vec())
            }
            _ => None,
        };
        if let Some(words) = words {
            return Some(Results {
                words: words.into_iter().map(|word| self.formula("copy(a)", &[word])).collect(),
                flag: None,
            });
        }
        let mut inputs: Vec<Reg> = sources
            .iter()
            .enumerate()
            .take(3)
            .map(|(nth, own)| self.source(instruction, nth, own))
            .collect();
        inputs.resize(3, ZERO);
        let single = |word: Reg| Some(Results { words: vec![word], flag: None });
        if opcode.starts_with("v_cndmask") {
            let vcc = Operand::Scalar { first: VCC, count: self.program.hardware.lanes / 32 };
            inputs[2] = self.bit(sources.get(2).unwrap_or(&vcc), View::Bit);
            return single(self.formula("select(b, a, c)", &inputs));
        } else if opcode == "v_perm_b32" {
            return single(self.permute(&inputs));
        }

        let row = table::row(opcode, instruction.modifier("clamp").is_some())?;
        let ty = if type_named(ty).is_some() { ty } else { "u32" };
        inputs.push(match (instruction.has_carry(), sources.get(2)) {
            (true, Some(carry)) if to.count() == 1 => self.bit(carry, View::Bit),
            _ if matches!(opcode, "s_addc_u32" | "s_subb_u32") => self.get(Cell::Condition),
            _ if opcode.starts_with("s_bfe") => self.value(&sources.first()?.word(0), false),
            _ => self.value(to, false),
        });
        // The sign of an index, put beside it, is the upper half of its 64 bits.
        let shifted = sources
            .iter()
            .find(|own| **own != Operand::Integer(31))
            .filter(|_| sources.contains(&Operand::Integer(31)));
        let widens = opcode.contains("_ashr")
            && ty == "i32"
            && shifted.is_some_and(|low| low.word(1) == *to);
        let result = match (widens, instruction.is_scalar()) {
            (true, true) => "high(to_s64.s32(a))",
            (true, false) => "high(to_s64.s32(b))",
            (false, _) => row.result,
        };
        let result = self.formula(&result.replace('T', ty), &inputs);
        inputs.push(result);
        let flag =
            (!row.flag.is_empty()).then(|| self.formula(&row.flag.replace('T', ty), &inputs));
        let low = (!row.low.is_empty()).then(|| {
            let words: Vec<Reg> =
                sources.iter().map(|own| self.value(&own.word(0), false)).collect();
            self.formula(row.low, &words)
        });
        let words = match to.count() {
            1 => vec![result],
            _ => {
                vec![low.unwrap_or_else(|| self.half_of(result, false)), self.half_of(result, true)]
            }
        };
        Some(Results { words, flag })
    }

    /// Each byte of `c` picks a byte of `a:b`, the sign of one of their halves, 0 or 255.
    fn permute(&mut self, inputs: &[Reg]) -> Reg {
        const BYTE: &str = "select(and(permute(b, a, select(d, or(sub(shl(d, 1), 15), 8), lt(d, 8))), 255), select(0, 255, eq(d, 12)), lt(d, 12))";
        (0..4).fold(ZERO, |word, nth| {
            let selector = self.formula(&format!("field(c, {}, 8)", 8 * nth), inputs);
            let byte = self.formula(BYTE, &[inputs[0], inputs[1], ZERO, selector]);
            self.formula(&format!("or(a, shl(b, {}))", 8 * nth), &[word, byte])
        })
    }

    fn store(&mut self, instruction: &Instruction, Results { mut words, flag }: Results) {
        let to = instruction.operand(0);
        let is_whole_register =
            matches!(to, Operand::Vector { .. }) && !instruction.opcode.starts_with("v_pk");
        let by_op_sel = (is_whole_register
            && instruction.selects_high(instruction.operands.len().saturating_sub(1)))
        .then_some((16, 16));
        if let (Some((start, bits)), [word]) =
            (part(instruction.modifier("dst_sel")).or(by_op_sel), &mut words[..])
        {
            let kept = if instruction.modifier("dst_unused") == Some("UNUSED_PAD") {
                ZERO
            } else {
                self.value(to, false)
            };
            let mask =
                self.constant(Ty::unsigned(bits).truncate(u64::MAX).unbounded_shl(start as u32));
            *word = self.formula(
                &format!("or(and(shl(a, {start}), c), and(b, xor(c, -1)))"),
                &[*word, kept, mask],
            );
        }
        (0..).zip(words).for_each(|(nth, word)| self.write_word(&to.word(nth), word));
        match flag {
            Some(flag) if instruction.is_scalar() => self.set(Cell::Condition, flag),
            Some(flag) => self.write_votes(instruction.operand(1), flag),
            None => {}
        }
    }

    fn compare(&mut self, instruction: &Instruction) -> Decoded {
        let mut parts = instruction.opcode.split('_').skip(1);
        let (kind, test) = (parts.next()?, parts.next()?);
        let [.., a, b] = &instruction.operands[..] else { return None };
        let mut inputs = [self.source(instruction, 0, a), self.source(instruction, 1, b)];
        let truth = match (kind, relation(test), type_named(instruction.last_type())) {
            ("bitcmp0" | "bitcmp1", _, Some(Ty { bits, .. })) => self.formula(
                &format!("eq(and(shr.u{bits}(a, and(b, {})), 1), {})", bits - 1, &kind[6..]),
                &inputs,
            ),
            (_, Some(relation), Some(ty)) => {
                if kind == "cmpk" {
                    inputs[1] = self.formula(
                        if ty.kind == Kind::Signed { "to_s32.s16(b)" } else { "copy(b)" },
                        &inputs,
                    );
                }
                self.compute(Func::Compare(relation), ty, &inputs)
            }
            ("cmp" | "cmpx", None, Some(ty)) if test == "class" => self.class(ty, inputs),
            _ => self.compute(Func::Unmodelled, Ty::U64, &inputs),
        };
        if instruction.is_scalar() {
            self.set(Cell::Condition, truth);
        } else if instruction.operands.len() > 2 {
            self.write_votes(instruction.operand(0), truth);
        }
        if kind == "cmpx" {
            self.write_votes(
                &Operand::Scalar { first: EXEC, count: self.program.hardware.lanes / 32 },
                truth,
            );
        }
        Some(())
    }

    /// Whether a float is of a class that a mask names. From bit 2 these run from -∞ to +∞.
    fn class(&mut self, ty: Ty, [float, mask]: [Reg; 2]) -> Reg {
        let (bits, fraction) = (ty.bits, if ty.bits == 32 { 23 } else { 52 });
        let (least_normal, infinity) = (1u64 << fraction, ty.float_bits(f64::INFINITY));
        let size = self.with(Func::And, Ty::U64, float, (1 << (bits - 1)) - 1);
        let rank = format!(
            "add(add(lt.u64(0, a), lt.u64({}, a)), lt.u64({}, a))",
            least_normal - 1,
            infinity - 1
        );
        let rank = self.formula(&rank, &[size]);
        let class = format!(
            "select(1, select(sub(5, b), add(6, b), shr.u{bits}(c, {})), lt.u64({infinity}, a))",
            bits - 1
        );
        self.formula(&format!("and(shr(d, {class}), 1)"), &[size, rank, float, mask])
    }

    /// Results that are unknown but, unless lanes look at each other, equal where the operands are.
    fn unmodelled_results(&mut self, instruction: &Instruction) -> Results {
        let opcode = &instruction.opcode;
        let crosses_lanes =
            ["dpp", "permlane", "mfma", "wmma", "interp"].iter().any(|part| opcode.contains(part));
        let mut all =
            self.unknown(instruction.is_scalar() || (opcode.starts_with("v_") && !crosses_lanes));
        let accumulates = opcode.contains("mac") || opcode.contains("c_");
        for operand in instruction
            .operands
            .iter()
            .skip(usize::from(!accumulates))
            .filter(|_| !instruction.is_scalar())
        {
            for nth in 0..operand.count().max(1) {
                let value = self.value(&operand.word(nth), false);
                all = self.compute(Func::Unmodelled, Ty::U64, &[all, value]);
            }
        }
        let has_flag = instruction.has_carry()
            || (instruction.is_scalar() && instruction.operand(0).scalar().is_some());
        Results {
            words: vec![all; instruction.operand(0).count() as usize],
            flag: has_flag.then_some(all),
        }
    }

    pub(super) fn unmodelled(&mut self, instruction: &Instruction) {
        let results = self.unmodelled_results(instruction);
        self.store(instruction, results);
    }
}
