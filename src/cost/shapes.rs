//! Instructions that move a whole block of memory from one address.

use super::sectors::{self, SECTOR};
use super::{Cost, banks};
use crate::isa::{Space, lanes_of};
use crate::warp::Request;

const WAVEFRONT_BYTES: u64 = 128;

/// No copy is larger than the largest chip's shared memory.
const MOST_BULK_BYTES: u64 = 228 * 1024;

/// `wmma.load` and `wmma.store`. The manual requires a 32-byte aligned address, so an unknown one
/// costs as any other.
pub fn tile(
    request: &Request<'_>,
    rows: u32,
    row_elements: u32,
    element_bits: u32,
    as_matrices: bool,
) -> Cost {
    let row_bytes = (row_elements * element_bits).div_ceil(8);
    let is_shared = request.space == Space::Shared;
    let dense =
        (rows * row_bytes).div_ceil(if is_shared { WAVEFRONT_BYTES } else { SECTOR } as u32);
    let most = (rows * row_elements).min(rows * row_bytes);
    let Some(stride) = request.extent else { return Cost::between(1, most, dense) };

    let first = request.addresses[request.lanes.may.trailing_zeros() as usize];
    let first = if request.unknown != 0 { 0 } else { first };
    let starts: Vec<u64> = (0..u64::from(rows))
        .map(|row| first.wrapping_add(row * stride * u64::from(element_bits) / 8))
        .collect();
    let words = |starts: &[u64], skip: u32, bytes: u32| {
        banks::deepest_distinct(
            starts.iter().flat_map(|start| banks::words(start.wrapping_add(skip.into()), bytes)),
        )
    };
    if is_shared && as_matrices {
        // ptxas makes this an `ldmatrix`.
        let matrices = starts
            .chunks(8)
            .flat_map(|eight| (0..row_bytes).step_by(16).map(move |skip| (eight, skip)));
        let cost = matrices.map(|(eight, skip)| words(eight, skip, 16)).sum();
        return Cost::between(cost, cost, dense);
    }
    let low = match is_shared {
        true => words(&starts, 0, row_bytes),
        false => sectors::distinct(
            starts
                .iter()
                .flat_map(|&start| sectors::spanned(start, row_bytes.into(), SECTOR))
                .collect(),
        ),
    };
    Cost::between(low, low, dense)
        .at_least(most, "ptxas chooses how to split a wmma fragment into accesses")
}

/// `cp.async.bulk`, whose addresses and size are multiples of 16.
pub fn bulk(request: &Request<'_>) -> Cost {
    let unit = if request.space == Space::Shared { WAVEFRONT_BYTES } else { SECTOR };
    let (least, most) = request.extent.map_or((16, MOST_BULK_BYTES), |size| {
        (size.min(MOST_BULK_BYTES), size.min(MOST_BULK_BYTES))
    });
    let spanned = |lane: usize| {
        let skew = if request.unknown >> lane & 1 != 0 {
            unit - 16
        } else {
            request.addresses[lane] % unit
        };
        (skew + most).div_ceil(unit) as u32
    };
    let high = lanes_of(request.lanes.may).map(spanned).sum();
    let low = least.div_ceil(unit) as u32 * request.lanes.sure.count_ones().max(1);
    let caveat =
        Some("a bulk copy goes through the copy engine, for which no counting rule is published");
    Cost { caveat, ..Cost::between(low, high, high) }
}
