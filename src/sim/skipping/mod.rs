//! Counts the iterations of a loop that repeat an earlier one, without running them.
//!
//! Two looks at a loop's live registers, some iterations apart, suggest a slope for each. The same
//! number of iterations are then run with a [`Probe`]. If they bring every register on by its slope
//! and leave it that slope, then by induction so do the next, as far as the probe's horizon.

mod probe;

use super::engine::Engine;
use super::value::Value;
use super::{Presence, Request};
use crate::lir::work::PIPES;
use crate::lir::{BlockId, Reg, Step, lanes_of};
use crate::model::Mask;
use probe::Probe;

/// The numbers of iterations that are tried as one period. Buffers that take turns need several.
const PERIODS: [u64; 4] = [1, 2, 12, 5];
/// A probe takes about this many times as long as running its steps.
const PROBE_COST: u64 = 5;
const LONGEST_PROBE: u64 = 40_000;
/// A GPU would take minutes over a warp of more instructions, so its loop is taken not to end.
const MOST_INSTRUCTIONS: u64 = 1 << 36;

/// A request is made so many times more. Each time its addresses, and its extents, are further on
/// by their slope.
#[derive(Clone, Copy)]
pub struct Repeats {
    pub times: u64,
    pub slopes: [u64; 2],
}

/// The state of a warp at the top of a loop.
struct Look<const N: usize> {
    iteration: u64,
    lanes: Mask,
    live: Vec<Value<N>>,
    steps: u64,
    instructions: u64,
    work: [u64; PIPES],
}

#[derive(Clone, Copy, Default)]
struct Plan {
    /// The iterations to let pass before a look.
    wait: u64,
    /// An index into [`PERIODS`].
    period: usize,
}

/// What has been learnt of a loop lasts from warp to warp, so that one which is short or does not
/// repeat is soon left alone.
#[derive(Default)]
struct Attempts<const N: usize> {
    /// How each run of the loop is begun.
    opening: Plan,
    plan: Plan,
    /// Whether this run has had a skip. What fails after one is its tail, which tells nothing.
    has_paid: bool,
    /// The iteration of the next look, and the look before that.
    due: u64,
    first: Option<Look<N>>,
}

/// A probe that is under way.
struct Trial<const N: usize> {
    cycle: usize,
    before: Look<N>,
    start: Look<N>,
}

pub struct Skipper<const N: usize> {
    loops: Vec<Attempts<N>>,
    trial: Option<Trial<N>>,
    probe: Probe<N>,
}

/// A skipper, for the length of one warp's run.
pub struct Skipping<'a, const N: usize> {
    skipper: &'a mut Skipper<N>,
    repeated: &'a mut dyn FnMut(&Request<'_>, Repeats),
}

impl<const N: usize> Skipper<N> {
    pub fn new(loops: usize) -> Self {
        let loops = (0..loops).map(|_| Attempts::default()).collect();
        Skipper { loops, trial: None, probe: Probe::new() }
    }

    pub fn start<'a>(
        &'a mut self,
        repeated: &'a mut dyn FnMut(&Request<'_>, Repeats),
    ) -> Skipping<'a, N> {
        self.give_up();
        Skipping { skipper: self, repeated }
    }

    fn give_up(&mut self) {
        if let Some(Trial { cycle, start, .. }) = self.trial.take() {
            let own = &mut self.loops[cycle];
            own.plan.period = (own.plan.period + 1) % PERIODS.len();
            own.put_off(start.iteration);
        }
    }
}

impl<const N: usize> Attempts<N> {
    fn begin(&mut self) {
        // Later runs may repeat where earlier ones did not.
        self.opening.wait -= self.opening.wait / 16;
        (self.plan, self.has_paid) = (self.opening, false);
        (self.due, self.first) = (self.plan.wait, None);
    }

    fn put_off(&mut self, iteration: u64) {
        self.plan.wait = self.plan.wait.saturating_mul(2).saturating_add(1);
        self.due = iteration.saturating_add(self.plan.wait);
        if !self.has_paid {
            self.opening = self.plan;
        }
    }

    fn note_skip(&mut self, iteration: u64) {
        (self.plan.wait, self.has_paid) = (0, true);
        // What is left is mostly the last iteration or two.
        (self.opening, self.due) = (self.plan, iteration + 3);
    }
}

/// What a lane has gained from `before` to `now`. What is unknown has no slope.
fn gain<const N: usize>(before: &Value<N>, now: &Value<N>, lane: usize) -> u64 {
    let is_known = (before.unknown | now.unknown) >> lane & 1 == 0;
    if is_known { now.lanes[lane].wrapping_sub(before.lanes[lane]) } else { 0 }
}

/// Whether as much is known of both, for the same reason.
fn are_alike<const N: usize>(a: &Value<N>, b: &Value<N>, lanes: Mask) -> bool {
    let (unknown, based) = (a.unknown & lanes, a.uniform_base & lanes);
    (unknown, based) == (b.unknown & lanes, b.uniform_base & lanes)
        && (unknown == 0 || a.origin == b.origin)
        && (based == 0 || (a.symbol, a.zeros) == (b.symbol, b.zeros))
}

impl<const N: usize> Skipping<'_, N> {
    /// Is told of each block before it runs. Returns whether its steps are to be followed.
    #[inline(always)]
    pub fn enter(&mut self, block: BlockId, lanes: Presence, engine: &mut Engine<'_, N>) -> bool {
        let top = engine.flow.iteration_at(block);
        if let Some((cycle, 0)) = top {
            self.skipper.loops[cycle].begin();
        }
        if self.skipper.trial.is_some() {
            self.go_on(block, top, lanes, engine);
        } else if let Some((cycle, iteration)) = top
            && iteration >= self.skipper.loops[cycle].due
        {
            self.try_loop(cycle, iteration, lanes, engine);
        }
        self.skipper.trial.is_some()
    }

    pub fn follow(&mut self, step: &Step, lanes: Presence, engine: &Engine<'_, N>) {
        if self.skipper.trial.is_some() && self.skipper.probe.follow(step, lanes, engine).is_none()
        {
            self.skipper.give_up();
        }
    }

    pub fn branch(&mut self, condition: Reg, lanes: Presence, engine: &Engine<'_, N>) {
        if self.skipper.probe.condition(condition, lanes.may, engine).is_none() {
            self.skipper.give_up();
        }
    }

    fn try_loop(&mut self, cycle: usize, iteration: u64, lanes: Presence, engine: &Engine<'_, N>) {
        let Skipper { loops, trial, probe } = &mut *self.skipper;
        let own = &mut loops[cycle];
        // A lane that is in two places has two copies of its registers.
        if lanes.unsure() | lanes.may & engine.elsewhere != 0 || engine.flow.is_extra() {
            own.first = None;
            return own.put_off(iteration);
        }
        let (live, outcome) =
            (engine.flow.live(engine.program.loops[cycle].header), &engine.state.outcome);
        let start = Look {
            iteration,
            lanes: lanes.may,
            live: live.iter().map(|&register| engine.register(register).clone()).collect(),
            steps: outcome.steps,
            instructions: outcome.instructions,
            work: outcome.work,
        };
        let is_in_step = |first: &Look<N>| first.iteration + PERIODS[own.plan.period] == iteration;
        let Some(before) = own.first.take().filter(is_in_step) else {
            (own.due, own.first) = (iteration + PERIODS[own.plan.period], Some(start));
            return;
        };
        probe.start(engine.program.registers);
        for (nth, &register) in live.iter().enumerate() {
            probe.set(register, lanes.may, |lane| gain(&before.live[nth], &start.live[nth], lane));
        }
        *trial = Some(Trial { cycle, before, start });
    }

    fn go_on(
        &mut self,
        block: BlockId,
        top: Option<(usize, u64)>,
        lanes: Presence,
        engine: &mut Engine<'_, N>,
    ) {
        let Some(Trial { cycle, before, start }) = &self.skipper.trial else { return };
        let end = 2 * start.iteration - before.iteration;
        let is_lost = !engine.program.loops[*cycle].contains(block)
            || lanes.unsure() | lanes.may & !start.lanes != 0
            || engine.state.outcome.steps - start.steps > LONGEST_PROBE;
        if is_lost || (top == Some((*cycle, end)) && self.skip(end, lanes.may, engine).is_none()) {
            self.skipper.give_up();
        }
    }

    /// At the top of the iteration after the probe's last.
    fn skip(&mut self, iteration: u64, lanes: Mask, engine: &mut Engine<'_, N>) -> Option<()> {
        let Skipper { loops, trial, probe } = &mut *self.skipper;
        let Trial { cycle, before, start } =
            trial.as_ref().filter(|own| own.start.lanes == lanes)?;
        let live = engine.flow.live(engine.program.loops[*cycle].header).to_vec();
        let holds = |(nth, &register): (usize, &Reg)| {
            let (start, now) = (&start.live[nth], engine.register(register));
            are_alike(start, now, lanes)
                && lanes_of(lanes).all(|lane| {
                    let slope = gain(&before.live[nth], start, lane);
                    probe.slopes(register)[lane] == slope
                        && now.lanes[lane] == start.lanes[lane].wrapping_add(slope)
                })
        };
        live.iter().enumerate().all(holds).then_some(())?;
        let done = engine.state.outcome.instructions;
        let each = done - start.instructions;
        (probe.horizon.0 <= MOST_INSTRUCTIONS.saturating_sub(done) / each.max(1)).then_some(())?;
        probe.stay_in_buffers(engine);

        let (times, told) = (probe.horizon.0, probe.tell(self.repeated));
        for &register in &live {
            let (slopes, value) =
                (probe.slopes(register), &mut engine.state.registers[register as usize]);
            for lane in lanes_of(lanes) {
                value.lanes[lane] =
                    value.lanes[lane].wrapping_add(slopes[lane].wrapping_mul(times));
            }
            value.is_splat &= value.lanes.iter().all(|&own| own == value.lanes[0]);
        }
        let outcome = &mut engine.state.outcome;
        outcome.steps += (PROBE_COST - 1) * (outcome.steps - start.steps) + 2 * told;
        outcome.instructions += times * each;
        outcome.work.iter_mut().zip(start.work).for_each(|(sum, old)| *sum += times * (*sum - old));
        outcome.has_skipped |= times > 0;

        let own = &mut loops[*cycle];
        match times > 2 * PROBE_COST {
            true => own.note_skip(iteration),
            false => own.put_off(iteration),
        }
        *trial = None;
        Some(())
    }
}
