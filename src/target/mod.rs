//! The chips that ptxwatch knows, and what each can do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vendor {
    #[default]
    Nvidia,
    Amd,
}

/// What the counting rules need to know of a chip.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub vendor: Vendor,
    pub lanes: u32,
    /// The bytes that global memory is counted in: a sector, or a cache line.
    pub granule: u64,
}

struct Chip {
    name: &'static str,
    hardware: Hardware,
    /// The PTX version to emit, times ten: the first that has the chip's features, and at least 8.0.
    ptx_version: u8,
    /// The first LLVM major version that knows the chip and that PTX version.
    first_llvm: u32,
    /// The letters that may follow the name, as in `sm_90a`.
    variants: &'static str,
    widest_global_access: u64,
    /// AMD: whether a work-item's three indices share one register.
    packs_indices: bool,
    /// AMD: whether scratch memory is reached through a buffer descriptor.
    has_scratch_buffer: bool,
}

const NVIDIA: Hardware = Hardware { vendor: Vendor::Nvidia, lanes: 32, granule: 32 };

const fn nvidia(
    name: &'static str,
    ptx_version: u8,
    first_llvm: u32,
    variants: &'static str,
    widest_global_access: u64,
) -> Chip {
    Chip {
        name,
        hardware: NVIDIA,
        ptx_version,
        first_llvm,
        variants,
        widest_global_access,
        packs_indices: false,
        has_scratch_buffer: false,
    }
}

const fn amd(
    name: &'static str,
    lanes: u32,
    line: u64,
    packs_indices: bool,
    has_scratch_buffer: bool,
) -> Chip {
    let hardware = Hardware { vendor: Vendor::Amd, lanes, granule: line };
    Chip { hardware, packs_indices, has_scratch_buffer, ..nvidia(name, 0, 19, "", 16) }
}

const CHIPS: &[Chip] = &[
    nvidia("sm_70", 80, 19, "", 16),
    nvidia("sm_72", 80, 19, "", 16),
    nvidia("sm_75", 80, 19, "", 16),
    nvidia("sm_80", 80, 19, "", 16),
    nvidia("sm_86", 80, 19, "", 16),
    nvidia("sm_87", 80, 19, "", 16),
    nvidia("sm_89", 80, 19, "", 16),
    nvidia("sm_90", 80, 19, "a", 16),
    nvidia("sm_100", 88, 21, "af", 32),
    nvidia("sm_103", 88, 21, "af", 32),
    nvidia("sm_110", 90, 22, "af", 32),
    nvidia("sm_120", 88, 21, "af", 32),
    nvidia("sm_121", 88, 21, "af", 32),
    amd("gfx900", 64, 64, false, true),
    amd("gfx906", 64, 64, false, true),
    amd("gfx90a", 64, 64, true, true),
    amd("gfx942", 64, 128, true, false),
    amd("gfx1100", 32, 128, true, false),
];

/// A row of the chip table, with its variant letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch {
    row: usize,
    variant: Option<char>,
}

impl Vendor {
    pub fn default_arch(self) -> Arch {
        self.pick("sm_80", "gfx942").parse().expect("both are in the table")
    }

    pub fn triple(self) -> &'static str {
        self.pick("nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa")
    }

    pub fn assembly(self) -> &'static str {
        self.pick("PTX", "AMDGCN")
    }

    /// The vendor's word for the lanes that run together.
    pub fn warp(self) -> &'static str {
        self.pick("warp", "wave")
    }

    pub fn pick<T>(self, nvidia: T, amd: T) -> T {
        if self == Vendor::Nvidia { nvidia } else { amd }
    }
}

impl Default for Hardware {
    fn default() -> Self {
        NVIDIA
    }
}

impl Arch {
    pub fn all() -> impl Iterator<Item = Arch> + Clone {
        (0..CHIPS.len()).map(|row| Arch { row, variant: None })
    }

    pub fn hardware(self) -> Hardware {
        CHIPS[self.row].hardware
    }

    pub fn vendor(self) -> Vendor {
        self.hardware().vendor
    }

    /// `sm_90` for `sm_90a`.
    pub fn plain(self) -> Arch {
        Arch { variant: None, ..self }
    }

    /// The LLVM target feature that selects this chip's PTX version.
    pub fn ptx_feature(self) -> String {
        format!("+ptx{}", self.ptx_version())
    }

    pub fn ptx_version(self) -> u8 {
        CHIPS[self.row].ptx_version
    }

    pub fn packs_indices(self) -> bool {
        CHIPS[self.row].packs_indices
    }

    pub fn has_scratch_buffer(self) -> bool {
        CHIPS[self.row].has_scratch_buffer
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
        let variants = Arch::all().flat_map(|arch| {
            CHIPS[arch.row].variants.chars().map(move |v| Arch { variant: Some(v), ..arch })
        });
        Arch::all().chain(variants).find(|arch| arch.to_string() == name).ok_or_else(|| {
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
        f.write_str(CHIPS[self.row].name)?;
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
