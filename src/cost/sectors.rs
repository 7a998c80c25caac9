//! Global and local memory: the distinct aligned 32-byte sectors that a request touches.

use crate::isa::{LANES, Mask, Space, address, lanes_of};
use crate::warp::Lanes;

pub const SECTOR: u64 = 32;
const WORD: u64 = 4;

pub fn distinct(mut items: Vec<u64>) -> u32 {
    items.sort_unstable();
    items.dedup();
    items.len() as u32
}

/// The sectors that `bytes` bytes from `address` lie in.
pub fn spanned(address: u64, bytes: u64) -> std::ops::RangeInclusive<u64> {
    address / SECTOR..=address.saturating_add(bytes.max(1) - 1) / SECTOR
}

/// The sector of each lane, or both where a misaligned one has two.
pub fn global(addresses: &Lanes, lanes: Mask, bytes: u32) -> impl Iterator<Item = u64> {
    lanes_of(lanes).flat_map(move |lane| spanned(addresses[lane], bytes.into()))
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn count(addresses: &Lanes, lanes: Mask, bytes: u32) -> u32 {
    // Nearly every request is a whole warp, aligned and in rising order, and needs no sorting.
    if lanes == Mask::MAX {
        let (mut changes, mut falls, mut low_bits) = (1, 0, 0);
        for lane in 0..LANES {
            let step =
                (addresses[lane] / SECTOR).wrapping_sub(addresses[lane.saturating_sub(1)] / SECTOR);
            changes += u64::from(step != 0);
            falls |= step;
            low_bits |= addresses[lane];
        }
        if falls >> 63 == 0
            && low_bits & u64::from(bytes.wrapping_sub(1)) == 0
            && u64::from(bytes) <= SECTOR
        {
            return changes as u32;
        }
    }
    distinct(global(addresses, lanes, bytes).collect())
}

/// Where a lane's local byte really is: the lanes' words are interleaved.
pub fn interleaved(address: u64, lane: usize) -> u64 {
    let offset = address::offset(address) as u64;
    let row = (offset & !(WORD - 1)).wrapping_mul(LANES as u64);
    address::window(Space::Local).wrapping_add(row) + lane as u64 * WORD + offset % WORD
}

/// The sector of each word that each lane touches in local memory.
pub fn local(addresses: &Lanes, lanes: Mask, bytes: u32) -> impl Iterator<Item = u64> {
    lanes_of(lanes).flat_map(move |lane| {
        let words = (0..u64::from(bytes)).step_by(WORD as usize);
        words.map(move |at| interleaved(addresses[lane].wrapping_add(at), lane) / SECTOR)
    })
}
