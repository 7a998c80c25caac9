//! Costs over a whole launch: which warps to run, and adding up what they request.
//!
//! Budgets count steps, not time, so one input always gives one answer.

mod footprint;
mod sample;
mod tally;

use rayon::prelude::*;

pub use footprint::{Footprints, Stream};
pub use sample::choose as choose_warps;
pub use tally::{Doubt, Tally, buffer_of};

use crate::cancel::Cancel;
use crate::isa::{Op, Program};
use crate::warp::{Engine, Launch, Outcome};

/// A warp that takes more steps is cut short.
pub const WARP_STEPS: u64 = 4_000_000;
const WARP_STEPS_TO_THE_END: u64 = 400_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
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
}

/// Lets the caller stop a measurement, and watch it go.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub cancel: &'a Cancel,
    /// During a run of all warps, is told how many more are done.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

impl Measurement {
    fn new(program: &Program) -> Self {
        Measurement { tallies: vec![Vec::new(); program.sites.len()], ..Measurement::default() }
    }

    /// Runs a warp that stands for `weight` warps. Returns its steps.
    fn add_warp(
        &mut self,
        program: &Program,
        engine: &mut Engine<'_>,
        warp: u64,
        weight: f64,
        most_steps: u64,
    ) -> u64 {
        let Outcome { steps, instructions, is_cut_short, open_loops } =
            engine.run(warp, most_steps, |request| {
                tally::record(&mut self.tallies[request.site], program, request, warp, weight);
            });
        for (index, line) in open_loops {
            let blocks = &program.blocks[program.loops[index].header..program.loops[index].latch];
            for step in blocks.iter().flat_map(|block| &block.steps) {
                if let Op::Access { site, .. } = step.op {
                    self.tallies[site].iter_mut().for_each(|tally| tally.open_loop = Some(line));
                }
            }
        }
        self.warps_run += 1;
        self.instructions += instructions;
        self.is_cut_short |= is_cut_short;
        steps
    }

    fn merged(mut self, other: Measurement) -> Measurement {
        for (own, others) in self.tallies.iter_mut().zip(other.tallies) {
            others.into_iter().for_each(|tally| tally::merge_into(own, tally));
        }
        self.warps_run += other.warps_run;
        self.instructions += other.instructions;
        self.is_cut_short |= other.is_cut_short;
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
    let (budget, most_warps, warp_steps) = match effort {
        Effort::Quick => (200_000, 128, 200_000),
        Effort::Sampled => (12_000_000, 8192, WARP_STEPS),
        Effort::AllWarps => {
            // If the first warp never ends, running the rest as far would take for ever.
            let is_endless =
                Engine::new(program, launch).run(0, WARP_STEPS_TO_THE_END, |_| {}).is_cut_short;
            return if is_endless {
                measure(program, launch, Effort::Sampled, watch)
            } else {
                all_warps(program, launch, watch)
            };
        }
    };
    let mut engine = Engine::new(program, launch);
    let probes = [0, launch.warps() / 2, launch.warps() - 1];
    let steps_each =
        probes.map(|warp| engine.run(warp, warp_steps, |_| {}).steps).into_iter().fold(1, u64::max);

    let mut measurement = Measurement::new(program);
    // The probes may have missed the long warps. Those get a reserve, and are cut short after it.
    let mut reserve = 8 * budget;
    for (warp, weight) in sample::choose(launch, (budget / steps_each).clamp(1, most_warps)) {
        if watch.cancel.is_set() {
            break;
        }
        let most_steps = reserve.max(2 * steps_each).min(warp_steps);
        reserve = reserve.saturating_sub(measurement.add_warp(
            program,
            &mut engine,
            warp,
            weight,
            most_steps,
        ));
    }
    measurement
}

fn all_warps(program: &Program, launch: &Launch, watch: Watch<'_>) -> Measurement {
    const SHARES: u64 = 256;
    let total = launch.warps();
    let share = total.div_ceil(SHARES);
    let run_share = |index: u64| {
        let (mut measurement, mut engine) =
            (Measurement::new(program), Engine::new(program, launch));
        let warps = (index * share..total).take(share as usize);
        for warp in warps.take_while(|_| !watch.cancel.is_set()) {
            measurement.add_warp(program, &mut engine, warp, 1.0, WARP_STEPS_TO_THE_END);
        }
        (watch.progress)(measurement.warps_run);
        measurement
    };
    (0..SHARES)
        .into_par_iter()
        .map(run_share)
        .reduce(|| Measurement::new(program), Measurement::merged)
}
