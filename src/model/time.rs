//! The floor on a launch's time, the unit that sets it, and how full the multiprocessors are.

use std::fmt;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::base::text::figure;

/// Two floors that differ by less than this share are a tie.
pub const TIE: f64 = 0.02;

/// A part of a GPU that has a peak rate. Of two with one floor, the later is named as the bound.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Resource {
    Issue,
    Special,
    Tensor,
    Fp64,
    Fp32,
    L1,
    L2,
    Dram,
}

impl Resource {
    pub const ALL: [Resource; 8] = {
        use Resource::*;
        [Issue, Special, Tensor, Fp64, Fp32, L1, L2, Dram]
    };

    /// As the JSON has it.
    pub fn key(self) -> &'static str {
        ["issue", "special", "tensor", "fp64", "fp32", "l1", "l2", "dram"][self as usize]
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            "issue",
            "special functions",
            "tensor cores",
            "FP64",
            "FP32",
            "L1 and shared",
            "L2",
            "DRAM",
        ];
        f.pad(names[*self as usize])
    }
}

/// Seconds on each resource.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Load(pub [f64; 8]);

impl Load {
    pub fn on(self, resource: Resource) -> f64 {
        self.0[resource as usize]
    }

    pub fn less(self, other: Load) -> Load {
        Load(std::array::from_fn(|nth| self.0[nth] - other.0[nth]))
    }

    pub fn most(self) -> f64 {
        self.0.into_iter().fold(0.0, f64::max)
    }
}

impl Sum for Load {
    fn sum<I: Iterator<Item = Load>>(loads: I) -> Load {
        loads.fold(Load::default(), |a, b| Load(std::array::from_fn(|nth| a.0[nth] + b.0[nth])))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    Warps,
    Blocks,
    Registers,
    Shared,
}

impl Limit {
    /// As the JSON has it.
    pub fn key(self) -> &'static str {
        ["warps", "blocks", "registers", "shared"][self as usize]
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Occupancy {
    pub percent: f64,
    /// 0 if the kernel cannot be launched.
    pub blocks: u32,
    pub limit: Limit,
}

impl fmt::Display for Occupancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", figure(self.percent))?;
        match self.limit {
            _ if self.percent == 100.0 => Ok(()),
            Limit::Shared => f.write_str(", by shared memory"),
            Limit::Warps | Limit::Blocks => f.write_str(", by the block's size"),
            Limit::Registers => f.write_str(", by registers"),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Time {
    pub gpu: String,
    pub sms: u32,
    /// In bytes a second.
    pub dram_rate: f64,
    pub floors: Load,
    /// Distinct, over the whole launch.
    pub bytes_read: f64,
    pub bytes_written: f64,
    /// Whether a launch that is repeated may find all its data in the cache.
    pub fits_in_cache: bool,
    pub is_guessed: bool,
    /// `None` where the registers or the size of dynamic shared memory are not known.
    pub occupancy: Option<Occupancy>,
    pub measured_seconds: Option<f64>,
}

/// `1.35 ms`. It is rounded down, so that a floor stays one.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or(units[3]);
    let amount = seconds / size;
    let scale = if amount < 10.0 {
        100.0
    } else if amount < 100.0 {
        10.0
    } else {
        1.0
    };
    format!("{} {unit}", figure((amount * scale + 1e-9).floor() / scale))
}

impl Time {
    pub fn floor(&self) -> f64 {
        self.floors.most()
    }

    pub fn bound(&self) -> Resource {
        let floor = self.floor();
        Resource::ALL
            .into_iter()
            .rfind(|&own| self.floors.on(own) >= floor)
            .unwrap_or(Resource::Dram)
    }

    pub fn bound_without(&self, waste: Load) -> Resource {
        Time { floors: self.floors.less(waste), ..Time::default() }.bound()
    }

    /// How far the floor would fall without `waste`.
    pub fn gain(&self, waste: Load) -> f64 {
        self.floor() - self.floors.less(waste).most()
    }

    /// By what it adds to the floor, and then by what it adds to any resource. Rounding keeps sums
    /// that are equal from being told apart.
    pub fn weight(&self, waste: Load) -> [u64; 2] {
        [self.gain(waste), waste.most()]
            .map(|seconds| (seconds / self.floor().max(1e-15) * 1e9).round() as u64)
    }

    pub fn at_least(&self) -> String {
        format!("≥ {}", duration(self.floor()))
    }

    /// `≥ 1.35 ms on A100, bound by DRAM · occupancy 50%, by registers`.
    pub fn headline(&self) -> String {
        let guess = if self.is_guessed { " for a guessed launch" } else { "" };
        let mut text =
            format!("{} on {}{guess}, bound by {}", self.at_least(), self.gpu, self.bound());
        text.extend(self.measured_seconds.map(|own| format!(" · measured {}", duration(own))));
        text.extend(self.occupancy.map(|own| format!(" · occupancy {own}")));
        text
    }

    /// Each resource that has work, the busiest first.
    pub fn details(&self) -> String {
        let mut busy = Vec::from_iter(
            Resource::ALL.into_iter().rev().filter(|&own| self.floors.on(own) > 0.0),
        );
        busy.sort_by(|&a, &b| self.floors.on(b).total_cmp(&self.floors.on(a)));
        let floors = busy.iter().map(|&own| format!("{own} ≥ {}", duration(self.floors.on(own))));
        let is_beatable =
            self.fits_in_cache && self.bound() == Resource::Dram && self.floor() > 0.0;
        let caveat = is_beatable
            .then(|| "its data fits in L2, so a repeated launch may beat DRAM's".to_owned());
        Vec::from_iter(floors.chain(caveat)).join(" · ")
    }
}
