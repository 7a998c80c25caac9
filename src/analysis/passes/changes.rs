//! Compares the accesses before a pass with those after it.
//!
//! Nothing but its place in the source stays with an access, so those of one place are compared as
//! a group. Places whose accesses were merged are told of together, since it is not known which
//! went into which.

use std::collections::{BTreeMap, BTreeSet};

use super::words;
use crate::model::{AccessChange, AddressSpace, Form, Motion, Phase, Place, Root, Step, Touch};

/// What is told of in one sentence.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Merged(Motion, AddressSpace, Root),
    /// A local array that has gone, or what spills have added.
    Local(Root),
    At(Option<Place>),
}

/// The touches as they are to be compared.
fn comparable(touches: &[Touch], phase: Phase) -> Vec<Touch> {
    let is_of_note = |own: &&Touch| phase > Phase::Optimizer || own.root != Root::LocalScalar;
    let plain = |own: &Touch| match phase >= Phase::Machine {
        true => {
            Touch { form: Form { alignment: 0, ..own.form }, root: Root::Unknown, ..own.clone() }
        }
        false => own.clone(),
    };
    touches.iter().filter(is_of_note).map(plain).collect()
}

/// Takes out of both lists the pairs that have one key, and returns them.
fn pair_off<K: Ord>(
    [old, new]: [&mut Vec<Touch>; 2],
    key: impl Fn(&Touch) -> K,
) -> Vec<(Touch, Touch)> {
    let mut waiting = BTreeMap::<K, Vec<Touch>>::new();
    old.drain(..).for_each(|own| waiting.entry(key(&own)).or_default().push(own));
    let mut pairs = Vec::new();
    new.retain(|own| {
        let earlier = waiting.get_mut(&key(own)).and_then(Vec::pop);
        earlier.map(|earlier| pairs.push((earlier, own.clone()))).is_none()
    });
    old.extend(waiting.into_values().flatten());
    pairs
}

fn merge_of(touch: &Touch) -> Subject {
    Subject::Merged(touch.form.motion, touch.form.spaces[0], touch.root.clone())
}

pub fn of_step(before: &Step, step: &Step) -> Vec<AccessChange> {
    let mut changes = between(&before.touches, &step.touches, step.phase);
    for AccessChange { message, .. } in changes.iter_mut().filter(|_| step.name.ends_with("inline"))
    {
        if let Some(what) =
            message.strip_suffix(" was added").or(message.strip_suffix(" were added"))
        {
            *message = format!("{what} came with an inlined call");
        }
    }
    changes
}

pub fn between(before: &[Touch], after: &[Touch], phase: Phase) -> Vec<AccessChange> {
    let [mut gone, mut new] = [before, after].map(|own| comparable(own, phase));
    let kept = pair_off([&mut gone, &mut new], |own| (own.place, own.form));
    // One that is only changed must not be taken for another that had that form already.
    let mut altered =
        pair_off([&mut gone, &mut new], |own| (own.place, own.form.motion, own.form.bytes));
    let mut moved = pair_off([&mut gone, &mut new], |own| (own.form, own.root.clone()));
    let alike = |own: &Touch| (own.form.motion, own.form.bytes, own.form.spaces);
    let (same, other): (Vec<_>, Vec<_>) = pair_off([&mut gone, &mut new], alike)
        .into_iter()
        .partition(|(old, now)| old.form == now.form);
    moved.extend(same);
    altered.extend(other);
    // The loop that a copy or a fill is expanded into has no place of its own.
    let is_expanded = |own: &&Touch| {
        own.form.motion <= Motion::Fill && new.iter().all(|now| now.place != own.place)
    };
    let expanded = Vec::from_iter(gone.iter().filter(is_expanded));
    for now in new.iter_mut().filter(|own| own.place.is_none()) {
        let origin = expanded.iter().find(|own| own.root == now.root).or(expanded.first());
        now.place = origin.and_then(|own| own.place);
    }

    let is_widened = |own: &&Touch| {
        gone.iter().any(|old| merge_of(old) == merge_of(own) && old.form.bytes < own.form.bytes)
    };
    let wider =
        BTreeSet::from_iter(new.iter().filter(is_widened).map(|own| (merge_of(own), own.place)));
    let is_absorbed = |own: &&Touch| {
        !wider.contains(&(merge_of(own), own.place))
            && wider.iter().any(|other| other.0 == merge_of(own))
    };
    let merges = BTreeSet::from_iter(gone.iter().filter(is_absorbed).map(merge_of));
    let places = |all: &[Touch]| BTreeSet::from_iter(all.iter().map(|own| own.place));
    let (losing, gaining) = (places(&gone), places(&new));
    let subject = |own: &Touch, is_new: bool| match &own.root {
        _ if merges.contains(&merge_of(own)) => merge_of(own),
        Root::LocalArray(_)
            if !is_new
                && after.iter().all(|other| other.root != own.root)
                && (own.form.motion != Motion::Copy || !gaining.contains(&own.place)) =>
        {
            Subject::Local(own.root.clone())
        }
        _ if is_new
            && phase >= Phase::Machine
            && own.form.spaces[0] == AddressSpace::Local
            && !losing.contains(&own.place) =>
        {
            Subject::Local(Root::Unknown)
        }
        _ => Subject::At(own.place),
    };
    let mut groups = BTreeMap::<Subject, [Vec<&Touch>; 2]>::new();
    for (side, all) in [&gone, &new].into_iter().enumerate() {
        all.iter()
            .for_each(|own| groups.entry(subject(own, side == 1)).or_default()[side].push(own));
    }
    for (old, now) in &altered {
        let [olds, nows] = groups.entry(Subject::At(now.place.or(old.place))).or_default();
        olds.push(old);
        nows.push(now);
    }

    let mut changes = Vec::new();
    for (subject, [mut old, mut now]) in groups {
        match subject {
            Subject::At(None) => continue,
            // Copies of an access have come or gone, so those that stay are counted too.
            Subject::At(place) if old.is_empty() || now.is_empty() => {
                let motions =
                    BTreeSet::from_iter(old.iter().chain(&now).map(|own| own.form.motion));
                let is_alike =
                    |own: &&Touch| own.place == place && motions.contains(&own.form.motion);
                let alike = kept.iter().map(|(own, _)| own).filter(is_alike);
                old.extend(alike.clone());
                now.extend(alike);
            }
            _ => {}
        }
        let mut places = Vec::new();
        for place in now.iter().chain(&old).filter_map(|own| own.place) {
            places.extend((!places.contains(&place)).then_some(place));
        }
        let (aspects, message) = words::tell(&old, &now);
        let motions = Vec::from_iter(BTreeSet::from_iter(now.iter().map(|own| own.form.motion)));
        let is_local = now.iter().all(|own| own.is_local());
        changes.push(AccessChange { places, aspects, motions, is_local, message });
    }
    changes.extend(moved.iter().map(|(old, now)| AccessChange {
        places: [now.place, old.place].into_iter().flatten().collect(),
        aspects: Vec::new(),
        motions: vec![now.form.motion],
        is_local: now.is_local(),
        message: String::new(),
    }));
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(place: Place, bytes: u32, parameter: usize) -> Touch {
        let spaces = [AddressSpace::Global; 2];
        let form = Form { motion: Motion::Load, bytes, spaces, alignment: 4, is_read_only: false };
        Touch { line: 0, place: Some(place), form, root: Root::Parameter(parameter) }
    }

    fn told(before: &[Touch], after: &[Touch]) -> Vec<(String, Vec<Place>)> {
        let changes = between(before, after, Phase::BackEnd).into_iter();
        changes.map(|own| (own.message, own.places)).collect()
    }

    #[test]
    fn a_merge_takes_in_its_own_buffers_loads_and_no_others() {
        assert_eq!(
            told(&[load(0, 4, 0), load(1, 4, 0), load(2, 4, 1)], &[load(1, 8, 0)]),
            [
                ("2 loads of 4 bytes became 1 of 8".to_owned(), vec![1, 0]),
                ("1 load of 4 bytes was removed".to_owned(), vec![2])
            ]
        );
    }

    #[test]
    fn a_new_place_is_no_change_and_unrolled_copies_are_counted_whole() {
        assert_eq!(told(&[load(0, 4, 0)], &[load(1, 4, 0)]), [(String::new(), vec![1, 0])]);
        assert_eq!(
            told(&[load(0, 4, 0)], &vec![load(0, 4, 0); 4]),
            [("1 load of 4 bytes became 4".to_owned(), vec![0])]
        );
    }
}
