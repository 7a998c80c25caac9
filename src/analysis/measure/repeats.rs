//! A request that a loop repeats at other addresses, as the few that differ in cost.

use crate::model::Space;
use crate::sim::{Repeats, Request};

const MOST_LANES: usize = 64;

/// A request costs the same when it is moved by so many bytes: a row of banks, or a cache line.
fn period_of(space: Space) -> u64 {
    if space == Space::Shared { 256 } else { 128 }
}

/// Shows `count` one request of each kind, with how many of the repeats are of that kind. They are
/// the last, so that the furthest address is among them.
pub fn each_kind(
    request: &Request<'_>,
    repeats: Repeats,
    mut count: impl FnMut(&Request<'_>, u64),
) {
    let Repeats { times, slopes } = repeats;
    let period = period_of(request.space);
    let kinds = period >> (slopes[0] | slopes[1] | period).trailing_zeros();
    for nth in (1..=times).rev().take(kinds as usize) {
        with_repeat(request, repeats, nth, |own| count(own, nth.div_ceil(kinds)));
    }
}

/// Shows `observe` the `nth` repeat, counted from 1.
pub fn with_repeat(
    request: &Request<'_>,
    Repeats { slopes, .. }: Repeats,
    nth: u64,
    observe: impl FnOnce(&Request<'_>),
) {
    let moved = |lanes: &[u64], slope: u64| {
        let mut all = [0; MOST_LANES];
        let by = slope.wrapping_mul(nth);
        all.iter_mut().zip(lanes).for_each(|(new, old)| *new = old.wrapping_add(by));
        all
    };
    let width = request.addresses.len();
    let addresses = &moved(request.addresses, slopes[0])[..width];
    let extents = request.extents.map(|own| moved(own, slopes[1]));
    let extents = extents.as_ref().map(|own| &own[..width]);
    observe(&Request { addresses, extents, ..*request });
}
