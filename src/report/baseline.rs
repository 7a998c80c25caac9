//! What has got worse since a saved JSON report. Nothing is matched by line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::json::SCHEMA;
use super::{FileReport, KernelReport, Verdict};
use crate::diagnostic::{Failure, Place};
use crate::inspection::{Build, Finding};
use crate::text::figure;

pub struct Baseline {
    files: Vec<File>,
    folder: PathBuf,
}

#[derive(Deserialize)]
struct File {
    schema: u32,
    file: PathBuf,
    arch: String,
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    name: String,
    accesses: Vec<Access>,
    findings: Vec<Id>,
}

#[derive(Deserialize)]
struct Access {
    op: String,
    space: String,
    requests: f64,
    cost: Cost,
}

#[derive(Deserialize)]
struct Cost {
    high: f64,
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

/// Over the launch, by space and operation.
fn totals(accesses: impl Iterator<Item = (String, f64)>) -> BTreeMap<String, f64> {
    let mut totals = BTreeMap::new();
    accesses.for_each(|(kind, cost)| *totals.entry(kind).or_default() += cost);
    totals
}

impl Baseline {
    pub fn parse(path: &Path, text: &str) -> Result<Baseline, Failure> {
        let files: Vec<File> = serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|cause| {
                Failure::at(
                    Place::new(path, cause.line() as u32, cause.column() as u32),
                    format!("this is not what `report --format json` writes: {cause}"),
                )
            })?;
        match files.iter().find(|file| file.schema > SCHEMA) {
            Some(newer) => Err(Failure::of_file(
                path,
                format!("it has schema {}, and this ptxwatch reads up to {SCHEMA}", newer.schema),
            )),
            None if files.is_empty() => Err(Failure::of_file(path, "it holds no report")),
            None => Ok(Baseline { files, folder: path.with_file_name("") }),
        }
    }

    /// The reports of a file. Their paths may be from here, or from the baseline's folder.
    fn of(&self, file: &Path) -> Vec<&File> {
        let file = file.canonicalize().ok();
        let from = |folder: &Path| {
            let is_same = |old: &&File| folder.join(&old.file).canonicalize().ok() == file;
            Some(Vec::from_iter(self.files.iter().filter(is_same)))
                .filter(|found| !found.is_empty())
        };
        from("".as_ref()).or_else(|| from(&self.folder)).unwrap_or_default()
    }

    pub fn has(&self, file: &Path) -> bool {
        !self.of(file).is_empty()
    }

    /// A kernel that the baseline lacks has only its warnings held against it.
    pub fn regressions(
        &self,
        FileReport { build, kernels }: &FileReport,
    ) -> Result<Vec<Verdict>, Failure> {
        let of_file = self.of(&build.file);
        let old = of_file.iter().find(|old| old.arch == build.arch.to_string());
        if let (None, Some(other)) = (old, of_file.first()) {
            return Err(Failure::of_file(
                &build.file,
                format!("its baseline is for {}, and this build is for {}", other.arch, build.arch),
            ));
        }
        let mut verdicts = Vec::new();
        for report in kernels {
            let old =
                old.and_then(|old| old.kernels.iter().find(|old| old.name == report.kernel.symbol));
            let findings = &report.costs.findings;
            let is_new = |finding: &&Finding| {
                let before = old.map_or(0, |old| {
                    old.findings.iter().filter(|own| own.id == finding.rule.to_string()).count()
                });
                !finding.is_note
                    && findings.iter().filter(|own| own.rule == finding.rule).count() > before
            };
            verdicts.extend(
                findings.iter().filter(is_new).map(|finding| report.verdict(build, finding)),
            );
            verdicts.extend(old.into_iter().flat_map(|old| higher_costs(build, report, old)));
        }
        Ok(verdicts)
    }
}

fn higher_costs(build: &Build, report: &KernelReport, old: &Kernel) -> Vec<Verdict> {
    let before = totals(
        old.accesses
            .iter()
            .map(|own| (format!("{} {}", own.space, own.op), own.requests * own.cost.high)),
    );
    let accesses = &report.costs.accesses;
    let kind = |own: &crate::inspection::Access| format!("{} {}", own.space, own.direction);
    let verdict = |(name, now): (String, f64)| {
        let was = before.get(&name).copied().unwrap_or(0.0);
        // The means are rounded a little on their way through text.
        let worst = accesses
            .iter()
            .filter(|own| kind(own) == name && now > was * (1.0 + 1e-9))
            .max_by(|a, b| a.waste().total_cmp(&b.waste()))?;
        Some(Verdict {
            id: "higher-cost".to_owned(),
            severity: "warning",
            place: report.place(build, worst.source.as_ref(), worst.asm_line),
            kernel: report.kernel.display_name.clone(),
            message: format!(
                "Its {name}s take up to {} {} over the launch, against {} in the baseline.",
                figure(now),
                worst.unit,
                figure(was)
            ),
            fix: String::new(),
        })
    };
    totals(accesses.iter().map(|own| (kind(own), own.requests as f64 * own.cost.high)))
        .into_iter()
        .filter_map(verdict)
        .collect()
}
