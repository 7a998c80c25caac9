//! Loads, stores and atomics: `global_`, `flat_`, `scratch_`, `buffer_`, `ds_` and `s_load`.

use super::registers::Cell;
use super::{Decoded, Decoder};
use crate::isa::amdgcn::operand::Operand;
use crate::isa::amdgcn::syntax::Instruction;
use crate::isa::{Address, Direction, Func, Kind, Op, Reg, Shape, Space, Ty, ZERO, address};

/// What a lane moves at one address, by the words of an opcode. gfx9 and gfx11 spell it differently.
fn element(opcode: &str) -> Ty {
    let of_word = |word: &str| {
        Some(match word {
            "ubyte" | "byte" => Ty::unsigned(8),
            "sbyte" => Ty { kind: Kind::Signed, bits: 8 },
            "ushort" | "short" => Ty::unsigned(16),
            "sshort" => Ty { kind: Kind::Signed, bits: 16 },
            "x2" => Ty::U64,
            _ => {
                let words = word
                    .strip_prefix("dwordx")
                    .and_then(|count| count.parse::<u32>().ok()?.checked_mul(32));
                let bits = words.or_else(|| word.strip_prefix(['b', 'u', 'i', 'f'])?.parse().ok());
                let bits =
                    bits.filter(|bits| matches!(bits, 8 | 16 | 32 | 64 | 96 | 128 | 256 | 512))?;
                Ty { kind: if word.starts_with('i') { Kind::Signed } else { Kind::Unsigned }, bits }
            }
        })
    };
    let named = opcode.split('_').find_map(of_word);
    named.filter(|_| !opcode.contains("_pk_")).unwrap_or(Ty::U32)
}

impl<'m> Decoder<'m> {
    pub(super) fn memory(&mut self, instruction: &'m Instruction) -> Decoded {
        let opcode = instruction.opcode.as_str();
        let (family, rest) = opcode.split_once('_')?;
        let has = |words: &[&str]| words.iter().any(|word| rest.starts_with(word));
        let direction = match family {
            "s" if has(&["load_", "buffer_load_"]) => Direction::Load,
            "s" | "v" => return None,
            _ if has(&["load", "read", "sample", "gather"]) => Direction::Load,
            _ if has(&["store", "write"]) && !has(&["storexchg"]) => Direction::Store,
            "ds" if !has(&[
                "bpermute", "permute", "swizzle", "nop", "gws", "append", "consume",
            ]) =>
            {
                Direction::Atomic
            }
            _ if has(&["atomic"]) => Direction::Atomic,
            _ => return None,
        };
        let returns = match direction {
            Direction::Atomic => {
                opcode.contains("_rtn")
                    || ["glc", "sc0"].iter().any(|flag| instruction.modifier(flag).is_some())
            }
            _ => {
                direction == Direction::Load
                    && !opcode.contains("_lds_")
                    && instruction.modifier("lds").is_none()
            }
        };
        let operand = |index: usize| instruction.operand(index + usize::from(returns));
        let (result, ty, offset) =
            (instruction.operand(0), element(opcode), instruction.number("offset"));
        // After the address come the data, if any, and then the scalar base.
        let (data, base) = (operand(1), operand(1 + usize::from(direction != Direction::Load)));
        let mut guard = self.cell(Cell::Exec);
        let (space, base, data) = match family {
            "s" => return self.scalar_load(instruction, ty),
            "ds" if has(&["read2", "write2", "wrxchg2"]) || rest.contains("2addr") => {
                return self.pair(instruction, direction, returns, ty);
            }
            "ds" => (Some(Space::Shared), self.value(operand(0), false), data),
            "flat" => (None, self.value(operand(0), true), data),
            "global" => (Some(Space::Global), self.sum(operand(0), base, Ty::U64), data),
            "scratch" => (Some(Space::Local), self.sum(operand(0), base, Ty::U32), data),
            "buffer" => {
                let first = usize::from(returns || direction != Direction::Load);
                let (base, is_inside) = self.buffer(instruction, first);
                guard = self.compute(Func::And, Ty::PREDICATE, &[guard, is_inside]);
                ((!self.has_scratch_buffer).then_some(Space::Global), base, result)
            }
            _ => (Some(Space::Global), self.unknown(false), &Operand::Other),
        };
        let base = self.compute(Func::Copy, Ty::U64, &[base]);
        let at = Address { space, base, offset };
        self.code.guard = Some(guard);
        self.access(direction, at, ty.bits / 8, Shape::Lanes, ZERO);
        self.code.guard = None;
        match direction {
            Direction::Load if returns => self.load(result, at, ty, opcode),
            Direction::Store if at.may_be_local() => self.write_local(data, at, ty, opcode),
            Direction::Atomic if returns => (0..result.count()).for_each(|nth| {
                let old = self.unknown(false);
                self.write_word(&result.word(nth), old);
            }),
            _ => {}
        }
        Some(())
    }

    /// A lane's own address, or its offset from a scalar base.
    fn sum(&mut self, own: &Operand, base: &Operand, ty: Ty) -> Reg {
        let inputs = [self.value(own, false), self.value(base, false)];
        match (base, ty.bits) {
            (Operand::Off, _) => inputs[0],
            (_, 64) => self.formula("add.u64(b, to_u64(a))", &inputs),
            _ => self.formula("add(a, b)", &inputs),
        }
    }

    /// The address of a `buffer_` access whose offset is operand `first`, and whether it is in range.
    fn buffer(&mut self, instruction: &Instruction, first: usize) -> (Reg, Reg) {
        let [offset, descriptor, added] = [0, 1, 2].map(|nth| instruction.operand(first + nth));
        let [low, high, size] = [0, 1, 2].map(|nth| self.value(&descriptor.word(nth), false));
        let offset = if instruction.modifier("idxen").is_some() {
            self.unknown(false)
        } else {
            self.value(offset, false)
        };
        let inputs = [
            self.formula("pack(a, and(b, 0xffff))", &[low, high]),
            offset,
            self.value(added, false),
            high,
            size,
        ];
        // A scalar offset into scratch memory counts the bytes of the whole wave.
        let (scratch, lane_bits) =
            (address::window(Space::Local) >> 32, self.program.hardware.lanes.ilog2());
        let added = format!("select(shr(c, {lane_bits}), c, eq(d, {scratch}))");
        let is_inside =
            format!("or.u1(eq(e, 0xffffffff), lt(add(b, {}), e))", instruction.number("offset"));
        (
            self.formula(&format!("add.u64(a, to_u64(add(b, {added})))"), &inputs),
            self.formula(&is_inside, &inputs),
        )
    }

    fn scalar_load(&mut self, instruction: &'m Instruction, ty: Ty) -> Decoded {
        let [result, base, added] = [0, 1, 2].map(|index| instruction.operand(index));
        if let Some((name, true)) =
            base.scalar().and_then(|first| self.symbols.get(&first).copied())
        {
            // The linker's table, whose entry we took to be the symbol's address already.
            let address = self.value(base, true);
            self.write(result, address);
            self.symbols.extend(result.scalar().map(|first| (first, (name, false))));
            return Some(());
        }
        let inputs = [self.value(base, true), self.value(added, true)];
        let base = match (base.count(), added) {
            (4, _) => self.formula("add.u64(and.u64(a, 0xffffffffffff), to_u64(b))", &inputs),
            (_, Operand::Integer(_)) => self.formula("add.u64(a, b)", &inputs),
            _ => self.formula("add.u64(a, to_u64(b))", &inputs),
        };
        let at = Address { space: Some(Space::Scalar), base, offset: instruction.number("offset") };
        self.access(Direction::Load, at, ty.bits / 8, Shape::Lanes, ZERO);
        self.load(result, at, ty, "");
        Some(())
    }

    /// `ds_read2` and its kin, whose two offsets count elements, or 64 of them.
    fn pair(
        &mut self,
        instruction: &Instruction,
        direction: Direction,
        returns: bool,
        ty: Ty,
    ) -> Decoded {
        let is_strided =
            instruction.opcode.contains("st64") || instruction.opcode.contains("stride64");
        let unit = i64::from(ty.bits / 8) * if is_strided { 64 } else { 1 };
        let [first, second] =
            ["offset0", "offset1"].map(|name| (instruction.number(name) & 0xff) * unit);
        let base = self.value(instruction.operand(usize::from(returns)), false);
        let at = Address {
            space: Some(Space::Shared),
            base: self.compute(Func::Copy, Ty::U64, &[base]),
            offset: first,
        };
        self.under_exec(|this| {
            this.access(direction, at, ty.bits / 4, Shape::Pair((second - first) as i32), ZERO)
        });
        if returns {
            self.load(instruction.operand(0), at, Ty::U32, "");
        }
        Some(())
    }

    pub(super) fn load(&mut self, result: &Operand, at: Address, ty: Ty, opcode: &str) {
        let ty = Ty { bits: ty.bits.min(32), ..ty };
        for nth in 0..result.count() {
            let (at, to) =
                (Address { offset: at.offset + 4 * i64::from(nth), ..at }, result.word(nth));
            let mut value = self.new_register();
            let read = |this: &mut Self| this.push(Op::Read { to: value, at, ty });
            if to.scalar().is_some() {
                read(self)
            } else {
                self.under_exec(read)
            }
            if opcode.contains("d16") && matches!(to, Operand::Vector { .. }) {
                let merged = if opcode.contains("_hi") {
                    "or(shl(a, 16), and(b, 0xffff))"
                } else {
                    "or(and(a, 0xffff), and(b, 0xffff0000))"
                };
                let inputs = [value, self.value(&to, false)];
                value = self.formula(merged, &inputs);
            }
            self.write_word(&to, value);
        }
    }

    fn write_local(&mut self, data: &Operand, at: Address, ty: Ty, opcode: &str) {
        for nth in 0..data.count() {
            let mut value = self.value(&data.word(nth), false);
            if opcode.contains("_hi") && !matches!(data, Operand::Half { .. }) {
                value = self.formula("shr(a, 16)", &[value]);
            }
            let at = Address { offset: at.offset + 4 * i64::from(nth), ..at };
            self.under_exec(|this| {
                this.push(Op::Write { value, at, ty: Ty::unsigned(ty.bits.min(32)) })
            });
        }
    }
}
