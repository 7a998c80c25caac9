//! `ptxwatch check`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::{Status, survey};
use crate::base::diagnostic::Failure;
use crate::base::text::{self, counted, grouped};
use crate::model::{NOT_ANALYSED, Options};
use crate::pipeline::Depth;
use crate::target::Isa;
use crate::ui::report::baseline::Baseline;
use crate::ui::report::{self, Verdict};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Sarif,
}

fn read_baseline(path: &Path) -> Result<Baseline, Failure> {
    let text = text::read(path)
        .map_err(|cause| Failure::of_file(path, format!("cannot read it: {cause}")))?;
    Baseline::parse(path, &text)
}

pub fn run(
    paths: &[PathBuf],
    options: &Options,
    baseline: Option<&Path>,
    format: Format,
) -> anyhow::Result<Status> {
    let baseline = baseline.map(read_baseline).transpose()?;
    let (mut files, mut is_whole) = survey::run(paths, options, baseline.as_ref(), Depth::Patches)?;
    // A file may be named twice, or lie in a folder that is named too.
    let mut seen = HashSet::new();
    files.retain(|file| file.build.file.canonicalize().map_or(true, |real| seen.insert(real)));

    report::notes_on_ptx(&files).iter().for_each(|note| super::complain(note));
    let (mut verdicts, mut falls_back) = (Vec::<Verdict>::new(), false);
    for file in &files {
        // Passing would say that kernels are clean which were never looked at.
        let partial =
            file.build.is_partial.then(|| "not all of its kernels are checked".to_owned());
        if let Some(why) = file.why_only_listed().or(partial) {
            super::complain(&Failure::of_file(&file.build.file, why).to_string());
            is_whole = false;
        }
        match baseline.as_ref().map(|baseline| baseline.compare(file, options.pipeline())) {
            None => verdicts.extend(file.verdicts().filter(Verdict::fails)),
            Some(Ok(comparison)) => {
                for remark in comparison.remarks {
                    super::complain(&format!(
                        "{}: note: {remark}",
                        crate::base::text::name(&file.build.file)
                    ));
                }
                verdicts.extend(comparison.regressions);
                falls_back |= comparison.falls_back;
            }
            Some(Err(failure)) => {
                super::complain(&failure.to_string());
                is_whole = false;
            }
        }
        verdicts.extend(file.verdicts().filter(|own| own.id == NOT_ANALYSED));
    }

    let failures = verdicts.iter().filter(|verdict| verdict.fails()).count();
    let kernels = files.iter().map(|file| file.kernels.len() as u64).sum();
    let mut summary = format!(
        "{} in {}",
        counted(failures as u64, if baseline.is_some() { "regression" } else { "warning" }),
        counted(kernels, "kernel")
    );
    let unanalysed =
        files.iter().flat_map(|file| &file.kernels).filter(|kernel| !kernel.costs.is_analysed());
    if let count @ 1.. = unanalysed.count() as u64 {
        summary += &format!(", {} of them not analysed", grouped(count));
    }
    let counted_in =
        |isa: Isa| files.iter().flat_map(|file| &file.kernels).any(|own| own.costs.isa == isa);
    if falls_back {
        summary += ", compared in PTX";
    } else if counted_in(Isa::Sass) {
        summary +=
            if counted_in(Isa::Ptx) { ", counted in SASS and PTX" } else { ", counted in SASS" };
    }
    super::print(&match format {
        Format::Text => {
            String::from_iter(verdicts.iter().map(report::verdict_lines)) + &summary + "\n"
        }
        Format::Sarif => report::sarif(&verdicts),
    })?;
    Ok(match (is_whole, failures) {
        (false, _) => Status::BadInput,
        (true, 0) => Status::Done,
        (true, _) => Status::CheckFailed,
    })
}
