//! The floor on time: for each resource, the launch's certain work over its peak rate.

mod footprint;
pub mod occupancy;
mod pace;

use std::collections::BTreeMap;

use super::measure::{Effort, Measurement, Tally};
use crate::lir::work::Pipe;
use crate::lir::{Program, Shape, Site};
use crate::model::{Direction, Load, Occupancy, Resource, Space, Time};
use crate::sim::Launch;
use crate::target::{Chip, Gpu, Vendor};
use footprint::{Footprint, Key};
use pace::Pace;

/// What a slice of L2 gives and a multiprocessor takes in a cycle. Half as many go the other way.
const L2_BYTES: f64 = 64.0;
const MIN_SLICES: f64 = 8.0;
/// No chip's L1 holds more.
const L1_BYTES: f64 = 256.0 * 1024.0;
const LINE_BYTES: f64 = 128.0;

pub struct Timer<'a> {
    program: &'a Program,
    chip: &'a Chip,
    gpu: Gpu,
    blocks: f64,
    /// What its barriers expect of tensor copies.
    announced: f64,
    pace: Pace,
    footprints: BTreeMap<Key, Footprint>,
    /// For each of those, the certain ideal and excess of all that touches it.
    sums: BTreeMap<Key, [f64; 2]>,
}

/// The work of one site on one buffer, and how much of that is excess.
struct Share {
    l1: [f64; 2],
    /// The bytes and the requests that it sends to L2.
    sent: [[f64; 2]; 2],
}

fn tallies(measured: &Measurement) -> impl Iterator<Item = (usize, &Tally)> {
    measured
        .tallies
        .iter()
        .enumerate()
        .flat_map(|(site, all)| all.iter().map(move |own| (site, own)))
}

impl<'a> Timer<'a> {
    pub fn new(
        program: &'a Program,
        launch: &Launch,
        (chip, gpu): (&'a Chip, Gpu),
        measured: &Measurement,
        effort: Effort,
    ) -> Self {
        let mut sums: BTreeMap<Key, [f64; 2]> = BTreeMap::new();
        for (site, tally) in tallies(measured) {
            if let Some(key) = footprint::key(program, site, tally.space, tally.buffer) {
                let sum = sums.entry(key).or_default();
                *sum = [sum[0] + tally.sure_low - tally.sure_excess, sum[1] + tally.sure_excess];
            }
        }
        let footprints = footprint::of(program, launch, measured, effort);
        let blocks = launch.blocks() as f64;
        let announced = launch.tensor_bytes as f64 * blocks;
        let misses = footprints.iter().map(|(key, own)| {
            let asked = sums[key].iter().sum::<f64>() * program.hardware.granule as f64;
            (*key, (own.bytes / asked.max(1.0)).min(1.0))
        });
        let pace = match effort > Effort::Glance && launch.blocks() > gpu.sms.into() {
            true => pace::of(program, launch, chip, &misses.collect(), effort),
            false => Pace::default(),
        };
        Timer { program, chip, gpu, blocks, announced, pace, footprints, sums }
    }

    /// The turns in which so many places get through the blocks. If the blocks are alike, a last
    /// turn with few of them takes as long as a full one.
    fn turns(&self, places: f64) -> f64 {
        let mean = self.blocks / places;
        mean.max(mean.ceil() * self.pace.evenness).max(1.0)
    }

    /// The seconds of one cycle's work, of which the busiest multiprocessor gets its share.
    fn cycle(&self) -> f64 {
        let units = f64::from(self.chip.sm.units);
        self.turns(f64::from(self.gpu.sms) / units) / (self.blocks * units * self.gpu.mhz * 1e6)
    }

    /// The bytes of a wavefront leave L1 in so many seconds.
    fn wavefront(&self) -> f64 {
        self.cycle() * f64::from(self.chip.sm.wavefront_cycles)
    }

    fn share(&self, site: &Site, tally: &Tally) -> Share {
        let granule = self.program.hardware.granule as f64;
        let (cost, excess) = (tally.sure_low, tally.sure_excess);
        // The global half of a copy goes to shared memory, and is counted there.
        let is_copy = matches!(site.shape, Shape::Bulk { .. } | Shape::Boxed { .. })
            || site.attributes.is_copy;
        let l1 = match tally.space {
            Space::Shared => [cost, excess],
            Space::Global | Space::Local if !is_copy => {
                let fewest = |granules: f64| {
                    (granules * granule / LINE_BYTES).max(tally.sure_requests.min(granules))
                };
                let lines = tally.sure_lines.max(fewest(cost));
                match tally.space {
                    Space::Local => [lines; 2],
                    _ => [lines, if excess > 0.0 { lines - fewest(cost - excess) } else { 0.0 }],
                }
            }
            _ => [0.0; 2],
        };
        // Of a longer line, as little as a sector may go out.
        let written = granule.min(32.0);
        let sent = match (tally.space, site.direction) {
            (Space::Global, Direction::Store | Direction::Atomic) => {
                [[cost * written, l1[0]], [excess * written, l1[1]]]
            }
            _ => [[0.0; 2]; 2],
        };
        Share { l1, sent }
    }

    /// The seconds in which L2 hands over so many bytes, and takes so many bytes and requests.
    fn through_l2(&self, fetched: f64, [bytes, requests]: [f64; 2]) -> f64 {
        let moving = fetched.max(2.0 * bytes) / L2_BYTES * self.cycle();
        let Some(slice_kib) = self.chip.sm.l2_slice_kib else { return moving / 2.0 };
        let slices = (self.gpu.l2_mib * 1024.0 / f64::from(slice_kib)).max(MIN_SLICES);
        let turns = fetched / L2_BYTES + requests.max(bytes / L2_BYTES);
        moving.max(turns / (slices * self.gpu.mhz * 1e6))
    }

    fn bytes(&self, is_written: bool) -> f64 {
        self.footprints
            .iter()
            .filter(|(key, _)| key.1 == is_written)
            .map(|(_, own)| own.bytes)
            .fold(0.0, |all, own| all + own)
    }

    pub fn time(
        &self,
        measured: &Measurement,
        occupancy: Option<Occupancy>,
        is_guessed: bool,
    ) -> Time {
        let (sm, lanes) = (self.chip.sm, f64::from(self.program.hardware.lanes));
        let is_amd = self.program.hardware.vendor == Vendor::Amd;
        // From RDNA 3, both halves of a wave of 64 may go at once.
        let pairs = if is_amd && self.chip.generation >= 11 { lanes / 32.0 } else { 1.0 };
        let rates = [sm.issue, sm.special, sm.tensor, sm.fp64, sm.fp32].map(f64::from);
        let mut floors = Load::default();
        for (nth, (work, rate)) in measured.work.into_iter().zip(rates).enumerate() {
            let each = if nth == Resource::Tensor as usize { 1.0 } else { lanes / pairs };
            floors.0[nth] = work * each / rate * self.cycle();
        }
        let integer = measured.work[Pipe::Integer as usize] * lanes / f64::from(sm.integer);
        // With more warps than this, others fill the time in which one waits.
        let is_exposed = |own: &Occupancy| own.blocks > 0 && own.percent < 50.0 && !is_amd;
        let in_order = occupancy.filter(is_exposed).map_or(0.0, |own| {
            let places = f64::from(own.blocks) * f64::from(self.gpu.sms);
            self.pace.cycles * (self.blocks / places).max(1.0) / (self.gpu.mhz * 1e6)
        });
        floors.0[Resource::Issue as usize] =
            floors.on(Resource::Issue).max(integer * self.cycle()).max(in_order);
        let (mut shared, mut cached, mut sent) = (0.0, 0.0, [0.0; 2]);
        let (mut requests, mut copied) = (0.0, 0.0);
        for (site, tally) in tallies(measured) {
            let site = &self.program.sites[site];
            let share = self.share(site, tally);
            match (site.shape, tally.space, site.direction) {
                (Shape::Boxed { .. } | Shape::Bulk { .. }, Space::Global, Direction::Load) => {
                    copied += tally.sure_low * self.program.hardware.granule as f64;
                }
                (Shape::Lanes, ..) if share.l1[0] > 0.0 => requests += tally.sure_requests,
                _ => {}
            }
            *(if tally.space == Space::Shared { &mut shared } else { &mut cached }) += share.l1[0];
            sent = [sent[0] + share.sent[0][0], sent[1] + share.sent[0][1]];
        }
        floors.0[Resource::L1 as usize] = match is_amd {
            // The LDS has a path of its own.
            true => f64::max(shared, cached) * self.wavefront(),
            false => f64::max(
                (shared + cached) * self.wavefront(),
                requests * lanes / f64::from(sm.load_store) * self.cycle(),
            ),
        };
        let (read, written, cache) =
            (self.bytes(false), self.bytes(true), self.gpu.l2_mib * f64::from(1 << 20));
        // Blocks that run side by side may share all that they read, and the next find some in L1.
        let of_block: f64 =
            self.footprints.iter().filter(|(key, _)| !key.1).map(|(_, own)| own.of_block).sum();
        let together = occupancy.map_or(sm.blocks, |own| own.blocks.max(1));
        let fetched = read.max((of_block - L1_BYTES) * self.blocks / f64::from(together));
        // Bulk and tensor copies pass L1 by.
        // A cluster's barriers may all expect the bytes of one copy.
        let announced = if self.program.spans_cluster { 0.0 } else { self.announced };
        let fetched = fetched + announced.max(copied);
        floors.0[Resource::L2 as usize] = self.through_l2(fetched, sent);
        let dram_rate = self.gpu.dram_gbs * 1e9;
        floors.0[Resource::Dram as usize] = (read + (written - cache).max(0.0)) / dram_rate;
        Time {
            gpu: self.gpu.name.to_owned(),
            sms: self.gpu.sms,
            dram_rate,
            floors,
            bytes_read: read,
            bytes_written: written,
            fits_in_cache: read + written <= cache,
            is_guessed,
            occupancy,
            measured_seconds: None,
        }
    }

    /// The time that a site's certain excess takes. Of DRAM's, that is its share of the bytes that
    /// are moved and never asked for.
    pub fn wasted(&self, site: usize, tally: &Tally) -> Load {
        let (share, mut load) = (self.share(&self.program.sites[site], tally), Load::default());
        load.0[Resource::L1 as usize] = share.l1[1].max(0.0) * self.wavefront();
        load.0[Resource::L2 as usize] = self.through_l2(0.0, share.sent[1]);
        let key = footprint::key(self.program, site, tally.space, tally.buffer)
            .filter(|_| tally.sure_excess > 0.0);
        if let Some((key, own)) = key.and_then(|key| self.footprints.get_key_value(&key)) {
            let [ideal, excess] = self.sums[key];
            let unused = (own.bytes - ideal * self.program.hardware.granule as f64).max(0.0);
            let spilled = (self.bytes(true) - self.gpu.l2_mib * f64::from(1 << 20)).max(0.0);
            let bytes =
                if key.1 { unused.min(spilled) } else { unused } * tally.sure_excess / excess;
            load.0[Resource::Dram as usize] = bytes / (self.gpu.dram_gbs * 1e9);
        }
        load
    }

    /// What L1 might take for so much excess, where only a range is known.
    pub fn doubtful(&self, excess: f64) -> f64 {
        excess * self.wavefront()
    }
}
