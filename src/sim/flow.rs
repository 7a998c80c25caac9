//! Which lanes run which block next.
//!
//! The earliest block with lanes waiting runs first. At a branch on unknown data a lane goes both
//! ways, unsure in each, and is sure again where the ways must meet. While a lane is in two places,
//! each keeps its own copy of the lane's registers, and the copies are joined where they meet.
//!
//! A loop that only unknown data can end is run until its registers stop losing precision. Its
//! first two iterations count; the rest only widen ranges.

use std::sync::{Arc, OnceLock};

use super::locals::Locals;
use super::value::{Symbols, Value};
use super::{Outcome, Presence};
use crate::lir::liveness::live_on_entry;
use crate::lir::{BlockId, Program, Reg};
use crate::model::Mask;

/// A loop with a known test is followed this far past a branch that may leave it early. If it has
/// not ended by then, the test is taken never to end it.
const MOST_UNSURE_ITERATIONS: u32 = 4096;
const MOST_WIDENINGS: u32 = 16;

/// What a warp's lanes hold.
pub struct State<const N: usize> {
    pub registers: Vec<Value<N>>,
    pub locals: Locals<N>,
    pub symbols: Symbols,
    pub outcome: Outcome,
}

struct Waiting<const N: usize> {
    block: BlockId,
    lanes: Presence,
    /// The block's live registers, for the `saved_lanes`.
    saved: Vec<Value<N>>,
    saved_lanes: Mask,
}

/// `lanes` were as in `before` when they forked, and will all come to `block`.
struct Promise {
    block: BlockId,
    lanes: Mask,
    before: Presence,
}

#[derive(Default)]
struct Iterations<const N: usize> {
    entered_at: u64,
    /// Those that have been run to their end.
    count: u64,
    /// In this iteration: the lanes that unknown data may have taken out, and whether a known test
    /// ran.
    undecided: Mask,
    is_counted: bool,
    origin: u32,
    unsure_iterations: u32,
    widenings: u32,
    /// The live registers at the start of the last iteration.
    previous: Vec<Value<N>>,
    locals_left: u32,
}

#[derive(Clone, Default)]
struct Roles {
    header_of: Option<usize>,
    latch_of: Option<usize>,
    /// The loops whose number of iterations depends on this block's branch.
    decides: Vec<usize>,
}

pub struct Flow<'p, const N: usize> {
    program: &'p Program,
    roles: Arc<[Roles]>,
    live: Arc<OnceLock<Vec<Vec<Reg>>>>,
    /// Latest block first.
    waiting: Vec<Waiting<N>>,
    promises: Vec<Promise>,
    loops: Vec<Iterations<N>>,
    /// For each loop, whether its known tests have failed to end it. This lasts from warp to warp.
    is_uncounted: Vec<bool>,
    last_block: Option<BlockId>,
    /// The outermost loop that is past the iterations that count.
    extra_loop: Option<usize>,
}

impl<'p, const N: usize> Flow<'p, N> {
    pub fn new(program: &'p Program) -> Self {
        let mut roles = vec![Roles::default(); program.blocks.len()];
        for (index, &cycle) in program.loops.iter().enumerate() {
            roles[cycle.header].header_of = Some(index);
            roles[cycle.latch].latch_of = Some(index);
            for (block, roles) in
                program.blocks.iter().zip(&mut roles).take(cycle.latch).skip(cycle.header)
            {
                if !block.rejoin.is_some_and(|rejoin| cycle.contains(rejoin)) {
                    roles.decides.push(index);
                }
            }
        }
        Flow::with(program, roles.into(), Arc::default())
    }

    pub fn sibling(&self) -> Self {
        Flow::with(self.program, self.roles.clone(), self.live.clone())
    }

    /// Takes what `other` has learnt of the loops, and nothing more, so that runs repeat.
    pub fn learn_from(&mut self, other: &Self) {
        self.is_uncounted.clone_from(&other.is_uncounted);
    }

    fn with(program: &'p Program, roles: Arc<[Roles]>, live: Arc<OnceLock<Vec<Vec<Reg>>>>) -> Self {
        let loops = program.loops.iter().map(|_| Iterations::default()).collect();
        let (waiting, promises) = (Vec::new(), Vec::new());
        Flow {
            program,
            roles,
            live,
            waiting,
            promises,
            loops,
            is_uncounted: vec![false; program.loops.len()],
            last_block: None,
            extra_loop: None,
        }
    }

    /// Whether some loop has two ways out, so that a run may learn which of them ends it.
    pub fn can_learn(&self) -> bool {
        let ways_out = |index: usize| {
            let blocks = self.program.blocks.iter().zip(self.roles.iter());
            blocks
                .filter(|(block, roles)| {
                    roles.decides.contains(&index) && block.terminator.successors().count() > 1
                })
                .count()
        };
        (0..self.loops.len()).any(|index| ways_out(index) > 1)
    }

    pub fn start(&mut self, threads: Mask) {
        let lanes = Presence { may: threads, sure: threads, together: true, origin: 0 };
        self.waiting.clear();
        self.waiting.push(Waiting { block: 0, lanes, saved: Vec::new(), saved_lanes: 0 });
        self.promises.clear();
        (self.last_block, self.extra_loop) = (None, None);
    }

    /// The lanes that wait at other blocks.
    pub fn elsewhere(&self) -> Mask {
        self.waiting.iter().fold(0, |all, waiting| all | waiting.lanes.may)
    }

    /// The blocks at which other lanes than these wait.
    pub fn blocks_of_others(&self, lanes: Mask) -> impl Iterator<Item = BlockId> {
        self.waiting.iter().filter(move |own| own.lanes.may & !lanes != 0).map(|own| own.block)
    }

    pub fn is_extra(&self) -> bool {
        self.extra_loop.is_some()
    }

    /// The next block to run. Its lanes may be none, if they were all in a loop that has been cut.
    pub fn next(&mut self, state: &mut State<N>) -> Option<(BlockId, Presence)> {
        let Waiting { block, mut lanes, saved, saved_lanes } = self.waiting.pop()?;
        if saved_lanes != 0 {
            for (&register, value) in self.live(block).iter().zip(&saved) {
                state.registers[register as usize].blend(value, saved_lanes);
            }
        }
        for promise in self.promises.iter_mut().rev().filter(|promise| promise.block == block) {
            lanes.sure |= promise.before.sure & promise.lanes & lanes.may;
            if lanes.may == promise.before.may {
                (lanes.together, lanes.origin) = (promise.before.together, promise.before.origin);
            }
            promise.lanes &= !lanes.may;
        }
        self.promises.retain(|promise| promise.lanes != 0);
        lanes.together |= lanes.unsure() == 0;

        self.extra_loop.take_if(|index| !self.program.loops[*index].contains(block));
        let last_block = self.last_block.replace(block);
        if let Some(index) = self.roles[block].header_of
            && last_block != Some(self.program.loops[index].latch)
        {
            self.loops[index] =
                Iterations { entered_at: state.outcome.steps, ..Iterations::default() };
        }
        if let Some(index) = self.roles[block].latch_of {
            lanes = lanes.only(!self.end_iteration(index, lanes.may, state));
        }
        Some((block, lanes))
    }

    pub fn branch(
        &mut self,
        from: BlockId,
        condition: Reg,
        targets: [BlockId; 2],
        lanes: Presence,
        state: &mut State<N>,
    ) {
        let condition = &state.registers[condition as usize];
        let (truth, open) = (condition.truth(), condition.unknown & lanes.may);
        let origin = condition.origin.line;
        for &index in &self.roles[from].decides {
            let iterations = &mut self.loops[index];
            iterations.is_counted |=
                open == 0 && targets.iter().any(|&to| !self.program.loops[index].contains(to));
            if open != 0 {
                (iterations.undecided, iterations.origin) = (iterations.undecided | open, origin);
            }
        }
        let forked = lanes.under(condition);
        if let Some(block) = self.program.blocks[from].rejoin.filter(|_| open != 0) {
            let promised =
                self.promises.iter().filter(|p| p.block == block).fold(0, |all, p| all | p.lanes);
            if open & !promised != 0 {
                self.promises.push(Promise { block, lanes: open, before: lanes });
            }
        }
        self.send(targets[0], forked.only(truth | open), open, state);
        self.send(targets[1], forked.only(!truth), open, state);
    }

    /// Makes `lanes` wait at `block`. The `forking` ones are about to wait elsewhere as well.
    pub fn send(&mut self, block: BlockId, lanes: Presence, forking: Mask, state: &mut State<N>) {
        if lanes.may == 0 {
            return;
        }
        let forked = lanes.may & (forking | self.elsewhere());
        let at = self.waiting.binary_search_by(|waiting| block.cmp(&waiting.block)).unwrap_or_else(
            |at| {
                self.waiting.insert(
                    at,
                    Waiting { block, lanes: lanes.only(0), saved: Vec::new(), saved_lanes: 0 },
                );
                at
            },
        );
        let waiting = &mut self.waiting[at];
        let (before, met) = (waiting.lanes, waiting.lanes.may & lanes.may);
        waiting.lanes = before.merged(lanes);
        if forked == 0 {
            return;
        }
        let live = &self.live.get_or_init(|| live_on_entry(self.program))[block];
        let current = live.iter().map(|&register| &state.registers[register as usize]);
        state.outcome.steps += live.len() as u64;
        if waiting.saved_lanes == 0 {
            waiting.saved = current.cloned().collect();
        } else {
            for (saved, value) in waiting.saved.iter_mut().zip(current) {
                saved.blend(value, forked & !met);
                saved.join(value, met, waiting.lanes.together, lanes.origin, &mut state.symbols);
            }
        }
        waiting.saved_lanes |= forked;
    }

    /// If `block` is the top of a loop: that loop, and the iterations of it that have been run.
    #[inline]
    pub fn iteration_at(&self, block: BlockId) -> Option<(usize, u64)> {
        self.roles[block].header_of.map(|index| (index, self.loops[index].count))
    }

    pub fn live(&self, block: BlockId) -> &[Reg] {
        &self.live.get_or_init(|| live_on_entry(self.program))[block]
    }

    /// Returns the lanes that need no further iteration.
    fn end_iteration(&mut self, index: usize, arriving: Mask, state: &mut State<N>) -> Mask {
        let iterations = &mut self.loops[index];
        iterations.count += 1;
        let lanes = std::mem::take(&mut iterations.undecided) & arriving;
        let is_counted = std::mem::take(&mut iterations.is_counted);
        iterations.unsure_iterations += u32::from(lanes != 0);
        self.is_uncounted[index] |= iterations.unsure_iterations >= MOST_UNSURE_ITERATIONS;
        if lanes == 0 || (is_counted && iterations.widenings == 0 && !self.is_uncounted[index]) {
            return 0;
        }
        let locals_left = state.locals.forget_written_since(iterations.entered_at);
        let live = &self.live.get_or_init(|| live_on_entry(self.program))
            [self.program.loops[index].header];
        let mut has_changed = std::mem::replace(&mut iterations.locals_left, locals_left)
            != locals_left
            || iterations.widenings == 0;
        for (&register, previous) in live.iter().zip(&mut iterations.previous) {
            let value = &mut state.registers[register as usize];
            has_changed |= previous.join(value, lanes, true, iterations.origin, &mut state.symbols);
            value.blend(previous, lanes);
        }
        if iterations.widenings == 0 {
            iterations.previous =
                live.iter().map(|&register| state.registers[register as usize].clone()).collect();
            if state.outcome.open_loops.iter().all(|&(open, _)| open != index) {
                state.outcome.open_loops.push((index, iterations.origin));
            }
        } else {
            self.extra_loop.get_or_insert(index);
        }
        iterations.widenings += 1;
        if has_changed && iterations.widenings < MOST_WIDENINGS { 0 } else { lanes }
    }
}

impl Presence {
    /// These lanes, of which those where `condition` is unknown are no longer sure.
    pub(super) fn under<const N: usize>(self, condition: &Value<N>) -> Presence {
        let open = condition.unknown & self.may;
        if open == 0 {
            return self;
        }
        let together = self.together
            && (self.unsure() == 0 || self.unsure() == open)
            && condition.is_same(open);
        Presence { sure: self.sure & !open, together, origin: condition.origin.line, ..self }
    }

    fn merged(self, other: Presence) -> Presence {
        let (own, others) = (self.unsure(), other.unsure());
        let together = match (own, others) {
            (0, _) => other.together,
            (_, 0) => self.together,
            _ => self.together && other.together && own == others,
        };
        let origin = if own != 0 { self.origin } else { other.origin };
        Presence { may: self.may | other.may, sure: self.sure | other.sure, together, origin }
    }
}
