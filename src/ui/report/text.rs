//! The report for people.

use unicode_width::UnicodeWidthStr;

use super::{FileReport, KernelReport, Verdict};
use crate::base::text::{grouped, printable};
use crate::model::{Access, Certainty, Costs, Fate, Finding, Range, Total};
use crate::target::Isa;

pub fn render(file: &FileReport) -> String {
    let (build, kernels) = (&*file.build, &file.kernels);
    let mut lines = vec![file.heading()];
    let plain =
        if kernels.is_empty() { "no kernels" } else { "buffers are taken as 256-byte aligned" };
    lines.push(file.why_only_listed().unwrap_or(plain.to_owned()));
    lines.extend(file.listed.iter().map(|kernel| format!("  {}", kernel.title())));
    for report @ KernelReport { kernel, costs, .. } in kernels {
        lines.extend([String::new(), kernel.title().to_owned(), format!("  {}", report.launch())]);
        lines.extend(report.summary(build).iter().map(|line| format!("  {line}")));
        if costs.accesses.is_empty() {
            lines.push("  no memory instructions".to_owned());
        }
        for finding in &costs.findings {
            lines.push(String::new());
            lines.extend(finding_lines(finding).map(|line| format!("  {line}")));
        }
        lines.extend(access_table(costs));
        let heads = |first: &'static str| {
            [
                first,
                "accesses",
                ">requests",
                ">total",
                ">ideal",
                ">excess",
                "unit",
                build.arch.vendor().pick(">distinct a warp", ">distinct a wave"),
            ]
        };
        let rows = |totals: &[Total], name: &dyn Fn(&Total) -> String| {
            totals.iter().map(|t| total_row(costs, name(t), t)).collect()
        };
        let line_of = |total: &Total| {
            costs.span_of(total).map_or(String::new(), |span| span.line.to_string())
        };
        lines.extend(table(&heads(">line"), rows(&costs.by_line, &line_of)));
        lines.extend(table(
            &heads("buffer"),
            rows(&costs.by_buffer, &|total| total.buffer.clone().unwrap_or("?".to_owned())),
        ));
    }
    printable(&(lines.join("\n") + "\n"))
}

pub fn finding_lines(finding: &Finding) -> [String; 3] {
    let Finding { rule, source, message, fix, .. } = finding;
    let span = source.as_ref().map_or(String::new(), |span| format!("{span}: "));
    [
        format!("{span}{}: {rule}", finding.severity()),
        format!("  {message}"),
        format!("  fix: {fix}"),
    ]
}

pub fn verdict_lines(Verdict { id, severity, span, kernel, message, fix, .. }: &Verdict) -> String {
    let fix = if fix.is_empty() { String::new() } else { format!("  fix: {fix}\n") };
    printable(&format!("{span}: {severity}: {id} in {kernel}\n  {message}\n{fix}"))
}

pub(super) fn access_headings(costs: &Costs) -> Vec<&'static str> {
    let place = match costs.of_assembly().isa {
        Isa::Ptx => ">ptx",
        Isa::Sass => ">offset",
        Isa::Amdgcn => ">asm",
    };
    let mut headings =
        vec![">line", place, "instruction", "buffer", ">requests", ">cost", ">ideal", "unit"];
    headings.extend([">computed", "", ">measured"].into_iter().filter(|_| costs.is_measured()));
    headings.push("");
    if costs.ptx.is_some() {
        headings.insert(2, ">offset");
    }
    headings
}

/// `is_measured` is that of its costs.
pub(super) fn access_row(access: &Access, is_measured: bool) -> Vec<String> {
    let mut row = vec![
        access.source.as_ref().map_or(String::new(), |span| span.line.to_string()),
        match (access.sass_line, access.offset, access.asm_line) {
            (None, Some(offset), _) => format!("{offset:04x}"),
            (.., 0) => String::new(),
            (.., line) => line.to_string(),
        },
        access.opcode().to_owned(),
        access.buffers.join(","),
    ];
    if access.certainty != Certainty::Unreached && access.fused_into.is_none() {
        let requests = Range { low: access.requests_low as f64, high: access.requests as f64 };
        row.extend([
            requests.to_string(),
            access.cost.to_string(),
            access.ideal_range.to_string(),
            access.unit.to_string(),
        ]);
    }
    row.resize(8, String::new());
    if let Some((measured, agreement)) = access.measured.zip(access.agreement()) {
        row.extend([access.total().to_string(), agreement.sign().into(), grouped(measured.cost)]);
    }
    row.resize(if is_measured { 11 } else { 8 }, String::new());
    row.push(access.remark().unwrap_or_default());
    if let Some(offset) = access.sass_line.and(access.offset) {
        row.insert(2, format!("{offset:04x}"));
    }
    row
}

/// A row for each instruction, and then the accesses of the PTX that became none.
pub(super) fn access_table(costs: &Costs) -> Vec<String> {
    let is_measured = costs.is_measured();
    let rows = costs.accesses.iter().map(|access| access_row(access, is_measured));
    let lost = costs.of_assembly().accesses.iter().filter_map(|access| {
        let fate = access.fate.filter(|fate| !matches!(fate, Fate::Kept { .. }))?;
        Some([&access_row(access, false)[..3], &[fate.to_string()]].concat())
    });
    let headings = [">line", ">ptx", "instruction", "what ptxas made of it"];
    [table(&access_headings(costs), rows.collect()), table(&headings, lost.collect())].concat()
}

fn total_row(costs: &Costs, name: String, total: &Total) -> Vec<String> {
    let footprint = total.footprint.map_or(String::new(), |footprint| footprint.to_string());
    let sum = |range: Range| range.to_string() + total.or_more();
    vec![
        name,
        costs.label_of(total),
        grouped(total.requests) + total.or_more(),
        sum(total.cost),
        sum(total.ideal_range),
        sum(total.excess),
        total.unit.to_string(),
        footprint,
    ]
}

/// A heading that starts with `>` is that of a column of numbers.
pub(super) fn table(headings: &[&str], mut rows: Vec<Vec<String>>) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    rows.insert(
        0,
        headings.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect(),
    );
    let widths: Vec<usize> = (0..headings.len())
        .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(headings).zip(&widths).map(|((cell, heading), width)| {
            let padding = " ".repeat(width - cell.width());
            if heading.starts_with('>') {
                format!("  {padding}{cell}")
            } else {
                format!("  {cell}{padding}")
            }
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    std::iter::once(String::new()).chain(rows.iter().map(line)).collect()
}
