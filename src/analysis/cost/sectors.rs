//! Global and local memory: the distinct aligned granules that a request touches. A granule is a
//! 32-byte sector on NVIDIA's chips, and a cache line on AMD's.

use crate::lir::{address, first_lanes, lanes_of};
use crate::model::{Mask, Space};

pub const SECTOR: u64 = 32;
const WORD: u64 = 4;

pub fn distinct(mut items: Vec<u64>) -> u32 {
    items.sort_unstable();
    items.dedup();
    items.len() as u32
}

/// The granules that `bytes` bytes from `address` lie in.
#[inline]
pub fn spanned(address: u64, bytes: u64, granule: u64) -> std::ops::RangeInclusive<u64> {
    let shift = granule.trailing_zeros();
    address >> shift..=address.saturating_add(bytes.max(1) - 1) >> shift
}

/// The granule of each lane, or both where one has two.
pub fn global(
    addresses: &[u64],
    lanes: Mask,
    bytes: u32,
    granule: u64,
) -> impl Iterator<Item = u64> {
    lanes_of(lanes).flat_map(move |lane| spanned(addresses[lane], bytes.into(), granule))
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn count(addresses: &[u64], lanes: Mask, bytes: u32, granule: u64) -> u32 {
    // Nearly every request is a whole warp, aligned and in rising order, and needs no sorting.
    if lanes == first_lanes(addresses.len() as u32) && bytes.is_power_of_two() {
        let shift = granule.trailing_zeros();
        let (mut changes, mut falls, mut low_bits) = (1, 0, addresses[0]);
        for (before, own) in addresses.iter().zip(&addresses[1..]) {
            let step = (own >> shift).wrapping_sub(before >> shift);
            changes += u64::from(step != 0);
            falls |= step;
            low_bits |= own;
        }
        if falls >> 63 == 0 && low_bits & u64::from(bytes - 1) == 0 && u64::from(bytes) <= granule {
            return changes as u32;
        }
    }
    distinct(global(addresses, lanes, bytes, granule).collect())
}

/// Where a lane's local byte really is: the words of a warp of `width` lanes are interleaved.
pub fn interleaved(address: u64, lane: usize, width: usize) -> u64 {
    let offset = address::offset(address) as u64;
    let row = (offset & !(WORD - 1)).wrapping_mul(width as u64);
    address::window(Space::Local).wrapping_add(row).wrapping_add(lane as u64 * WORD + offset % WORD)
}

/// The granule of each word that each lane touches in local memory.
pub fn local(
    addresses: &[u64],
    lanes: Mask,
    bytes: u32,
    granule: u64,
) -> impl Iterator<Item = u64> {
    lanes_of(lanes).flat_map(move |lane| {
        let words = (0..u64::from(bytes)).step_by(WORD as usize);
        words.map(move |at| {
            interleaved(addresses[lane].wrapping_add(at), lane, addresses.len()) / granule
        })
    })
}
