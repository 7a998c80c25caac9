//! Executes the steps of a block.

use super::contents::Memory;
use super::flow::{Flow, State};
use super::host::{Host, Observer};
use super::locals::Locals;
use super::skipping::{Repeats, Skipper, Skipping};
use super::value::{Lanes, Origin, Symbols, Value};
use super::{Launch, Mode, Outcome, Presence, Request, cross_lane, unknown, volume};
use crate::lir::{BlockId, Op, Program, Reg, Special, Step, Terminator, eval, first_lanes};
use crate::model::Mask;

/// Runs one warp after another.
pub struct Engine<'p, const N: usize> {
    pub(super) program: &'p Program,
    pub launch: Launch,
    pub(super) memory: Memory,
    pub(super) flow: Flow<'p, N>,
    pub(super) state: State<N>,
    warp: u64,
    /// The lanes that wait at other blocks than the running one.
    pub(super) elsewhere: Mask,
    /// Where a warp that waits will go on: a block, its lanes, and a step.
    paused: Option<(BlockId, Presence, usize)>,
    has_run: bool,
    skipper: Option<Box<Skipper<N>>>,
}

/// The lane loops are inlined here, to be compiled again for processors with wider vectors.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn proceed_vectorized<const N: usize>(
    engine: &mut Engine<'_, N>,
    most_steps: u64,
    host: &mut dyn Host<N>,
    shows_steps: bool,
    skipping: Option<Skipping<'_, N>>,
) -> Option<Outcome> {
    engine.run_blocks(most_steps, host, shows_steps, skipping)
}

impl<'p, const N: usize> Engine<'p, N> {
    pub fn new(program: &'p Program, launch: &Launch, memory: Memory) -> Self {
        Engine::with_flow(program, launch, memory, Flow::new(program))
    }

    /// Another for the same launch, which shares what has been worked out about the program.
    pub fn sibling(&self) -> Self {
        Engine::with_flow(self.program, &self.launch, self.memory.clone(), self.flow.sibling())
    }

    fn with_flow(program: &'p Program, launch: &Launch, memory: Memory, flow: Flow<'p, N>) -> Self {
        let (locals, mut symbols, outcome) =
            (Locals::default(), Symbols::default(), Outcome::default());
        symbols.has_halves = program.isa.register_bits() == 32;
        let state = State { registers: Vec::new(), locals, symbols, outcome };
        Engine {
            program,
            launch: launch.clone(),
            memory,
            flow,
            state,
            warp: 0,
            elsewhere: 0,
            paused: None,
            has_run: false,
            skipper: None,
        }
    }

    /// A rehearsal keeps the iterations that it takes to give up on a loop from being counted.
    pub fn rehearse(&mut self, warp: u64, most_steps: u64) {
        if !std::mem::replace(&mut self.has_run, true) && self.flow.can_learn() {
            self.run(warp, most_steps, &mut Observer(|_: &Request<'_>| {}));
        }
    }

    /// Runs a warp that waits for no other.
    pub fn run(&mut self, warp: u64, most_steps: u64, host: &mut dyn Host<N>) -> Outcome {
        self.start(warp);
        proceed_vectorized(self, most_steps, host, false, None)
            .expect("only a host makes a warp wait")
    }

    /// The same, but that the requests of iterations which repeat an earlier one go to `repeated`.
    pub fn run_skipping(
        &mut self,
        warp: u64,
        most_steps: u64,
        host: &mut dyn Host<N>,
        repeated: &mut dyn FnMut(&Request<'_>, Repeats),
    ) -> Outcome {
        let new = || Skipper::new(self.program.loops.len()).into();
        let mut skipper = self.skipper.take().unwrap_or_else(new);
        self.start(warp);
        let outcome =
            proceed_vectorized(self, most_steps, host, false, Some(skipper.start(repeated)));
        self.skipper = Some(skipper);
        outcome.expect("only a host makes a warp wait")
    }

    /// Goes on with the warp that was started, until it ends or its host makes it wait.
    pub fn proceed(&mut self, most_steps: u64, host: &mut dyn Host<N>) -> Option<Outcome> {
        proceed_vectorized(self, most_steps, host, true, None)
    }

    #[inline(always)]
    fn run_blocks(
        &mut self,
        most_steps: u64,
        host: &mut dyn Host<N>,
        shows_steps: bool,
        mut skipping: Option<Skipping<'_, N>>,
    ) -> Option<Outcome> {
        while let Some((index, lanes, first)) =
            self.paused.take().or_else(|| self.enter(most_steps))
        {
            let block = &self.program.blocks[index];
            let is_probed = skipping.as_mut().is_some_and(|own| own.enter(index, lanes, self));
            let mut probing = skipping.as_mut().filter(|_| is_probed);
            for (nth, step) in block.steps.iter().enumerate().skip(first) {
                if let Some(probing) = &mut probing {
                    probing.follow(step, lanes, self);
                }
                if shows_steps && host.before(step, lanes, self) {
                    self.paused = Some((index, lanes, nth + 1));
                    return None;
                }
                self.execute(step, lanes, host);
            }
            match block.terminator {
                Terminator::Jump(to) => self.flow.send(to, lanes, 0, &mut self.state),
                Terminator::Branch { condition, then, otherwise } => {
                    if shows_steps {
                        host.branch(condition, lanes);
                    } else if let Some(probing) = probing {
                        probing.branch(condition, lanes, self);
                    }
                    self.flow.branch(index, condition, [then, otherwise], lanes, &mut self.state);
                }
                Terminator::GiveUp => self.state.outcome.is_cut_short = true,
                Terminator::Exit | Terminator::Trap => {}
            }
        }
        Some(std::mem::take(&mut self.state.outcome))
    }

    #[inline(always)]
    fn enter(&mut self, most_steps: u64) -> Option<(BlockId, Presence, usize)> {
        let (index, lanes) = self.flow.next(&mut self.state)?;
        let (block, outcome) = (&self.program.blocks[index], &mut self.state.outcome);
        if outcome.steps > most_steps {
            outcome.is_cut_short = true;
            return None;
        }
        outcome.steps += block.steps.len() as u64 + 1;
        outcome.instructions += u64::from(block.instructions);
        if lanes.sure != 0 {
            outcome.work.iter_mut().zip(block.work).for_each(|(sum, own)| *sum += u64::from(own));
        }
        self.elsewhere = self.flow.elsewhere();
        Some((index, lanes, 0))
    }

    pub fn start(&mut self, warp: u64) {
        (self.warp, self.paused, self.state.outcome) = (warp, None, Outcome::default());
        let registers = &mut self.state.registers;
        registers.clear();
        registers.resize(self.program.registers, Value::varying(Origin::default()));
        for &(register, number) in &self.program.constants {
            registers[register as usize] = Value::splat(number);
        }
        self.state.locals.forget();
        let threads = volume(self.launch.block) - warp % self.launch.warps_per_block() * N as u64;
        self.flow.start(first_lanes(threads.min(N as u64) as u32));
    }

    pub fn register(&self, register: Reg) -> &Value<N> {
        &self.state.registers[register as usize]
    }

    /// The lanes that take a step, and those for which its guard is unknown.
    #[inline(always)]
    pub fn taking(&self, step: &Step, in_block: Presence) -> (Presence, Mask) {
        match step.guard.map(|guard| self.register(guard)) {
            None => (in_block, 0),
            Some(guard) => (
                in_block.under(guard).only(guard.truth() | guard.unknown),
                guard.unknown & in_block.may,
            ),
        }
    }

    #[inline(always)]
    fn execute(&mut self, step: &Step, in_block: Presence, host: &mut dyn Host<N>) {
        let (lanes, maybe_guarded) = self.taking(step, in_block);
        if lanes.may == 0 {
            return;
        }
        let origin = Origin { line: step.line, is_from_global: false };
        // Whether no lane that is still running keeps its old value.
        let is_whole = (in_block.may | self.elsewhere) & !lanes.may | maybe_guarded == 0;
        let State { registers, symbols, .. } = &mut self.state;
        let (to, mut result) = match step.op {
            Op::Compute { func, ty, to, from } => {
                let operands @ [a, b, c] = from.map(|register| &registers[register as usize]);
                let unknown = a.unknown | b.unknown | c.unknown | unknown::undefined(func, ty, b);
                let is_splat = a.is_splat && b.is_splat && c.is_splat;
                let result = if unknown & lanes.may != 0 {
                    unknown::compute(func, ty, operands, lanes.may, step.line, symbols)
                } else if !is_whole {
                    Value {
                        is_splat,
                        ..Value::known(eval::in_lanes(func, ty, [&a.lanes, &b.lanes, &c.lanes]))
                    }
                } else if is_splat {
                    // Nearly every step is one of these two, which are worth writing in place.
                    let number = eval::once(func, ty, a.lanes[0], b.lanes[0], c.lanes[0]);
                    return registers[to as usize].overwrite(true).fill(number);
                } else {
                    let lanes = eval::in_lanes(func, ty, [&a.lanes, &b.lanes, &c.lanes]);
                    *registers[to as usize].overwrite(false) = lanes;
                    return;
                };
                (to, result)
            }
            Op::CrossLane { func, to, value, among } => {
                let (value, among) = (&registers[value as usize], &registers[among as usize]);
                (to, cross_lane::compute(func, value, among, lanes, step.line, symbols))
            }
            Op::Unknown { to, is_uniform } => (to, Value::unknown(origin, is_uniform, symbols)),
            Op::Special { to, which } => match self.special(which, step.line) {
                Some(value) => (to, value),
                None => (to, Value::unknown(origin, true, &mut self.state.symbols)),
            },
            Op::Argument { to, index } => match self.argument(index) {
                Some(number) => (to, Value::splat(number)),
                None => (to, Value::unknown(origin, true, &mut self.state.symbols)),
            },
            Op::Read { to, at, ty } => (to, self.read(at, ty, lanes.may, origin, host)),
            Op::Access { site, at, extent } => {
                return self.access(site, at, extent, lanes, host);
            }
            Op::Write { value, at, ty } if at.may_be_local() => {
                return self.write(value, at, ty, lanes, maybe_guarded);
            }
            Op::ForgetLocals => return self.state.locals.forget(),
            Op::Write { .. } | Op::Barrier | Op::Signal { .. } | Op::Use { .. } => return,
        };

        let register = &mut self.state.registers[to as usize];
        if maybe_guarded != 0 {
            result.join(
                register,
                maybe_guarded,
                lanes.together,
                lanes.origin,
                &mut self.state.symbols,
            );
        }
        if is_whole {
            *register = result;
        } else {
            register.blend(&result, lanes.may);
        }
    }

    fn special(&self, which: Special, line: u32) -> Option<Value<N>> {
        Some(match which {
            Special::Thread(axis) => {
                let [width, height, _] = self.launch.block.map(u64::from);
                let mut thread = self.launch.thread_of(self.warp, 0);
                // Counting up saves two divisions a lane.
                let lanes: Lanes<N> = std::array::from_fn(|_| {
                    let own @ [x, y, z] = thread;
                    thread = match (x + 1 < width, y + 1 < height) {
                        (true, _) => [x + 1, y, z],
                        (false, true) => [0, y + 1, z],
                        (false, false) => [0, 0, z + 1],
                    };
                    own[axis]
                });
                Value {
                    is_splat: lanes.iter().all(|&index| index == lanes[0]),
                    ..Value::known(lanes)
                }
            }
            Special::Lane => Value::known(std::array::from_fn(|lane| lane as u64)),
            Special::Block(axis) => Value::splat(self.launch.block_of(self.warp)[axis]),
            Special::BlockSize(axis) => Value::splat(self.launch.block[axis].into()),
            Special::GridSize(_)
                if self.launch.mode == Mode::Strict && !self.launch.is_grid_given =>
            {
                return None;
            }
            Special::Box => Value::splat(self.launch.boxes.get(&line)?.packed()),
            Special::GridSize(axis) => Value::splat(self.launch.grid[axis].into()),
            Special::DynamicShared => Value::splat(self.launch.shared?.into()),
        })
    }
}
