//! A shared expression takes more wavefronts than it needs, after fusion.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::evidence::target;
use super::traces::Sample;
use super::{Basis, Evidence, LaunchEffect, Rule, Search, layouts, tree};
use crate::analysis::cost::{self, banks};
use crate::analysis::measure::Effort;
use crate::base::text::{figure, grouped};
use crate::lir::lanes_of;
use crate::model::{Access, AccessId, Certainty, Direction, Finding, Layouts, Lead, Space, Total};

pub const RULE: Rule = Rule {
    id: "bank-conflict",
    is_note: false,
    launch: LaunchEffect::OnWaste,
    explains: &[],
    basis: Basis::Machine,
    search: Search::InBuild(find),
};

const FOR_ANY: &str = "No padding or swizzle that was tried helps. \
    Let neighbouring lanes take neighbouring elements.";
const BESIDE_WMMA: &str = "`wmma` needs evenly spaced rows in this array. Put padding between its \
    tiles, or let neighbouring lanes take neighbouring elements.";
const FOR_WMMA: &str = "`wmma` chooses which lane takes which element, so only the length of the \
    rows can change. Try longer ones, in steps of 16 bytes.";

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let shared = evidence.expressions().filter(|(total, _)| total.space == Space::Shared);
    let mut searched = HashMap::new();
    shared.filter_map(|(total, access)| conflict(evidence, total, access, &mut searched)).collect()
}

/// Nsight's ideal goes by the bytes alone. So a few lanes in several groups are above it with no
/// conflict, and a load whose lanes pair up can have a conflict and still be at it.
fn conflict(
    evidence: &Evidence<'_>,
    total: &Total,
    access: &Access,
    searched: &mut HashMap<String, Option<Layouts>>,
) -> Option<Finding> {
    let samples = total.accesses.iter().flat_map(|&id| {
        let rule = evidence.rule(id);
        evidence
            .samples(id)
            .map(move |own| (rule, own, banks::conflicts(rule, &own.addresses, own.lanes)))
    });
    let worst = samples.min_by_key(|(_, own, (more, _))| Reverse((*more, own.excess)));
    let is_exact = |&id: &AccessId| evidence.costs.accesses[id].certainty == Certainty::Exact;
    let waste = match worst {
        Some((_, own, (0, _))) if own.excess > 0 => return None,
        _ if total.excess.low > 0.0 => {
            format!("{}× its ideal {}", figure(total.waste()), access.unit)
        }
        Some((rule, _, (more @ 1.., needed)))
            if rule.may_pair && total.accesses.iter().all(is_exact) =>
        {
            format!("up to {} {} where {needed} would do", more + needed, access.unit)
        }
        _ => return None,
    };
    let clash = worst.and_then(|(rule, worst, _)| clash(worst, rule));
    let apart = clash.map_or(String::new(), |(a, b, bytes)| {
        format!(": lanes {a} and {b} are {} bytes apart, and so in one bank", grouped(bytes))
    });
    let message = format!("This {} of {} takes {waste}{apart}.", access.direction, target(access));
    if let Some(width) = width_if_unrolled(evidence, &total.accesses) {
        let message = format!(
            "{message} ptxas may unroll its loop and load {width} bytes at once, which has no \
             conflict."
        );
        let fix = "Count the SASS, with ptxas and nvdisasm, before you change the layout: \
            padding could keep those loads narrow.";
        let finding = evidence.finding(&RULE, &total.accesses, message, fix);
        return Some(Finding { is_note: true, ..finding });
    }
    let sample = worst.map(|(_, own, _)| own);
    // Dynamic shared memory holds many arrays, which only their distances tell apart.
    let is_one_array = sample
        .and_then(|own| layouts::variable(evidence, own))
        .is_some_and(|own| own.size.is_some());
    let distance = clash.filter(|_| !is_one_array).map(|(.., bytes)| bytes);
    let cause = format!("{} {distance:?}", target(access));
    if tree::is_spreading(evidence, total, access) {
        let finding = evidence.finding(&RULE, &total.accesses, message, tree::FIX);
        return Some(Finding { cause: Some(target(access)), lead: Lead::Tree, ..finding });
    }
    if let Some(fix) = sample.and_then(|own| layouts::without_padding(evidence, own)) {
        let finding = evidence.finding(&RULE, &total.accesses, message, fix);
        return Some(Finding { cause: Some(cause), ..finding });
    }
    let is_mild = total.waste() < 2.0 || (total.waste() == 2.0 && evidence.is_guessed("block"));
    let is_searched = evidence.effort > Effort::Glance;
    let is_for_wmma = has_fragments(evidence, access);
    let search = || layouts::search(evidence, sample?, clash?.2, is_for_wmma);
    let (fix, lead) = match searched.entry(cause.clone()).or_insert_with(search).clone() {
        Some(mut layouts) => {
            layouts.otherwise = interleaving(access, sample);
            (layouts.ranked[0].1.clone(), Lead::Layouts(layouts))
        }
        None if evidence.attributes(access).is_fragment => (FOR_WMMA.to_owned(), Lead::None),
        None if is_for_wmma => (BESIDE_WMMA.to_owned(), Lead::None),
        None => (interleaving(access, sample).unwrap_or(FOR_ANY.to_owned()), Lead::None),
    };
    let is_partly_cured = matches!(&lead, Lead::Layouts(own) if !own.clears_all);
    Some(Finding {
        // A mild conflict with no known cure is nothing to act on.
        is_note: (matches!(lead, Lead::None) && is_searched && is_mild)
            || ((is_partly_cured || (is_searched && fix == FOR_ANY)) && total.waste() <= 2.0),
        lead,
        cause: Some(cause),
        ..evidence.finding(&RULE, &total.accesses, message, fix)
    })
}

/// For lanes that each take a few wide pieces in a row.
fn interleaving(access: &Access, sample: Option<&Sample>) -> Option<String> {
    let (bytes, gap) = (u64::from(access.bytes), sample?.gap(access.bytes)?);
    (bytes >= 8 && gap <= 4 * bytes && gap.is_multiple_of(bytes)).then(|| {
        format!(
            "Neighbouring lanes are {gap} bytes apart, and take {bytes} at a time. Interleave the \
             threads' pieces, so that one instruction takes neighbouring ones: of `n` threads, \
             thread `t` gets pieces `t`, `t + n` and so on. Its results move in the same way."
        )
    })
}

/// The width at which a load of PTX would have no conflict, if its loop steps through that many
/// aligned bytes.
fn width_if_unrolled(evidence: &Evidence<'_>, accesses: &[AccessId]) -> Option<u32> {
    let (rule, first) = (evidence.rule(accesses[0]), &evidence.costs.accesses[accesses[0]]);
    let may_fuse = evidence.program.sites[evidence.site(accesses[0])].fusable.is_some()
        && first.direction == Direction::Load
        && evidence.innermost_loop(accesses[0]).is_some();
    let samples = accesses.iter().filter(|_| may_fuse).flat_map(|&id| evidence.samples(id));
    let samples = Vec::from_iter(samples.filter(|sample| sample.is_known));
    let is_cleared_at = |&width: &u32| {
        let is_aligned = |start: &&&Sample| {
            lanes_of(start.lanes).all(|lane| start.addresses[lane].is_multiple_of(width.into()))
        };
        let is_followed = |start: &Sample, by: u32| {
            samples.iter().any(|own| {
                let is_next = |lane: usize| {
                    own.addresses[lane] == start.addresses[lane].wrapping_add(by.into())
                };
                (own.warp, own.lanes) == (start.warp, start.lanes)
                    && lanes_of(own.lanes).all(is_next)
            })
        };
        let clashes = |rule, own: &Sample| banks::conflicts(rule, &own.addresses, own.lanes).0 > 0;
        samples.iter().filter(|own| clashes(rule, own)).find(is_aligned).is_some_and(|start| {
            !clashes(cost::Rule { bytes: width, ..rule }, start)
                && (1..width / rule.bytes).all(|nth| is_followed(start, nth * rule.bytes))
        })
    };
    [16, 8].into_iter().filter(|&width| rule.bytes > 0 && width > rule.bytes).find(is_cleared_at)
}

/// The first two lanes of one group that want different words of one bank, and their distance.
fn clash(sample: &Sample, rule: cost::Rule) -> Option<(usize, usize, u64)> {
    let word = |lane: usize| sample.addresses[lane] / banks::WORD;
    let groups = [false, rule.may_pair]
        .into_iter()
        .flat_map(|paired| banks::groups(rule, sample.lanes, paired));
    let pairs = groups
        .flat_map(|group| lanes_of(group).flat_map(move |b| lanes_of(group).map(move |a| (a, b))));
    let mut distances =
        pairs.filter(|(a, b)| a < b).map(|(a, b)| (a, b, word(a).abs_diff(word(b)) * banks::WORD));
    distances.find(|&(.., apart)| apart > 0 && apart.is_multiple_of(banks::row_bytes(rule)))
}

/// Whether `wmma` reaches the array of `access`.
fn has_fragments(evidence: &Evidence<'_>, access: &Access) -> bool {
    let mut alike = evidence.reached().filter(|(_, own)| own.buffers == access.buffers);
    alike.any(|(_, own)| evidence.attributes(own).is_fragment)
}
