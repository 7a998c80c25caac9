//! A reduction whose lanes spread out, in shared memory or in global.

use super::Evidence;
use crate::model::{Access, Direction, Total};

pub const FIX: &str = "This is a reduction whose lanes spread out at each step. Keep them side by \
    side: let thread `t` combine elements `t` and `t + s`, with `s` halving from half the length. \
    That changes the order in which elements are combined.";

/// Whether the lanes' distance doubles from step to step, and only one result is read in the end.
/// A scan also reads the steps in between, so it can't be rearranged in this way.
pub fn is_spreading(evidence: &Evidence<'_>, total: &Total, access: &Access) -> bool {
    let spreads = |total: &Total| {
        let samples = total.accesses.iter().flat_map(|&id| evidence.samples(id));
        let first = Vec::from_iter(samples.filter(|own| own.warp == 0));
        let gaps = Vec::from_iter(first.iter().filter_map(|own| own.gap(access.bytes)));
        gaps.len() >= 3 && gaps.windows(2).all(|pair| pair[1] == 2 * pair[0])
    };
    let is_one_element = |total: &Total| {
        total.accesses.iter().flat_map(|&id| evidence.samples(id)).all(|own| own.gap(0).is_none())
    };
    let mut loads = evidence.expressions().filter(|(_, own)| {
        (own.space, own.direction, &own.buffers) == (access.space, Direction::Load, &access.buffers)
    });
    spreads(total) && loads.all(|(own, _)| spreads(own) || is_one_element(own))
}
