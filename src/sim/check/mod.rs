//! Finds the races and the overruns that are certain under what the user gave.
//!
//! Blocks run with every guess unknown. A quick run, of addresses alone, finds suspects. A block
//! that has any runs twice more with all its values: once to drop the stores that change nothing,
//! and once to see which of the loaded values are used, since compilers load more than was asked.

mod bounds;
pub mod meaning;
mod prints;
mod sameness;
mod suspects;
mod taint;

use std::collections::{HashMap, HashSet};

pub use bounds::Array;
pub use suspects::Fault;

pub use super::block::shared::Touch;
use super::block::{Block, can_run};
use super::{Launch, Mode};
use crate::base::cancel::Cancel;
use crate::lir::Program;
use crate::lir::slice::Keep;
use bounds::Bounds;
use suspects::{Case, Detective, Group};

/// A suspicion that came to nothing in so many blocks is not looked into again.
const MOST_TRIES: u32 = 2;

/// In steps.
#[derive(Clone, Copy)]
pub struct Budget {
    pub block: u64,
    pub all: u64,
}

#[derive(Default)]
pub struct Checked {
    /// Each with the number of its block.
    pub faults: Vec<(u64, Fault)>,
    pub blocks: u64,
    pub is_cut_short: bool,
    /// Whether the barriers could not be followed to the end.
    pub is_lost: bool,
    /// Whether some access was passed over, since its address or its running was not certain.
    pub has_doubts: bool,
}

/// Whether the kernel has anything that could be found.
pub fn applies(program: &Program, launch: &Launch) -> bool {
    program.uses_shared()
        || !program.anchors.is_empty()
        || launch.contents.0.iter().any(|own| own.length.is_some())
}

/// `expressions` numbers the sites, alike for the copies of one source expression. Returns `None`
/// if the kernel's blocks can't be run.
pub fn run(
    program: &Program,
    launch: &Launch,
    expressions: &[u32],
    budget: Budget,
    cancel: &Cancel,
) -> Option<Checked> {
    let launch = &Launch { mode: Mode::Strict, ..launch.clone() };
    can_run(program, launch, Keep::Signals).then(|| match launch.lanes {
        32 => search::<32>(program, launch, expressions, budget, cancel),
        _ => search::<64>(program, launch, expressions, budget, cancel),
    })
}

/// The corners of the grid, where guards fail, and then the rest in a scattered order.
fn blocks(launch: &Launch) -> impl Iterator<Item = u64> {
    let total = if launch.is_grid_given { launch.blocks() } else { 1 };
    let [x, y, _] = launch.grid.map(u64::from);
    let corners = [0, total - 1, x - 1, x * (y - 1), total.saturating_sub(x * y), total / 2];
    let bits = total.next_power_of_two().ilog2();
    let scattered = (0..1u64 << bits).map(move |nth| nth.reverse_bits().unbounded_shr(64 - bits));
    let mut seen = HashSet::new();
    corners.into_iter().chain(scattered).filter(move |&own| own < total && seen.insert(own))
}

fn search<const N: usize>(
    program: &Program,
    launch: &Launch,
    expressions: &[u32],
    budget: Budget,
    cancel: &Cancel,
) -> Checked {
    let bounds = Bounds::new(program, launch);
    let case =
        |keep: Keep| Case { code: program.keeping(keep), launch, bounds: &bounds, expressions };
    let most_steps = budget.block / launch.warps_per_block();
    let (mut scout, mut thorough) = (Block::<N>::new(program, launch, Keep::Signals), None);
    let (mut checked, mut spent) = (Checked::default(), 0);
    let (mut tries, mut found) = (HashMap::<Group, u32>::new(), HashSet::<Group>::new());
    for block in blocks(launch) {
        if cancel.is_set() || (spent > budget.all && checked.blocks >= 2) {
            break;
        }
        let ran = scout.run(block, most_steps, || Detective::new(case(Keep::Signals)));
        (spent, checked.blocks) = (spent + ran.steps, checked.blocks + 1);
        checked.is_cut_short |= ran.is_cut_short;
        checked.is_lost |= ran.is_lost;
        checked.has_doubts |= ran.witness.has_doubts;
        if checked.blocks == 1
            && launch.is_grid_given
            && ran.witness.groups().next().is_none()
            && sameness::are_blocks_alike(program.keeping(Keep::Signals), launch)
        {
            return Checked { blocks: launch.blocks(), ..checked };
        }
        let mut is_new = false;
        for group in ran.witness.groups().filter(|group| !found.contains(group)) {
            let count = tries.entry(group).or_default();
            *count += 1;
            is_new |= *count <= MOST_TRIES;
        }
        if !is_new {
            continue;
        } else if !can_run(program, launch, Keep::Values) {
            checked.is_cut_short = true;
            continue;
        }
        // Its steps are more, for the same part of the kernel.
        let (thorough, most_steps) = (
            thorough.get_or_insert_with(|| Block::<N>::new(program, launch, Keep::Values)),
            most_steps.saturating_mul(3),
        );
        let ran =
            thorough.run(block, most_steps, || Detective::new(case(Keep::Values)).with_prints());
        let suspects = ran.witness.into_suspects(&ran.polled);
        let used = match suspects.iter().any(|own| own.load.is_some()) {
            true => thorough
                .run(block, most_steps, || Detective::new(case(Keep::Values)).following(&suspects))
                .witness
                .into_used(),
            false => HashSet::new(),
        };
        for (index, suspect) in suspects.into_iter().enumerate() {
            if (suspect.load.is_none() || used.contains(&index)) && found.insert(suspect.group) {
                checked.faults.push((block, suspect.fault));
            }
        }
    }
    checked
}
