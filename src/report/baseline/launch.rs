//! How a kernel's launch differs from its baseline's.

use super::saved::{self, Argument};
use crate::inspection::{Costs, Provenance, Setting};
use crate::launch::{LaunchFlags, Shape};

pub struct Launches<'a> {
    pub old: &'a saved::Kernel,
    pub new: &'a Costs,
}

impl Launches<'_> {
    fn setting(&self, name: &str, is_argument: bool) -> Option<&Setting> {
        self.new.settings.iter().find(|own| own.name == name && own.is_argument == is_argument)
    }

    fn is_from(&self, provenance: Provenance, name: &str, is_argument: bool) -> bool {
        self.setting(name, is_argument).is_some_and(|own| own.provenance == provenance)
    }

    /// `block` and `grid`, where they differ.
    fn changed_shapes(&self) -> Vec<&'static str> {
        let Some(old) = &self.old.launch else { return Vec::new() };
        let shapes = [("block", old.block, self.new.block), ("grid", old.grid, self.new.grid)];
        shapes.into_iter().filter(|(_, old, new)| old != new).map(|(name, ..)| name).collect()
    }

    fn changed_arguments(&self) -> Vec<Argument> {
        let mut arguments = self.old.arguments();
        arguments.retain(|old| {
            self.setting(&old.name, true).map_or(!old.guessed, |new| new.value != old.value)
        });
        arguments
    }

    pub fn has_same_arguments(&self) -> bool {
        self.changed_arguments().is_empty()
    }

    /// Whether a value differs that either side guessed, which is then no change of the user's.
    pub fn differs_by_guess(&self) -> bool {
        let is_guessed =
            |name: &str, is_argument| self.is_from(Provenance::Guess, name, is_argument);
        self.changed_shapes().iter().any(|name| self.old.guessed(name) || is_guessed(name, false))
            || self.changed_arguments().iter().any(|old| old.guessed || is_guessed(&old.name, true))
    }

    /// Whether the user gives an argument that the baseline guessed.
    pub fn settles_a_guess(&self) -> bool {
        let is_given = |old: &Argument| {
            self.setting(&old.name, true).is_some_and(|new| new.provenance != Provenance::Guess)
        };
        self.old.arguments().iter().any(|old| old.guessed && is_given(old))
    }

    /// The same threads in another shape are a change of the user's, to be judged like one of code.
    fn is_same_size(&self) -> bool {
        self.has_same_arguments()
            && (self.changed_shapes().is_empty()
                || self.old.warps.total == self.new.warps_total && !self.differs_by_guess())
    }

    /// Whether the totals of both are known to be over the same work.
    pub fn are_alike(&self) -> bool {
        let old = self.old.arguments();
        let is_unrecorded =
            |new: &Setting| new.is_argument && old.iter().all(|old| old.name != new.name);
        let is_renamed = old.iter().any(|old| self.setting(&old.name, true).is_none());
        let may_differ = |new: &Setting| {
            is_renamed || !self.old.records_arguments() && new.provenance != Provenance::Guess
        };
        self.is_same_size()
            && !self.new.settings.iter().any(|new| is_unrecorded(new) && may_differ(new))
    }

    /// The baseline's launch, unless the new one is of its size.
    pub fn to_repeat(&self) -> Option<LaunchFlags> {
        let old = self.old.launch.as_ref().filter(|_| !self.is_same_size())?;
        let [block, grid] = [old.block, old.grid].map(|shape| Shape(shape).to_string());
        let is_required = self.is_from(Provenance::Required, "block", false);
        // Those that are the same are set too, since a guess would follow the others.
        let assignment = |old: &Argument| {
            let applies = !old.guessed || self.setting(&old.name, true).is_some();
            format!("{}={}", old.name, old.value).parse().ok().filter(|_| applies)
        };
        Some(LaunchFlags {
            block: Shape::block(&block).ok().filter(|_| !is_required),
            grid: Shape::grid(&grid).ok(),
            arguments: self.old.arguments().iter().filter_map(assignment).collect(),
        })
    }
}
