//! `ptxwatch check`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::{Status, survey};
use crate::diagnostic::Failure;
use crate::report::baseline::Baseline;
use crate::report::{self, Verdict};
use crate::request::Options;
use crate::text::{self, counted};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Sarif,
}

pub fn run(
    paths: &[PathBuf],
    options: &Options,
    baseline: Option<&Path>,
    format: Format,
) -> anyhow::Result<Status> {
    let read = |path: &Path| {
        Baseline::parse(
            path,
            &text::read(path)
                .map_err(|cause| Failure::of_file(path, format!("cannot read it: {cause}")))?,
        )
    };
    let baseline = baseline.map(read).transpose()?;
    let (files, mut is_whole) = survey::run(paths, options)?;
    let mut verdicts: Vec<Verdict> = Vec::new();
    for file in &files {
        if baseline.as_ref().is_some_and(|baseline| !baseline.has(&file.build.file)) {
            let path = file.build.file.display();
            super::complain(&format!(
                "{path}: note: it is not in the baseline, so only its warnings count"
            ));
        }
        match baseline.as_ref().map(|baseline| baseline.regressions(file)) {
            None => {
                verdicts.extend(file.verdicts().filter(|verdict| verdict.severity == "warning"))
            }
            Some(Ok(regressions)) => verdicts.extend(regressions),
            Some(Err(failure)) => {
                super::complain(&failure.to_string());
                is_whole = false;
            }
        }
    }
    let kernels = counted(files.iter().map(|file| file.kernels.len() as u64).sum(), "kernel");
    let found =
        counted(verdicts.len() as u64, if baseline.is_some() { "regression" } else { "warning" });
    super::print(&match format {
        Format::Text => {
            String::from_iter(verdicts.iter().map(report::verdict_lines))
                + &format!("{found} in {kernels}\n")
        }
        Format::Sarif => report::sarif(&verdicts),
    })?;
    Ok(match (is_whole, verdicts.is_empty()) {
        (false, _) => Status::BadInput,
        (true, false) => Status::CheckFailed,
        (true, true) => Status::Done,
    })
}
