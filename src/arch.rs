//! The chips that ptxwatch knows, and what each can do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

struct Chip {
    number: u16,
    /// The PTX version to emit, times ten: the first that has the chip's features, and at least 8.0.
    ptx_version: u8,
    /// The first LLVM major version that knows the chip and that PTX version.
    first_llvm: u32,
    /// The letters that may follow the name, as in `sm_90a`.
    variants: &'static str,
    widest_global_access: u64,
}

const fn chip(number: u16, ptx: u8, llvm: u32, variants: &'static str, widest: u64) -> Chip {
    Chip { number, ptx_version: ptx, first_llvm: llvm, variants, widest_global_access: widest }
}

const CHIPS: &[Chip] = &[
    chip(70, 80, 19, "", 16),
    chip(72, 80, 19, "", 16),
    chip(75, 80, 19, "", 16),
    chip(80, 80, 19, "", 16),
    chip(86, 80, 19, "", 16),
    chip(87, 80, 19, "", 16),
    chip(89, 80, 19, "", 16),
    chip(90, 80, 19, "a", 16),
    chip(100, 88, 21, "af", 32),
    chip(103, 88, 21, "af", 32),
    chip(110, 90, 22, "af", 32),
    chip(120, 88, 21, "af", 32),
    chip(121, 88, 21, "af", 32),
];

/// A row of the chip table, with its variant letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch {
    row: usize,
    variant: Option<char>,
}

impl Arch {
    /// The LLVM target feature that selects this chip's PTX version.
    pub fn ptx_feature(self) -> String {
        format!("+ptx{}", self.ptx_version())
    }

    pub fn ptx_version(self) -> u8 {
        CHIPS[self.row].ptx_version
    }

    pub fn first_llvm(self) -> u32 {
        CHIPS[self.row].first_llvm
    }

    /// The most bytes that one lane can move to or from global memory in one instruction.
    pub fn widest_global_access(self) -> u64 {
        CHIPS[self.row].widest_global_access
    }
}

impl Default for Arch {
    fn default() -> Self {
        "sm_80".parse().expect("sm_80 is in the table")
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let plain = (0..CHIPS.len()).map(|row| Arch { row, variant: None });
        let variants = plain.clone().flat_map(|arch| {
            CHIPS[arch.row].variants.chars().map(move |v| Arch { variant: Some(v), ..arch })
        });
        plain.clone().chain(variants).find(|arch| arch.to_string() == name).ok_or_else(|| {
            let known: Vec<String> = plain.map(String::from).collect();
            format!("unknown chip `{name}`; the known ones are {}", known.join(", "))
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", CHIPS[self.row].number)?;
        self.variant.map_or(Ok(()), |letter| write!(f, "{letter}"))
    }
}

impl TryFrom<String> for Arch {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> String {
        arch.to_string()
    }
}
