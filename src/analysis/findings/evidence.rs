//! What the rules look at.

use std::collections::HashMap;

use super::traces::{Sample, Traces};
use super::{Needs, Registers, Remedy, Rule, Term};
use crate::analysis::cost;
use crate::analysis::measure::Effort;
use crate::lir::operands::Attributes;
use crate::lir::{Address, BlockId, Loop, Op, Program, Step};
use crate::model::{
    Access, AccessId, Build, Costs, Finding, IrAccess, IrFacts, Kernel, Listing, Provenance, Space,
    Total,
};
use crate::sim::Launch;
use crate::sim::check::Fault;
use crate::target::Vendor;

/// What is known of a kernel before it runs.
pub struct Code<'a> {
    pub build: &'a Build,
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    /// That which the program's lines are of.
    pub listing: &'a Listing,
    /// Only machine code has any.
    pub registers: Option<Registers>,
    pub ir: &'a IrFacts,
    /// Empty until other builds have been tried.
    pub remedies: &'a [Remedy],
    /// Its races and overruns, each with its block. A first answer has none.
    pub faults: &'a [(u64, Fault)],
    pub needs: Needs,
}

pub struct Evidence<'a> {
    pub build: &'a Build,
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    pub listing: &'a Listing,
    pub registers: Option<Registers>,
    pub ir: &'a IrFacts,
    pub remedies: &'a [Remedy],
    pub faults: &'a [(u64, Fault)],
    pub needs: Needs,
    pub launch: &'a Launch,
    pub costs: &'a Costs,
    pub(super) effort: Effort,
    pub(super) traces: Traces,
    /// For each access, its first site. Those that made no request have none.
    sites: HashMap<AccessId, usize>,
    steps: HashMap<usize, Located<'a>>,
}

/// The step of a site.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub block: BlockId,
    pub index: usize,
    pub step: &'a Step,
    pub at: Address,
}

impl<'a> Evidence<'a> {
    pub fn new(
        Code { build, kernel, program, listing, registers, ir, remedies, faults, needs }: Code<'a>,
        launch: &'a Launch,
        costs: &'a Costs,
        sites: HashMap<AccessId, usize>,
        effort: Effort,
    ) -> Self {
        let mut steps = HashMap::new();
        for (block, own) in program.blocks.iter().enumerate() {
            for (index, step) in own.steps.iter().enumerate() {
                if let Op::Access { site, at, .. } = step.op {
                    steps.insert(site, Located { block, index, step, at });
                }
            }
        }
        let worst =
            costs.by_expression.iter().map(|total| costs.accesses[total.accesses[0]].worst_warp);
        Evidence {
            build,
            kernel,
            program,
            listing,
            registers,
            launch,
            costs,
            ir,
            remedies,
            faults,
            needs,
            effort,
            traces: Traces::record(program, launch, worst, effort),
            sites,
            steps,
        }
    }

    /// Each source expression's total, with its first access. Its accesses share their span, space,
    /// direction and buffers, but may differ in width.
    pub(super) fn expressions(&self) -> impl Iterator<Item = (&'a Total, &'a Access)> {
        self.costs
            .by_expression
            .iter()
            .map(|total| (total, &self.costs.accesses[total.accesses[0]]))
    }

    pub(super) fn site(&self, access: AccessId) -> usize {
        self.sites[&access]
    }

    /// What the decoder says of an access.
    pub(super) fn attributes(&self, access: &Access) -> Attributes {
        self.program.sites[self.program.operands[access.operand][0]].attributes
    }

    /// The IR instructions that an access came from, with `None` for one that is no access.
    pub(super) fn ir_of(&self, access: &Access) -> impl Iterator<Item = Option<&'a IrAccess>> {
        let line = self.build.asm.line(access.asm_line);
        line.into_iter().flat_map(|line| &line.origins).map(|number| self.ir.accesses.get(number))
    }

    /// The alignment that the IR states for an access.
    pub(super) fn stated_alignment(&self, access: &Access) -> Option<u32> {
        self.ir_of(access).find_map(|origin| origin?.alignment)
    }

    /// Of `block` or `grid`.
    pub(super) fn is_guessed(&self, flag: &str) -> bool {
        self.costs.provenance_of(flag) == Some(&Provenance::Guess)
    }

    pub(super) fn says(&self, term: Term) -> &'static str {
        self.costs.dialect.says(term)
    }

    pub(super) fn vendor(&self) -> Vendor {
        self.program.hardware.vendor
    }

    /// How the addresses of an access are counted.
    pub(super) fn rule(&self, access: AccessId) -> cost::Rule {
        cost::Rule::new(
            &self.program.sites[self.site(access)],
            self.costs.accesses[access].space,
            self.program.hardware,
        )
    }

    /// The accesses that made requests, in listing order.
    pub(super) fn reached(&self) -> impl Iterator<Item = (AccessId, &'a Access)> {
        self.costs.accesses.iter_enumerated().filter(|(index, _)| self.sites.contains_key(index))
    }

    pub(super) fn located(&self, access: AccessId) -> Located<'a> {
        self.steps[&self.site(access)]
    }

    pub(super) fn samples(&self, access: AccessId) -> impl Iterator<Item = &Sample> + Clone {
        let space = self.costs.accesses[access].space;
        self.traces.samples[self.site(access)].iter().filter(move |sample| sample.space == space)
    }

    /// The sampled request of these accesses with the most excess.
    pub(super) fn worst(&self, accesses: &[AccessId]) -> Option<&Sample> {
        accesses
            .iter()
            .flat_map(|&access| self.samples(access))
            .min_by_key(|sample| std::cmp::Reverse(sample.excess))
    }

    /// Whether another expression moves far more of the buffer, and well, as a tile's inside does
    /// beside its halo.
    pub(super) fn is_edge(&self, accesses: &[AccessId]) -> bool {
        let all = accesses.iter().map(|&id| &self.costs.accesses[id]);
        let useful: f64 = all.map(|own| own.ideal * own.requests as f64).sum();
        let first = &self.costs.accesses[accesses[0]];
        self.expressions().any(|(other, own)| {
            (&own.buffers, own.direction) == (&first.buffers, first.direction)
                && own.buffers.len() == 1
                && other.waste() < 2.0
                && other.ideal >= 4.0 * useful
        })
    }

    pub(super) fn innermost_loop(&self, access: AccessId) -> Option<Loop> {
        let block = self.located(access).block;
        self.program
            .loops
            .iter()
            .copied()
            .filter(|cycle| cycle.contains(block))
            .min_by_key(|cycle| cycle.latch - cycle.header)
    }

    /// `line 12`, for a line of the program.
    pub(super) fn line_of(&self, asm_line: u32) -> String {
        let source = self.listing.line(asm_line).and_then(|line| line.source.as_ref());
        source.map_or(format!("{} line {asm_line}", self.program.isa), |span| {
            format!("line {}", span.line)
        })
    }

    /// The line of the source that a line of the program comes from.
    pub(super) fn source_text(&self, asm_line: u32) -> Option<&'a str> {
        let span = self.listing.line(asm_line)?.source.as_ref()?;
        let source = self.build.sources.iter().find(|own| own.path == span.file)?;
        source.text.line(span.line)
    }

    pub(super) fn finding(
        &self,
        rule: &Rule,
        accesses: &[AccessId],
        message: String,
        fix: impl Into<String>,
    ) -> Finding {
        rule.finding(self.costs, accesses, message, fix.into())
    }
}

/// `` `src` ``, or `global memory` for an access to no one buffer.
pub fn target(access: &Access) -> String {
    match &access.buffers[..] {
        [buffer] => format!("`{buffer}`"),
        _ if access.space == Space::Unknown => "memory".to_owned(),
        _ => format!("{} memory", access.space),
    }
}
