//! Finished costs in each format. Nothing here computes one.

pub mod baseline;
pub mod comparison;
mod excerpt;
mod html;
mod json;
mod markdown;
pub mod passes;
mod ranking;
mod sarif;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use clap::ValueEnum;

pub use markdown::block as code_block;
pub use sarif::render as sarif;
pub use text::{finding_lines, verdict_lines};

use crate::base::diagnostic::Span;
use crate::base::text::grouped;
use crate::frontend::Language;
use crate::model::{Build, Costs, Finding, Kernel};
use crate::target::Isa;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// A bug report, ready to paste
    Markdown,
    /// One page with the linked panes
    Html,
    /// For code scanning
    Sarif,
}

pub struct FileReport {
    pub build: Arc<Build>,
    pub kernels: Vec<KernelReport>,
    /// The kernels of a binary that has too many to count them all.
    pub listed: Vec<Kernel>,
}

pub struct KernelReport {
    /// In its build.
    pub index: usize,
    pub kernel: Kernel,
    pub costs: Arc<Costs>,
    /// Under the other pipeline, where that gives other code.
    pub twin: Option<Arc<Costs>>,
    /// Under a baseline's launch, where that is of another size.
    pub as_in_baseline: Option<Arc<Costs>>,
    /// Why its SASS could not be counted.
    pub why_ptx: Option<String>,
}

/// A finding, or a cost that rose, with all that is needed to name it alone.
pub struct Verdict {
    pub id: String,
    pub severity: &'static str,
    pub span: Span,
    columns: sarif::Columns,
    pub kernel: String,
    pub message: String,
    pub fix: String,
}

impl Verdict {
    pub fn fails(&self) -> bool {
        self.severity == "warning"
    }
}

impl KernelReport {
    fn summary(&self, build: &Build) -> Vec<String> {
        let twin = self.twin.as_ref().and_then(|twin| twin.counted_in(self.costs.isa));
        let mut lines = vec![self.costs.time.headline(), self.costs.time.details()];
        lines.retain(|_| self.costs.time.floor() > 0.0);
        lines.extend(self.costs.summary(twin.map(|twin| (build.pipeline.other(), &**twin))));
        lines.extend(self.costs.beside_profile());
        lines.extend(
            self.costs.about_tables().chain(self.costs.checks.iter().map(ToString::to_string)),
        );
        lines
    }

    /// The launch, how much of it was run, and in which of NVIDIA's two codes.
    fn launch(&self) -> String {
        let costs = &self.costs;
        let code = (costs.isa != Isa::Amdgcn).then(|| format!("counted in {}", costs.isa));
        let settings =
            costs.settings.iter().filter(|own| own.is_of_note()).map(ToString::to_string);
        Vec::from_iter(settings.chain([costs.coverage()]).chain(code)).join(" · ")
    }

    /// A warning that is yet to be given its words.
    fn warning_at(&self, build: &Build, source: Option<&Span>, asm_line: u32) -> Verdict {
        let of_file = || {
            // The listing of a binary has lines, but the file has none.
            let is_binary = build.isa == Isa::Sass
                || Language::of_file(&build.file).is_some_and(|own| !own.is_text());
            let is_ready = build.ir.is_none() && !build.is_by_nvcc() && !is_binary;
            Span::new(&build.file, if is_ready { asm_line } else { 0 }, 0)
        };
        let span = source.or(self.kernel.source.as_ref()).cloned().unwrap_or_else(of_file);
        Verdict {
            id: String::new(),
            severity: "warning",
            columns: sarif::Columns::of(build, &span),
            span,
            kernel: self.kernel.display_name.clone(),
            message: String::new(),
            fix: String::new(),
        }
    }

    fn verdict(&self, build: &Build, finding: &Finding) -> Verdict {
        self.verdict_in(build, &self.costs, finding)
    }

    /// `finding` is one of `costs`, which are the kernel's or those of its PTX.
    fn verdict_in(&self, build: &Build, costs: &Costs, finding: &Finding) -> Verdict {
        let asm_line = finding.accesses.first().map_or(0, |&at| costs.accesses[at].asm_line);
        Verdict {
            id: finding.rule.clone(),
            severity: finding.severity(),
            message: finding.message.clone(),
            fix: finding.fix.clone(),
            ..self.warning_at(build, finding.source.as_ref(), asm_line)
        }
    }
}

impl FileReport {
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.kernels.iter().flat_map(|kernel| {
            kernel.costs.findings.iter().map(|finding| kernel.verdict(&self.build, finding))
        })
    }

    pub fn why_only_listed(&self) -> Option<String> {
        let count = grouped(self.listed.len() as u64);
        (!self.listed.is_empty())
            .then(|| format!("{count} kernels are too many to count at once: choose with --kernel"))
    }

    fn heading(&self) -> String {
        let build = &self.build;
        format!(
            "{} · {} · {} · {}",
            crate::base::text::name(&build.file),
            build.arch,
            build.compiler,
            build.pipeline
        )
    }
}

/// Why some figures are of PTX: once for a missing tool, and else for each file and cause.
pub fn notes_on_ptx(files: &[FileReport]) -> Vec<String> {
    let mut notes = Vec::new();
    for file in files {
        let mut by_cause: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for KernelReport { kernel, why_ptx, .. } in &file.kernels {
            why_ptx
                .iter()
                .for_each(|why| by_cause.entry(why).or_default().push(&kernel.short_name));
        }
        for (why, kernels) in by_cause {
            let who = match kernels[..] {
                [only] => format!("{only} are of its"),
                _ => format!("{} kernels are of their", kernels.len()),
            };
            let name = crate::base::text::name(&file.build.file);
            let note = match why.starts_with("found no") {
                true => format!("note: figures are of PTX, which ptxas may change; {why}"),
                false => format!("{name}: note: the figures of {who} PTX; {why}"),
            };
            notes.extend((!notes.contains(&note)).then_some(note));
        }
    }
    notes
}

/// The text of a survey, which is of several files or of a folder, is a ranking.
pub fn render(format: Format, files: &[FileReport], is_survey: bool) -> String {
    match format {
        Format::Text if is_survey => ranking::render(files),
        Format::Text => files.iter().map(text::render).collect(),
        Format::Json => files.iter().map(json::render).collect(),
        Format::Markdown => Vec::from_iter(files.iter().map(markdown::render)).join("\n"),
        Format::Html => html::render(files),
        Format::Sarif => sarif(&Vec::from_iter(files.iter().flat_map(FileReport::verdicts))),
    }
}
