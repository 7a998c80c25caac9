//! The words for memory that every layer shares.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::target::Vendor;

/// A bit for each lane.
pub type Mask = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Space {
    Global,
    Shared,
    Local,
    Const,
    /// Global memory, read once for a wave through AMD's scalar cache.
    Scalar,
    Unknown,
    /// The memory of the tensor cores, from sm_100.
    Tensor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Direction {
    Load,
    Store,
    Atomic,
    Prefetch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Unit {
    Sectors,
    Lines,
    Wavefronts,
    Passes,
    /// Of AMD's scalar cache, which are never added to those of the vector cache.
    ScalarLines,
}

impl Unit {
    pub fn of(space: Space, vendor: Vendor) -> Unit {
        match space {
            Space::Shared | Space::Tensor => vendor.pick(Unit::Wavefronts, Unit::Passes),
            Space::Scalar => Unit::ScalarLines,
            Space::Const => vendor.pick(Unit::Passes, Unit::Lines),
            Space::Global | Space::Local | Space::Unknown => {
                vendor.pick(Unit::Sectors, Unit::Lines)
            }
        }
    }

    pub fn one(self) -> &'static str {
        ["sector", "line", "wavefront", "pass", "scalar line"][self as usize]
    }

    /// `1 sector`, or `4–32 sectors`.
    pub fn after(self, count: impl fmt::Display) -> String {
        match count.to_string().as_str() {
            "1" => format!("1 {}", self.one()),
            count => format!("{count} {self}"),
        }
    }

    /// Whether it counts granules of global memory, which a warp may ask for more than once.
    pub fn has_footprint(self) -> bool {
        matches!(self, Unit::Sectors | Unit::Lines)
    }
}

/// These print as their names in lower case.
macro_rules! display_in_lower_case {
    ($($kind:ty),*) => {$(
        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
display_in_lower_case!(Space, Direction);

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["sectors", "lines", "wavefronts", "passes", "scalar lines"][*self as usize])
    }
}
