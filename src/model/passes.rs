//! A kernel after each pass that changed it, and what each did to its accesses.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Direction, Space};
use crate::base::diagnostic::Span;

/// An index into [`Trace::places`]. An access is followed through the passes by its place.
pub type Place = usize;

#[derive(Default, Serialize, Deserialize)]
pub struct Trace {
    /// The first is the input, and no pass.
    pub steps: Vec<Step>,
    pub places: Vec<Span>,
    pub remarks: Vec<Remark>,
    /// There if the user named another LLVM or other passes to compare with.
    pub parting: Option<Parting>,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Phase {
    Input,
    Optimizer,
    Ours,
    BackEnd,
    Machine,
    Assembler,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    /// No two steps of a file have the same.
    pub number: usize,
    /// As `opt` or `llc` spells it.
    pub name: String,
    pub phase: Phase,
    /// The kernel and the functions that it calls.
    pub text: String,
    pub touches: Vec<Touch>,
    pub changes: Vec<AccessChange>,
}

/// An instruction that touches memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Touch {
    /// Of the step's text, from 0.
    pub line: usize,
    pub place: Option<Place>,
    pub form: Form,
    pub root: Root,
}

/// All that a pass may change of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Form {
    pub motion: Motion,
    /// 0 for a copy whose length is no constant.
    pub bytes: u32,
    /// Only a copy has two different ones.
    pub spaces: [AddressSpace; 2],
    /// 0 in machine code.
    pub alignment: u32,
    pub is_read_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Motion {
    Copy,
    Fill,
    Load,
    Store,
    Atomic,
}

/// As the code states it, wherever the address may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AddressSpace {
    Generic,
    Global,
    Shared,
    Constant,
    Local,
    Parameter,
}

/// What an address is an offset from.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Root {
    #[default]
    Unknown,
    Parameter(usize),
    Global(String),
    LocalArray(String),
    /// A front end gives every variable a place in memory, which the optimizer soon takes away.
    LocalScalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    Width,
    Space,
    Alignment,
    Count,
    ReadOnly,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AccessChange {
    /// Where the accesses are now, and then where they were.
    pub places: Vec<Place>,
    /// Empty where an access has only been given another place.
    pub aspects: Vec<Aspect>,
    /// Of the accesses that are left.
    pub motions: Vec<Motion>,
    /// Whether they touch a local array alone.
    pub is_local: bool,
    pub message: String,
}

/// What LLVM says that it did not do, or had to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub source: Option<Span>,
    pub message: String,
}

/// Where the accesses of two builds come to differ for good.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parting {
    /// The next pass to change them in this build, and in the other.
    pub passes: [Option<String>; 2],
    pub message: String,
}

/// The changes of one access, each with the index of its step, and every place that it has had.
#[derive(Default)]
pub struct Lineage<'t> {
    pub changes: Vec<(usize, &'t AccessChange)>,
    places: BTreeSet<Place>,
    motions: Vec<Motion>,
    may_be_local: bool,
}

impl Lineage<'_> {
    /// A temporary, or the other half of `+=`, may have the same place.
    pub fn holds(&self, touch: &Touch) -> bool {
        touch.place.is_some_and(|own| self.places.contains(&own))
            && self.motions.contains(&touch.form.motion)
            && (self.may_be_local || !touch.is_local())
    }

    fn rests_on(&self, change: &AccessChange) -> bool {
        change.places.iter().any(|own| self.places.contains(own))
            && change.motions.iter().any(|own| self.motions.contains(own))
            && (self.may_be_local || !change.is_local)
    }
}

impl Touch {
    /// A copy has another end too.
    pub fn is_local(&self) -> bool {
        matches!(self.root, Root::LocalArray(_) | Root::LocalScalar)
            && self.form.motion != Motion::Copy
    }
}

impl Trace {
    pub fn place(&mut self, span: Span) -> Place {
        self.places.iter().position(|own| *own == span).unwrap_or_else(|| {
            self.places.push(span);
            self.places.len() - 1
        })
    }

    pub fn source_of(&self, change: &AccessChange) -> Option<&Span> {
        self.places.get(*change.places.first()?)
    }

    /// Goes backwards from the access that ends at `span`, through each that was merged into it.
    pub fn lineage(&self, span: &Span, direction: Direction, space: Space) -> Lineage<'_> {
        let motions = match direction {
            Direction::Load => vec![Motion::Load, Motion::Copy],
            Direction::Store => vec![Motion::Store, Motion::Copy, Motion::Fill],
            Direction::Atomic => vec![Motion::Atomic],
            Direction::Prefetch => Vec::new(),
        };
        let places = BTreeSet::from_iter(self.places.iter().position(|own| own == span));
        let may_be_local = matches!(space, Space::Local | Space::Unknown);
        let mut lineage = Lineage { changes: Vec::new(), places, motions, may_be_local };
        for (nth, step) in self.steps.iter().enumerate().rev() {
            let own = Vec::from_iter(step.changes.iter().filter(|own| lineage.rests_on(own)));
            lineage.places.extend(own.iter().flat_map(|own| &own.places));
            let told = own.into_iter().filter(|own| !own.aspects.is_empty());
            lineage.changes.extend(told.rev().map(|own| (nth, own)));
        }
        lineage.changes.reverse();
        lineage.changes.dedup_by(|a, b| (a.0, &a.1.message) == (b.0, &b.1.message));
        lineage
    }
}

impl Step {
    pub fn changes_of_note(&self) -> impl Iterator<Item = &AccessChange> {
        self.changes.iter().filter(|own| !own.aspects.is_empty())
    }

    /// With words for a name that doesn't speak for itself.
    pub fn title(&self) -> String {
        match self.name.ends_with("-isel") && self.name != "finalize-isel" {
            true => format!("instruction selection ({})", self.name),
            false => self.name.clone(),
        }
    }
}

impl AddressSpace {
    /// By LLVM's number, on which the two vendors agree as far as both have a space.
    pub fn numbered(number: u32, vendor: crate::target::Vendor) -> AddressSpace {
        match number {
            0 => AddressSpace::Generic,
            3 => AddressSpace::Shared,
            4 | 6 => AddressSpace::Constant,
            5 => AddressSpace::Local,
            7 => vendor.pick(AddressSpace::Shared, AddressSpace::Global),
            101.. => AddressSpace::Parameter,
            _ => AddressSpace::Global,
        }
    }
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["input", "optimizer", "ptxwatch", "back end", "machine", "ptxas"][*self as usize])
    }
}
