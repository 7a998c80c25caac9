//! What a patch does to the costs of every kernel that it changes.

use std::sync::Arc;

use super::{Adviser, Patient};
use crate::base::text::figure;
use crate::model::{Build, Costs, Edit, LaunchFlags, Provenance, Range, Setting, Space, TIE};
use crate::pipeline::Compiled;

const SPACES: [Space; 3] = [Space::Global, Space::Shared, Space::Local];
/// In lines compiled.
const COSTING: u64 = 10_000;
pub const SLOWER: &str = "raises the floor on time";

pub fn traffic(costs: &Costs, space: Space) -> Range {
    let own = costs.by_kind.iter().filter(|total| total.space == space);
    own.fold(Range::default(), |sum, total| sum + total.cost)
}

pub fn requests(costs: &Costs, space: Space) -> u64 {
    costs.by_kind.iter().filter(|total| total.space == space).map(|total| total.requests).sum()
}

fn faults(costs: &Costs) -> usize {
    costs.findings.iter().filter(|own| own.is_fault()).count()
}

/// What has got worse. More registers for a thread are bought with occupancy, so that is allowed
/// where `may_crowd`.
pub fn harm(before: &Costs, after: &Costs, may_crowd: bool) -> Option<String> {
    // A small grid has no use for the room that is lost.
    let wanted =
        before.grid.into_iter().map(u64::from).product::<u64>().div_ceil(before.time.sms.into());
    let is_guessed = |own: &Setting| own.is_flag("grid") && own.provenance == Provenance::Guess;
    let wanted = if before.settings.iter().any(is_guessed) { u64::MAX } else { wanted };
    let blocks = |costs: &Costs| costs.time.occupancy.map(|own| wanted.min(own.blocks.into()));
    let has_risen = |&space: &Space| {
        let (old, new) = (traffic(before, space), traffic(after, space));
        new.low > (1.0 + TIE) * old.low || new.high > (1.0 + TIE) * old.high
    };
    if faults(after) > faults(before) {
        Some("makes it fault".to_owned())
    } else if blocks(after) < blocks(before) && !may_crowd {
        let percent = |costs: &Costs| costs.time.occupancy.map_or(0.0, |own| own.percent);
        Some(format!("lowers occupancy from {:.0}% to {:.0}%", percent(before), percent(after)))
    } else if after.time.floor() > (1.0 + TIE) * before.time.floor() {
        Some(SLOWER.to_owned())
    } else {
        SPACES.into_iter().find(has_risen).map(|space| format!("adds traffic to {space} memory"))
    }
}

pub fn describe(before: &Costs, after: &Costs) -> String {
    let moved = SPACES.into_iter().filter_map(|space| {
        let [old, new] = [before, after].map(|own| own.per_warp(traffic(own, space)).to_string());
        let [asked, asks] =
            [before, after].map(|own| figure(requests(own, space) as f64 / own.warps_total as f64));
        if old == new && asked != asks {
            return Some(format!("{space} {asked} → {asks} requests a {}", before.warp()));
        }
        let unit = before.by_kind.iter().chain(&after.by_kind).find(|own| own.space == space)?.unit;
        (old != new).then(|| format!("{space} {old} → {new} {unit} a {}", before.warp()))
    });
    let floor = format!("floor {} → {}", before.time.at_least(), after.time.at_least());
    let occupancy = before.time.occupancy.zip(after.time.occupancy);
    let occupancy =
        occupancy.map(|(old, new)| format!("occupancy {:.0}% → {:.0}%", old.percent, new.percent));
    Vec::from_iter(moved.chain([floor]).chain(occupancy)).join(", ")
}

fn code_of(build: &Build, kernel: usize) -> impl Iterator<Item = &str> {
    let lines = build.asm.within(&build.kernels[kernel].asm_lines);
    lines.map(|(_, line)| line.text.split("//").next().unwrap_or_default())
}

impl Adviser<'_> {
    /// What a trial makes worse in the kernels other than `mended`, as instances of one template
    /// are. The error is `None` where that could not be found out.
    pub(super) fn spares_others(
        &mut self,
        trial: &Arc<Compiled>,
        mended: &[usize],
    ) -> Result<(), Option<String>> {
        let (main, edits) = (self.main, &LaunchFlags::default());
        for kernel in (0..main.build.kernels.len()).filter(|own| !mended.contains(own)) {
            let own = &main.build.kernels[kernel];
            let other = trial.build.counterpart(own).ok_or(None)?;
            if code_of(&main.build, kernel).eq(code_of(&trial.build, other)) {
                continue;
            }
            self.spend(COSTING).ok_or(None)?;
            let costs = &self.cost(main, kernel, edits).ok_or(None)?;
            let after = self.cost_in(trial, Patient { kernel, edits, costs });
            if let Some(harm) = harm(costs, &*after.ok_or(None)?, false) {
                return Err(Some(format!("{harm} in `{}`", own.short_name)));
            }
        }
        Ok(())
    }

    /// Whether edits that were each checked alone do no harm together either.
    pub fn is_harmless(&mut self, edits: &[Edit], mended: &[(usize, Arc<Costs>)]) -> bool {
        let Some(trial) = self.trial(edits) else { return false };
        let launch = &LaunchFlags::default();
        let is_well = |(kernel, costs): &(usize, Arc<Costs>)| {
            let may_crowd = traffic(costs, Space::Local).high > 0.0;
            let after = self.cost_in(&trial, Patient { kernel: *kernel, edits: launch, costs });
            after.is_some_and(|after| {
                faults(&after) < faults(costs) || harm(costs, &after, may_crowd).is_none()
            })
        };
        let kernels = Vec::from_iter(mended.iter().map(|own| own.0));
        mended.iter().all(is_well) && self.spares_others(&trial, &kernels).is_ok()
    }
}
