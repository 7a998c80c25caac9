//! What a finding is worth beside the floor on time. A warning must be worth a change of the code.

use std::cmp::Reverse;

use super::rule::LaunchEffect;
use super::{
    Rule, atomic_contention, cas_loop, generic_address, launch_effect, local_memory, split_copy,
};
use crate::model::{
    AccessId, Costs, Direction, Finding, Lead, Load, Provenance, Resource, Setting, Space, TIE,
    Time, Total,
};

const NO_GAIN: &str = " Mending it won't move the floor";
const RARE: &str = " It is a small part of this launch's work.";
/// Waste on a unit that is not the bound may not all be hidden, if it is this share of the floor.
const MAY_SHOW: f64 = 0.5;
/// The same where issue is the bound, to which most cures add instructions.
const MAY_SHOW_BEHIND_ISSUE: f64 = 0.75;
/// The same for someone who is tuning the kernel, to whom a smaller gain is worth a try.
const MAY_SHOW_IN_TUNING: f64 = 0.25;
/// The same where some of the launch is still guessed, so that the units' shares are less sure.
const MAY_SHOW_IF_GUESSED: f64 = 0.1;
/// Of the floor.
const LEAST_GAIN: f64 = 0.1;
const LEAST_GAIN_IN_TUNING: f64 = 0.05;
/// In seconds. Starting a launch takes some microseconds.
const UNNOTICED: f64 = 50e-9;
/// The floor has no term for these troubles. A request is taken to cost at most this many
/// instructions more.
const TOLLS: [(&Rule, f64); 3] =
    [(&generic_address::RULE, 1.0), (&atomic_contention::RULE, 64.0), (&cas_loop::RULE, 64.0)];

/// Whether a loop of unknown length may run some of them more often than was counted.
fn is_open(costs: &Costs, accesses: &[AccessId]) -> bool {
    let mut open = costs.by_expression.iter().filter(|total| total.is_open);
    open.any(|total| total.accesses.iter().any(|id| accesses.contains(id)))
}

fn is_rare(costs: &Costs, finding: &Finding) -> bool {
    let rows = || finding.accesses.iter().map(|&id| &costs.accesses[id]);
    let waste = costs.waste_of(&finding.accesses).most();
    let instructions = costs.instructions as f64 * costs.warps_total as f64;
    let requests = rows().map(|own| own.requests as f64).sum::<f64>() * costs.warps_run as f64;
    // Every loop of swaps is of unknown length, which its toll allows for.
    if finding.rule != cas_loop::RULE.id && is_open(costs, &finding.accesses) {
        return false;
    }
    if finding.rule == split_copy::RULE.id {
        let is_its_unit = |total: &&Total| rows().any(|own| own.unit == total.unit);
        let all: f64 = costs.by_unit.iter().filter(is_its_unit).map(|own| own.cost.low).sum();
        let least = least_gain(costs);
        return finding.excess < least * all && waste < least * costs.time.floor();
    }
    match TOLLS.iter().find(|(rule, _)| rule.id == finding.rule) {
        Some((_, toll)) => toll * requests < TIE * instructions,
        // An atomic's time is not in its sectors.
        None => {
            (launch_effect(finding) != LaunchEffect::None || finding.rule == local_memory::RULE.id)
                && rows().all(|own| own.direction != Direction::Atomic)
                && waste > 0.0
                && waste < (if is_tuned(costs) { TIE } else { LEAST_GAIN }) * costs.time.floor()
        }
    }
}

/// What mending it would take off each unit, where that is known.
fn saving(costs: &Costs, finding: &Finding) -> Option<Load> {
    let is_of_waste = launch_effect(finding) == LaunchEffect::OnWaste;
    // Another change than that of the addresses may save instructions or bytes too.
    let waste = is_of_waste.then(|| costs.waste_of(&finding.accesses));
    let by_patch = finding.patch.as_ref().map(|own| own.saving);
    let known = [waste, by_patch].into_iter().flatten().filter(|own| own.most() > 0.0);
    known.max_by_key(|&own| costs.time.weight(own))
}

/// Whether the user has given some of the launch, as is done for a kernel that is being worked on.
pub fn is_tuned(costs: &Costs) -> bool {
    use Provenance::{CommandLine, Comment, Keys, Profile, Script};
    let is_given = |own: &Setting| {
        matches!(own.provenance, Keys | CommandLine | Comment(_) | Profile(_) | Script(..))
    };
    costs.settings.iter().any(is_given)
}

fn least_gain(costs: &Costs) -> f64 {
    if is_tuned(costs) { LEAST_GAIN_IN_TUNING } else { LEAST_GAIN }
}

/// A guessed grid has few blocks. A real one fills the GPU, whose multiprocessors then share DRAM,
/// and writes more than the cache holds. A single block is guessed for a kernel that never asks
/// which block it is.
fn at_full_size(costs: &Costs, mut saving: Load) -> (Time, Load) {
    let mut time = costs.time.clone();
    let blocks: f64 = costs.grid.into_iter().map(f64::from).product();
    if costs.provenance_of("grid") == Some(&Provenance::Guess) && blocks > 1.0 {
        let stores = costs.accesses.iter().filter(|own| own.direction == Direction::Store);
        let stores = stores.filter(|own| own.space == Space::Global);
        let useful: f64 = stores.map(|own| own.ideal * own.requests_low as f64).sum();
        let written = time.bytes_written.min(useful * costs.hardware.granule as f64);
        let scale = (f64::from(time.sms) / blocks).max(1.0);
        let dram = &mut time.floors.0[Resource::Dram as usize];
        *dram = scale * dram.max((time.bytes_read + written) / time.dram_rate);
        saving.0[Resource::Dram as usize] *= scale;
    }
    (time, saving)
}

/// The share of the floor from which waste may show, though `bound` hides it.
fn may_show(costs: &Costs, finding: &Finding, bound: Resource) -> f64 {
    match bound {
        // Other warps compute while one waits.
        Resource::Fp32 | Resource::Fp64 | Resource::Tensor | Resource::Special => MAY_SHOW,
        // Each step waits for the last at a barrier, so that less of it is hidden.
        _ if matches!(finding.lead, Lead::Tree) => MAY_SHOW_IN_TUNING,
        Resource::Issue if !is_tuned(costs) => MAY_SHOW_BEHIND_ISSUE,
        _ if !is_tuned(costs) => MAY_SHOW,
        // No guess at the sizes changes how many instructions go with a request.
        Resource::Issue => MAY_SHOW_IN_TUNING,
        _ if costs.time.is_guessed => MAY_SHOW_IF_GUESSED,
        _ => MAY_SHOW_IN_TUNING,
    }
}

/// Whether it runs a known few times, and other accesses run for as long as data says.
fn is_beside_open_loop(costs: &Costs, finding: &Finding) -> bool {
    let mut rows = finding.accesses.iter().map(|&id| &costs.accesses[id]);
    let is_of_data = |total: &Total| {
        let own = &costs.accesses[total.accesses[0]];
        total.is_open
            && total.requests > 0
            && own.direction == Direction::Load
            && !costs.is_cut_short
    };
    launch_effect(finding) != LaunchEffect::None
        && !is_open(costs, &finding.accesses)
        && rows.all(|own| own.requests <= costs.warps_total && own.direction != Direction::Atomic)
        && costs.by_expression.iter().any(is_of_data)
}

fn weigh(costs: &Costs, finding: &mut Finding) {
    if let Some(at) = finding.message.find(NO_GAIN) {
        finding.message.truncate(at);
    }
    let saving = saving(costs, finding);
    let is_of_host = matches!(costs.provenance_of("grid"), Some(Provenance::Host(..)));
    let is_closed = !is_open(costs, &finding.accesses);
    let is_narrow = matches!(finding.lead, Lead::Narrow(_));
    let at_stake = saving.map(Load::most).or(is_narrow.then(|| costs.time.floor()));
    let excuse = if is_rare(costs, finding) {
        Some(RARE)
    } else if is_beside_open_loop(costs, finding) {
        Some(" It runs once, beside a loop whose length depends on data.")
    } else if is_of_host && is_closed && at_stake.is_some_and(|own| own < UNNOTICED) {
        Some(" The launch is so small that starting it takes far longer.")
    } else {
        None
    };
    if let Some(excuse) = excuse.filter(|_| !finding.is_note) {
        finding.is_note = true;
        finding.message += excuse;
    }
    let Some((time, saving)) = saving.map(|own| at_full_size(costs, own)) else { return };
    let bound = time.bound_without(saving);
    let is_slight = saving.most() < may_show(costs, finding, bound) * time.floor();
    finding.is_note |=
        is_slight && is_closed && time.gain(saving) < least_gain(costs) * time.floor();
    if time.gain(saving) < TIE * time.floor() && (!time.is_guessed || is_slight) {
        let is_scaled = time.bound() != costs.time.bound();
        let when = if is_scaled { " once the grid fills the GPU" } else { "" };
        finding.message += &format!("{NO_GAIN} on time, which is bound by {bound}{when}.");
        let percent = (100.0 * saving.most() / time.floor()).round();
        finding.message.extend((!is_slight).then(|| {
            format!(" But it takes {percent}% of that time on another unit, which may show.")
        }));
    }
}

/// Orders the findings by what they add to the floor on time, and says which add nothing. One
/// that is next to nothing on every unit, or that is far from moving the floor, is only a note.
pub fn rank(costs: &mut Costs) {
    let mut findings = std::mem::take(&mut costs.findings);
    findings.iter_mut().filter(|own| !own.is_fault()).for_each(|own| weigh(costs, own));
    findings.sort_by_key(|own| {
        (own.is_note, !own.is_fault(), Reverse(costs.time.weight(costs.waste_of(&own.accesses))))
    });
    costs.findings = findings;
}
