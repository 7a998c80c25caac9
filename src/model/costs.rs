//! What one kernel's memory instructions cost.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Add;
use std::sync::Arc;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use super::{
    AccessId, Checks, Dialect, Direction, Fate, Finding, Load, Measured, NOT_ANALYSED, OperandId,
    Pipeline, Provenance, Setting, Space, Time, Unit,
};
use crate::base::diagnostic::Span;
use crate::base::text::figure;
use crate::target::{Hardware, Isa};

#[derive(Clone, Serialize, Deserialize)]
pub struct Costs {
    /// The code that was counted.
    pub isa: Isa,
    /// If that is SASS which was assembled here, the costs of its PTX under the same launch.
    pub ptx: Option<Arc<Costs>>,
    /// Only machine code states them.
    pub registers: Option<u32>,
    /// The ptxas that was run, with its version and its flags.
    pub assembler: Option<String>,
    pub hardware: Hardware,
    pub dialect: Dialect,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub settings: Vec<Setting>,
    pub warps_run: u64,
    pub warps_total: u64,
    /// Those that the warps which ran executed.
    pub instructions: u64,
    pub is_cut_short: bool,
    /// A better answer is on its way.
    pub is_provisional: bool,
    /// In listing order.
    pub accesses: IndexVec<AccessId, Access>,
    /// For each unit, and for each space and direction.
    pub by_unit: Vec<Total>,
    pub by_kind: Vec<Total>,
    /// These are ranked by what their excess adds to the floor on time.
    pub by_instruction: Vec<Total>,
    pub by_expression: Vec<Total>,
    pub by_line: Vec<Total>,
    pub by_buffer: Vec<Total>,
    pub findings: Vec<Finding>,
    pub time: Time,
    /// The variables whose initial values were used.
    pub tables: Vec<String>,
    /// `None` where there is nothing to check, and in a first answer.
    pub checks: Option<Checks>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Certainty {
    Exact,
    Bounded,
    Unreached,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    pub operand: OperandId,
    /// In the build's assembly. For SASS that was assembled here it is the line of the PTX that it
    /// came from, or 0 if none.
    pub asm_line: u32,
    /// In the listing of such SASS.
    pub sass_line: Option<u32>,
    /// Of an instruction of SASS, in bytes from the start of its function.
    pub offset: Option<u32>,
    pub ir_line: Option<u32>,
    pub source: Option<Span>,
    pub text: String,
    pub direction: Direction,
    /// That which it reached, even if its address is generic.
    pub space: Space,
    pub unit: Unit,
    /// For each lane, or 0 where the code doesn't say.
    pub bytes: u32,
    pub certainty: Certainty,
    pub reason: Option<String>,
    /// The buffers whose contents would narrow its range, the nearest first.
    pub rests_on: Vec<Lack>,
    /// Whether it is a range only for want of a published rule, and its addresses show no waste.
    pub is_clean: bool,
    /// A counting rule that is taken for granted.
    pub assumption: Option<String>,
    /// Over the whole launch, with every branch on unknown data taken, and with none.
    pub requests: u64,
    pub requests_low: u64,
    /// Means per request.
    pub cost: Range,
    pub ideal: f64,
    /// What is shown: a range where it is not known how many bytes are moved.
    pub ideal_range: Range,
    pub buffers: Vec<String>,
    pub lanes_per_address: Option<u32>,
    /// The line of the access that is expected to take this one's place in the machine code.
    pub fused_into: Option<u32>,
    /// What did become of it, where there is SASS to show that.
    pub fate: Option<Fate>,
    pub is_spill: bool,
    pub measured: Option<Measured>,
    /// The time that its certain excess takes.
    pub wasted: Load,
    /// The warp with the most excess in one request.
    pub worst_warp: u64,
}

/// A buffer whose contents were not given.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Lack {
    /// As `--data` takes it.
    pub name: String,
    /// Of what the kernel loads from it.
    pub bytes: u32,
}

/// The sum of some accesses that have one unit, over the whole launch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Total {
    /// In listing order.
    pub accesses: Vec<AccessId>,
    pub space: Space,
    pub unit: Unit,
    pub buffer: Option<String>,
    pub requests: u64,
    pub cost: Range,
    pub ideal: f64,
    pub ideal_range: Range,
    pub excess: Range,
    /// Whether a loop of unknown length, an unseen function or a run that was cut short may add to
    /// it without bound.
    pub is_open: bool,
    /// Of `cost.high`, in the kernel's total for the unit.
    pub share: f64,
    /// Distinct sectors, in the mean warp.
    pub footprint: Option<Range>,
}

impl Costs {
    /// These costs, or those of their PTX, so that like can be compared with like.
    pub fn counted_in(self: &Arc<Self>, isa: Isa) -> Option<&Arc<Self>> {
        [Some(self), self.ptx.as_ref()].into_iter().flatten().find(|own| own.isa == isa)
    }

    /// Those of the build's own assembly.
    pub fn of_assembly(&self) -> &Costs {
        self.ptx.as_deref().unwrap_or(self)
    }

    /// The guesses that the figures rest on.
    pub fn assumptions(&self) -> Vec<String> {
        let whole = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
        let guesses =
            self.settings.iter().filter(|setting| setting.provenance == Provenance::Guess);
        guesses
            .map(|Setting { name, is_argument, is_data, value, .. }| match name.as_str() {
                _ if *is_data => format!("data {name} = {value} is a guess"),
                _ if *is_argument => format!("argument {name} = {value} is a guess"),
                "block" => format!("block {} is a guess", whole(self.block)),
                _ => format!("grid {} is a guess", whole(self.grid)),
            })
            .chain(BTreeSet::from_iter(
                self.accesses.iter().filter_map(|access| access.assumption.clone()),
            ))
            .chain(self.about_tables())
            .collect()
    }

    pub fn about_tables(&self) -> impl Iterator<Item = String> {
        self.tables.iter().map(|name| format!("`{name}` is taken to hold its initial values"))
    }

    /// The bytes of dynamic shared memory, if they were given.
    pub fn shared_bytes(&self) -> Option<u32> {
        let setting = self.settings.iter().find(|own| own.is_flag("shared"));
        setting?.value.parse().ok()
    }

    /// Of `block` or `grid`.
    pub fn provenance_of(&self, flag: &str) -> Option<&Provenance> {
        self.settings.iter().find(|own| own.is_flag(flag)).map(|own| &own.provenance)
    }

    pub fn launch_as_flags(&self) -> String {
        Vec::from_iter(self.settings.iter().map(Setting::as_flag)).join(" ")
    }

    /// A property on which all the accesses of a total agree.
    pub fn agreed<'a, T: PartialEq>(
        &'a self,
        total: &Total,
        property: impl Fn(&'a Access) -> T,
    ) -> Option<T> {
        let mut values = total.accesses.iter().map(|&index| property(&self.accesses[index]));
        values.next().filter(|first| values.all(|other| other == *first))
    }

    /// The source line of a total that has only one. The column is 0 if its accesses have several.
    pub fn span_of(&self, total: &Total) -> Option<Span> {
        let (file, line) = self
            .agreed(total, |access| access.source.as_ref().map(|span| (&span.file, span.line)))??;
        let column = self.agreed(total, |access| access.source.as_ref().map(|span| span.column));
        Some(Span::new(file, line, column.flatten().unwrap_or(0)))
    }

    /// The cost and the ideal of a total's mean request. Where its sum is a range, they are those
    /// of its instructions, which hold whichever requests happen.
    pub fn each_request(&self, total: &Total) -> (Range, Range) {
        let mean = |sum: Range, of: fn(&Access) -> Range| {
            let ranges = total.accesses.iter().map(|&index| of(&self.accesses[index]));
            let widest =
                |a: Range, b: Range| Range { low: a.low.min(b.low), high: a.high.max(b.high) };
            match sum.low == sum.high {
                true => sum.divided(total.requests.max(1) as f64),
                false => ranges.reduce(widest).unwrap_or_default(),
            }
        };
        (mean(total.cost, |own| own.cost), mean(total.ideal_range, |own| own.ideal_range))
    }

    /// A short name for the instructions of a total: `ld.global.b32 ×4`, or `3 loads`.
    pub fn label_of(&self, total: &Total) -> String {
        let space = self.agreed(total, |access| format!("{} ", access.space)).unwrap_or_default();
        match (
            total.accesses.len(),
            self.agreed(total, Access::opcode),
            self.agreed(total, |access| access.direction),
        ) {
            (1, Some(opcode), _) => opcode.to_owned(),
            (count, Some(opcode), _) => format!("{opcode} ×{count}"),
            (count, None, Some(direction)) => format!("{count} {space}{direction}s"),
            (count, None, None) => format!("{count} {space}accesses"),
        }
    }

    /// `128 sectors a warp (stock 256, ideal 64)`, for each unit. `twin` is the other pipeline's.
    pub fn summary(&self, twin: Option<(Pipeline, &Costs)>) -> Vec<String> {
        let describe = |total: &Total| {
            let (unit, cost, more) = (total.unit, self.per_warp(total.cost), total.or_more());
            let other = twin.filter(|(_, twin)| twin.isa == self.isa).map(|(pipeline, costs)| {
                let same_unit = costs.by_unit.iter().find(|other| other.unit == unit);
                (pipeline, same_unit.map_or(Range::default(), |other| costs.per_warp(other.cost)))
            });
            let other = other.filter(|(_, other)| other.to_string() != cost.to_string());
            let other =
                other.map_or(String::new(), |(pipeline, other)| format!("{pipeline} {other}, "));
            format!(
                "{cost}{more} {unit} a {} ({other}ideal {}{more})",
                self.warp(),
                self.per_warp(total.ideal_range)
            )
        };
        self.by_unit.iter().map(describe).collect()
    }

    /// The first warning. Without one, a note only if it says that silence is not to be trusted.
    pub fn top_finding(&self) -> Option<usize> {
        let warning = self.findings.iter().position(|own| !own.is_note);
        warning.or(self.findings.iter().position(|own| own.rule == super::NOT_ANALYSED))
    }

    pub fn waste_of(&self, accesses: &[AccessId]) -> Load {
        BTreeSet::from_iter(accesses).into_iter().map(|&own| self.accesses[own].wasted).sum()
    }

    pub fn is_analysed(&self) -> bool {
        self.findings.iter().all(|own| own.rule != NOT_ANALYSED)
    }

    pub fn warp(&self) -> &'static str {
        self.hardware.vendor.warp()
    }

    pub fn per_warp(&self, total: Range) -> Range {
        total.divided(self.warps_total as f64)
    }

    /// How much of the launch was run, in words.
    pub fn coverage(&self) -> String {
        let (run, total) = (
            crate::base::text::grouped(self.warps_run),
            crate::base::text::counted(self.warps_total, self.warp()),
        );
        let ran = if self.warps_run < self.warps_total {
            format!("sampled {run} of {total}")
        } else {
            total
        };
        if self.is_cut_short && !self.is_provisional { format!("{ran}, cut short") } else { ran }
    }
}

impl Access {
    /// The instruction's name with its modifiers.
    pub fn opcode(&self) -> &str {
        super::opcode(&self.text)
    }

    /// Its line in the listing of the code that was counted.
    pub fn code_line(&self) -> u32 {
        self.sass_line.unwrap_or(self.asm_line)
    }

    /// Its cost over the whole launch.
    pub fn total(&self) -> Range {
        let (least, most) = (self.requests_low as f64, self.requests as f64);
        Range { low: least * self.cost.low, high: most * self.cost.high }
    }

    /// What the figures alone don't say.
    pub fn remark(&self) -> Option<String> {
        if let Some(line) = self.fused_into {
            return Some(format!("ptxas fuses it into PTX line {line}"));
        }
        let most = if self.certainty == Certainty::Bounded { "up to " } else { "" };
        let crowd = self
            .lanes_per_address
            .filter(|&lanes| lanes > 1)
            .map(|lanes| format!("{most}{lanes} lanes on one address"));
        let unreached = (self.certainty == Certainty::Unreached)
            .then(|| "not reached in this launch".to_owned());
        let spill = self.is_spill.then(|| "a spilled register".to_owned());
        [spill, crowd, self.reason.clone().or(unreached), self.assumption.clone()]
            .into_iter()
            .flatten()
            .reduce(|a, b| format!("{a}; {b}"))
    }

    /// How many times its ideal the access certainly costs.
    pub fn waste(&self) -> f64 {
        if self.ideal > 0.0 { self.cost.low / self.ideal } else { 0.0 }
    }
}

impl Total {
    /// Adds other accesses of the same unit. Their footprints may overlap, so it then has none.
    pub fn include(&mut self, other: &Total) {
        self.accesses.extend(&other.accesses);
        self.buffer.take_if(|own| Some(&*own) != other.buffer.as_ref());
        (self.requests, self.ideal) = (self.requests + other.requests, self.ideal + other.ideal);
        (self.cost, self.excess) = (self.cost + other.cost, self.excess + other.excess);
        self.ideal_range = self.ideal_range + other.ideal_range;
        (self.share, self.is_open) = (self.share + other.share, self.is_open || other.is_open);
        self.footprint = None;
    }

    /// The sign that follows a figure which is no upper bound.
    pub fn or_more(&self) -> &'static str {
        if self.is_open { "+" } else { "" }
    }

    /// How many times its ideal the total certainly costs.
    pub fn waste(&self) -> f64 {
        if self.ideal > 0.0 { 1.0 + self.excess.low / self.ideal } else { 0.0 }
    }
}

impl Range {
    pub fn divided(self, by: f64) -> Range {
        Range { low: self.low / by, high: self.high / by }
    }
}

impl Add for Range {
    type Output = Range;

    fn add(self, other: Range) -> Range {
        Range { low: self.low + other.low, high: self.high + other.high }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (low, high) = (figure(self.low), figure(self.high));
        f.pad(&if low == high { low } else { format!("{low}–{high}") })
    }
}
