//! One thread's neighbouring accesses stay narrow, and widening them would cost less.
//!
//! The wide access must be aligned in every sampled lane, so the advice never leads to a fault.

use std::collections::{BTreeMap, HashMap};

use super::evidence::target;
use super::{
    Basis, Evidence, LaunchEffect, Rule, Search, Term, bank_conflict, triton, uncoalesced,
};
use crate::analysis::cost;
use crate::lir::linear::Forms;
use crate::lir::operands::{Ordering, Route};
use crate::lir::{Op, Shape, lanes_of};
use crate::model::{AccessId, Dialect, Direction, Finding, Lead, Space};

pub const RULE: Rule = Rule {
    id: "not-vectorized",
    is_note: false,
    launch: LaunchEffect::OnMessage,
    explains: &[&uncoalesced::RULE, &bank_conflict::RULE],
    basis: Basis::Ptx(|ptx, sass, _| sass.bytes <= ptx.bytes),
    search: Search::InBuild(find),
};

pub const SEEN_VOLATILE: &str = " They are volatile.";

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    if evidence.costs.dialect == Dialect::Triton {
        return triton::narrow_blocks(evidence);
    }
    let is_candidate = |index: AccessId| {
        let access = &evidence.costs.accesses[index];
        let is_plain = evidence.program.sites[evidence.site(index)].shape == Shape::Lanes
            && access.direction != Direction::Atomic;
        is_plain
            && access.bytes < 16
            && access.waste() > 1.0
            && matches!(access.space, Space::Global | Space::Shared)
    };
    let candidates: HashMap<usize, AccessId> = evidence
        .reached()
        .filter(|&(index, _)| is_candidate(index))
        .map(|(index, _)| (evidence.site(index), index))
        .collect();
    if candidates.len() < 2 {
        return Vec::new();
    }

    // Accesses that seem to be a constant apart, by that constant.
    let mut families: BTreeMap<_, BTreeMap<i64, AccessId>> = BTreeMap::new();
    let mut forms = Forms::hopeful(evidence.program);
    for (number, block) in evidence.program.blocks.iter().enumerate() {
        forms.enter_block();
        for step in &block.steps {
            forms.follow(step);
            if let Op::Access { site, at, .. } = step.op
                && let Some(&index) = candidates.get(&site)
            {
                let (access, form) = (&evidence.costs.accesses[index], forms.of(at.base));
                let family = families
                    .entry((number, access.direction, access.space, access.bytes, form.terms))
                    .or_default();
                family.entry(i64::from(form.constant).wrapping_add(at.offset)).or_insert(index);
            }
        }
    }

    let mut findings = Vec::new();
    for ((.., bytes, _), mut family) in families {
        while let Some((start, first)) = family.pop_first() {
            let run_of = |width: u32| {
                let rest = (1..width / bytes)
                    .map(|nth| family.get(&start.wrapping_add((nth * bytes).into())).copied());
                [Some(first)].into_iter().chain(rest).collect::<Option<Vec<AccessId>>>()
            };
            let widths = [16, 8, 4, 2].into_iter().filter(|&width| width > bytes);
            if let Some(finding) =
                widths.into_iter().find_map(|width| widened(evidence, &run_of(width)?, width))
            {
                family.retain(|_, index| !finding.accesses.contains(index));
                findings.push(finding);
            }
        }
    }
    findings
}

/// `run` is in the order of its addresses.
fn widened(evidence: &Evidence<'_>, run: &[AccessId], width: u32) -> Option<Finding> {
    let first = &evidence.costs.accesses[run[0]];
    let narrow_rule = evidence.rule(run[0]);
    let samples = evidence.samples(run[0]);
    let is_aligned = samples.clone().all(|sample| {
        sample.is_known
            && lanes_of(sample.lanes)
                .all(|lane| sample.addresses[lane].is_multiple_of(width.into()))
    });
    let follows = |(nth, &id): (u64, &AccessId)| {
        let step = nth * u64::from(first.bytes);
        samples.clone().zip(evidence.samples(id)).all(|(start, own)| {
            let lanes = if start.warp == own.warp { start.lanes & own.lanes } else { 0 };
            lanes_of(lanes)
                .all(|lane| own.addresses[lane] == start.addresses[lane].wrapping_add(step))
        })
    };
    let is_guarded = run.iter().any(|&id| evidence.located(id).step.guard.is_some());
    // Under guards, the samples of two accesses may be of different iterations.
    let is_run = is_guarded || (0..).zip(run).all(follows);
    let sample = evidence.worst(&run[..1]).filter(|_| is_aligned && is_run)?;
    let narrow = narrow_rule.count(&sample.addresses, sample.lanes).0 * run.len() as u32;
    let (wide, ideal) =
        cost::Rule { bytes: width, ..narrow_rule }.count(&sample.addresses, sample.lanes);
    // In an unrolled loop down a column, the trouble is the column.
    let is_one_expression =
        run.iter().all(|&index| evidence.costs.accesses[index].source == first.source);
    let is_column = wide >= 2 * ideal
        || (evidence.innermost_loop(run[0]).is_some() && sample.gap(width).is_some());
    if wide >= narrow || (is_one_expression && is_column) {
        return None;
    }
    let (seen, fix) = seen(evidence, run, width);
    let message = format!(
        "{} neighbouring {}-byte {}s of {} stay apart: {narrow} {}, against {wide} as one of \
         {width} bytes.{seen}",
        run.len(),
        first.bytes,
        first.direction,
        target(first),
        first.unit
    );
    Some(Finding {
        is_note: evidence.is_edge(run),
        lead: Lead::Narrow(vec![(first.asm_line, width)]),
        cause: Some(target(first)),
        ..evidence.finding(&RULE, run, message, fix)
    })
}

/// What stands out in the code, and a fix that needs no cause to be known.
fn seen(evidence: &Evidence<'_>, run: &[AccessId], width: u32) -> (String, String) {
    let (first, located) =
        (&evidence.costs.accesses[run[0]], run.iter().map(|&index| evidence.located(index)));
    let attributes = evidence.attributes(first);
    let whole = format!(
        "Move all {width} bytes as {}, if they are always so aligned.",
        evidence.says(Term::Vector)
    );
    if attributes.ordering == Ordering::Volatile {
        return (SEEN_VOLATILE.to_owned(), whole);
    } else if located.clone().any(|own| own.step.guard.is_some()) {
        let fix = format!(
            "Guard all {} with one test, which takes a size that is a multiple of {0}.",
            run.len()
        );
        return (" Each has a predicate.".to_owned(), fix);
    }
    let (start, end) = located
        .fold((usize::MAX, 0), |(start, end), own| (start.min(own.index), end.max(own.index)));
    let steps = &evidence.program.blocks[evidence.located(run[0]).block].steps[start..end];
    let between = steps.iter().find_map(|step| {
        let Op::Access { site, .. } = step.op else { return None };
        let other = &evidence.program.sites[site];
        let may_alias = other.space.is_none_or(|space| space == first.space);
        let is_read_only = [attributes.route, other.attributes.route].contains(&Route::ReadOnly);
        (may_alias && !is_read_only && other.direction != first.direction).then_some(other)
    });
    let between = between.map(|other| {
        format!(" A {} lies between them, at {}.", other.direction, evidence.line_of(other.line))
    });
    (between.unwrap_or_default(), whole)
}
