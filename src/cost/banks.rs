//! Shared memory: 32 banks of 4 bytes. A group of lanes takes as many wavefronts as its fullest
//! bank has distinct words.

use crate::isa::{LANES, Mask, lanes_of};
use crate::warp::Lanes;

pub const BANKS: usize = 32;
pub const WORD: u64 = 4;

/// The groups that `lanes` are served in: the warp up to 4 bytes, halves at 8, quarters at 16.
/// Paired loads go in groups twice as large. A group with no lane costs nothing.
pub fn groups(lanes: Mask, bytes: u32, paired: bool) -> impl Iterator<Item = Mask> {
    let size = ((128 << u32::from(paired)) / bytes.max(1) as usize).clamp(1, LANES);
    let group = move |first: usize| lanes & (Mask::MAX >> (LANES - size)) << first;
    (0..LANES).step_by(size).map(group).filter(|&group| group != 0)
}

/// Whether every lane has the address of lane `i^1`, or every lane that of `i^2`, where that is on.
pub fn pairs_up(addresses: &Lanes, lanes: Mask, bytes: u32) -> bool {
    let agrees =
        |lane: usize, other: usize| lanes >> other & 1 == 0 || addresses[lane] == addresses[other];
    u64::from(bytes) > WORD
        && [1, 2].iter().any(|bit| lanes_of(lanes).all(|lane| agrees(lane, lane ^ bit)))
}

/// The words that `bytes` bytes from `address` lie in.
pub fn words(address: u64, bytes: u32) -> std::ops::RangeInclusive<u64> {
    address / WORD..=address.saturating_add(u64::from(bytes.max(1)) - 1) / WORD
}

/// The most of these words in one bank, counting each as often as it comes.
pub fn deepest(words: impl IntoIterator<Item = u64>) -> u32 {
    let mut depths = [0; BANKS];
    words.into_iter().for_each(|word| depths[word as usize % BANKS] += 1);
    depths.into_iter().max().unwrap_or(0)
}

pub fn deepest_distinct(words: impl IntoIterator<Item = u64>) -> u32 {
    let mut words: Vec<u64> = words.into_iter().collect();
    words.sort_unstable();
    words.dedup();
    deepest(words)
}

fn of_group(addresses: &Lanes, group: Mask, bytes: u32) -> impl Iterator<Item = u64> {
    lanes_of(group).flat_map(move |lane| words(addresses[lane], bytes))
}

/// The wavefronts of a request, and the ideal, which is its number of groups.
pub fn wavefronts(addresses: &Lanes, lanes: Mask, bytes: u32, may_pair: bool) -> (u32, u32) {
    let paired = may_pair && pairs_up(addresses, lanes, bytes);
    groups(lanes, bytes, paired).fold((0, 0), |(cost, ideal), group| {
        // Most groups have no conflict, which one pass can show.
        let mut held = [u64::MAX; BANKS];
        let is_clean = of_group(addresses, group, bytes).all(|word| {
            let before = std::mem::replace(&mut held[word as usize % BANKS], word);
            before == u64::MAX || before == word
        });
        (
            cost + if is_clean { 1 } else { deepest_distinct(of_group(addresses, group, bytes)) },
            ideal + 1,
        )
    })
}

/// The wavefronts of a request if lanes on one word could not share one.
pub fn deepest_without_broadcast(addresses: &Lanes, lanes: Mask, bytes: u32) -> u32 {
    groups(lanes, bytes, false).map(|group| deepest(of_group(addresses, group, bytes))).sum()
}
