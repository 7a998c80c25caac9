//! Values for whatever the user left open, found by trying the kernel's first and last warp.
//!
//! A good guess lets guards pass and loops run and end, and stays inside the shared arrays.

use std::collections::BTreeSet;

use crate::isa::address::{self, Buffer};
use crate::isa::{End, Kind, Program, Space, lanes_of};
use crate::warp::{Engine, Launch};

const USUAL_SIZE: u64 = 1024;
const TRIAL_STEPS: u64 = 150_000;
/// What all the trials of one guess may take, since the screen waits for them.
const ALL_TRIAL_STEPS: u64 = 1_500_000;

pub struct Draft {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    pub arguments: Vec<Option<u64>>,
    pub most_threads: Option<u32>,
}

#[derive(Default)]
struct Trial {
    /// Each site that the first warp reached, as `(false, site)`, and the last, as `(true, site)`.
    reached: BTreeSet<(bool, usize)>,
    is_cut_short: bool,
    overruns_shared: bool,
}

struct Guesser<'a> {
    program: &'a Program,
    draft: &'a Draft,
    steps_left: u64,
}

pub fn complete(program: &Program, draft: &Draft) -> Launch {
    let mut guesser = Guesser { program, draft, steps_left: ALL_TRIAL_STEPS };
    let block = draft.block.unwrap_or_else(|| guesser.block());
    let mut launch = guesser.sized(block, guesser.grid(), u64::MAX);
    if !guesser.open_sizes().is_empty() || draft.grid.is_none() {
        launch = guesser.improve(launch);
    }
    launch
}

impl Guesser<'_> {
    fn grid(&self) -> [u32; 3] {
        self.draft
            .grid
            .unwrap_or(self.program.reads_block.map(|is_read| if is_read { 4 } else { 1 }))
    }

    fn block(&mut self) -> [u32; 3] {
        let has_shared =
            self.program.variables.iter().any(|v| v.space == Space::Shared && v.size.is_some());
        let most = self.draft.most_threads.unwrap_or(1024).clamp(1, 1024);
        let mut shapes = match self.program.reads_thread {
            [_, _, true] if self.program.reads_block[2] => vec![[8, 8, 4], [4, 4, 4]],
            [_, true, false] if has_shared => vec![[32, 32, 1], [16, 16, 1], [32, 8, 1], [8, 8, 1]],
            [_, true, false] => vec![[32, 8, 1], [32, 4, 1], [8, 8, 1]],
            // Cooperative groups read all three indices only to rank the threads of a flat block.
            // A stated bound is nearly always the size itself.
            _ => [self.draft.most_threads.map_or(256, |_| most), 128, 64, 32, 512, 1024]
                .map(|x| [x, 1, 1])
                .to_vec(),
        };
        shapes.retain(|shape| shape.iter().product::<u32>() <= most);
        let usual = shapes.first().copied().unwrap_or([most, 1, 1]);
        // An `assert` often holds the block to one size.
        let has_assert = self.program.blocks.iter().any(|block| block.end == End::Trap);
        let fits = |&shape: &[u32; 3]| {
            let trial = self.try_out(&self.sized(shape, [1; 3], 64));
            !trial.overruns_shared && !trial.reached.is_empty()
        };
        if has_shared || has_assert {
            shapes.into_iter().find(fits).unwrap_or(usual)
        } else {
            usual
        }
    }

    /// The whole-number arguments that are open, and that something depends on.
    fn open_sizes(&self) -> Vec<usize> {
        let is_open_size = |&index: &usize| {
            let argument = &self.program.arguments[index];
            argument.matters
                && !argument.is_pointer
                && argument.ty.kind != Kind::Float
                && self.draft.arguments[index].is_none()
        };
        (0..self.program.arguments.len()).filter(is_open_size).collect()
    }

    /// A launch whose open sizes are large enough for every thread, or else `most`.
    fn sized(&self, block: [u32; 3], grid: [u32; 3], most: u64) -> Launch {
        let threads = (0..3).map(|axis| u64::from(block[axis]) * u64::from(grid[axis]));
        let size = threads.fold(USUAL_SIZE, u64::max).min(most);
        let arguments =
            self.program.arguments.iter().zip(&self.draft.arguments).map(|(argument, given)| {
                given.unwrap_or(match argument.ty {
                    _ if argument.is_pointer => 0,
                    ty if ty.kind == Kind::Float => ty.float_bits(1.0),
                    // Most likely a `bool`.
                    ty if ty.bits <= 8 => 1,
                    ty => size.min(1 << (ty.bits - 2)),
                })
            });
        Launch {
            lanes: self.program.hardware.lanes,
            block,
            grid,
            arguments: arguments.collect(),
            is_given: self.draft.arguments.iter().map(Option::is_some).collect(),
        }
    }

    fn improve(&mut self, mut best: Launch) -> Launch {
        let (full, open, is_grid_open) =
            (best.clone(), self.open_sizes(), self.draft.grid.is_none());
        let mut trial = self.try_out(&best);
        // Nested loops can make the usual size far too much.
        for size in [128, 16, 4] {
            if trial.is_cut_short && !open.is_empty() {
                best = self.sized(best.block, best.grid, size);
                trial = self.try_out(&best);
            }
        }
        let mut adopt = |best: &mut Launch, trial: &mut Trial, candidate: Launch| {
            if self.steps_left == 0
                || trial.reached.len() == 2 * self.program.sites.len()
                || candidate == *best
            {
                return;
            }
            let new = self.try_out(&candidate);
            if !new.is_cut_short
                && new.reached.len() > trial.reached.len()
                && new.reached.is_superset(&trial.reached)
            {
                (*best, *trial) = (candidate, new);
            }
        };
        // An argument may be an offset or a flag, not a size.
        for &index in &open {
            for value in [full.arguments[index], 0, 1] {
                let mut candidate = best.clone();
                candidate.arguments[index] = value;
                if trial.reached.iter().filter(|(is_last, _)| *is_last).count() == 0 || value > 1 {
                    adopt(&mut best, &mut trial, candidate);
                }
            }
        }
        let is_last_idle = trial.reached.iter().all(|(is_last, _)| !is_last);
        if is_last_idle && is_grid_open {
            for most in [2, 1] {
                let candidate =
                    Launch { grid: best.grid.map(|size| size.min(most)), ..best.clone() };
                adopt(&mut best, &mut trial, candidate);
            }
        }
        best
    }

    fn try_out(&mut self, launch: &Launch) -> Trial {
        let mut trial = Trial::default();
        let mut engine = Engine::new(self.program, launch);
        let mut seen = vec![false; self.program.sites.len()];
        for (is_last, warp) in [(false, 0), (true, launch.warps() - 1)] {
            let outcome = engine.run(warp, TRIAL_STEPS, |request| {
                seen[request.site] = true;
                if request.space == Space::Shared && request.unknown == 0 {
                    let addresses = lanes_of(request.lanes.may).map(|lane| request.addresses[lane]);
                    trial.overruns_shared |=
                        addresses.max().is_some_and(|last| self.is_past_shared(last));
                }
            });
            trial.reached.extend(
                (0..seen.len())
                    .filter(|&site| std::mem::take(&mut seen[site]))
                    .map(|site| (is_last, site)),
            );
            self.steps_left = self.steps_left.saturating_sub(outcome.steps);
            trial.is_cut_short |= outcome.is_cut_short;
            if trial.is_cut_short {
                break;
            }
        }
        trial
    }

    fn is_past_shared(&self, at: u64) -> bool {
        let Some(Buffer::Variable(index)) = address::buffer(self.program, Space::Shared, at) else {
            return false;
        };
        let variable = &self.program.variables[index];
        variable.size.is_some_and(|size| address::offset(at) >= (variable.offset + size) as i64)
    }
}
