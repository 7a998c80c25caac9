//! Running a kernel with other guesses, to see which of its findings would survive them.

use std::collections::BTreeSet;

use crate::analysis::findings::{self, Guess};
use crate::analysis::launch::{self, Guesser, Plan};
use crate::lir::Program;
use crate::model::{AccessId, Costs, Kernel};
use crate::sim::Launch;

/// The other launches may take about this many instructions of one warp between them.
const INSTRUCTIONS: u64 = 400_000;
const FEWEST_AND_MOST_LAUNCHES: (u64, u64) = (4, 32);

/// `program` is that of the plan, which `costs` may be of the SASS of.
/// `glance` costs a launch from a few of its warps.
pub fn weigh(
    costs: &mut Costs,
    program: &Program,
    kernel: &Kernel,
    plan: &Plan,
    glance: impl Fn(&Launch) -> Costs,
) {
    let mut findings = std::mem::take(&mut costs.findings);
    let sites_of = |accesses: &[AccessId]| {
        let rows = accesses.iter().map(|&id| &costs.accesses[id]);
        if costs.isa != program.isa {
            let lines = BTreeSet::from_iter(rows.map(|row| row.asm_line));
            let head = |site: usize| program.sites[site].fused_into.unwrap_or(site);
            let sites =
                (0..program.sites.len()).filter(|&own| lines.contains(&program.sites[own].line));
            return Vec::from_iter(BTreeSet::from_iter(sites.map(head)));
        }
        let sites = rows.flat_map(|row| &program.operands[row.operand]);
        Vec::from_iter(BTreeSet::from_iter(sites.copied()))
    };
    let open = Vec::from_iter(findings.iter_mut().filter(|own| findings::may_rest_on_guess(own)));
    if !open.is_empty() && plan.has_guess() {
        let mut guesser = Guesser::new(program, &plan.draft);
        let all_sites =
            sites_of(&Vec::from_iter(open.iter().flat_map(|own| own.accesses.iter().copied())));
        let (fewest, most) = FEWEST_AND_MOST_LAUNCHES;
        let count =
            (INSTRUCTIONS * costs.warps_run / costs.instructions.max(1)).clamp(fewest, most);
        // A first answer for the screen must not wait for them.
        let mut changes = if costs.is_provisional {
            Vec::new()
        } else {
            guesser.alternatives(&plan.launch, &all_sites)
        };
        changes.truncate(count as usize);
        let knobs = guesser.knobs();
        let mut moving = guesser.moving(&all_sites);
        moving.retain(|knob| knobs.contains(knob));
        moving.truncate(changes.len());
        let guess = |&knob| {
            let extreme = guesser.extreme(knob, &plan.launch).filter(|_| moving.contains(&knob));
            let setting = |launch: &Launch| {
                let mut setting = launch::guessed(knob, launch, program, &kernel.parameters);
                setting.name_member(kernel);
                setting
            };
            let launches = changes
                .iter()
                .filter(|own| own.knob() == knob)
                .map(|own| own.applied(&plan.launch));
            Guess {
                setting: setting(&plan.launch),
                others: launches.map(|own| (setting(&own), glance(&own))).collect(),
                extreme: extreme.map(|own| glance(&own)),
            }
        };
        let guesses = Vec::from_iter(knobs.iter().map(guess));
        let usual = (!changes.is_empty()).then(|| glance(&plan.launch));
        for finding in open {
            let moving = guesser.moving(&sites_of(&finding.accesses));
            let moves = |nth: usize| moving.contains(&knobs[nth]);
            findings::weigh(finding, costs, usual.as_ref().unwrap_or(costs), &guesses, moves);
        }
    }
    findings.sort_by_key(|finding| finding.is_note);
    costs.findings = findings;
}
