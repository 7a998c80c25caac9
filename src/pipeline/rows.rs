//! Tallies to rows: one for each memory instruction and space, with the reason for any uncertainty.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::lacks::Lacks;
use crate::analysis::cost;
use crate::analysis::launch::shown_name;
use crate::analysis::measure::{Measurement, Stream, Tally, Uncertainty};
use crate::asm::sass::INSTRUCTION_BYTES;
use crate::base::names;
use crate::lir::address::Buffer;
use crate::lir::{Program, Shape, Site};
use crate::model::{
    Access, AccessId, Build, Certainty, Direction, Kernel, Listing, Load, Range, Space, Unit,
    opcode,
};
use crate::target::Isa;

/// Puts a program's numbers into the user's words.
pub struct Names<'a> {
    pub build: &'a Build,
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    /// That which the program's lines are of.
    pub listing: &'a Listing,
}

/// What one row did to one buffer.
pub struct Part<'m> {
    pub access: AccessId,
    pub stream: Stream,
    pub buffer: Option<String>,
    pub tally: &'m Tally,
    /// Whether it may do any amount more than its tally.
    pub is_open: bool,
}

impl Names<'_> {
    /// Whether the program is SASS that was made of the build's PTX.
    pub fn is_assembled(&self) -> bool {
        self.program.isa != self.build.isa
    }

    /// The line of the build's assembly that a site is, or came from. A spill came from none.
    pub fn asm_line(&self, site: &Site) -> u32 {
        let origin = || self.listing.line(site.line)?.origins.first().copied();
        match (self.is_assembled(), site.attributes.is_spill) {
            (false, _) => site.line,
            (true, false) => origin().unwrap_or(0),
            (true, true) => 0,
        }
    }

    pub fn buffer(&self, buffer: Buffer) -> String {
        match buffer {
            Buffer::Argument(index) => {
                let name = shown_name(&self.program.arguments[index], self.kernel);
                if name.starts_with(|c: char| c.is_ascii_digit()) {
                    format!("arg {name}")
                } else {
                    name
                }
            }
            Buffer::Global(index) => names::variable(&self.program.globals[index]),
            Buffer::Variable(index) => names::variable(&self.program.variables[index].symbol),
        }
    }

    /// The unknown `noun` that the instruction at `asm_line` gives: `index loaded at line 12`.
    fn unknown(&self, noun: &str, asm_line: u32) -> String {
        let Some(line) = self.listing.line(asm_line) else {
            return match self.program.isa {
                Isa::Sass => {
                    format!("{noun} in a register whose value is not followed")
                }
                _ => format!("{noun} in a register that was never set"),
            };
        };
        let span = match &line.source {
            Some(span)
                if self.kernel.source.as_ref().is_some_and(|home| home.file == span.file) =>
            {
                format!("line {}", span.line)
            }
            Some(span) => {
                format!("{}:{}", span.file.file_name().unwrap_or_default().display(), span.line)
            }
            None => format!("{} line {asm_line}", self.program.isa),
        };
        let is_call = self.program.calls.iter().any(|call| call.line == asm_line);
        let site = self.program.sites.iter().find(|site| site.line == asm_line);
        match site.map(|site| site.direction) {
            _ if is_call => format!("{noun} from the call at {span}"),
            Some(Direction::Load) => format!("{noun} loaded at {span}"),
            Some(Direction::Atomic) => format!("{noun} from the atomic at {span}"),
            _ => format!("{noun} from `{}` at {span}", opcode(&line.text)),
        }
    }

    fn reason(&self, tally: &Tally, is_cut_short: bool) -> Option<String> {
        let reasons = [
            tally.uncertainty.map(|uncertainty| match uncertainty {
                Uncertainty::Address(line) => self.unknown("index", line),
                Uncertainty::Base(line) => {
                    format!("{}, so its alignment is unknown", self.unknown("base", line))
                }
                Uncertainty::Caveat(caveat) => caveat.to_owned(),
            }),
            tally.open_loop.map(|line| {
                format!(
                    "its loop ends on {}, so there may be more requests",
                    self.unknown("data", line)
                )
            }),
            tally
                .open_branch
                .filter(|&line| Some(line) != tally.open_loop)
                .map(|line| format!("under a branch on {}", self.unknown("data", line))),
            (tally.margin.cost > 0.0).then(|| {
                let percent = (100.0 * tally.margin.cost / tally.high).max(0.1);
                format!("the sample may be {percent:.1}% off; --all-warps counts every warp")
            }),
            is_cut_short.then(|| "the run was cut short, so there may be more requests".to_owned()),
        ];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// The row of a site that made no request.
    fn idle(&self, site: &Site, space: Space) -> Access {
        let line = self.listing.line(site.line).cloned().unwrap_or_default();
        let asm_line = self.asm_line(site);
        let code = line.text.split(self.program.isa.comment()).next().unwrap_or_default();
        Access {
            operand: site.operand,
            asm_line,
            sass_line: self.is_assembled().then_some(site.line),
            offset: (self.program.isa == Isa::Sass)
                .then(|| site.statement as u32 * INSTRUCTION_BYTES),
            ir_line: self.build.asm.line(asm_line).and_then(|own| own.origins.first().copied()),
            source: line.source,
            text: code.split_whitespace().collect::<Vec<_>>().join(" "),
            direction: site.direction,
            space,
            unit: Unit::of(space, self.program.hardware.vendor),
            assumption: cost::assumption(site, space, self.program.hardware).map(str::to_owned),
            bytes: site.bytes,
            certainty: Certainty::Unreached,
            reason: None,
            rests_on: Vec::new(),
            is_clean: false,
            requests: 0,
            requests_low: 0,
            cost: Range::default(),
            ideal: 0.0,
            ideal_range: Range::default(),
            buffers: Vec::new(),
            lanes_per_address: None,
            fused_into: site.fused_into.map(|carrier| self.program.sites[carrier].line),
            fate: None,
            is_spill: site.attributes.is_spill && space == Space::Local,
            measured: None,
            wasted: Load::default(),
            worst_warp: 0,
        }
    }
}

pub fn of<'m>(
    names: &Names<'_>,
    measured: &'m Measurement,
    lacks: &Lacks<'_>,
    is_whole: bool,
) -> (IndexVec<AccessId, Access>, Vec<Part<'m>>) {
    let sites = &names.program.sites;
    let mut accesses: IndexVec<AccessId, Access> = IndexVec::new();
    let mut parts: Vec<Part<'m>> = Vec::new();
    for copies in &names.program.operands {
        let mut by_space: BTreeMap<Space, Vec<(usize, &Tally)>> = BTreeMap::new();
        for &site in copies {
            measured.tallies[site]
                .iter()
                .for_each(|tally| by_space.entry(tally.space).or_default().push((site, tally)));
        }
        if by_space.is_empty() {
            let site = &sites[copies[0]];
            let mut row = names.idle(site, site.space.unwrap_or(Space::Unknown));
            let carrier = site.fused_into.map(|carrier| sites[carrier].operand);
            match carrier.and_then(|carrier| accesses.iter().rfind(|own| own.operand == carrier)) {
                Some(carrier) => {
                    (row.certainty, row.reason) = (carrier.certainty, carrier.reason.clone())
                }
                None if measured.is_cut_short => {
                    row.reason = Some("not reached before the run was cut short".to_owned())
                }
                None if !is_whole => {
                    row.reason = Some("not reached by any warp of the sample".to_owned())
                }
                None => {}
            }
            accesses.push(row);
        }
        for (space, tallies) in by_space {
            let first_part = parts.len();
            let mut sum = tallies[0].1.clone();
            tallies[1..].iter().for_each(|(_, tally)| sum.add(tally));
            parts.extend(tallies.iter().map(|&(site, tally)| Part {
                access: accesses.next_idx(),
                stream: (site, space, tally.buffer),
                buffer: tally.buffer.map(|buffer| names.buffer(buffer)),
                tally,
                is_open: tally.open_loop.is_some() || sites[site].shape == Shape::UNSEEN_CALL,
            }));
            let mut buffers: Vec<String> =
                parts[first_part..].iter().filter_map(|part| part.buffer.clone()).collect();
            let seconds = tallies.iter().filter_map(|(_, tally)| tally.second_buffer);
            buffers.extend(seconds.map(|buffer| names.buffer(buffer)));
            buffers.sort();
            buffers.dedup();
            let ((low, high), reason) = (sum.mean(), names.reason(&sum, measured.is_cut_short));
            let (rests_on, advice) = lacks.of(&sum);
            let reason =
                reason.map(|own| advice.map_or(own.clone(), |advice| format!("{own}; {advice}")));
            accesses.push(Access {
                rests_on,
                is_clean: matches!(sum.uncertainty, Some(Uncertainty::Caveat(_)))
                    && low <= sum.ideal_high / sum.requests.max(1.0),
                certainty: if reason.is_some() { Certainty::Bounded } else { Certainty::Exact },
                reason,
                requests: sum.request_range().1,
                requests_low: sum.request_range().0,
                cost: Range { low, high },
                ideal: sum.ideal / sum.requests.max(1.0),
                ideal_range: Range { low: sum.ideal_low, high: sum.ideal_high }
                    .divided(sum.requests.max(1.0)),
                buffers,
                lanes_per_address: (sum.crowd > 0).then_some(sum.crowd),
                worst_warp: sum.worst.1,
                ..names.idle(&sites[tallies[0].0], space)
            });
        }
    }
    (accesses, parts)
}
