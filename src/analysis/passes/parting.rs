//! Where the accesses of two builds of a kernel come to differ for good.
//!
//! Two pipelines may differ on the way and agree in the end, so only the places that end
//! differently are looked at, from the last state of them that both builds have been in.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::Span;
use crate::model::{AccessChange, Form, Parting, Root, Step, Trace};

type State<'t> = BTreeMap<&'t Span, Vec<Form>>;

fn state<'t>(trace: &'t Trace, step: &Step) -> State<'t> {
    let mut state = State::new();
    for touch in step.touches.iter().filter(|own| own.root != Root::LocalScalar) {
        touch
            .place
            .into_iter()
            .for_each(|own| state.entry(&trace.places[own]).or_default().push(touch.form));
    }
    state.values_mut().for_each(|forms| forms.sort());
    state
}

/// The first change at one of `places` after the step with the index `after`, with its own index.
fn next_change<'t>(
    trace: &'t Trace,
    after: usize,
    places: &BTreeSet<&Span>,
) -> Option<(usize, &'t Step, &'t AccessChange)> {
    let is_there = |own: &usize| places.contains(&trace.places[*own]);
    trace.steps.iter().enumerate().skip(after + 1).find_map(|(nth, step)| {
        Some((nth, step, step.changes_of_note().find(|own| own.places.iter().any(is_there))?))
    })
}

/// The first trace is the user's own. Neither may have ptxas as a step.
pub fn parting(traces: [&Trace; 2]) -> Parting {
    let mut states =
        traces.map(|own| Vec::from_iter(own.steps.iter().map(|step| state(own, step))));
    let [ours, theirs] = states.each_ref().map(|own| own.last().cloned().unwrap_or_default());
    let [all_ours, all_theirs] = [&ours, &theirs].map(|own| {
        let mut all = Vec::from_iter(own.values().flatten());
        all.sort();
        all
    });
    // A merged access takes the place of any one of its parts.
    if all_ours == all_theirs {
        let message = "The accesses end the same in both builds.".to_owned();
        return Parting { passes: [None, None], message };
    }
    let places = ours.keys().chain(theirs.keys()).copied();
    let places = BTreeSet::from_iter(places.filter(|own| ours.get(own) != theirs.get(own)));
    states.iter_mut().flatten().for_each(|own| own.retain(|place, _| places.contains(place)));

    let shared = |(nth, own): (usize, &State<'_>)| {
        Some([nth, states[1].iter().rposition(|other| other == own)?])
    };
    let mut last_shared = states[0].iter().enumerate().rev().find_map(shared).unwrap_or([0, 0]);
    let mut next = [0, 1].map(|side| next_change(traces[side], last_shared[side], &places));
    // What differs may be too slight for the words, and show only in what a later pass makes of it.
    while let [Some(ours), Some(theirs)] = next
        && (&ours.1.name, &ours.2.message) == (&theirs.1.name, &theirs.2.message)
    {
        last_shared = [ours.0, theirs.0];
        next = [0, 1].map(|side| next_change(traces[side], last_shared[side], &places));
    }
    // One side may only have gone on to a pass that the other has yet to run.
    let order = [0, 1].map(|side| {
        let name = &next[side].as_ref()?.1.name;
        let mut later = traces[1 - side].steps.iter().skip(last_shared[1 - side] + 1);
        Some(later.any(|own| own.name == *name && own.changes_of_note().next().is_some()))
    });
    let first = match order {
        [None, _] | [Some(true), Some(false)] => 1,
        _ => 0,
    };
    // Both sides speak of the same accesses.
    if let Some((.., change)) = next[first] {
        let same = change.places.iter().map(|&own| &traces[first].places[own]).collect();
        next[1 - first] = next_change(traces[1 - first], last_shared[1 - first], &same);
    }
    let told = |side: usize| {
        let whose = ["this build", "the other build"][side];
        next[side].map_or(format!("In {whose} they stay as they are."), |(_, step, change)| {
            let line = traces[side].source_of(change).map(|own| format!(" at line {}", own.line));
            format!("In {whose}, {}: {}{}.", step.title(), change.message, line.unwrap_or_default())
        })
    };
    let head = next[first]
        .as_ref()
        .map_or("The accesses differ, and no pass is seen to part them.".to_owned(), |own| {
            format!("The accesses part at {}.", own.1.title())
        });
    Parting {
        message: format!("{head} {} {}", told(first), told(1 - first)),
        passes: next.each_ref().map(|own| own.as_ref().map(|(_, step, _)| step.name.clone())),
    }
}
