//! Which guesses a finding rests on. A warning that another plausible guess removes is only a note.

use super::{LaunchEffect, explained_by, launch_effect, misaligned_address};
use crate::model::{Access, Certainty, Costs, Finding, Setting};

/// A finding that rests on more is of a launch that nobody is likely to make.
const MOST_GUESSES: usize = 3;

/// A value of the launch that was guessed, and what the kernel costs with others in its place.
pub struct Guess {
    pub setting: Setting,
    pub others: Vec<(Setting, Costs)>,
    /// With a value that no caller may pass, which shows only whether the guess matters.
    pub extreme: Option<Costs>,
}

/// What becomes of a finding in another run of its kernel.
struct Fate<'c> {
    finding: Option<&'c Finding>,
    /// The excess of its accesses, as a share of their ideal. `None` if they are not reached.
    waste: Option<f64>,
}

fn fate<'c>(finding: &Finding, costs: &Costs, other: &'c Costs) -> Fate<'c> {
    let is_own = |access: &Access| {
        finding.accesses.iter().any(|&id| costs.accesses[id].operand == access.operand)
    };
    let is_alike = |own: &&Finding| {
        (own.rule == finding.rule || explained_by(own).any(|(rule, _)| rule == finding.rule))
            && own.accesses.iter().any(|&index| is_own(&other.accesses[index]))
    };
    let accesses = other.accesses.iter().filter(|own| own.requests > 0 && is_own(own));
    let sums = accesses.map(|own| [own.cost.low, own.ideal].map(|mean| mean * own.requests as f64));
    Fate {
        finding: other.findings.iter().find(is_alike),
        waste: sums
            .reduce(|a, b| [a[0] + b[0], a[1] + b[1]])
            .map(|[cost, ideal]| cost / ideal.max(1.0) - 1.0),
    }
}

fn reached(costs: &Costs) -> usize {
    costs.accesses.iter().filter(|access| access.certainty != Certainty::Unreached).count()
}

/// No caller passes a value with which the kernel faults, or does little of its work.
fn is_plausible(other: &Costs, usual: &Costs) -> bool {
    let faults =
        |costs: &Costs| costs.findings.iter().any(|own| own.rule == misaligned_address::RULE.id);
    !other.is_cut_short && 2 * reached(other) >= reached(usual) && (faults(usual) || !faults(other))
}

fn bare(setting: &Setting) -> String {
    setting.to_string().replace(" (guess)", "")
}

/// Adds to a finding of `costs` what it rests on. `usual` is the launch as it was guessed, run as
/// briefly as the others were. `moves` says whether the finding's addresses are computed from a
/// guess.
pub fn weigh(
    finding: &mut Finding,
    costs: &Costs,
    usual: &Costs,
    guesses: &[Guess],
    moves: impl Fn(usize) -> bool,
) {
    let before = fate(finding, costs, usual);
    let (mut named, mut removals) = (Vec::new(), Vec::new());
    for (nth, Guess { setting, others, extreme }) in guesses.iter().enumerate() {
        let (is_block, moves) = (setting.is_flag("block"), moves(nth));
        let plausible = others.iter().filter(|(_, own)| is_plausible(own, usual));
        let fates =
            Vec::from_iter(plausible.map(|(other, own)| (other, fate(finding, costs, own))));
        let Some(was) = before.finding.filter(|_| !fates.is_empty()) else {
            let spans_rows = is_block && costs.block[0] < costs.hardware.lanes;
            named.extend((moves || spans_rows).then(|| bare(setting)));
            continue;
        };
        let is_of_waste = launch_effect(was) == LaunchEffect::OnWaste;
        let is_gone = |now: &Fate<'_>| match (now.waste, before.waste) {
            (None, _) => true,
            // A partial warp at the end can take a total just below its rule's threshold.
            (Some(waste), Some(old)) if is_of_waste => now.finding.is_none() && waste <= old / 2.0,
            _ => now.finding.is_none() && (moves || is_block),
        };
        let differs = |now: &Fate<'_>| match (now.waste, before.waste) {
            (Some(waste), Some(old)) if is_of_waste => (waste - old).abs() > old / 10.0,
            _ => now.finding.is_none_or(|own| own.message != was.message),
        };
        let removal = fates.iter().find(|(_, now)| is_gone(now));
        let extreme = extreme.as_ref().map(|own| fate(finding, costs, own));
        let mut all = fates.iter().map(|(_, now)| now).chain(&extreme);
        if removal.is_some() || ((moves || is_block) && all.any(differs)) {
            named.push(bare(setting));
        }
        removals.extend(removal.map(|&(other, _)| other));
    }
    if !named.is_empty() {
        finding.message += &format!(" This rests on a guess: {}.", named.join(", "));
    }
    finding.is_note |= named.len() > MOST_GUESSES && removals.is_empty();
    if !removals.is_empty() && !finding.is_note {
        let flag = |own: &&Setting| {
            format!("`--{}{}`", if own.is_argument { "arg " } else { "" }, own.label())
        };
        finding.is_note = true;
        finding.message += &format!(
            " It goes away with {}, so set {}.",
            Vec::from_iter(removals.iter().map(|own| bare(own))).join(" or "),
            Vec::from_iter(removals.iter().map(flag)).join(" and ")
        );
    }
}
