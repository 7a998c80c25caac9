//! Values for whatever the user left open.
//!
//! A good guess lets guards pass and loops run and end, stays inside the kernel's arrays, and makes
//! up no cost: it starts from round sizes, and changes one only where a trial shows a gain.

mod names;
mod roles;
mod search;
mod sketch;
mod trial;

use std::collections::BTreeSet;

use crate::lir::{Kind, Program, Terminator};
use crate::model::Space;
use crate::sim::{Contents, Launch};
use roles::Dependence;
use sketch::{Sketch, Thread};
use trial::{Trial, Trials};

const USUAL_SIZE: u64 = 1024;

#[derive(Clone)]
pub struct Draft {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[u32; 3]>,
    pub shared: Option<u32>,
    pub arguments: Vec<Option<u64>>,
    pub contents: Contents,
    pub most_threads: Option<u32>,
    /// The names of the kernel's parameters, where they are known.
    pub parameters: Vec<String>,
}

/// A value of the launch.
#[derive(Clone, Copy, PartialEq)]
pub enum Knob {
    Block,
    Grid,
    Argument(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Block([u32; 3]),
    Grid([u32; 3]),
    Argument(usize, u64),
}

pub struct Guesser<'a> {
    program: &'a Program,
    draft: &'a Draft,
    dependence: Dependence<'a>,
    trials: Trials<'a>,
    /// The blocks that the kernel may have been written for, the likeliest first.
    shapes: Vec<[u32; 3]>,
}

impl Change {
    pub fn knob(self) -> Knob {
        match self {
            Change::Block(_) => Knob::Block,
            Change::Grid(_) => Knob::Grid,
            Change::Argument(index, _) => Knob::Argument(index),
        }
    }

    pub fn applied(self, launch: &Launch) -> Launch {
        let mut launch = launch.clone();
        match self {
            Change::Block(shape) => launch.block = shape,
            Change::Grid(shape) => launch.grid = shape,
            Change::Argument(index, bits) => launch.arguments[index] = bits,
        }
        launch
    }
}

/// A size that is large enough for every thread along any side.
fn full_size(launch: &Launch) -> u64 {
    let threads = (0..3).map(|axis| u64::from(launch.block[axis]) * u64::from(launch.grid[axis]));
    threads.fold(USUAL_SIZE, u64::max)
}

fn shapes(program: &Program, most_threads: Option<u32>) -> Vec<[u32; 3]> {
    let has_shared =
        program.variables.iter().any(|own| own.space == Space::Shared && own.size.is_some());
    let most = most_threads.unwrap_or(1024).clamp(1, 1024);
    let flat = |[x, y]: [u32; 2]| [x, y, 1];
    let mut shapes = match program.reads_thread {
        [_, _, true] if program.reads_block[2] => vec![[8, 8, 4], [16, 4, 4], [8, 8, 8], [4, 4, 4]],
        [_, true, false] if has_shared => [
            [32, 32],
            [16, 16],
            [32, 8],
            [32, 4],
            [64, 4],
            [16, 8],
            [16, 4],
            [8, 8],
            [32, 2],
            [4, 4],
        ]
        .map(flat)
        .to_vec(),
        [_, true, false] => [[32, 8], [32, 4], [16, 16], [8, 8]].map(flat).to_vec(),
        // Cooperative groups read all three indices only to rank the threads of a flat block.
        // A stated bound is nearly always the size itself.
        _ => {
            [most_threads.map_or(256, |_| most), 128, 64, 32, 512, 1024].map(|x| [x, 1, 1]).to_vec()
        }
    };
    if program.reads_thread[2] && !program.reads_block[2] {
        shapes.extend([[8, 8, 4], [4, 4, 4]]);
    }
    shapes.retain(|shape| shape.iter().product::<u32>() <= most);
    shapes.extend(shapes.is_empty().then_some([most, 1, 1]));
    shapes
}

/// A launch whose open sizes are large enough for every thread, or else `most`.
fn sized(program: &Program, draft: &Draft, block: [u32; 3], most: u64) -> Launch {
    let grid = draft.grid.unwrap_or(program.reads_block.map(|is_read| if is_read { 4 } else { 1 }));
    let is_given = draft.arguments.iter().map(Option::is_some).collect();
    let mut launch = Launch {
        lanes: program.hardware.lanes,
        block,
        grid,
        shared: draft.shared,
        is_given,
        is_grid_given: draft.grid.is_some(),
        contents: draft.contents.clone(),
        ..Launch::default()
    };
    let size = full_size(&launch).min(most);
    launch.arguments.extend(program.arguments.iter().zip(&draft.arguments).map(
        |(argument, given)| {
            given.unwrap_or(match argument.ty {
                _ if argument.is_pointer => 0,
                ty if ty.kind == Kind::Float => ty.float_bits(1.0),
                // Most likely a `bool`.
                ty if ty.bits <= 8 => 1,
                ty => {
                    let name = draft.parameters.get(argument.parameter);
                    let name = name.filter(|_| argument.offset.is_none());
                    name.and_then(|name| names::usual_value(name, &draft.parameters, program))
                        .unwrap_or(size.min(1 << (ty.bits - 2)))
                }
            })
        },
    ));
    launch
}

impl<'a> Guesser<'a> {
    pub fn new(program: &'a Program, draft: &'a Draft) -> Self {
        let shapes =
            draft.block.map_or_else(|| shapes(program, draft.most_threads), |block| vec![block]);
        let trials = Trials::new(program, &sized(program, draft, shapes[0], u64::MAX));
        Guesser { program, draft, dependence: Dependence::new(program), trials, shapes }
    }

    /// The values that are open, and that something depends on.
    pub fn knobs(&self) -> Vec<Knob> {
        let arguments = (0..self.program.arguments.len()).filter(|&index| {
            let argument = &self.program.arguments[index];
            argument.matters && !argument.is_pointer && self.draft.arguments[index].is_none()
        });
        let shapes = [(self.draft.grid, Knob::Grid), (self.draft.block, Knob::Block)];
        let shapes = shapes.into_iter().filter_map(|(given, knob)| given.is_none().then_some(knob));
        arguments.map(Knob::Argument).chain(shapes).collect()
    }

    /// Those of `arguments` that are open whole numbers.
    fn open_sizes(&self, arguments: &BTreeSet<usize>) -> Vec<usize> {
        let is_size = |&index: &usize| {
            let argument = &self.program.arguments[index];
            !argument.is_pointer
                && argument.ty.kind != Kind::Float
                && self.draft.arguments[index].is_none()
        };
        arguments.iter().copied().filter(is_size).collect()
    }

    pub fn complete(&mut self) -> Launch {
        let mut launch = sized(self.program, self.draft, self.block(), u64::MAX);
        if self.knobs().is_empty() {
            return launch;
        }
        for index in self.open_sizes(&self.dependence.switches()) {
            launch.arguments[index] = 1;
        }
        for index in self.open_sizes(&self.dependence.factors().shifts) {
            launch.arguments[index] = 0;
        }
        let launch = self.avoid_overflow(launch);
        let trial = self.trials.run(launch);
        let trial = self.shorten_loops(trial);
        let trial = self.stay_inside(trial);
        let trial = self.reach_more(trial);
        let trial = self.stay_inside(trial);
        self.tighten_strides(trial).launch
    }

    fn block(&mut self) -> [u32; 3] {
        let has_shared = self
            .program
            .variables
            .iter()
            .any(|own| own.space == Space::Shared && own.size.is_some());
        // An `assert` often holds the block to one size.
        let has_assert =
            self.program.blocks.iter().any(|block| block.terminator == Terminator::Trap);
        if self.shapes.len() == 1 || !(has_shared || has_assert) {
            return self.shapes[0];
        }
        // Small sizes make for short trials, and for no overrun of their own.
        let fitting = [64, 8].into_iter().find_map(|most| {
            self.shapes.iter().copied().find(|&shape| {
                let trial = self.trials.run(sized(self.program, self.draft, shape, most));
                trial.overrun.is_none() && trial.reached() > 0
            })
        });
        fitting.unwrap_or(self.shapes[0])
    }

    /// Four sizes of 1024 multiply to 0. The outer ones, which mostly come first, give way first.
    fn avoid_overflow(&self, mut launch: Launch) -> Launch {
        const MOST_ROUNDS: usize = 64;
        let mut sketch = Sketch::new(self.program, &self.dependence, true);
        for _ in 0..MOST_ROUNDS {
            let [first, last, ..] = Thread::samples(&launch);
            let overflow =
                [first, last].into_iter().find_map(|own| sketch.estimate(&launch, own).overflow);
            let factors =
                self.open_sizes(&self.dependence.arguments(overflow.into_iter().flatten()));
            let rank = |&index: &usize| {
                let argument = &self.program.arguments[index];
                (std::cmp::Reverse(launch.arguments[index]), argument.parameter, argument.offset)
            };
            // One open size is large only because the launch is.
            match factors.iter().copied().min_by_key(rank) {
                Some(largest) if launch.arguments[largest] > 4 && factors.len() > 1 => {
                    launch.arguments[largest] /= 4
                }
                _ => break,
            }
        }
        launch
    }

    /// Caps `suspects` at each of `sizes` in turn, until a trial is good or they have run out.
    fn shrink(
        &mut self,
        from: &Trial,
        suspects: &[usize],
        sizes: &[u64],
        is_good: impl Fn(&Trial) -> bool,
    ) -> Trial {
        let mut trial = from.clone();
        for &size in sizes {
            let mut launch = trial.launch.clone();
            suspects
                .iter()
                .for_each(|&index| launch.arguments[index] = launch.arguments[index].min(size));
            if !is_good(&trial) && launch != trial.launch && !self.trials.are_spent() {
                trial = self.trials.run(launch);
            }
        }
        trial
    }

    /// Nested loops can make the usual size far too much.
    fn shorten_loops(&mut self, trial: Trial) -> Trial {
        let bounds = self.open_sizes(&self.dependence.loop_bounds());
        let shortest =
            self.shrink(&trial, &bounds, &[128, 32, 16, 8, 4, 2], |own| !own.is_cut_short);
        if shortest.is_cut_short && self.trials.be_patient() {
            let again = self.trials.run(trial.launch);
            return self.shorten_loops(again);
        }
        // Not every bound was to blame. That of a grid-stride loop, for one, keeps the threads
        // busy.
        bounds.into_iter().fold(shortest, |best, index| {
            let restored =
                Change::Argument(index, trial.launch.arguments[index]).applied(&best.launch);
            if best.is_cut_short || restored == best.launch || self.trials.are_spent() {
                return best;
            }
            let trial = self.trials.run(restored);
            if trial.is_as_sound_as(&best) && trial.lanes() > best.lanes() { trial } else { best }
        })
    }

    /// A size that indexes an array is no larger than the array.
    fn stay_inside(&mut self, trial: Trial) -> Trial {
        let Some(site) = trial.overrun else { return trial };
        let is_good =
            |own: &Trial| own.overrun.is_none() && own.reached() >= trial.reached().div_ceil(2);
        let in_address = self.dependence.of_addresses(|own| own == site);
        for suspects in [in_address.clone(), &in_address | &self.dependence.loop_bounds()] {
            let suspects = self.open_sizes(&suspects);
            let inside = self.shrink(&trial, &suspects, &[256, 64, 32, 16, 8, 4], is_good);
            if is_good(&inside) {
                return inside;
            }
        }
        trial
    }

    /// The caller nearly always passes 1 as the stride that neighbouring lanes step by.
    fn tighten_strides(&mut self, mut best: Trial) -> Trial {
        let wasteful = self.dependence.of_addresses(|site| best.visits[site].waste() > 1.0);
        for index in self.open_sizes(&(&wasteful & &self.dependence.factors().innermost)) {
            let trial = self.trials.run(Change::Argument(index, 1).applied(&best.launch));
            if trial.is_as_sound_as(&best)
                && trial.lanes() >= best.lanes()
                && trial.added_waste(&best) < 0.0
            {
                best = trial;
            }
        }
        best
    }

    /// Other values that the caller might as well pass: first those that move the addresses of
    /// `sites`.
    pub fn alternatives(&mut self, launch: &Launch, sites: &[usize]) -> Vec<Change> {
        let (switches, strides) = (self.dependence.switches(), self.dependence.factors().innermost);
        let moving = self.moving(sites);
        let mut knobs = self.knobs();
        knobs.sort_by_key(|knob| match knob {
            _ if moving.contains(knob) => 0,
            Knob::Block => 1,
            Knob::Argument(index) if switches.contains(index) => 2,
            _ => 3,
        });
        let mut changes = Vec::new();
        for knob in knobs {
            let index = match knob {
                Knob::Argument(index) => index,
                Knob::Grid => {
                    changes.push(Change::Grid(launch.grid.map(|size| size + u32::from(size > 1))));
                    continue;
                }
                Knob::Block => {
                    let others = self
                        .shapes
                        .iter()
                        .filter(|&&own| own != launch.block)
                        .map(|&own| Change::Block(own));
                    let fits =
                        |own: &Change| self.trials.run(own.applied(launch)).overrun.is_none();
                    changes.extend(others.take(2).filter(fits));
                    continue;
                }
            };
            let (ty, now) = (self.program.arguments[index].ty, launch.arguments[index]);
            let values = match ty.kind {
                Kind::Float if switches.contains(&index) => {
                    vec![ty.float_bits(0.0), ty.float_bits(1.0)]
                }
                Kind::Float => vec![ty.float_bits(1.0), ty.float_bits(0.5)],
                _ if switches.contains(&index) => vec![0, 1],
                _ if strides.contains(&index) && now > 1 => vec![1, now.wrapping_add(1)],
                // An odd size and a round one.
                _ => vec![now | 1, now.wrapping_add(31) & !31, now.wrapping_add(1)],
            };
            let values = BTreeSet::from_iter(values.into_iter().map(|value| ty.truncate(value)));
            changes.extend(values.into_iter().map(|value| Change::Argument(index, value)));
        }
        changes.retain(|change| change.applied(launch) != *launch);
        changes
    }

    /// The launch with a large size made 1.
    pub fn extreme(&self, knob: Knob, launch: &Launch) -> Option<Launch> {
        let Knob::Argument(index) = knob else { return None };
        let is_large =
            self.program.arguments[index].ty.kind != Kind::Float && launch.arguments[index] > 2;
        is_large.then(|| Change::Argument(index, 1).applied(launch))
    }

    /// The arguments that the addresses of `sites` are computed from.
    pub fn moving(&self, sites: &[usize]) -> Vec<Knob> {
        self.dependence
            .of_addresses(|own| sites.contains(&own))
            .into_iter()
            .map(Knob::Argument)
            .collect()
    }
}
