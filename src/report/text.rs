//! The report for people.

use unicode_width::UnicodeWidthStr;

use super::KernelReport;
use crate::inspection::{Access, Build, Certainty, Costs, Finding, Range, Setting, Total};
use crate::text::{figure, grouped, printable};

pub fn render(build: &Build, kernels: &[KernelReport<'_>]) -> String {
    let mut lines = vec![format!(
        "{} · {} · {} · {}",
        build.file.display(),
        build.arch,
        build.compiler,
        build.pipeline
    )];
    lines.push(
        if kernels.is_empty() { "no kernels" } else { "buffers are taken as 256-byte aligned" }
            .to_owned(),
    );
    for KernelReport { kernel, costs, twin } in kernels {
        let settings: Vec<String> = costs.settings.iter().map(Setting::to_string).collect();
        lines.extend([
            String::new(),
            kernel.display_name.clone(),
            format!("  {} · {}", settings.join(" · "), costs.coverage()),
        ]);
        let summary = costs.summary(twin.as_ref().map(|twin| (build.pipeline.other(), twin)));
        lines.extend(summary.iter().map(|line| format!("  {line}")));
        if costs.accesses.is_empty() {
            lines.push("  no memory instructions".to_owned());
        }
        for Finding { rule, source, message, fix, .. } in &costs.findings {
            let place = source.as_ref().map_or(String::new(), |place| format!("{place}: "));
            lines.extend([
                String::new(),
                format!("  {place}{}: {rule}", rule.severity()),
                format!("    {message}"),
                format!("    fix: {fix}"),
            ]);
        }
        let accesses = costs.accesses.iter().map(access_row).collect();
        lines.extend(table(
            &[
                ">line",
                build.arch.vendor().pick(">ptx", ">asm"),
                "instruction",
                "buffer",
                ">requests",
                ">cost",
                ">ideal",
                "unit",
                "",
            ],
            accesses,
        ));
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
            costs.place_of(total).map_or(String::new(), |place| place.line.to_string())
        };
        lines.extend(table(&heads(">line"), rows(&costs.by_line, &line_of)));
        lines.extend(table(
            &heads("buffer"),
            rows(&costs.by_buffer, &|total| total.buffer.clone().unwrap_or("?".to_owned())),
        ));
    }
    printable(&(lines.join("\n") + "\n"))
}

fn access_row(access: &Access) -> Vec<String> {
    let mut row = vec![
        access.source.as_ref().map_or(String::new(), |place| place.line.to_string()),
        access.asm_line.to_string(),
        access.opcode().to_owned(),
        access.buffers.join(","),
    ];
    if access.certainty != Certainty::Unreached && access.fused_into.is_none() {
        let requests = Range { low: access.requests_low as f64, high: access.requests as f64 };
        row.extend([
            requests.to_string(),
            access.cost.to_string(),
            figure(access.ideal),
            access.unit.to_string(),
        ]);
    }
    row.resize(8, String::new());
    row.push(access.remark().unwrap_or_default());
    row
}

fn total_row(costs: &Costs, name: String, total: &Total) -> Vec<String> {
    let footprint = total.footprint.map_or(String::new(), |footprint| footprint.to_string());
    let (cost, excess) = (total.cost.to_string() + total.or_more(), total.excess.to_string());
    vec![
        name,
        costs.label_of(total),
        grouped(total.requests),
        cost,
        figure(total.ideal),
        excess,
        total.unit.to_string(),
        footprint,
    ]
}

/// A heading that starts with `>` is that of a column of numbers.
fn table(headings: &[&str], mut rows: Vec<Vec<String>>) -> Vec<String> {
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
