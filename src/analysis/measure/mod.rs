//! Costs over a whole launch: which warps to run, and adding up what they request.
//!
//! Budgets count steps, not time, so one input always gives one answer.

mod footprint;
mod landmarks;
mod repeats;
mod sample;
mod strata;
mod tally;

use std::cell::RefCell;
use std::collections::BTreeSet;

use rayon::prelude::*;

pub use footprint::{Footprints, Stream};
pub use repeats::with_repeat;
pub use sample::choose as choose_warps;
pub use tally::{Margin, Tally, Uncertainty, buffer_of};

use crate::base::cancel::Cancel;
use crate::lir::work::PIPES;
use crate::lir::{Op, Program};
use crate::sim::{Engine, Launch, Mode, Outcome, Request};
use crate::target::Isa;
use strata::{Budget, Profile, Sampler};

/// A warp that takes more steps is cut short.
const WARP_STEPS: u64 = 4_000_000;
const WARP_STEPS_TO_THE_END: u64 = 400_000_000;
/// A sampled figure that may be further off than this share of itself is shown as a range.
const TOLERANCE: f64 = 0.005;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Enough to see whether a finding holds under another guess.
    Glance,
    /// A first answer for the screen.
    Quick,
    Sampled,
    AllWarps,
}

#[derive(Default)]
pub struct Measurement {
    /// For each site, one tally for each buffer that it reached.
    pub tallies: Vec<Vec<Tally>>,
    pub warps_run: u64,
    pub instructions: u64,
    pub is_cut_short: bool,
    /// Whether some iterations were counted without being run.
    pub has_skipped: bool,
    /// For each pipe, over the whole launch.
    pub work: [f64; PIPES],
    /// The program's tables whose initial values were read.
    pub tables: BTreeSet<usize>,
}

/// Lets the caller stop a measurement, and watch it go.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub cancel: &'a Cancel,
    /// During a run of all warps, is told how many more are done.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

/// How far one warp is followed. SASS computes each address in halves, and so takes about three
/// steps where PTX takes one.
pub fn warp_steps(program: &Program) -> u64 {
    WARP_STEPS * if program.isa == Isa::Sass { 3 } else { 1 }
}

impl Measurement {
    fn new(program: &Program) -> Self {
        Measurement { tallies: vec![Vec::new(); program.sites.len()], ..Measurement::default() }
    }

    /// Runs a warp that stands for `weight` warps. Returns what it requested, and its steps.
    fn add_warp(
        &mut self,
        program: &Program,
        engine: &mut Engine<'_>,
        warp: u64,
        weight: f64,
        (most_steps, may_skip): (u64, bool),
    ) -> (Profile, u64) {
        let tallies = RefCell::new(&mut self.tallies);
        let count = |request: &Request<'_>, times: u64| {
            let own = &mut tallies.borrow_mut()[request.site];
            tally::record(own, program, request, (warp, weight), times);
        };
        let Outcome { steps, instructions, is_cut_short, has_skipped, open_loops, tables, work } =
            match may_skip {
                true => engine.run_skipping(
                    warp,
                    most_steps,
                    |request| count(request, 1),
                    |request, repeats| repeats::each_kind(request, repeats, count),
                ),
                false => engine.run(warp, most_steps, |request| count(request, 1)),
            };
        for (index, line) in open_loops {
            let blocks = &program.blocks[program.loops[index].header..program.loops[index].latch];
            for step in blocks.iter().flat_map(|block| &block.steps) {
                if let Op::Access { site, .. } = step.op {
                    self.tallies[site].iter_mut().for_each(|tally| tally.open_loop = Some(line));
                }
            }
        }
        self.warps_run += 1;
        self.tables.extend(tables);
        self.work.iter_mut().zip(work).for_each(|(sum, own)| *sum += weight * own as f64);
        self.instructions = self.instructions.saturating_add(instructions);
        self.is_cut_short |= is_cut_short;
        self.has_skipped |= has_skipped;
        let mut profile = Profile::new();
        for (site, tallies) in (0..).zip(&mut self.tallies) {
            let amounts = (0..)
                .zip(tallies)
                .map(|(nth, tally)| ((site, nth), std::mem::take(&mut tally.in_warp)));
            profile.extend(amounts.filter(|(_, [requests, _])| *requests > 0));
        }
        (profile, steps)
    }

    fn merged(mut self, other: Measurement) -> Measurement {
        for (own, others) in self.tallies.iter_mut().zip(other.tallies) {
            others.into_iter().for_each(|tally| tally::merge_into(own, tally));
        }
        self.warps_run += other.warps_run;
        self.tables.extend(other.tables);
        self.work.iter_mut().zip(other.work).for_each(|(sum, own)| *sum += own);
        self.instructions = self.instructions.saturating_add(other.instructions);
        self.is_cut_short |= other.is_cut_short;
        self.has_skipped |= other.has_skipped;
        self
    }
}

/// The result is incomplete if the watch was cancelled.
pub fn measure(
    program: &Program,
    launch: &Launch,
    effort: Effort,
    watch: Watch<'_>,
) -> Measurement {
    let (budget, warp_steps) = match effort {
        Effort::Glance => (Budget { steps: 40_000, warps: 32, spare: 1 }, 200_000),
        Effort::Quick => (Budget { steps: 200_000, warps: 128, spare: 1 }, 200_000),
        Effort::Sampled => {
            (Budget { steps: 12_000_000, warps: 8192, spare: 4 }, warp_steps(program))
        }
        Effort::AllWarps => {
            // If the first warp never ends, running the rest as far would take for ever.
            let mut engine = Engine::new(program, launch);
            let is_endless =
                engine.run_skipping(0, WARP_STEPS_TO_THE_END, |_| {}, |_, _| {}).is_cut_short;
            return if is_endless {
                measure(program, launch, Effort::Sampled, watch)
            } else {
                all_warps(program, launch, watch)
            };
        }
    };
    let sampled =
        |may_skip: bool| sample(program, launch, effort, (budget, warp_steps, may_skip), watch);
    let (measurement, has_run_out) = sampled(true);
    // A sample is planned by its first warps. If only those could be skipped, it was too large.
    if effort == Effort::Sampled
        && has_run_out
        && measurement.has_skipped
        && measurement.is_cut_short
    {
        return Some(sampled(false).0).filter(|own| !own.is_cut_short).unwrap_or(measurement);
    }
    measurement
}

/// Also returns whether it used up its reserve.
fn sample(
    program: &Program,
    launch: &Launch,
    effort: Effort,
    (budget, warp_steps, may_skip): (Budget, u64, bool),
    watch: Watch<'_>,
) -> (Measurement, bool) {
    let (mut engine, mut measurement) = (Engine::new(program, launch), Measurement::new(program));
    // The first warps may be far shorter than the rest. Those get a reserve, and are cut short
    // after it.
    let (mut reserve, mut first_steps) = (8 * budget.steps, None);
    let mut run = |warp: u64, weight: u64| {
        if watch.cancel.is_set() {
            return (Profile::new(), 0);
        }
        let most_steps = reserve.max(2 * first_steps.unwrap_or(0)).min(warp_steps);
        let (profile, steps) =
            measurement.add_warp(program, &mut engine, warp, weight as f64, (most_steps, may_skip));
        reserve = reserve.saturating_sub(steps);
        first_steps.get_or_insert(steps);
        (profile, steps)
    };
    let landmarks = || match effort {
        Effort::Sampled => landmarks::warps(program, launch),
        _ => Vec::new(),
    };
    let margins = Sampler::new(launch, budget, &mut run).sample(landmarks);
    // A first answer is marked as such, and its ranges would only flicker.
    for ((site, nth), [requests, cost]) in margins.into_iter().filter(|_| effort == Effort::Sampled)
    {
        let tally = &mut measurement.tallies[site as usize][nth as usize];
        if requests > TOLERANCE * tally.requests || cost > TOLERANCE * tally.high {
            tally.margin = Margin { requests, cost };
        }
    }
    (measurement, reserve == 0)
}

fn all_warps(program: &Program, launch: &Launch, watch: Watch<'_>) -> Measurement {
    const SHARES: u64 = 256;
    let total = launch.warps();
    let share = total.div_ceil(SHARES);
    // A block that is run whole is not worth running twice.
    let whole = if launch.mode == Mode::Together { launch.warps_per_block() } else { 1 };
    let share = share.next_multiple_of(whole);
    let run_share = |index: u64| {
        let (mut measurement, mut engine) =
            (Measurement::new(program), Engine::new(program, launch));
        let warps = (index * share..total).take(share as usize);
        for warp in warps.take_while(|_| !watch.cancel.is_set()) {
            measurement.add_warp(program, &mut engine, warp, 1.0, (WARP_STEPS_TO_THE_END, true));
        }
        (watch.progress)(measurement.warps_run);
        measurement
    };
    (0..total.div_ceil(share))
        .into_par_iter()
        .map(run_share)
        .reduce(|| Measurement::new(program), Measurement::merged)
}
