//! Changing open values, one at a time, so that more of the kernel runs.

use std::collections::BTreeSet;

use super::sketch::{Distance, Sketch, TOO_FAR, Thread};
use super::trial::Trial;
use super::{Change, Guesser, Knob, names};
use crate::lir::Kind;
use crate::sim::Launch;

const SKETCH_STEPS: u64 = 12_000_000;
/// How many changes may be made together, before any shows a new access.
const MOST_CHANGES: usize = 6;
const MOST_FAILURES: usize = 12;
const MOST_FAILURES_OF_A_KNOB: usize = 3;
/// What it is worth, beside a site that is reached, to come within one comparison of one, and to
/// have all threads reach one and not only some.
const NEARLY: f64 = 0.2;
const BUSY: f64 = 0.05;
/// The share of a kernel's sites that a guess must newly reach, if it makes others cost more or
/// takes a less likely block.
const LARGE_GAIN: f64 = 0.2;

/// For each site, its least distance and the share of threads that reach it.
type Outlook = Vec<(Distance, f64)>;

fn outlook(sketch: &mut Sketch<'_>, launch: &Launch) -> Outlook {
    let threads = Thread::samples(launch);
    let estimates = threads.map(|thread| sketch.estimate(launch, thread).distances);
    let of_site = |site: usize| {
        let distances = estimates.iter().map(|own| own[site]);
        let reaching = distances.clone().filter(|&own| own == 0).count();
        (distances.min().unwrap_or(TOO_FAR), reaching as f64 / threads.len() as f64)
    };
    (0..estimates[0].len()).map(of_site).collect()
}

/// What an outlook promises, over the sites for which the sketch has been right.
fn worth(outlook: &Outlook, is_trusted: &[bool]) -> (usize, f64) {
    let trusted = outlook.iter().zip(is_trusted).filter(|(_, is_trusted)| **is_trusted);
    trusted.fold((0, 0.0), |(reached, worth), (&(distance, busy), _)| match distance {
        0 => (reached + 1, worth + 1.0 + BUSY * busy),
        _ => (reached, worth + NEARLY / f64::from(distance)),
    })
}

impl Guesser<'_> {
    pub(super) fn reach_more(&mut self, best: Trial) -> Trial {
        let mut sketch = Sketch::new(self.program, &self.dependence, false);
        let mut knobs = self.knobs();
        knobs.retain(|&knob| knob != Knob::Block);
        let best = self.adjust(knobs, &mut sketch, best);
        let best = self.fill_lanes(best);
        let is_enough = best.reached() as f64 > (1.0 - LARGE_GAIN) * best.visits.len() as f64;
        if is_enough || self.shapes.len() == 1 {
            best
        } else {
            self.adjust(self.knobs(), &mut sketch, best)
        }
    }

    /// A large factor in a guard leaves room for only a lane or two, as a window's stride does.
    fn fill_lanes(&mut self, mut best: Trial) -> Trial {
        for index in self.open_sizes(&(&self.dependence.factors().never_zero & &self.deciding())) {
            let busiest = best.visits.iter().map(|visit| u64::from(visit.lanes)).max().unwrap_or(0);
            if 2 * best.lanes() < busiest * best.reached() as u64 && !self.trials.are_spent() {
                let trial = self.trials.run(Change::Argument(index, 1).applied(&best.launch));
                if trial.lanes() >= 2 * best.lanes() && self.is_better(&trial, &best) {
                    best = trial;
                }
            }
        }
        best
    }

    /// The arguments that a branch or a guard depends on.
    fn deciding(&self) -> BTreeSet<usize> {
        let conditions =
            self.program.blocks.iter().filter_map(|block| block.terminator.condition());
        self.dependence
            .arguments(conditions.chain(self.program.steps().filter_map(|own| own.guard)))
    }

    fn adjust(&mut self, mut knobs: Vec<Knob>, sketch: &mut Sketch<'_>, mut best: Trial) -> Trial {
        let thresholds = self.dependence.thresholds();
        let deciding = self.deciding();
        knobs.retain(|knob| !matches!(knob, Knob::Argument(index) if !deciding.contains(index)));
        let (arguments, factors) = (&self.program.arguments, self.dependence.factors());
        let is_plausible = |change: &Change| match *change {
            Change::Argument(index, bits) if factors.shifts.contains(&index) => bits < 32,
            Change::Argument(index, bits) if factors.never_zero.contains(&index) => {
                arguments[index].ty.sign_extend(bits) as i64 > 0
            }
            _ => true,
        };
        let mut failed: Vec<Change> = Vec::new();
        while failed.len() < MOST_FAILURES && !self.trials.are_spent() {
            let changes = |launch: &Launch| {
                let all = knobs.iter().flat_map(|&knob| self.changes(knob, launch, &thresholds));
                all.filter(|change| is_plausible(change) && !failed.contains(change)).collect()
            };
            let Some((launch, first)) = propose(sketch, &best, changes) else { break };
            let trial = self.trials.run(launch);
            let trial = if trial.is_cut_short { self.shorten_loops(trial) } else { trial };
            let trial = if best.overrun.is_none() { self.fit(trial) } else { trial };
            if self.is_better(&trial, &best) {
                best = trial;
            } else {
                failed.push(first);
                let count = failed.iter().filter(|own| own.knob() == first.knob()).count();
                knobs.retain(|&knob| knob != first.knob() || count < MOST_FAILURES_OF_A_KNOB);
            }
        }
        best
    }

    /// Code that is newly reached may have arrays that the sizes or the block are too large for.
    fn fit(&mut self, trial: Trial) -> Trial {
        let trial = self.stay_inside(trial);
        if trial.overrun.is_none() {
            return trial;
        }
        let others = self.shapes.iter().filter(|&&shape| shape != trial.launch.block);
        let mut trials = others.map_while(|&shape| {
            let launch = Change::Block(shape).applied(&trial.launch);
            (!self.trials.are_spent()).then(|| self.trials.run(launch))
        });
        trials.find(|own| own.overrun.is_none()).unwrap_or(trial)
    }

    fn is_better(&self, new: &Trial, old: &Trial) -> bool {
        let gain = new.reached() as f64 - old.reached() as f64;
        // An odd size reaches a loop's remainder, and may put every row off its sectors.
        // Lanes that join may start off a sector, where one lane alone never does.
        let slack = if new.lanes() >= 2 * old.lanes() { 0.5 * old.reached() as f64 } else { 0.01 };
        let is_free = new.launch.block == old.launch.block && new.added_waste(old) < slack;
        let is_worth_it = is_free || gain >= LARGE_GAIN * new.visits.len() as f64;
        // A trial is far shorter than the real run, and the old launch would not be analysed
        // anyway.
        let may_run_long =
            2 * old.reached() < old.visits.len() && new.reached() > 2 * old.reached();
        let is_sound = new.is_as_sound_as(old) || (may_run_long && new.stays_in_bounds_as(old));
        is_sound && (new.reached(), new.lanes()) > (old.reached(), old.lanes()) && is_worth_it
    }

    /// What a knob could be set to, the likeliest first.
    fn changes(&self, knob: Knob, launch: &Launch, thresholds: &[BTreeSet<i64>]) -> Vec<Change> {
        let index = match knob {
            Knob::Block => return self.shapes.iter().map(|&shape| Change::Block(shape)).collect(),
            Knob::Grid => {
                let sized = |size: u32| {
                    self.program.reads_block.map(|is_read| if is_read { size } else { 1 })
                };
                return [2, 1, 8, 16].map(|size| Change::Grid(sized(size))).to_vec();
            }
            Knob::Argument(index) => index,
        };
        let ty = self.program.arguments[index].ty;
        if ty.kind == Kind::Float {
            let values = [0.5, 0.0, 2.0, 1024.0, 0.001, -1.0];
            return values.map(|value| Change::Argument(index, ty.float_bits(value))).to_vec();
        }
        let argument = &self.program.arguments[index];
        let name = self.draft.parameters.get(argument.parameter);
        let name = name.filter(|_| argument.offset.is_none());
        if let Some(values) = name.and_then(|own| names::small_values(own, self.program)) {
            let others = values.into_iter().filter(|&value| value != launch.arguments[index]);
            return others.map(|value| Change::Argument(index, value)).collect();
        }
        let (now, size) =
            (ty.sign_extend(launch.arguments[index]) as i64, super::full_size(launch) as i64);
        let threads = (launch.warps().saturating_mul(launch.lanes.into())).min(1 << 30) as i64;
        let round = [
            0,
            1,
            size,
            2 * size,
            4 * size,
            threads,
            16 * size,
            512,
            256,
            128,
            64,
            32,
            16,
            8,
            4,
            2,
            3,
        ];
        let large = [256 * size, 1024 * size, 8 * threads];
        // Just short of a round number, a loop runs its unrolled body and all of its remainder.
        let short_of = |whole: i64| [256, 128, 32, 8, 1].map(|step| whole.saturating_sub(step));
        let uneven =
            [now, now.saturating_mul(2), 8 * size, 8 * threads].into_iter().flat_map(short_of);
        let limits = thresholds[index]
            .iter()
            .take(8)
            .flat_map(|&own| [own, own.saturating_add(1), own.saturating_sub(1)]);
        let fits = |value: &i64| (0..1 << (ty.bits - 1).min(31)).contains(value);
        let mut seen = BTreeSet::from([now]);
        let values =
            round.into_iter().chain(large).chain(uneven).chain([15, 7]).chain(limits).filter(fits);
        values
            .chain([-1])
            .filter(|&value| seen.insert(value))
            .map(|value| Change::Argument(index, ty.truncate(value as u64)))
            .collect()
    }
}

/// A launch that the sketch expects to do better than `best`, and the first change that leads
/// there.
fn propose(
    sketch: &mut Sketch<'_>,
    best: &Trial,
    changes: impl Fn(&Launch) -> Vec<Change>,
) -> Option<(Launch, Change)> {
    let start = outlook(sketch, &best.launch);
    let is_trusted = Vec::from_iter(
        start.iter().zip(&best.visits).map(|(own, visit)| (own.0 == 0) == visit.is_reached()),
    );
    let is_open = |(&(distance, busy), &is_trusted): (&(Distance, f64), &bool)| {
        is_trusted && distance < TOO_FAR && busy < 1.0
    };
    start.iter().zip(&is_trusted).any(is_open).then_some(())?;
    let (reached, mut standing) = worth(&start, &is_trusted);
    let (mut launch, mut first) = (best.launch.clone(), None);
    for _ in 0..MOST_CHANGES {
        let mut choice = None;
        for change in changes(&launch) {
            if sketch.steps_taken > SKETCH_STEPS {
                break;
            }
            let (now_reached, worth) =
                worth(&outlook(sketch, &change.applied(&launch)), &is_trusted);
            if worth > standing + 1e-6 {
                (standing, choice) = (worth, Some((change, now_reached)));
            }
        }
        let Some((change, now_reached)) = choice else { break };
        launch = change.applied(&launch);
        first.get_or_insert(change);
        if now_reached > reached {
            break;
        }
    }
    Some((launch, first?))
}
