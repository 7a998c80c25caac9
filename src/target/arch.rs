//! A chip, as flags and files name it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Vendor;
use super::chips::{CHIPS, Chip, Hardware};

/// A row of the chip table, with the letter that follows its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch {
    row: usize,
    suffix: Option<char>,
}

impl Arch {
    pub fn all() -> impl Iterator<Item = Arch> + Clone {
        (0..CHIPS.len()).map(|row| Arch { row, suffix: None })
    }

    pub fn chip(self) -> &'static Chip {
        &CHIPS[self.row]
    }

    pub fn hardware(self) -> Hardware {
        self.chip().hardware
    }

    /// The bytes of `__shared__` arrays of fixed size past which ptxas refuses a kernel.
    pub fn most_static_shared(self) -> Option<u64> {
        (self.vendor() == Vendor::Nvidia && self.suffix.is_none()).then_some(48 << 10)
    }

    pub fn vendor(self) -> Vendor {
        self.hardware().vendor
    }

    /// `sm_90` for `sm_90a`.
    pub fn plain(self) -> Arch {
        Arch { suffix: None, ..self }
    }

    /// Whether it runs machine code for `other`. NVIDIA's chips run that of earlier ones whose
    /// number differs only in its last digit.
    pub fn runs_code_of(self, other: Arch) -> bool {
        let major = |arch: Arch| numbered(arch.chip().name).map(|(_, number)| number / 10);
        let is_later =
            self.vendor() == Vendor::Nvidia && major(self) == major(other) && self.row > other.row;
        self.row == other.row || (is_later && other.suffix != Some('a'))
    }

    /// The LLVM target feature that selects this chip's PTX version.
    pub fn ptx_feature(self) -> String {
        format!("+ptx{}", self.chip().ptx_version)
    }
}

impl Default for Arch {
    fn default() -> Self {
        Vendor::Nvidia.default_arch()
    }
}

/// The prefix of a chip's name, and its number. AMD's numbers end in hexadecimal digits.
fn numbered(name: &str) -> Option<(&str, u32)> {
    match name.split_at_checked(3)? {
        ("gfx", digits) => Some(("gfx", u32::from_str_radix(digits, 16).ok()?)),
        (prefix, digits) => Some((prefix, digits.trim_end_matches(['a', 'f']).parse().ok()?)),
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        // `gfx90a:xnack-` names features that change no cost.
        let name = written.split(':').next().unwrap_or(written);
        let suffixed = Arch::all().flat_map(|arch| {
            arch.chip().suffixes.chars().map(move |v| Arch { suffix: Some(v), ..arch })
        });
        Arch::all().chain(suffixed).find(|arch| arch.to_string() == name).ok_or_else(|| {
            let distance = |chip: &Chip| {
                let ((prefix, number), (own_prefix, own)) = (numbered(name)?, numbered(chip.name)?);
                (prefix == own_prefix).then_some((number.abs_diff(own), chip.name))
            };
            let nearest = CHIPS.iter().filter_map(distance).min();
            let nearest =
                nearest.map_or(String::new(), |(_, chip)| format!("the nearest is {chip}, and "));
            let known: Vec<String> = Arch::all().map(String::from).collect();
            format!("unknown chip `{name}`; {nearest}the known ones are {}", known.join(", "))
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.chip().name)?;
        self.suffix.map_or(Ok(()), |letter| write!(f, "{letter}"))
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
