//! Loads, stores, atomics and copies.

use super::{Decoded, Decoder};
use crate::asm::sass::operand::Operand;
use crate::asm::sass::syntax::Instruction;
use crate::lir::operands::{Atomic, AtomicOperation, Attributes, Ordering, Route, Scope};
use crate::lir::{Address, Func, Kind, Op, Reg, Relation, Shape, Ty, ZERO, address};
use crate::model::{Direction, Space};

/// The type of each register that an access moves, and how many those are.
pub fn words(instruction: &Instruction) -> (Ty, u32) {
    let narrow = |kind: Kind, bits: u32| Some((Ty { kind, bits }, 1));
    let named = instruction.modifiers().find_map(|modifier| match modifier {
        "U8" => narrow(Kind::Unsigned, 8),
        "S8" => narrow(Kind::Signed, 8),
        "U16" => narrow(Kind::Unsigned, 16),
        "S16" => narrow(Kind::Signed, 16),
        "64" | "S64" | "U64" | "F64" | "F32x2" | "F16x4" | "BF16x4" => Some((Ty::U32, 2)),
        "128" | "F32x4" | "F16x8" | "BF16x8" => Some((Ty::U32, 4)),
        "256" => Some((Ty::U32, 8)),
        _ => None,
    });
    named.unwrap_or((Ty::U32, 1))
}

fn bytes(instruction: &Instruction) -> u32 {
    let (ty, count) = words(instruction);
    count * ty.bits / 8
}

/// Of `LDSM` and `STSM`.
pub fn matrices(instruction: &Instruction) -> u32 {
    [("4", 4), ("2", 2)].into_iter().find(|(name, _)| instruction.has(name)).map_or(1, |own| own.1)
}

/// What an instruction does, and in which space unless its address is generic.
fn kind(instruction: &Instruction) -> Option<(Direction, Option<Space>)> {
    let directions = [
        ("LD", Direction::Load),
        ("ST", Direction::Store),
        ("ATOM", Direction::Atomic),
        ("RED", Direction::Atomic),
    ];
    directions.into_iter().find_map(|(start, direction)| {
        let space = match instruction.name().strip_prefix(start)? {
            "" => None,
            "G" => Some(Space::Global),
            "S" | "SM" => Some(Space::Shared),
            "L" => Some(Space::Local),
            _ => return None,
        };
        Some((direction, space))
    })
}

pub fn attributes(instruction: &Instruction) -> Attributes {
    let is_atomic = matches!(kind(instruction), Some((Direction::Atomic, _)));
    let is_unhinted =
        instruction.has_only("E U U8 S8 U16 S16 64 128 256 ENL2 STRONG SM CTA GPU SYS");
    let operation = instruction.modifiers().find_map(|modifier| match modifier {
        "ADD" | "POPC" => Some(AtomicOperation::Add),
        "EXCH" => Some(AtomicOperation::Exchange),
        "CAS" | "CAST" => Some(AtomicOperation::CompareAndSwap),
        _ => None,
    });
    let scopes = [
        ("SM", Scope::Block),
        ("CTA", Scope::Block),
        ("GPU", Scope::Device),
        ("SYS", Scope::System),
    ];
    let is_float = instruction.modifiers().any(|own| own.starts_with(['F', 'B']));
    let ty = Ty {
        kind: if is_float { Kind::Float } else { Kind::Unsigned },
        bits: 8 * bytes(instruction),
    };
    Attributes {
        route: match kind(instruction) {
            Some(_) if instruction.has("CONSTANT") => Route::ReadOnly,
            Some(_) if is_atomic || is_unhinted => Route::Plain,
            _ => Route::Other,
        },
        ordering: if instruction.has("STRONG") { Ordering::Atomic } else { Ordering::Weak },
        is_spill: instruction.is_spill,
        is_fragment: false,
        unfused_bytes: None,
        is_copy: instruction.name() == "LDGSTS",
        is_vector: words(instruction).1 > 1,
        atomic: is_atomic.then_some(Atomic {
            operation: operation.unwrap_or(AtomicOperation::Other),
            ty: instruction.modifiers().all(|own| !own.contains('x')).then_some(ty),
            is_float,
        }),
        scope: scopes.into_iter().find(|(name, _)| instruction.has(name)).map(|own| own.1),
    }
}

impl Decoder<'_> {
    /// A global or generic address has 64 bits. `.U32` adds a word to one, and `.X4` scales it.
    pub(super) fn address(&mut self, operand: &Operand, space: Option<Space>) -> Option<Address> {
        let Operand::Memory(terms) = operand else { return None };
        let ty = if matches!(space, None | Some(Space::Global)) { Ty::U64 } else { Ty::U32 };
        let (mut parts, mut offset) = (Vec::new(), 0);
        for term in terms {
            match term {
                &Operand::Integer(number) => offset = number,
                Operand::Cell(cell, suffix) if suffix.starts_with('X') => {
                    let (index, scale) = (self.cell(*cell), suffix[1..].parse().ok()?);
                    parts.push(self.with(Func::Mul, Ty::U32, index, scale));
                }
                Operand::Cell(cell, suffix) if suffix == "U32" => {
                    let word = self.cell(*cell);
                    parts.push(self.widened(word, Ty::U32));
                }
                _ => parts.push(self.value(term, ty)),
            }
        }
        let base = self.sum(ty, parts);
        // A load may write the register that holds its address.
        Some(Address { space, base: self.compute(Func::Copy, Ty::U64, &[base]), offset })
    }

    pub(super) fn memory(&mut self, instruction: &Instruction) -> Decoded {
        let position =
            instruction.operands.iter().position(|own| matches!(own, Operand::Memory(_)));
        let (before, after) = instruction.operands.split_at(position?);
        let (direction, space) = match instruction.name() {
            "LDGSTS" => return self.copy_to_shared(instruction),
            "QSPC" => return self.test_space(instruction),
            "CCTL" if instruction.has("PF1") || instruction.has("PF2") => {
                let why = "a prefetch is a hint, which the chip may drop";
                let at = self.address(&after[0], Some(Space::Global))?;
                self.access(Direction::Prefetch, at, 0, Shape::HiddenLanes { most: 4, why }, ZERO);
                return Some(());
            }
            _ => kind(instruction)?,
        };
        let at = self.address(&after[0], space)?;
        if instruction.name().ends_with("SM") {
            let is_known = instruction.has_only("16 M88 MT88 2 4");
            is_known.then(|| {
                self.access(direction, at, 16, Shape::Matrices(matrices(instruction)), ZERO)
            });
            return None;
        }
        self.access(direction, at, bytes(instruction), Shape::Lanes, ZERO);
        match direction {
            Direction::Load => self.move_data(instruction, before, at, true),
            Direction::Store => self.move_data(instruction, &after[1..], at, false),
            _ => {
                for cell in after[1..].iter().filter_map(Operand::cell) {
                    let value = self.cell(cell);
                    self.push(Op::Use { value });
                }
                self.finish_atomic(instruction, before, at)
            }
        }
    }

    /// An access of 32 bytes names two runs of registers.
    fn move_data(
        &mut self,
        instruction: &Instruction,
        data: &[Operand],
        mut at: Address,
        is_load: bool,
    ) -> Decoded {
        let (ty, count) = words(instruction);
        if count > 4 || data.len() != 1 {
            if !is_load && at.may_be_local() {
                self.push(Op::ForgetLocals);
            }
            return (!is_load).then_some(());
        }
        let first = data[0].cell()?;
        for nth in 0..count {
            if is_load {
                let value = self.new_register();
                self.push(Op::Read { to: value, at, ty });
                self.set(first.word(nth), value);
            } else {
                let value = self.cell(first.word(nth));
                self.push(Op::Write { value, at, ty });
            }
            at.offset = at.offset.wrapping_add(4);
        }
        Some(())
    }

    /// The predicate of a generic atomic says whether it was done, which it is in global memory.
    fn finish_atomic(
        &mut self,
        instruction: &Instruction,
        results: &[Operand],
        at: Address,
    ) -> Decoded {
        for result in results {
            let count = if result.is_predicate() { 1 } else { words(instruction).1 };
            let values = match result.is_predicate() && at.space.is_none() {
                true => vec![self.is_in(Space::Global, at)],
                false => Vec::from_iter((0..count).map(|_| self.unknown(false))),
            };
            self.write_words(result, &values)?;
        }
        Some(())
    }

    fn is_in(&mut self, space: Space, at: Address) -> Reg {
        let pointer = self.with(Func::Add, Ty::U64, at.base, at.offset as u64);
        if space == Space::Global {
            return self.with(
                Func::Compare(Relation::AT_LEAST),
                Ty::U64,
                pointer,
                address::SOME_GLOBAL,
            );
        }
        let offset = self.with(Func::Sub, Ty::U64, pointer, address::window(space));
        self.with(Func::Compare(Relation::LESS), Ty::U64, offset, 1 << 32)
    }

    fn test_space(&mut self, instruction: &Instruction) -> Decoded {
        let parts = instruction.parts(true);
        let spaces =
            [("G", Space::Global), ("S", Space::Shared), ("D", Space::Shared), ("L", Space::Local)];
        let (_, space) = spaces.into_iter().find(|(name, _)| instruction.has(name))?;
        let at = self.address(parts.sources.first().filter(|_| !parts.result.is_kept())?, None)?;
        let holds = self.is_in(space, at);
        self.write_flags(&parts.flags_out, &[holds])
    }

    /// `LDGSTS`. Lanes whose last operand is false write zeros, and read nothing.
    fn copy_to_shared(&mut self, instruction: &Instruction) -> Decoded {
        let to = self.address(instruction.operand(0), Some(Space::Shared))?;
        let mut from = self.address(instruction.operand(1), Some(Space::Global))?;
        let bytes = bytes(instruction);
        if instruction.has("ZFILL") {
            // The last bits of the address count the bytes that are left out.
            let marked = self.with(Func::Add, Ty::U64, from.base, from.offset as u64);
            let base = self.with(Func::And, Ty::U64, marked, !u64::from(bytes - 1));
            from = Address { base, offset: 0, ..from };
        }
        let reads = instruction.operands.get(2).map(|own| self.flag(own));
        self.async_copy(from, to, bytes, reads, instruction.has("BYPASS"));
        let is_whole =
            if instruction.has("ZFILL") { ZERO } else { reads.unwrap_or(self.constant(1)) };
        self.copy_words(from, to, bytes, is_whole);
        Some(())
    }
}
