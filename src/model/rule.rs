//! The kinds of finding, which flags and comments name by id.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// The ids, which are these names in kebab case, are fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
pub enum Rule {
    SplitCopy,
    NotVectorized,
    Uncoalesced,
    UnalignedRun,
    MisalignedAddress,
    BankConflict,
    LocalMemory,
    GenericAddress,
    ReadOnlyPath,
    DivergentUniform,
    WidenedLoad,
    CasLoop,
    AtomicContention,
    RepeatedAccess,
    NotAnalysed,
}

impl Rule {
    pub fn is_note(self) -> bool {
        matches!(
            self,
            Rule::UnalignedRun | Rule::ReadOnlyPath | Rule::WidenedLoad | Rule::NotAnalysed
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no rule is hidden").get_name())
    }
}
