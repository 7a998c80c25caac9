//! How the result of a lane function moves while its operands move by fixed amounts.
//!
//! A *slope* is what a register gains from one iteration of a loop to the next. Nothing is linear
//! for ever: a sum wraps, and a comparison turns. So each rule also lowers a [`Horizon`], and up to
//! that many iterations on, the result is exactly its value now plus so many slopes.

use super::{Func, Kind, Ty, eval};

/// The iterations for which all that has been worked out so far holds.
#[derive(Clone, Copy)]
pub struct Horizon(pub u64);

/// A register's bits, and their slope. Both wrap at 64 bits.
#[derive(Clone, Copy)]
pub struct Moving {
    pub bits: u64,
    pub slope: u64,
}

/// The same, read as a number of some type.
#[derive(Clone, Copy)]
struct Number {
    value: i128,
    slope: i128,
}

const FAR: i128 = 1 << 100;

impl Horizon {
    /// Keeps `number`, which is within these limits now, from leaving them.
    #[inline]
    fn keep(&mut self, Number { value, slope }: Number, (least, most): (i128, i128)) {
        let room = if slope < 0 { value - least } else { most - value } as u128;
        if slope.unsigned_abs().saturating_mul(self.0.into()) > room {
            self.0 = (room / slope.unsigned_abs()) as u64;
        }
    }

    #[inline]
    fn number(&mut self, own: Moving, ty: Ty) -> Number {
        let number = Number {
            value: ty.integer(own.bits),
            slope: (ty.sign_extend(own.slope) as i64).into(),
        };
        self.keep(number, ty.limits());
        number
    }

    /// The slope of `own` once it has been cut to `ty` and extended again.
    #[inline]
    pub fn extended(&mut self, own: Moving, ty: Ty) -> u64 {
        if ty.bits == 64 { own.slope } else { self.number(own, ty).slope as u64 }
    }

    /// Keeps the sign of `a` less `b`, and returns that difference.
    fn order(&mut self, a: Moving, b: Moving, ty: Ty) -> i128 {
        let (a, b) = (self.number(a, ty), self.number(b, ty));
        let value = a.value - b.value;
        let limits = match value {
            ..0 => (-FAR, -1),
            0 => (0, 0),
            _ => (1, FAR),
        };
        self.keep(Number { value, slope: a.slope - b.slope }, limits);
        value
    }

    /// The slopes of the quotient, which is rounded down, and of the remainder.
    fn divided(&mut self, number: Number, by: i128) -> (u64, u64) {
        if number.slope % by == 0 {
            return ((number.slope / by) as u64, 0);
        }
        self.keep(Number { value: number.value.rem_euclid(by), ..number }, (0, by - 1));
        (0, number.slope as u64)
    }

    /// For a function that keeps, flips or fixes each bit of its one moving operand. `of` is that
    /// function. The bits that move must all be treated alike.
    fn bitwise(&mut self, own: Moving, ty: Ty, of: impl Fn(u64) -> u64) -> u64 {
        let lowest = ty.truncate(own.slope).trailing_zeros();
        if lowest == 64 {
            return 0;
        }
        let (of_zeros, of_ones) = (of(0), of(u64::MAX));
        let (kept, flipped) = (!of_zeros & of_ones, of_zeros & !of_ones);
        let alike = |mask: u64| match mask >> lowest {
            rest if rest & 1 == 0 => rest.trailing_zeros(),
            rest => rest.trailing_ones(),
        };
        let end = lowest + alike(kept).min(alike(flipped));
        if end < ty.bits {
            let slope = (ty.sign_extend(own.slope) as i64).into();
            let value = Ty::unsigned(end).integer(own.bits);
            self.keep(Number { value, slope }, Ty::unsigned(end).limits());
        }
        match (kept >> lowest & 1, flipped >> lowest & 1) {
            (1, _) => own.slope,
            (_, 1) => own.slope.wrapping_neg(),
            _ => 0,
        }
    }

    /// The slope of `func`'s result. `None` where there is no rule.
    #[inline]
    pub fn slope(&mut self, func: Func, ty: Ty, operands: [Moving; 3]) -> Option<u64> {
        let [a, b, c] = operands;
        let of_product = |a: Moving, b: Moving| {
            let slope = a.slope.wrapping_mul(b.bits).wrapping_add(b.slope.wrapping_mul(a.bits));
            (a.slope == 0 || b.slope == 0).then_some(slope)
        };
        let uncut = match func {
            _ if a.slope | b.slope | c.slope == 0 => return Some(0),
            Func::Copy => return Some(a.slope),
            Func::Select if c.slope & 1 != 0 => return None,
            Func::Select => return Some(if c.bits & 1 != 0 { a.slope } else { b.slope }),
            _ if ty.kind == Kind::Float => return None,
            Func::Relocate => return Some(a.slope),
            Func::Add => a.slope.wrapping_add(b.slope),
            Func::Sub => a.slope.wrapping_sub(b.slope),
            Func::Mul => of_product(a, b)?,
            Func::MulWide => {
                let [a, b] = [a, b]
                    .map(|own| Moving { bits: ty.extend(own.bits), slope: self.extended(own, ty) });
                return of_product(a, b);
            }
            Func::Shl if b.slope == 0 => a.slope.unbounded_shl(b.bits as u32),
            Func::Shr if b.slope == 0 => {
                let number = self.number(a, ty);
                self.divided(number, 1 << (b.bits as u32).min(64)).0
            }
            Func::High => {
                let number = self.number(a, Ty::U64);
                return Some(self.divided(number, 1 << 32).0);
            }
            Func::Pack => return Some((b.slope << 32).wrapping_add(self.extended(a, Ty::U32))),
            Func::Div | Func::Rem if b.slope == 0 && ty.integer(b.bits) > 0 => {
                let number = Some(self.number(a, ty)).filter(|own| own.value >= 0)?;
                self.keep(number, (0, FAR));
                let (quotient, remainder) = self.divided(number, ty.integer(b.bits));
                if func == Func::Div { quotient } else { remainder }
            }
            Func::Compare(_) => {
                self.order(a, b, ty);
                return Some(0);
            }
            Func::Min | Func::Max => match (self.order(a, b, ty) < 0) == (func == Func::Min) {
                true => a.slope,
                false => b.slope,
            },
            Func::Convert(to, _) if to.kind != Kind::Float => {
                let own = Moving { bits: ty.extend(a.bits), slope: self.extended(a, ty) };
                return Some(self.extended(own, to));
            }
            Func::And | Func::Or | Func::Xor | Func::Table(_) => {
                let mut moving = (0..3).filter(|&nth| operands[nth].slope != 0);
                let nth = moving.next().filter(|_| moving.next().is_none())?;
                self.bitwise(operands[nth], ty, |bits| {
                    let mut all = operands.map(|own| own.bits);
                    all[nth] = bits;
                    eval::once(func, ty, all[0], all[1], all[2])
                })
            }
            _ => return None,
        };
        if ty.bits == 64 {
            return Some(uncut);
        }
        let bits = eval::once(func, ty, a.bits, b.bits, c.bits);
        Some(self.extended(Moving { bits, slope: uncut }, Ty::unsigned(ty.bits)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Relation, Rounding};
    use super::*;

    /// Mostly near a power of two, where things wrap.
    fn number(rng: &mut fastrand::Rng) -> u64 {
        let power = 1u64 << rng.u32(..64);
        let near = [0, 0, power, power.wrapping_neg(), 1 << 31, 1 << 32, rng.u64(..)];
        let small = if rng.bool() { 0 } else { rng.i64(-40..40) };
        near[rng.usize(..near.len())].wrapping_add_signed(small)
    }

    #[test]
    fn up_to_the_horizon_a_result_is_what_its_slope_says() {
        use Func::*;
        let mut rng = fastrand::Rng::with_seed(1);
        let ty = |rng: &mut fastrand::Rng| Ty {
            kind: if rng.bool() { Kind::Signed } else { Kind::Unsigned },
            bits: [1, 8, 16, 32, 32, 32, 64, 64][rng.usize(..8)],
        };
        let mut far_seeing = [0; 20];
        for _ in 0..400_000 {
            let [relation, table] = [rng.u8(..8), rng.u8(..)];
            #[rustfmt::skip]
            let funcs = [
                Copy, Select, Relocate, Add, Sub, Mul, MulWide, Shl, Shr, High, Pack, Div, Rem, Min,
                Max, Compare(Relation(relation)), Convert(ty(&mut rng), Rounding::Zero), And, Xor,
                Table(table),
            ];
            let (nth, ty) = (rng.usize(..funcs.len()), ty(&mut rng));
            let operands = [(); 3].map(|()| Moving {
                bits: number(&mut rng),
                slope: if rng.bool() { 0 } else { number(&mut rng) },
            });
            let mut horizon = Horizon(1 << 40);
            let Some(slope) = horizon.slope(funcs[nth], ty, operands) else { continue };
            let at = |times: u64| {
                let [a, b, c] =
                    operands.map(|own| own.bits.wrapping_add(own.slope.wrapping_mul(times)));
                eval::once(funcs[nth], ty, a, b, c)
            };
            for times in [horizon.0.min(1), rng.u64(..=horizon.0), horizon.0] {
                assert_eq!(
                    at(times),
                    at(0).wrapping_add(slope.wrapping_mul(times)),
                    "{:?} {ty:?} of {:x?}, {times} iterations on",
                    funcs[nth],
                    operands.map(|own| (own.bits, own.slope))
                );
            }
            far_seeing[nth] += u32::from(horizon.0 > 100 && operands[0].slope != 0);
        }
        assert!(far_seeing.iter().all(|&count| count > 100), "{far_seeing:?}");
    }
}
