//! Reading and writing operands.
//!
//! A scalar register may hold a number or a mask, and only its use tells which. So each write sets
//! every view of it, and slicing drops those that nothing reads.

use super::Decoder;
use crate::isa::amdgcn::operand::{EXEC, Operand};
use crate::isa::{Across, Func, Reg, Relation, Rounding, Space, Ty, ZERO, address};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell {
    Scalar(u32, View),
    /// A scalar that is spilled to a lane of a vector register.
    Spill(u32, u32, View),
    Vector(u32),
    /// Kept apart, so that a known half stays known beside an unknown one.
    Half(u32, bool),
    Exec,
    Condition,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    Number,
    /// The lane's own bit.
    Bit,
    /// The lane's bit of exec once this mask is or-ed back in. It is known where the mask is not:
    /// a lane that unknown data switched off still comes back.
    Restored,
}

pub const VIEWS: [View; 3] = [View::Number, View::Bit, View::Restored];

impl<'m> Decoder<'m> {
    pub(super) fn cell(&mut self, cell: Cell) -> Reg {
        *self.cells.entry(cell).or_insert_with(|| self.code.new_register())
    }

    /// A copy, which later writes leave alone.
    pub(super) fn get(&mut self, cell: Cell) -> Reg {
        let register = self.cell(cell);
        self.compute(Func::Copy, Ty::U64, &[register])
    }

    pub(super) fn set(&mut self, cell: Cell, value: Reg) {
        let to = self.cell(cell);
        self.copy(to, value);
    }

    /// Adds steps that only the lanes of the exec mask take.
    pub(super) fn under_exec<T>(&mut self, steps: impl FnOnce(&mut Self) -> T) -> T {
        let exec = self.cell(Cell::Exec);
        let outer = self.code.guard;
        self.code.guard = outer.or(Some(exec));
        let result = steps(self);
        self.code.guard = outer;
        result
    }

    pub(super) fn half_of(&mut self, wide: Reg, is_high: bool) -> Reg {
        let func = if is_high { Func::High } else { Func::Convert(Ty::U32, Rounding::Nearest) };
        self.compute(func, Ty::U64, &[wide])
    }

    /// The value of an operand, which is 64 bits if it names two registers or `is_wide`.
    pub(super) fn value(&mut self, operand: &Operand, is_wide: bool) -> Reg {
        let sign = if operand.count() > 1 { 1 << 63 } else { 1 << 31 };
        match *operand {
            Operand::Scalar { count: 2.., .. } | Operand::Vector { count: 2.., .. } => {
                let halves = [0, 1].map(|nth| self.value(&operand.word(nth), false));
                self.compute(Func::Pack, Ty::U64, &halves)
            }
            Operand::Scalar { first, .. } if first & !1 == EXEC => {
                let mask = self.cell(Cell::Exec);
                let ballot = self.ballot(mask);
                self.half_of(ballot, first != EXEC)
            }
            Operand::Scalar { first, .. } => self.cell(Cell::Scalar(first, View::Number)),
            Operand::Vector { first, .. } => self.cell(Cell::Vector(first)),
            Operand::Half { register, is_high } => self.cell(Cell::Half(register, is_high)),
            Operand::Integer(number) => {
                self.constant(if is_wide { number as u64 } else { Ty::U32.truncate(number as u64) })
            }
            Operand::Float(x) => {
                self.constant(if is_wide { x.to_bits() } else { (x as f32).to_bits().into() })
            }
            Operand::Negated(ref inner) | Operand::Absolute(ref inner) => {
                let value = self.value(inner, is_wide);
                let sign = if is_wide { 1 << 63 } else { sign };
                let (func, bits) = if let Operand::Negated(_) = operand {
                    (Func::Xor, sign)
                } else {
                    (Func::And, !sign)
                };
                self.with(func, Ty::U64, value, bits)
            }
            Operand::Extended(ref inner) => self.value(inner, is_wide),
            Operand::Symbol(ref name, ref rest) => self.symbol(name, rest),
            Operand::Off => ZERO,
            Operand::Other => self.unknown(false),
        }
    }

    fn symbol(&mut self, name: &str, relocation: &str) -> Reg {
        let whole = match name {
            "src_shared_base" => address::window(Space::Shared),
            "src_private_base" => address::window(Space::Local),
            "src_scc" | "scc" => return self.cell(Cell::Condition),
            _ if self.module.function(name).is_some() => address::FUNCTIONS,
            _ if relocation.starts_with('@') => {
                // The assembler adds 4 or 12 to make up for where `s_getpc` is, which we take as 0.
                let added = relocation
                    .rfind(['+', '-'])
                    .and_then(|at| relocation[at..].parse::<i64>().ok());
                let usual = if !relocation.contains("rel32") {
                    0
                } else if relocation.contains("@hi") {
                    12
                } else {
                    4
                };
                self.global(name).wrapping_add_signed(added.unwrap_or(usual).wrapping_sub(usual))
            }
            _ => return self.unknown(true),
        };
        self.constant(
            match relocation.get(..relocation.find(['+', '-']).unwrap_or(relocation.len())) {
                Some(kind) if kind.ends_with("@hi") => whole >> 32,
                Some(kind) if kind.ends_with("@lo") => Ty::U32.truncate(whole),
                _ => whole,
            },
        )
    }

    pub(super) fn ballot(&mut self, bit: Reg) -> Reg {
        let everyone = self.constant(u64::MAX);
        self.across(Across::Ballot, bit, everyone)
    }

    /// The lane's own bit of a mask, in one of its two views.
    pub(super) fn bit(&mut self, mask: &Operand, view: View) -> Reg {
        match *mask {
            Operand::Scalar { first: EXEC, .. } => self.get(Cell::Exec),
            Operand::Scalar { first, count: 1 } => self.get(Cell::Scalar(first, view)),
            Operand::Scalar { first, .. } => {
                let [low, high] = [first, first + 1].map(|own| self.cell(Cell::Scalar(own, view)));
                let lane = self.lane();
                let is_low = self.with(Func::Compare(Relation::LESS), Ty::U32, lane, 32);
                self.compute(Func::Select, Ty::PREDICATE, &[low, high, is_low])
            }
            Operand::Integer(number @ (0 | -1)) => self.constant(number.unsigned_abs()),
            _ => {
                let (number, lane) = (self.value(mask, true), self.lane());
                let shifted = self.compute(Func::Shr, Ty::U64, &[number, lane]);
                self.with(Func::And, Ty::U32, shifted, 1)
            }
        }
    }

    /// Writes a number to one register.
    pub(super) fn write_word(&mut self, to: &Operand, value: Reg) {
        match *to {
            Operand::Scalar { first, .. } => {
                let lane = self.lane();
                let place = self.with(Func::And, Ty::U32, lane, 31);
                let shifted = self.compute(Func::Shr, Ty::U32, &[value, place]);
                let bit = self.with(Func::And, Ty::U32, shifted, 1);
                self.write_views(first, [value, bit, bit]);
            }
            Operand::Vector { first, .. } => self.under_exec(|this| {
                if this.halved.contains(&first) {
                    let (low, high) = (
                        this.with(Func::And, Ty::U32, value, 0xffff),
                        this.with(Func::Shr, Ty::U32, value, 16),
                    );
                    this.set(Cell::Half(first, false), low);
                    this.set(Cell::Half(first, true), high);
                }
                this.set(Cell::Vector(first), value);
            }),
            Operand::Half { register, is_high } => self.under_exec(|this| {
                let half = this.with(Func::And, Ty::U32, value, 0xffff);
                this.set(Cell::Half(register, is_high), half);
                let halves = [false, true].map(|is_high| this.cell(Cell::Half(register, is_high)));
                let whole = this.formula("or(a, shl(b, 16))", &halves);
                this.set(Cell::Vector(register), whole);
            }),
            _ => {}
        }
    }

    /// Writes one scalar register in all its views.
    pub(super) fn write_views(&mut self, register: u32, values: [Reg; 3]) {
        self.symbols.remove(&register);
        if register & !1 != EXEC {
            return VIEWS
                .into_iter()
                .zip(values)
                .for_each(|(view, value)| self.set(Cell::Scalar(register, view), value));
        }
        let mut bit = values[View::Bit as usize];
        if self.program.hardware.lanes == 64 || register != EXEC {
            let inputs =
                [bit, self.cell(Cell::Exec), self.lane(), self.constant((register - EXEC).into())];
            bit = self.formula("select(a, b, eq(shr(c, 5), d))", &inputs);
        }
        self.set(Cell::Exec, bit);
    }

    /// Writes a value of one or two registers.
    pub(super) fn write(&mut self, to: &Operand, value: Reg) {
        if to.count() == 1 {
            return self.write_word(to, value);
        }
        for (nth, half) in (0..).zip([false, true].map(|is_high| self.half_of(value, is_high))) {
            self.write_word(&to.word(nth), half);
        }
    }

    /// Writes a mask, as its `number`, its `bit` and what it has `restored`.
    pub(super) fn write_mask(&mut self, to: &Operand, [number, bit, restored]: [Reg; 3]) {
        match *to {
            Operand::Scalar { first: EXEC, count } if 32 * count == self.program.hardware.lanes => {
                self.set(Cell::Exec, bit)
            }
            Operand::Scalar { first, count: 1 } => self.write_views(first, [number, bit, restored]),
            Operand::Scalar { first, .. } => {
                for (nth, half) in
                    (0..).zip([false, true].map(|is_high| self.half_of(number, is_high)))
                {
                    self.write_views(first + nth, [half, bit, restored]);
                }
            }
            _ => {}
        }
    }

    /// Writes what a vector instruction found in each lane. Lanes that are off give 0.
    pub(super) fn write_votes(&mut self, to: &Operand, vote: Reg) {
        let exec = self.cell(Cell::Exec);
        let bit = self.compute(Func::And, Ty::PREDICATE, &[vote, exec]);
        let number = self.ballot(bit);
        self.write_mask(to, [number, bit, bit]);
    }
}
