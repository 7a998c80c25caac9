//! The JSON format of `docs/json.md`. It has types of its own, so that no rename inside changes it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{FileReport, KernelReport};
use crate::analysis::findings::RULES;
use crate::base::diagnostic::Span;
use crate::model::{self, Agreement, Certainty, Costs, Fate, Provenance, Setting, Unit};
use crate::target::Isa;

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    schema: u32,
    file: String,
    arch: String,
    compiler: &'a str,
    pipeline: String,
    built_with: &'a BTreeMap<String, String>,
    rules: Vec<String>,
    kernels: Vec<Kernel<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    listed_kernels: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    display_name: &'a str,
}

#[derive(Serialize)]
struct Kernel<'a> {
    name: &'a str,
    display_name: &'a str,
    launch: Launch,
    arguments: Vec<Argument<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data: Vec<Data<'a>>,
    assumptions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<Checks<'a>>,
    warps: Warps,
    accesses: Vec<Access<'a>>,
    totals: Vec<Total<'a>>,
    lines: Vec<Total<'a>>,
    expressions: Vec<Total<'a>>,
    buffers: Vec<Total<'a>>,
    findings: Vec<Finding<'a>>,
    summary: Summary<'a>,
    costs_from: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    why_ptx: Option<&'a str>,
    machine: Option<Machine<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ptx_findings: Option<Vec<Finding<'a>>>,
}

#[derive(Serialize)]
struct Machine<'a> {
    registers: Option<u32>,
    warps: Warps,
    assembler: Option<&'a str>,
    accesses: Vec<Access<'a>>,
    totals: Vec<Total<'a>>,
}

#[derive(Serialize)]
struct Launch {
    grid: [u32; 3],
    block: [u32; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    shared: Option<u32>,
}

#[derive(Serialize)]
struct Argument<'a> {
    name: &'a str,
    position: &'a str,
    value: &'a str,
    guessed: bool,
}

#[derive(Serialize)]
struct Data<'a> {
    name: &'a str,
    source: &'a str,
}

#[derive(Serialize)]
struct Checks<'a> {
    blocks_run: u64,
    blocks_total: u64,
    limits: &'a [String],
}

#[derive(Serialize)]
struct Summary<'a> {
    gpu: &'a str,
    floor_seconds: f64,
    bound: &'static str,
    floors: BTreeMap<&'static str, f64>,
    guessed: bool,
    bytes_read: u64,
    bytes_written: u64,
    fits_in_l2: bool,
    occupancy: Option<Occupancy>,
    measured_seconds: Option<f64>,
}

#[derive(Serialize)]
struct Occupancy {
    percent: Number,
    blocks_per_sm: u32,
    limited_by: &'static str,
}

#[derive(Serialize)]
struct Warps {
    run: u64,
    total: u64,
    truncated: bool,
    instructions: u64,
}

#[derive(Serialize)]
pub(super) struct Source {
    file: String,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct Range {
    low: Number,
    high: Number,
}

/// Whole numbers are written without a fraction.
#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Whole(u64),
    Fraction(f64),
}

#[derive(Serialize)]
struct Access<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u32>,
    asm_line: Option<u32>,
    ir_line: Option<u32>,
    source: Option<Source>,
    text: &'a str,
    op: String,
    space: String,
    bytes: u32,
    unit: String,
    certainty: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rests_on: Vec<&'a str>,
    requests: u64,
    requests_low: u64,
    cost: Range,
    ideal: Number,
    ideal_range: Range,
    buffers: Vec<String>,
    buffer_names: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    lanes_per_address: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fused_into: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fate: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    merged_into: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    spill: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    measured: Option<Measured>,
}

#[derive(Serialize)]
struct Measured {
    requests: u64,
    cost: u64,
    agreement: Option<&'static str>,
}

#[derive(Serialize)]
struct Total<'a> {
    source: Option<Source>,
    buffer: Option<String>,
    buffer_name: Option<&'a str>,
    op: Option<String>,
    space: Option<String>,
    unit: String,
    asm_lines: Vec<u32>,
    requests: u64,
    cost: Range,
    ideal: Number,
    ideal_range: Range,
    excess: Range,
    open_ended: bool,
    footprint_per_warp: Option<Range>,
}

#[derive(Serialize)]
struct Finding<'a> {
    id: String,
    severity: &'static str,
    asm_lines: BTreeSet<u32>,
    source: Option<Source>,
    message: &'a str,
    fix: &'a str,
    patch: Option<&'a str>,
}

/// A spill has none.
fn asm_lines(costs: &Costs, accesses: &[model::AccessId]) -> impl Iterator<Item = u32> {
    accesses.iter().map(|&index| costs.accesses[index].asm_line).filter(|&line| line > 0)
}

fn finding<'a>(costs: &Costs, finding: &'a model::Finding) -> Finding<'a> {
    Finding {
        id: finding.rule.clone(),
        severity: finding.severity(),
        asm_lines: asm_lines(costs, &finding.accesses).collect(),
        source: finding.source.as_ref().map(source),
        message: &finding.message,
        fix: &finding.fix,
        patch: finding.patch.as_ref().map(|own| &*own.diff),
    }
}

/// The space tells the scalar cache's lines from the others.
fn unit(unit: Unit) -> String {
    if unit == Unit::ScalarLines { Unit::Lines } else { unit }.to_string()
}

fn number(value: f64) -> Number {
    if value.fract() == 0.0 { Number::Whole(value as u64) } else { Number::Fraction(value) }
}

fn range(range: model::Range) -> Range {
    Range { low: number(range.low), high: number(range.high) }
}

pub(super) fn source(span: &Span) -> Source {
    Source { file: span.file.display().to_string(), line: span.line, column: span.column }
}

fn access<'a>(kernel: &model::Kernel, access: &'a model::Access) -> Access<'a> {
    Access {
        offset: access.offset,
        asm_line: Some(access.asm_line).filter(|&line| line > 0),
        ir_line: access.ir_line,
        source: access.source.as_ref().map(source),
        text: &access.text,
        op: access.direction.to_string(),
        space: access.space.to_string(),
        bytes: access.bytes,
        unit: unit(access.unit),
        certainty: match access.certainty {
            Certainty::Exact => "exact",
            Certainty::Bounded => "bounded",
            Certainty::Unreached => "unreached",
        },
        reason: access.reason.as_deref(),
        rests_on: access.rests_on.iter().map(|own| own.name.as_str()).collect(),
        requests: access.requests,
        requests_low: access.requests_low,
        cost: range(access.cost),
        ideal: number(access.ideal),
        ideal_range: range(access.ideal_range),
        buffers: kernel.stable_names(&access.buffers),
        buffer_names: &access.buffers,
        lanes_per_address: access.lanes_per_address,
        fused_into: access.fused_into,
        fate: access.fate.map(Fate::name),
        merged_into: match access.fate {
            Some(Fate::Merged { into }) => Some(into),
            _ => None,
        },
        spill: access.is_spill,
        measured: access.measured.map(|own| Measured {
            requests: own.requests,
            cost: own.cost,
            agreement: access.agreement().map(Agreement::name),
        }),
    }
}

fn totals<'a>(
    kernel: &model::Kernel,
    costs: &'a Costs,
    totals: &'a [model::Total],
) -> Vec<Total<'a>> {
    let total = |total: &'a model::Total| Total {
        source: costs.span_of(total).as_ref().map(source),
        buffer: total.buffer.as_ref().map(|own| kernel.stable_name(own)),
        buffer_name: total.buffer.as_deref(),
        op: costs.agreed(total, |access| access.direction.to_string()),
        space: costs.agreed(total, |access| access.space.to_string()),
        unit: unit(total.unit),
        asm_lines: asm_lines(costs, &total.accesses).collect(),
        requests: total.requests,
        cost: range(total.cost),
        ideal: number(total.ideal),
        ideal_range: range(total.ideal_range),
        excess: range(total.excess),
        open_ended: total.is_open,
        footprint_per_warp: total.footprint.map(range),
    };
    totals.iter().map(total).collect()
}

fn argument(
    Setting { name, is_argument, position, value, provenance, .. }: &Setting,
) -> Option<Argument<'_>> {
    is_argument.then(|| Argument {
        name,
        position,
        value,
        guessed: *provenance == Provenance::Guess,
    })
}

fn warps(costs: &Costs) -> Warps {
    Warps {
        run: costs.warps_run,
        total: costs.warps_total,
        truncated: costs.is_cut_short,
        instructions: costs.instructions,
    }
}

fn machine<'a>(kernel: &model::Kernel, costs: &'a Costs) -> Machine<'a> {
    let mut machine = Machine {
        registers: costs.registers,
        warps: warps(costs),
        assembler: costs.assembler.as_deref(),
        accesses: costs.accesses.iter().map(|own| access(kernel, own)).collect(),
        totals: totals(kernel, costs, &costs.by_kind),
    };
    // A binary has no PTX for its accesses to come from.
    if costs.ptx.is_none() {
        machine.accesses.iter_mut().for_each(|access| access.asm_line = None);
        machine.totals.iter_mut().for_each(|total| total.asm_lines.clear());
    }
    machine
}

fn summary(time: &model::Time) -> Summary<'_> {
    Summary {
        gpu: &time.gpu,
        floor_seconds: time.floor(),
        bound: time.bound().key(),
        floors: model::Resource::ALL
            .into_iter()
            .map(|own| (own.key(), time.floors.on(own)))
            .collect(),
        guessed: time.is_guessed,
        bytes_read: time.bytes_read.round() as u64,
        bytes_written: time.bytes_written.round() as u64,
        fits_in_l2: time.fits_in_cache,
        occupancy: time.occupancy.map(|own| Occupancy {
            percent: number(own.percent),
            blocks_per_sm: own.blocks,
            limited_by: own.limit.key(),
        }),
        measured_seconds: time.measured_seconds,
    }
}

fn findings(costs: &Costs) -> Vec<Finding<'_>> {
    costs.findings.iter().map(|own| finding(costs, own)).collect()
}

fn kernel(KernelReport { kernel, costs: counted, why_ptx, .. }: &KernelReport) -> Kernel<'_> {
    let costs = counted.of_assembly();
    Kernel {
        name: &kernel.symbol,
        display_name: &kernel.display_name,
        launch: Launch { grid: costs.grid, block: costs.block, shared: costs.shared_bytes() },
        arguments: costs.settings.iter().filter_map(argument).collect(),
        data: costs
            .settings
            .iter()
            .filter(|own| own.is_data)
            .map(|own| Data { name: &own.name, source: &own.value })
            .collect(),
        assumptions: counted.assumptions(),
        checks: counted.checks.as_ref().map(|own| Checks {
            blocks_run: own.blocks_run,
            blocks_total: own.blocks_total,
            limits: &own.limits,
        }),
        warps: warps(costs),
        accesses: costs.accesses.iter().map(|own| access(kernel, own)).collect(),
        totals: totals(kernel, costs, &costs.by_kind),
        lines: totals(kernel, costs, &costs.by_line),
        expressions: totals(kernel, costs, &costs.by_expression),
        buffers: totals(kernel, costs, &costs.by_buffer),
        findings: findings(counted),
        summary: summary(&counted.time),
        costs_from: counted.isa.name().to_lowercase(),
        why_ptx: why_ptx.as_deref(),
        machine: (counted.isa == Isa::Sass).then(|| machine(kernel, counted)),
        ptx_findings: counted.ptx.as_deref().map(findings),
    }
}

fn listed(kernel: &model::Kernel) -> Listed<'_> {
    Listed { name: &kernel.symbol, display_name: &kernel.display_name }
}

pub fn render(file @ FileReport { build, kernels, .. }: &FileReport) -> String {
    let report = Report {
        schema: SCHEMA,
        file: build.file.display().to_string(),
        arch: build.arch.to_string(),
        compiler: &build.compiler,
        pipeline: build.pipeline.to_string(),
        built_with: &build.built_with,
        rules: RULES.iter().map(|rule| rule.id.to_owned()).collect(),
        kernels: kernels.iter().map(kernel).collect(),
        listed_kernels: file.listed.iter().map(listed).collect(),
    };
    crate::base::text::printable_json(
        &serde_json::to_string(&report).expect("every key is a string"),
    ) + "\n"
}
