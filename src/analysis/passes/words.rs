//! A change of some accesses, as a sentence.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::counted;
use crate::model::{AddressSpace, Aspect, Form, Motion, Root, Touch};

fn noun(motion: Motion, count: u64) -> String {
    match (motion, count) {
        (Motion::Copy, 2..) => format!("{count} copies"),
        _ => counted(count, &format!("{motion:?}").to_lowercase()),
    }
}

fn values<T: Ord>(touches: &[&Touch], of: impl Fn(Form) -> T) -> BTreeSet<T> {
    touches.iter().map(|own| of(own.form)).collect()
}

fn joined(words: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(words.into_iter().map(|own| own.to_string())).join(" and ")
}

/// `4 loads and 4 stores of 8 bytes`. What `earlier` has said already is left out.
pub fn describe(touches: &[&Touch], earlier: &[&Touch]) -> String {
    let motions = values(touches, |own| own.motion);
    let is_known = motions.len() == 1 && motions == values(earlier, |own| own.motion);
    let mut by_width = BTreeMap::<u32, BTreeMap<Motion, u64>>::new();
    for Touch { form, .. } in touches {
        *by_width.entry(form.bytes).or_default().entry(form.motion).or_default() += 1;
    }
    let is_as_wide = by_width.len() == 1 && by_width.keys().eq(&values(earlier, |own| own.bytes));
    joined(by_width.iter().rev().map(|(&bytes, counts)| {
        let counts = joined(counts.iter().map(|(&motion, &count)| match is_known {
            true => count.to_string(),
            false => noun(motion, count),
        }));
        match bytes {
            _ if is_as_wide => counts,
            0 => format!("{counts} of unknown length"),
            _ if earlier.is_empty() => format!("{counts} of {}", counted(bytes.into(), "byte")),
            _ => format!("{counts} of {bytes}"),
        }
    }))
}

fn whereabouts(touches: &[&Touch]) -> String {
    let is_local = touches.iter().all(|own| own.form.spaces[0] == AddressSpace::Local);
    match &touches[0].root {
        root if touches.iter().any(|own| own.root != *root) => String::new(),
        Root::LocalArray(name) if !name.is_empty() => format!(" in the local `{name}`"),
        Root::LocalArray(_) => " in a local array".to_owned(),
        _ if is_local => " in local memory".to_owned(),
        _ => String::new(),
    }
}

/// One of the two is not empty.
pub fn tell(old: &[&Touch], new: &[&Touch]) -> (Vec<Aspect>, String) {
    if old.is_empty() || new.is_empty() {
        let (all, fate) = if old.is_empty() { (new, "added") } else { (old, "removed") };
        let verb = if all.len() == 1 { "was" } else { "were" };
        let message = format!("{}{} {verb} {fate}", describe(all, &[]), whereabouts(all));
        return (vec![Aspect::Count], message);
    }
    let both = |of: fn(Form) -> u32| [old, new].map(|own| values(own, of));
    let spaces =
        [old, new].map(|own| BTreeSet::from_iter(own.iter().flat_map(|own| own.form.spaces)));
    let (widths, alignments) = (both(|own| own.bytes), both(|own| own.alignment));
    let marks = [old, new].map(|own| own.iter().any(|own| own.form.is_read_only));
    let is_reshaped = widths[0] != widths[1] || old.len() != new.len();
    let [was_aligned, is_aligned] = alignments.each_ref().map(joined);
    let aspects = [
        (Aspect::Width, widths[0] != widths[1], None),
        (
            Aspect::Space,
            spaces[0] != spaces[1],
            Some(format!("{} (from {})", joined(&spaces[1]), joined(&spaces[0]))),
        ),
        (
            Aspect::Alignment,
            widths[0] == widths[1] && alignments[0] != alignments[1],
            Some(format!("aligned to {is_aligned} (from {was_aligned})")),
        ),
        (Aspect::Count, old.len() != new.len(), None),
        (
            Aspect::ReadOnly,
            marks[0] != marks[1],
            Some(if marks[1] { "read-only" } else { "no longer read-only" }.to_owned()),
        ),
    ];
    let changed = Vec::from_iter(aspects.into_iter().filter(|(_, has_changed, _)| *has_changed));
    let shape = is_reshaped.then(|| describe(new, old));
    let outcomes = shape.into_iter().chain(changed.iter().filter_map(|own| own.2.clone()));
    let message = format!("{} became {}", describe(old, &[]), Vec::from_iter(outcomes).join(", "));
    (changed.into_iter().map(|own| own.0).collect(), message)
}
