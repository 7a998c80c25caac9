//! Float arithmetic that rounds toward zero, up or down.
//!
//! The result is the nearest float or its neighbour, and the sign of the exact error says which.

use std::cmp::Ordering;

use super::{Inexact, Rounding, Ty, eval};

/// A whole number times a power of two.
#[derive(Clone, Copy)]
struct Term {
    exponent: i32,
    whole: i128,
}

impl Term {
    fn of(x: f64) -> Term {
        let (biased, fraction) = (x.to_bits() >> 52 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
        let size = i128::from(fraction | u64::from(biased != 0) << 52);
        Term { exponent: biased.max(1) as i32 - 1075, whole: if x < 0.0 { -size } else { size } }
    }

    fn product(x: f64, y: f64) -> Term {
        let (x, y) = (Term::of(x), Term::of(y));
        Term { exponent: x.exponent + y.exponent, whole: x.whole * y.whole }
    }
}

/// How the exact sum compares with 0.
fn sign_of_sum<const N: usize>(mut terms: [Term; N]) -> Ordering {
    terms.sort_by_key(|term| term.exponent);
    let (mut sum, mut exponent, mut has_fraction) = (0i128, terms[0].exponent, false);
    for term in terms {
        let shift = (term.exponent - exponent).min(126);
        has_fraction |= sum & ((1 << shift) - 1) != 0;
        (sum, exponent) = ((sum >> shift) + term.whole, term.exponent);
    }
    sum.cmp(&0).then(has_fraction.cmp(&false))
}

pub fn compute(operation: Inexact, rounding: Rounding, ty: Ty, [a, b, c]: [u64; 3]) -> u64 {
    let to_nearest =
        |[a, b, c]: [u64; 3]| eval::once(operation.rounded(Rounding::Nearest), ty, a, b, c);
    let nearest = to_nearest([a, b, c]);
    let [result, x, y, z] = [nearest, a, b, c].map(|bits| ty.float(bits));
    let is_exact = ![x, y, z].iter().all(|operand| operand.is_finite())
        || result.is_nan()
        || (operation == Inexact::Div && y == 0.0);
    let side = match operation {
        _ if is_exact => Ordering::Equal,
        _ if result.is_infinite() => result.total_cmp(&0.0),
        Inexact::Add => sign_of_sum([result, -x, -y].map(Term::of)),
        Inexact::Sub => sign_of_sum([result, -x, y].map(Term::of)),
        Inexact::Mul => sign_of_sum([Term::of(result), Term::product(-x, y)]),
        Inexact::Div => sign_of_sum([Term::product(result, y.abs()), Term::of(-x * y.signum())]),
        Inexact::Sqrt => sign_of_sum([Term::product(result, result), Term::of(-x)]),
        Inexact::FusedMulAdd => sign_of_sum([Term::of(result), Term::product(-x, y), Term::of(-z)]),
    };
    // Opposites add up to -0 when rounding down, and to +0 otherwise.
    let sign = 1 << (ty.bits - 1);
    let cancels = result == 0.0 && side.is_eq() && rounding == Rounding::Down;
    match operation {
        Inexact::Add | Inexact::Sub if cancels => to_nearest([a ^ sign, b ^ sign, c]) ^ sign,
        Inexact::FusedMulAdd if cancels => to_nearest([a ^ sign, b, c ^ sign]) ^ sign,
        _ => directed(result, side, ty, rounding),
    }
}

/// The float `nearest`, or its neighbour if it lies on the wrong `side` of the exact value.
pub fn directed(nearest: f64, side: Ordering, ty: Ty, rounding: Rounding) -> u64 {
    let is_larger_in_size = side.is_gt() == nearest.is_sign_positive();
    let is_wrong = match rounding {
        Rounding::Nearest => false,
        Rounding::Zero => side.is_ne() && is_larger_in_size,
        Rounding::Down => side.is_gt(),
        Rounding::Up => side.is_lt(),
    };
    let step = if is_larger_in_size { -1 } else { 1 };
    ty.float_bits(nearest).wrapping_add_signed(if is_wrong { step } else { 0 })
}
