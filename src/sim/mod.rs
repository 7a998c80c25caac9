//! Runs a [`Program`] a warp at a time, on real thread indices, and reports its memory requests.
//!
//! Loaded data is unknown, and so is all that depends on it: see [`value`]. A branch on unknown
//! data runs both ways, and a loop whose end is unknown runs until what it changes is unknown: see
//! [`flow`]. A warp runs alone, and finds shared memory unknown, unless the launch asks for its
//! whole block: see [`block`]. Iterations that repeat one another need not be run: see
//! [`skipping`].

mod accesses;
mod block;
pub mod check;
mod contents;
mod copies;
mod cross_lane;
mod engine;
mod flow;
mod host;
mod locals;
mod skipping;
mod unknown;
mod value;

use std::collections::HashMap;
use std::sync::Arc;

pub use block::{Company, needs_company};
pub use contents::{Contents, Supplied, Target, Values};
pub use copies::{Announcement, announcements};
pub use skipping::Repeats;

use crate::lir::{Program, address};
use crate::model::{Mask, Space, TensorBox};
use crate::target::Hardware;
use block::Replay;
use contents::Memory;
use host::Observer;

/// The one engine, compiled for each width of warp so that its lane loops have a fixed length.
pub enum Engine<'p> {
    Narrow(Runner<'p, 32>),
    Wide(Runner<'p, 64>),
}

pub enum Runner<'p, const N: usize> {
    Apart(Box<engine::Engine<'p, N>>),
    Together(Box<Replay<'p, N>>),
}

impl<'p, const N: usize> Runner<'p, N> {
    fn new(program: &'p Program, launch: &Launch) -> Self {
        match launch.mode {
            Mode::Together => Runner::Together(Replay::new(program, launch).into()),
            _ => Runner::Apart(
                engine::Engine::new(program, launch, Memory::new(program, launch)).into(),
            ),
        }
    }

    fn relaunch(&mut self, program: &'p Program, launch: &Launch) {
        match self {
            Runner::Apart(engine) if engine.launch.contents == launch.contents => {
                engine.launch.clone_from(launch)
            }
            _ => *self = Runner::new(program, launch),
        }
    }

    fn run(
        &mut self,
        warp: u64,
        most_steps: u64,
        mut observe: impl FnMut(&Request<'_>),
    ) -> Outcome {
        match self {
            Runner::Apart(engine) => {
                engine.rehearse(warp, most_steps);
                engine.run(warp, most_steps, &mut Observer(observe))
            }
            Runner::Together(replay) => replay.run(warp, most_steps, &mut observe),
        }
    }

    fn run_skipping(
        &mut self,
        warp: u64,
        most_steps: u64,
        observe: impl FnMut(&Request<'_>),
        repeated: &mut dyn FnMut(&Request<'_>, Repeats),
    ) -> Outcome {
        let Runner::Apart(engine) = self else { return self.run(warp, most_steps, observe) };
        engine.rehearse(warp, most_steps);
        engine.run_skipping(warp, most_steps, &mut Observer(observe), repeated)
    }
}

impl<'p> Engine<'p> {
    pub fn new(program: &'p Program, launch: &Launch) -> Self {
        match launch.lanes {
            32 => Engine::Narrow(Runner::new(program, launch)),
            _ => Engine::Wide(Runner::new(program, launch)),
        }
    }

    /// Keeps what has been worked out about the program.
    pub fn relaunch(&mut self, program: &'p Program, launch: &Launch) {
        match self {
            Engine::Narrow(runner) => runner.relaunch(program, launch),
            Engine::Wide(runner) => runner.relaunch(program, launch),
        }
    }

    /// Runs `warp` to its end or for about `most_steps`, and shows `observe` each request.
    pub fn run(
        &mut self,
        warp: u64,
        most_steps: u64,
        observe: impl FnMut(&Request<'_>),
    ) -> Outcome {
        match self {
            Engine::Narrow(runner) => runner.run(warp, most_steps, observe),
            Engine::Wide(runner) => runner.run(warp, most_steps, observe),
        }
    }

    /// The same, but that iterations which are proved to repeat earlier ones are not run. Instead
    /// `repeated` is shown each request of those a second time.
    pub fn run_skipping(
        &mut self,
        warp: u64,
        most_steps: u64,
        observe: impl FnMut(&Request<'_>),
        mut repeated: impl FnMut(&Request<'_>, Repeats),
    ) -> Outcome {
        match self {
            Engine::Narrow(own) => own.run_skipping(warp, most_steps, observe, &mut repeated),
            Engine::Wide(own) => own.run_skipping(warp, most_steps, observe, &mut repeated),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Apart,
    /// A warp finds in shared memory what its block has stored there.
    Together,
    /// All that was guessed or assumed is unknown.
    Strict,
}

#[derive(Clone, Default, PartialEq)]
pub struct Launch {
    pub lanes: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory, if they were given.
    pub shared: Option<u32>,
    /// For each of the program's arguments. A pointer's is an offset into its buffer.
    pub arguments: Vec<u64>,
    /// For each argument, whether the user or the host code set it.
    pub is_given: Vec<bool>,
    pub is_grid_given: bool,
    pub contents: Contents,
    /// What the tensor copy on each line moves, where that is known.
    pub boxes: Arc<HashMap<u32, TensorBox>>,
    /// The least that a block's barriers are known to expect of them in all.
    pub tensor_bytes: u64,
    pub mode: Mode,
}

fn volume(shape: [u32; 3]) -> u64 {
    shape.into_iter().map(u64::from).product()
}

fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u64; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y]
}

/// Warps are numbered through the whole launch, block after block.
impl Launch {
    pub fn warps_per_block(&self) -> u64 {
        volume(self.block).div_ceil(u64::from(self.lanes))
    }

    /// What the kernel finds in an argument.
    pub fn value(&self, program: &Program, index: usize) -> u64 {
        let is_pointer = program.arguments[index].is_pointer;
        self.arguments[index].wrapping_add(if is_pointer { address::of_argument(index) } else { 0 })
    }

    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    pub fn warps(&self) -> u64 {
        volume(self.grid).saturating_mul(self.warps_per_block())
    }

    pub fn block_of(&self, warp: u64) -> [u64; 3] {
        coordinates(warp / self.warps_per_block(), self.grid)
    }

    pub fn thread_of(&self, warp: u64, lane: usize) -> [u64; 3] {
        coordinates(warp % self.warps_per_block() * u64::from(self.lanes) + lane as u64, self.block)
    }
}

/// The lanes at some point of the program.
#[derive(Clone, Copy)]
pub struct Presence {
    /// Those that may be there, and those of them that certainly are.
    pub may: Mask,
    pub sure: Mask,
    /// Whether the lanes that are not sure are either all there or none is.
    pub together: bool,
    /// The line whose unknown result left lanes unsure.
    pub origin: u32,
}

impl Presence {
    pub fn unsure(self) -> Mask {
        self.may & !self.sure
    }

    pub fn only(self, lanes: Mask) -> Presence {
        Presence { may: self.may & lanes, sure: self.sure & lanes, ..self }
    }
}

/// One execution of a memory instruction by a warp.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub site: usize,
    pub hardware: Hardware,
    pub space: Space,
    pub lanes: Presence,
    /// Generic addresses. In an `unknown` lane, only the known part.
    pub addresses: &'a [u64],
    /// A promise that all of `addresses` are equal.
    pub is_splat: bool,
    pub unknown: Mask,
    /// The unknown lanes that all lack the same number, a multiple of `alignment`.
    pub uniform_base: Mask,
    pub alignment: u64,
    /// The line whose result is unknown, or 0 for a register that was never written.
    pub origin: u32,
    pub extent: Option<u64>,
    /// The extent of each lane, where all are known.
    pub extents: Option<&'a [u64]>,
    /// From an iteration of a loop that ran only to find what the loop changes. It widens a range,
    /// and counts as no request.
    pub is_extra: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub steps: u64,
    /// Of the assembly, including those that needed no step.
    pub instructions: u64,
    /// For each pipe, of the blocks that certainly ran.
    pub work: [u64; crate::lir::work::PIPES],
    pub is_cut_short: bool,
    /// Whether some iterations were counted without being run.
    pub has_skipped: bool,
    /// Each loop whose number of iterations is unknown, with the line that made it so.
    pub open_loops: Vec<(usize, u32)>,
    /// The program's tables whose initial values were read.
    pub tables: Vec<usize>,
}
