//! The distinct bytes that a whole launch reads and writes, from a few of its blocks.
//!
//! A short run of blocks along each side of the grid shows how much each further block adds: all of
//! its bytes, none, or all but a halo. No buffer holds more than lies between the lowest and the
//! highest address that the sample saw in it, or than blocks drawn at random show by their repeats.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::analysis::cost::sectors::{self, SECTOR};
use crate::analysis::measure::{Effort, Measurement, Tally, buffer_of, with_repeat};
use crate::lir::address::Buffer;
use crate::lir::{Program, Shape};
use crate::model::{Direction, Space};
use crate::sim::{Engine, Launch, Repeats, Request};

/// Of one block, which keeps all of them within some tens of megabytes.
const MOST_SECTORS: usize = 1 << 18;
const LONGEST_RUN: u64 = 16;
/// Fewer blocks at random than the first say nothing.
const DRAWS: [u64; 2] = [32, 1024];
/// In steps.
const FOR_DRAWS: u64 = 600_000;
/// In steps.
pub const LONGEST_WARP: u64 = 250_000;

/// Of the repeats of a request that moves. The rest are taken to add as much each.
const MOST_REPEATS: u64 = 1024;

/// A buffer, and whether this is what is written to it.
pub type Key = (Buffer, bool);

pub struct Footprint {
    pub bytes: f64,
    /// What one block touches.
    pub of_block: f64,
}

/// The sorted sectors of a block, and its granules with every repetition.
#[derive(Clone, Default)]
struct Touched {
    sectors: Vec<u64>,
    traffic: f64,
}

type Block = BTreeMap<Key, Touched>;

/// An atomic reads too, but that is left out, since it may be done in the cache.
pub fn key(program: &Program, site: usize, space: Space, buffer: Option<Buffer>) -> Option<Key> {
    let site = &program.sites[site];
    let is_counted = matches!(space, Space::Global | Space::Scalar) && site.shape == Shape::Lanes;
    Some((buffer.filter(|_| is_counted)?, site.direction != Direction::Load))
}

struct Runner<'a> {
    program: &'a Program,
    launch: &'a Launch,
    engine: Engine<'a>,
    most_steps: u64,
    /// Only for a block that is too long to run, since few of the repeats are looked at.
    may_skip: bool,
    /// Of the last block.
    is_cut_short: bool,
}

fn settle(sectors: &mut Vec<u64>) {
    sectors.sort_unstable();
    sectors.dedup();
}

impl Runner<'_> {
    fn run(&mut self, [x, y, z]: [u64; 3]) -> (Block, u64) {
        let (grid, warps) = (self.launch.grid.map(u64::from), self.launch.warps_per_block());
        let first = ((z * grid[1] + y) * grid[0] + x) * warps;
        let (program, mut block, mut steps) = (self.program, Block::new(), 0);
        let mut room = MOST_SECTORS;
        let most_steps = self.most_steps / warps;
        self.is_cut_short = false;
        for warp in first..first + warps {
            let touch = RefCell::new(|request: &Request<'_>, times: u64| {
                let is_known = request.unknown == 0 && request.lanes.sure != 0 && !request.is_extra;
                let found = key(program, request.site, request.space, buffer_of(program, request));
                let Some(key) = found.filter(|_| is_known && room > 0) else { return };
                let (own, bytes) =
                    (block.entry(key).or_default(), program.sites[request.site].bytes);
                let lanes = if request.is_splat {
                    1 << request.lanes.sure.ilog2()
                } else {
                    request.lanes.sure
                };
                own.traffic += times as f64
                    * f64::from(sectors::count(
                        request.addresses,
                        lanes,
                        bytes,
                        request.hardware.granule,
                    ));
                for sector in sectors::global(request.addresses, lanes, bytes, SECTOR) {
                    if own.sectors.last() != Some(&sector) {
                        if own.sectors.len() == own.sectors.capacity() && own.sectors.len() >= 1024
                        {
                            settle(&mut own.sectors);
                            own.sectors.reserve(own.sectors.len());
                            room = if own.sectors.len() > MOST_SECTORS { 0 } else { room };
                        }
                        own.sectors.push(sector);
                    }
                }
            });
            let once = |request: &Request<'_>| touch.borrow_mut()(request, 1);
            let mut looked_at = 0;
            let repeated = |request: &Request<'_>, repeats: Repeats| {
                if repeats.slopes[0] == 0 {
                    return touch.borrow_mut()(request, repeats.times);
                }
                let count = repeats.times.min(MOST_REPEATS).min(most_steps / 4 - looked_at);
                (1..=count).for_each(|nth| with_repeat(request, repeats, nth, once));
                looked_at += count;
            };
            let outcome = match self.may_skip {
                true => self.engine.run_skipping(warp, most_steps, once, repeated),
                false => self.engine.run(warp, most_steps, once),
            };
            self.is_cut_short |= outcome.is_cut_short;
            steps += outcome.steps + looked_at + program.registers as u64;
        }
        block.values_mut().for_each(|own| settle(&mut own.sectors));
        (block, steps)
    }
}

/// The distinct sectors of some blocks together.
fn union<'b>(blocks: impl Iterator<Item = &'b Block>, key: &Key) -> f64 {
    let all = blocks.filter_map(|own| own.get(key)).flat_map(|own| &own.sectors);
    sectors::distinct(all.copied().collect()).into()
}

/// Blocks at random, each at most once.
fn draw(runner: &mut Runner<'_>, base: &Block, steps: u64) -> Vec<Block> {
    let ([width, height, _], blocks) = (runner.launch.grid.map(u64::from), runner.launch.blocks());
    let sectors: usize = base.values().map(|own| own.sectors.len()).sum();
    let room = (4 * MOST_SECTORS / sectors.max(1)) as u64;
    let count = (FOR_DRAWS / steps.max(1)).min(room).min(DRAWS[1]).min(blocks);
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let chosen = match count {
        _ if count < DRAWS[0] => BTreeSet::new(),
        _ if count == blocks => (0..blocks).collect(),
        _ => (0..count).map(|nth| hasher.hash_one(nth) % blocks).collect(),
    };
    let run = |nth: u64| runner.run([nth % width, nth / width % height, nth / width / height]).0;
    chosen.into_iter().map(run).collect()
}

/// Chao's estimate of all `blocks`' distinct sectors, from those that one and two of `drawn` touch.
/// It comes with the most that chance could make it.
fn by_repeats(drawn: &[Block], key: &Key, blocks: u64) -> Option<[f64; 2]> {
    let touched = drawn.iter().filter_map(|own| own.get(key));
    let clump = touched.clone().map(|own| own.sectors.len()).max()? as f64;
    let mut all = Vec::from_iter(touched.flat_map(|own| own.sectors.iter().copied()));
    all.sort_unstable();
    let times = || all.chunk_by(u64::eq).map(<[u64]>::len);
    let [once, twice] = [1, 2].map(|count| times().filter(|&own| own == count).count() as f64);
    let (seen, share) = (times().count() as f64, drawn.len() as f64 / blocks as f64);
    let total = |once: f64, twice: f64| {
        seen + if once > 0.0 {
            once * once / (2.0 * twice + once * share / (1.0 - share))
        } else {
            0.0
        }
    };
    // Sectors come a block at a time.
    let margin = |count: f64| 3.0 * (count.max(clump) * clump).sqrt();
    Some([total(once, twice), total(once + margin(once), (twice - margin(twice)).max(0.0))])
}

pub fn of(
    program: &Program,
    launch: &Launch,
    measured: &Measurement,
    effort: Effort,
) -> BTreeMap<Key, Footprint> {
    let mut sums: BTreeMap<Key, Tally> = BTreeMap::new();
    for (site, tally) in measured
        .tallies
        .iter()
        .enumerate()
        .flat_map(|(site, all)| all.iter().map(move |own| (site, own)))
    {
        if let Some(key) =
            key(program, site, tally.space, tally.buffer).filter(|_| tally.hull[0] < tally.hull[1])
        {
            sums.entry(key).and_modify(|sum| sum.add(tally)).or_insert_with(|| tally.clone());
        }
    }
    if sums.is_empty() || effort == Effort::Glance {
        return BTreeMap::new();
    }
    let budget = if effort == Effort::Quick { 20_000 } else { 2_000_000 };
    let (engine, most_steps) = (Engine::new(program, launch), budget / 4);
    let mut runner =
        Runner { program, launch, engine, most_steps, may_skip: false, is_cut_short: false };
    let grid = launch.grid.map(u64::from);
    let traffic = |block: &Block| block.values().map(|own| own.traffic).sum::<f64>();
    // The first block may be at an edge, and the middle one past a guard.
    let busiest = |runner: &mut Runner<'_>| {
        let both = [grid.map(|size| size / 2), [0; 3]].map(|place| (place, runner.run(place)));
        both.into_iter().max_by(|a, b| traffic(&a.1.0).total_cmp(&traffic(&b.1.0))).expect("two")
    };
    let (mut place, (mut base, mut steps)) = busiest(&mut runner);
    // A buffer that is touched only after a long loop, as a product's result is, needs it all run.
    let is_long = steps >= runner.most_steps / launch.warps_per_block();
    if effort > Effort::Quick && is_long && sums.keys().any(|key| !base.contains_key(key)) {
        runner.most_steps = runner.most_steps.max(LONGEST_WARP * launch.warps_per_block());
        (place, (base, steps)) = busiest(&mut runner);
    }
    if effort > Effort::Quick && runner.is_cut_short && measured.has_skipped {
        runner.may_skip = true;
        (place, (base, steps)) = busiest(&mut runner);
    }
    let sides = Vec::from_iter((0..3).filter(|&axis| grid[axis] > 1));
    let longest = (budget / steps.max(1) / sides.len().max(1) as u64).clamp(2, LONGEST_RUN);
    let mut along = |axis: usize, at: u64| {
        let mut own = place;
        own[axis] = at % grid[axis];
        runner.run(own).0
    };
    let runs = Vec::from_iter(sides.into_iter().map(|axis| {
        let (size, length) = (grid[axis], (1 << longest.ilog2()).min(grid[axis]));
        let near = Vec::from_iter((1..length).map(|nth| along(axis, place[axis] + nth)));
        // A grid that is one long row may be folded, so that only far blocks differ.
        let far = (size > 2 * length).then(|| along(axis, place[axis] + size * 3 / 8 + 1));
        (size as f64, near, far)
    }));
    let drawn = if effort > Effort::Quick { draw(&mut runner, &base, steps) } else { Vec::new() };
    let estimate = |key: &Key, sum: &Tally| {
        let own = base.get(key)?;
        let of_block = own.sectors.len() as f64;
        let growth = |(size, near, far): &(f64, Vec<Block>, Option<Block>)| {
            let first = |count: usize| union([&base].into_iter().chain(&near[..count - 1]), key);
            let (length, half) = (near.len() + 1, near.len().div_ceil(2));
            let each = (first(length) - first(half)) / (length - half) as f64;
            let is_folded =
                |far: &Block| each == 0.0 && union([&base, far].into_iter(), key) > 1.5 * of_block;
            // Where a sector is shared by several, a short run may not leave it.
            let of_a_sector =
                (sum.sure_low / launch.blocks() as f64).min(1.0) * 4.0 / SECTOR as f64;
            let each = match far.as_ref().is_some_and(is_folded) {
                true if of_block <= 2.0 => of_a_sector,
                true => of_block,
                false => each,
            };
            (first(length) + each * (size - length as f64)) / of_block
        };
        // Blocks that do less than ours, as behind a guard, touch less.
        let busy = sum.sure_low / (own.traffic * launch.blocks() as f64);
        let grown = of_block * runs.iter().map(growth).product::<f64>() * busy;
        let hull = ((sum.hull[1] - 1) / SECTOR - sum.hull[0] / SECTOR + 1) as f64;
        let is_scattered = !launch.contents.0.is_empty() && sum.sure_excess > sum.sure_ideal;
        let sectors =
            if is_scattered { hull * (1.0 - (-grown / hull).exp()) } else { grown.min(hull) };
        let is_lower = |[_, most]: &[f64; 2]| *most < 0.75 * sectors;
        let repeats = by_repeats(&drawn, key, launch.blocks()).filter(is_lower);
        let sectors = repeats.map_or(sectors, |[likely, _]| likely.max(of_block));
        Some(Footprint { bytes: sectors * SECTOR as f64, of_block: of_block * SECTOR as f64 })
    };
    sums.iter().filter_map(|(key, sum)| Some((*key, estimate(key, sum)?))).collect()
}
