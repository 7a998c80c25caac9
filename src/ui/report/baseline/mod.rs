//! What has got worse since a saved JSON report, like with like. Nothing is matched by line alone.

mod launch;
mod saved;
mod totals;
mod warnings;

use std::path::{Path, PathBuf};

use super::json::SCHEMA;
use super::{FileReport, KernelReport, Verdict};
use crate::base::diagnostic::{Failure, Span};
use crate::model::{Build, Costs, Finding, Kernel, LaunchFlags, Pipeline};
use crate::target::Isa;
use launch::Launches;
use totals::Outcome;

pub struct Baseline {
    /// Each report with its file's real path: from here, and from the baseline's folder.
    files: Vec<([Option<PathBuf>; 2], saved::File)>,
}

/// What a baseline has to say about one file.
#[derive(Default)]
pub struct Comparison {
    pub regressions: Vec<Verdict>,
    /// What was compared otherwise than the user may think, or not at all.
    pub remarks: Vec<String>,
    /// Whether some kernel's SASS was passed over, since the baseline has none.
    pub falls_back: bool,
}

impl Baseline {
    pub fn parse(path: &Path, text: &str) -> Result<Baseline, Failure> {
        let files: Vec<saved::File> = serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|cause| {
                Failure::at(
                    Span::new(path, cause.line() as u32, cause.column() as u32),
                    format!("this is not what `report --format json` writes: {cause}"),
                )
            })?;
        let located = |old: saved::File| {
            let paths = [old.file.clone(), path.with_file_name("").join(&old.file)];
            (paths.map(|path| path.canonicalize().ok()), old)
        };
        match files.iter().find(|file| file.schema > SCHEMA) {
            Some(newer) => Err(Failure::of_file(
                path,
                format!("it has schema {}, and this ptxwatch reads up to {SCHEMA}", newer.schema),
            )),
            None if files.is_empty() => Err(Failure::of_file(path, "it holds no report")),
            None => Ok(Baseline { files: files.into_iter().map(located).collect() }),
        }
    }

    /// A file has several reports where those of several runs were put together.
    fn reports_of(&self, file: &Path) -> Vec<&saved::File> {
        let file = file.canonicalize().ok();
        let from = |origin: usize| {
            let found = self.files.iter().filter(|(paths, _)| paths[origin] == file);
            Some(Vec::from_iter(found.map(|(_, old)| old))).filter(|found| !found.is_empty())
        };
        from(0).or_else(|| from(1)).unwrap_or_default()
    }

    /// The pipeline to build `file` with: `asked`, unless the baseline has only the other.
    pub fn pipeline(&self, file: &Path, asked: Pipeline) -> Pipeline {
        let reports = self.reports_of(file);
        let is_other = |old: &&saved::File| old.pipeline == Some(asked.other().to_string());
        if !reports.is_empty() && reports.iter().all(is_other) { asked.other() } else { asked }
    }

    /// The kernel with this symbol or, if its parameters have changed, the one with its name.
    fn counterpart(
        &self,
        build: &Build,
        kernel: &Kernel,
    ) -> Option<(&saved::File, &saved::Kernel)> {
        let mut reports = self.reports_of(&build.file);
        reports.retain(|old| old.arch == build.arch.to_string());
        reports.sort_by_key(|old| {
            (old.pipeline != Some(build.pipeline.to_string()), differences(old, build).len())
        });
        let kernels =
            || reports.iter().flat_map(|&old| old.kernels.iter().map(move |own| (old, own)));
        let head = format!("{}(", kernel.short_name);
        let is_forerunner = |old: &saved::Kernel| {
            old.display_name.starts_with(&head)
                && build.kernels.iter().all(|own| own.symbol != old.name)
        };
        kernels()
            .find(|(_, old)| old.name == kernel.symbol)
            .or_else(|| kernels().find(|(_, old)| is_forerunner(old)))
    }

    /// The launch that a kernel must be costed under too, if its own is of another size.
    pub fn launch(&self, build: &Build, kernel: &Kernel, costs: &Costs) -> Option<LaunchFlags> {
        Launches { old: self.counterpart(build, kernel)?.1, new: costs }.to_repeat()
    }

    /// `asked` is the pipeline of the command line.
    pub fn compare(&self, file: &FileReport, asked: Pipeline) -> Result<Comparison, Failure> {
        let (build, reports) = (&*file.build, self.reports_of(&file.build.file));
        let mut comparison = Comparison::default();
        match reports.first() {
            None => comparison.remark("it is not in the baseline, so only its warnings count"),
            Some(other) if reports.iter().all(|old| old.arch != build.arch.to_string()) => {
                let (was, is) = (&other.arch, build.arch);
                let cause = format!("its baseline is for {was}, and this build is for {is}");
                return Err(Failure::of_file(&build.file, cause));
            }
            // Only NVIDIA's IR has two pipelines.
            Some(_) if build.pipeline != asked && build.ir.is_some() && is_nvidia(build) => {
                comparison.remark(format!(
                    "its baseline is of the {} pipeline, so that is checked and not the {asked} \
                     one",
                    build.pipeline
                ))
            }
            Some(_) => {}
        }
        for report in &file.kernels {
            match self.counterpart(build, &report.kernel) {
                Some((saved, old)) => comparison.add_kernel(build, report, saved, old),
                None => {
                    let warnings = report.costs.findings.iter().filter(|own| !own.is_note);
                    comparison.regressions.extend(warnings.map(|own| report.verdict(build, own)))
                }
            }
        }
        Ok(comparison)
    }
}

fn is_nvidia(build: &Build) -> bool {
    build.arch.vendor() == crate::target::Vendor::Nvidia
}

/// What else than the source may have changed the code, as
/// `the headers (builtin then, toolkit now)`.
fn differences(old: &saved::File, build: &Build) -> Vec<String> {
    let pipeline = build.pipeline.to_string();
    let tools = build.built_with.iter().map(|(name, value)| {
        (name.as_str(), old.built_with.as_ref().and_then(|tools| tools.get(name)), value)
    });
    [
        ("compiler", old.compiler.as_ref(), &build.compiler),
        ("pipeline", old.pipeline.as_ref(), &pipeline),
    ]
    .into_iter()
    .chain(tools)
    .filter_map(|(name, was, is)| {
        Some(format!("{name} ({} in the baseline, {is} here)", was.filter(|&was| was != is)?))
    })
    .collect()
}

impl Comparison {
    fn remark(&mut self, remark: impl Into<String>) {
        let remark = remark.into();
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    fn add_kernel<'r>(
        &mut self,
        build: &Build,
        report: &'r KernelReport,
        saved: &saved::File,
        old: &saved::Kernel,
    ) {
        let name = &report.kernel.display_name;
        let (had_sass, has_sass) = (old.machine.is_some(), report.costs.isa == Isa::Sass);
        if had_sass != has_sass {
            let lacking = if has_sass { "its baseline" } else { "this run" };
            if old.ptx_findings.is_none() && report.costs.ptx.is_none() {
                let why = format!("{lacking} has no SASS, and the other no PTX");
                return self.remark(format!("{name} is not compared, since {why}"));
            }
            self.falls_back |= has_sass;
            self.remark(format!("{lacking} has no SASS, so PTX is compared with PTX"));
        }
        let alike = |costs: &'r Costs| if had_sass { costs } else { costs.of_assembly() };
        let (costs, repeated) = (alike(&report.costs), report.as_in_baseline.as_deref().map(alike));
        let mut differences = differences(saved, build);
        let assemblers = old.machine.as_ref().and_then(|own| own.assembler.as_ref());
        let assemblers = assemblers.zip(costs.assembler.as_ref()).filter(|(was, is)| was != is);
        differences.extend(
            assemblers.map(|(was, is)| format!("assembler ({was} in the baseline, {is} here)")),
        );
        let (old, differences) = (&old.counted_in(has_sass), differences.join(", "));
        if !differences.is_empty() {
            self.remark(format!(
                "it is built otherwise than its baseline, so a change may come from the \
                 {differences}"
            ));
        }
        let launches = Launches { old, new: costs };
        if repeated.is_some() && !launches.differs_by_guess() {
            self.remark(format!("{name}: its costs are compared under the baseline's launch"));
        }

        // A warning that only another guess has brought out is not the user's doing.
        let comes_of_guess = |warning: &Finding| {
            let is_it =
                |own: &Finding| (&own.rule, &own.source) == (&warning.rule, &warning.source);
            launches.differs_by_guess()
                && repeated.is_some_and(|costs| !costs.findings.iter().any(is_it))
        };
        for warning in
            warnings::new_warnings(old, (&report.kernel, costs), launches.settles_a_guess())
        {
            let verdict = report.verdict_in(build, costs, warning);
            let excuse = if !saved.knows(&warning.rule) {
                "the baseline's writer did not have that rule"
            } else if comes_of_guess(warning) {
                "it does not arise under the baseline's launch"
            } else {
                self.regressions.push(verdict);
                continue;
            };
            let Verdict { id, span, .. } = verdict;
            self.remark(format!("{name}: {id} at {} does not fail, since {excuse}", span.short()));
        }

        for outcome in totals::compare(old, costs, repeated) {
            match outcome {
                Outcome::Unknown(why) => self.remark(format!("{name}: {why}")),
                Outcome::Higher(worst, message) => self.regressions.push(Verdict {
                    id: "higher-cost".to_owned(),
                    message,
                    ..report.warning_at(build, worst.source.as_ref(), worst.asm_line)
                }),
            }
        }
    }
}
