//! The kernels of many files, the most wasteful first.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::text::table;
use super::{FileReport, KernelReport};
use crate::base::text::{counted, name, printable};
use crate::model::{Load, Provenance, duration};

/// What its certain excess adds to its floor, then to any resource, and last that excess in a warp.
fn weight(KernelReport { costs, .. }: &KernelReport) -> [f64; 3] {
    let wasted: Load = costs.accesses.iter().map(|own| own.wasted).sum();
    let excess = costs.by_unit.iter().map(|total| costs.per_warp(total.excess).low).sum();
    [costs.time.gain(wasted), wasted.most(), excess]
}

pub fn render(files: &[FileReport]) -> String {
    let mut kernels = Vec::from_iter(
        files.iter().flat_map(|file| file.kernels.iter().map(move |kernel| (&file.build, kernel))),
    );
    kernels.sort_by(|a, b| weight(b.1).partial_cmp(&weight(a.1)).unwrap_or(Ordering::Equal));
    let rows = kernels.iter().map(|(build, report @ KernelReport { kernel, costs, .. })| {
        let wasteful = costs.by_unit.iter().filter(|total| total.excess.high > 0.0);
        let excess = Vec::from_iter(wasteful.map(|total| {
            format!("{}{} {}", costs.per_warp(total.excess), total.or_more(), total.unit)
        }));
        let warnings = BTreeSet::from_iter(
            costs.findings.iter().filter(|own| !own.is_note).map(|own| own.rule.clone()),
        );
        let is_guessed =
            costs.settings.iter().any(|setting| setting.provenance == Provenance::Guess);
        vec![
            match (&excess[..], costs.is_analysed()) {
                ([], true) => "none".to_owned(),
                ([], false) => "not analysed".to_owned(),
                (_, true) => excess.join(", "),
                (_, false) => format!("{}, the rest not analysed", excess.join(", ")),
            },
            kernel.label().to_owned(),
            name(&build.file),
            build.arch.to_string(),
            costs.time.at_least(),
            Some(weight(report)[0]).filter(|&own| own > 0.0).map_or(String::new(), duration),
            if is_guessed { "guessed" } else { "known" }.to_owned(),
            Vec::from_iter(warnings).join(", "),
        ]
    });
    let heading = format!(
        "{} in {}, by what their certain excess adds to the floor on time",
        counted(kernels.len() as u64, "kernel"),
        counted(files.len() as u64, "file")
    );
    let table = table(
        &[
            ">excess a warp",
            "kernel",
            "file",
            "chip",
            ">floor",
            ">of it excess",
            "launch",
            "warnings",
        ],
        rows.collect(),
    );
    printable(&format!("{heading}\n{}\n", table.join("\n")))
}
