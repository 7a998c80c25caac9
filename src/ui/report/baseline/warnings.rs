//! Which warnings are new. Each of the baseline's answers for at most one of today's, and for no
//! more expressions than it had.

use std::collections::BTreeSet;

use super::saved;
use crate::model::{Costs, Finding, Kernel, Lead};

/// An operation, a space and a buffer.
type Target<'a> = (String, String, Option<&'a str>);

/// A finding, as far as it can be known again after its lines have moved.
struct Identity<'a> {
    id: String,
    targets: BTreeSet<Target<'a>>,
    line: Option<u32>,
    column: Option<u32>,
    message: &'a str,
    /// How many expressions it stands for.
    places: usize,
}

/// What tells two findings about one target apart, the surest first.
const LIKENESSES: [fn(&Identity<'_>, &Identity<'_>) -> bool; 5] = [
    |a, b| (a.message, a.line, a.column) == (b.message, b.line, b.column),
    |a, b| (a.message, a.column) == (b.message, b.column),
    |a, b| a.message == b.message,
    |a, b| a.line == b.line || a.column == b.column,
    |_, _| true,
];

/// A buffer that only one side has may have been renamed, so its name is left out.
fn targets<'a>(
    (op, space): (String, String),
    buffers: &'a [String],
    common: &BTreeSet<&String>,
) -> Vec<Target<'a>> {
    let names = buffers.iter().map(|name| common.contains(name).then_some(name.as_str()));
    let names = names.chain(buffers.is_empty().then_some(None));
    names.map(|name| (op.clone(), space.clone(), name)).collect()
}

/// The warnings of `new` that `old` does not have. `notes_count` lets a note of `old` answer for
/// one.
pub fn new_warnings<'c>(
    old: &saved::Kernel,
    (kernel, new): (&Kernel, &'c Costs),
    notes_count: bool,
) -> Vec<&'c Finding> {
    let old_buffers = BTreeSet::from_iter(old.accesses.iter().flat_map(|own| &own.buffers));
    let new_buffers =
        Vec::from_iter(new.accesses.iter().map(|own| kernel.stable_names(&own.buffers)));
    let common = &old_buffers & &new_buffers.iter().flatten().collect();
    let accepted = old.findings.iter().filter(|finding| notes_count || finding.severity != "note");
    let mut accepted = Vec::from_iter(accepted.map(|finding| {
        let accesses = old.accesses.iter();
        let accesses =
            accesses.filter(|own| own.asm_line.is_some_and(|at| finding.asm_lines.contains(&at)));
        let places = BTreeSet::from_iter(accesses.clone().map(|own| {
            (own.source.as_ref().map(|at| (at.line, at.column)), &own.op, &own.buffers)
        }));
        Identity {
            places: if places.is_empty() { usize::MAX } else { places.len() },
            id: finding.id.clone(),
            targets: BTreeSet::from_iter(accesses.flat_map(|own| {
                targets((own.op.clone(), own.space.clone()), &own.buffers, &common)
            })),
            line: finding.source.as_ref().map(|source| source.line),
            column: finding.source.as_ref().map(|source| source.column),
            message: &finding.message,
        }
    }));
    let warnings = new.findings.iter().filter(|finding| !finding.is_note);
    let mut unanswered = Vec::from_iter(warnings.map(|finding| {
        let accesses = finding.accesses.iter().map(|&index| &new.accesses[index]);
        let places = BTreeSet::from_iter(accesses.clone().map(|own| {
            (own.source.as_ref().map(|at| (at.line, at.column)), own.direction, &own.buffers)
        }));
        let is_merged = finding.cause.is_some() && !matches!(finding.lead, Lead::Narrow(_));
        let identity = Identity {
            places: if is_merged { places.len().max(1) } else { 1 },
            id: finding.rule.clone(),
            targets: BTreeSet::from_iter(finding.accesses.iter().flat_map(|&id| {
                let (own, buffers) = (&new.accesses[id], &new_buffers[id.index()]);
                targets((own.direction.to_string(), own.space.to_string()), buffers, &common)
            })),
            line: finding.source.as_ref().map(|source| source.line),
            column: finding.source.as_ref().map(|source| source.column),
            message: &finding.message,
        };
        (finding, identity)
    }));
    for is_like in LIKENESSES {
        unanswered.retain_mut(|(_, new)| {
            let answers = |old: &Identity<'_>| {
                old.id == new.id
                    && (old.targets.is_empty() || !old.targets.is_disjoint(&new.targets))
                    && is_like(old, new)
            };
            // Before they were merged, each expression had a finding of its own.
            let mut left = new.places;
            while let Some(index) = accepted.iter().position(answers).filter(|_| left > 0) {
                left = left.saturating_sub(accepted.remove(index).places);
            }
            new.places = left;
            left > 0
        });
    }
    unanswered.into_iter().map(|(finding, _)| finding).collect()
}
