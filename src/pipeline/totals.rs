//! Sums of rows: by kernel, by source line, by expression and by buffer.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::rows::Part;
use crate::analysis::measure::{Footprints, Stream, Tally};
use crate::analysis::time::Timer;
use crate::model::{Access, AccessId, Load, Range, Resource, Space, Time, Total, Unit};

pub struct Totals<'a> {
    accesses: &'a IndexVec<AccessId, Access>,
    parts: &'a [Part<'a>],
    footprints: Footprints,
    is_cut_short: bool,
    of_unit: BTreeMap<Unit, f64>,
    timer: &'a Timer<'a>,
    time: &'a Time,
}

/// Registers would need none of its traffic, so all of that is excess.
fn is_local(tally: &Tally) -> bool {
    tally.space == Space::Local
}

impl<'a> Totals<'a> {
    pub fn new(
        accesses: &'a IndexVec<AccessId, Access>,
        parts: &'a [Part<'a>],
        footprints: Footprints,
        is_cut_short: bool,
        (timer, time): (&'a Timer<'a>, &'a Time),
    ) -> Self {
        let mut of_unit = BTreeMap::new();
        parts.iter().for_each(|part| {
            *of_unit.entry(accesses[part.access].unit).or_default() += part.tally.cost_range().1
        });
        Totals { accesses, parts, footprints, is_cut_short, of_unit, timer, time }
    }

    pub fn by_unit(&self) -> Vec<Total> {
        self.grouped(|access, _| access.unit)
    }

    pub fn by_kind(&self) -> Vec<Total> {
        self.grouped(|access, _| (access.space, access.direction))
    }

    pub fn by_instruction(&self) -> Vec<Total> {
        self.ranked(self.grouped(|_, part| part.access))
    }

    /// The unrolled copies of an expression have one span in the source.
    pub fn by_expression(&self) -> Vec<Total> {
        self.ranked(self.grouped(|access, part| {
            let alone = access.source.is_none().then_some(part.access);
            (&access.source, alone, access.space, access.direction, &access.buffers)
        }))
    }

    pub fn by_line(&self) -> Vec<Total> {
        self.ranked(self.grouped(|access, _| {
            (access.source.as_ref().map(|span| (&span.file, span.line)), access.unit)
        }))
    }

    pub fn by_buffer(&self) -> Vec<Total> {
        self.ranked(self.grouped(|access, part| (&part.buffer, access.space)))
    }

    fn grouped<Key: Ord>(&self, key: impl Fn(&'a Access, &'a Part<'a>) -> Key) -> Vec<Total> {
        let mut groups: BTreeMap<Key, Vec<&Part<'_>>> = BTreeMap::new();
        for part in self.parts {
            groups.entry(key(&self.accesses[part.access], part)).or_default().push(part);
        }
        groups.values().map(|parts| self.sum(parts)).collect()
    }

    fn sum(&self, parts: &[&Part<'_>]) -> Total {
        let sum = |of: fn(&Tally) -> f64| parts.iter().map(|part| of(part.tally)).sum::<f64>();
        let (space, high, ideal) =
            (parts[0].tally.space, sum(|tally| tally.cost_range().1), sum(|tally| tally.ideal));
        let streams: Vec<Stream> = parts.iter().map(|part| part.stream).collect();
        let unit = self.accesses[parts[0].access].unit;
        let is_followed = self.is_cut_short || !self.footprints.is_cut_short;
        let footprint = (unit.has_footprint() && is_followed).then(|| self.footprints.of(&streams));
        let mut accesses: Vec<AccessId> = parts.iter().map(|part| part.access).collect();
        accesses.dedup();
        Total {
            accesses,
            space,
            unit,
            buffer: parts[0]
                .buffer
                .clone()
                .filter(|_| parts.iter().all(|part| part.buffer == parts[0].buffer)),
            requests: (parts.iter().map(|part| part.tally.request_range().1))
                .fold(0, u64::saturating_add),
            cost: Range { low: sum(|tally| tally.cost_range().0), high },
            ideal,
            ideal_range: Range {
                low: sum(|tally| tally.sure_ideal),
                high: sum(|tally| tally.ideal_high),
            },
            is_open: self.is_cut_short || parts.iter().any(|part| part.is_open),
            excess: Range {
                low: sum(|own| if is_local(own) { own.sure_low } else { own.sure_excess }),
                high: high - sum(|own| if is_local(own) { 0.0 } else { own.ideal }),
            },
            share: high / self.of_unit[&unit].max(1.0),
            footprint: footprint.map(|(low, high)| Range { low, high }),
        }
    }

    /// By what the certain excess adds to the floor on time. Then by the time of the excess, with a
    /// range at its middle, then by cost, and then in listing order. An upper bound that only
    /// stands for a rule that we lack is no sign of waste, and doesn't count.
    fn ranked(&self, mut totals: Vec<Total>) -> Vec<Total> {
        let weight = |total: &Total| {
            let accesses = || total.accesses.iter().map(|&own| &self.accesses[own]);
            let (excess, cost) = match accesses().all(|own| own.is_clean) {
                true => (total.excess.low, total.cost.low),
                false => ((total.excess.low + total.excess.high) / 2.0, total.cost.high),
            };
            let wasted: Load = accesses().map(|own| own.wasted).sum();
            let mut likely = wasted;
            likely.0[Resource::L1 as usize] += self.timer.doubtful(excess - total.excess.low);
            (
                self.time.weight(wasted)[0],
                self.time.weight(likely)[1],
                (2.0 * excess) as u128,
                cost as u128,
            )
        };
        totals.sort_by_cached_key(|total| (std::cmp::Reverse(weight(total)), total.accesses[0]));
        totals
    }
}
