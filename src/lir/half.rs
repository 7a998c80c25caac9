//! Floats of 16 bits. A double becomes one in a single rounding, which arithmetic on them needs.

const INFINITY: u16 = 0x7c00;
const SIGN: u16 = 0x8000;

pub fn value(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 0x3ff));
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits & SIGN != 0 { -size } else { size }
}

pub fn nearest(x: f64) -> u16 {
    let exponent = ((x.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(-14, 16);
    // The leading one is counted too, and carries into the exponent.
    let steps = (x.abs() * 2f64.powi(10 - exponent)).round_ties_even();
    let size = (f64::from((exponent + 14) << 10) + steps).min(INFINITY.into()) as u16;
    let sign = if x.is_sign_negative() { SIGN } else { 0 };
    sign | if x.is_nan() { INFINITY | 0x200 } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_half_is_its_own_nearest_and_ties_go_to_the_even() {
        assert_eq!([1, 0x3c00, 0xc100, 0x7bff].map(value), [2f64.powi(-24), 1.0, -2.5, 65504.0]);
        for bits in 0..INFINITY {
            let next = if bits + 1 == INFINITY { 65536.0 } else { value(bits + 1) };
            let between = (value(bits) + next) / 2.0;
            let around = [value(bits), between.next_down(), between, between.next_up(), -next];
            assert_eq!(
                around.map(nearest),
                [bits, bits, bits + bits % 2, bits + 1, (bits + 1) | SIGN]
            );
        }
    }
}
