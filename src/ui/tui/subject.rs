//! What the screen is about: one kernel of one build, and all that is known of it so far.

use std::cell::OnceCell;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::index::{Index, by_place};
use crate::base::diagnostic::{Diagnostic, Failure, Level, Span};
use crate::base::progress;
use crate::frontend::Language;
use crate::model::{
    Access, Build, BuildId, Change, Costs, Direction, Finding, Inspection, Kernel, Links, Listing,
    Machine, Pipeline, Request, SourceFile, Trace, Update,
};
use crate::pipeline::sources_of_failure;
use crate::target::{Isa, Vendor};
use crate::ui::expression;

/// The forms that a kernel takes on its way to the chip.
#[derive(Clone, Copy, PartialEq)]
pub enum CodeLevel {
    Source,
    Ir,
    Asm,
    Sass,
}

pub struct Subject {
    file: PathBuf,
    /// Its text, to be shown until the first build has brought that.
    opened: Option<SourceFile>,
    inspection: Inspection,
    /// When the newest build began.
    started: Instant,
    pipeline: Pipeline,
    kernel: usize,
    /// A symbol or, until the first build, what `--kernel` says.
    wanted_kernel: Option<String>,
    /// Whether listings are shown whole, with their directives and the other kernels.
    shows_noise: bool,
    /// Whether a Triton kernel's IR is shown as LLVM's, and not as Triton's own.
    prefers_llvm_ir: bool,
    /// How many inlined calls below the kernel an access is placed. Without it, at its own line.
    depth: Option<usize>,
    /// A guest cannot read its host's files.
    is_guest: bool,
    index: Index,
    /// For each level, of the lines that are shown.
    links: [OnceCell<Links>; 4],
}

/// Reading a larger file would keep the screen from opening.
const MOST_OPENED_BYTES: u64 = 4 << 20;

fn opened(request: &Request) -> Option<SourceFile> {
    let is_small = request.file.metadata().is_ok_and(|own| own.len() <= MOST_OPENED_BYTES);
    (is_small && Language::of(request).is_ok_and(Language::is_text)).then_some(())?;
    sources_of_failure(&request.file, std::slice::from_ref(&request.file)).pop()
}

impl Subject {
    /// A guest has no request, and learns the file from its host.
    pub fn new(request: Option<&Request>) -> Subject {
        Subject {
            file: request.map(|request| request.file.clone()).unwrap_or_default(),
            opened: request.and_then(opened),
            inspection: Inspection::default(),
            started: Instant::now(),
            pipeline: request.map_or(Pipeline::Vectorized, |request| request.options.pipeline()),
            kernel: 0,
            wanted_kernel: request.and_then(|request| request.options.kernel.clone()),
            shows_noise: false,
            prefers_llvm_ir: false,
            depth: None,
            is_guest: request.is_none(),
            index: Index::default(),
            links: Default::default(),
        }
    }

    pub fn apply(&mut self, update: Update) {
        match update.change {
            Change::Started => self.started = Instant::now(),
            Change::Built { .. } | Change::Failed(..) => self.opened = None,
            _ => {}
        }
        self.inspection.apply(update);
    }

    /// A host has begun to share `file`. What the last one showed stays until its first build.
    pub fn start_over(&mut self, file: PathBuf) {
        self.file = file;
        self.inspection.restart();
    }

    /// No more updates will come.
    pub fn stop_waiting(&mut self) {
        self.inspection.is_building = false;
    }

    pub fn set_pipeline(&mut self, pipeline: Pipeline) {
        self.pipeline = pipeline;
    }

    pub fn open_kernel(&mut self, kernel: usize) {
        (self.kernel, self.links) = (kernel, Default::default());
        if let Some(symbol) = self.kernel().map(|kernel| kernel.symbol.clone()) {
            self.wanted_kernel = Some(symbol);
        }
    }

    pub fn toggle_noise(&mut self) {
        (self.shows_noise, self.links) = (!self.shows_noise, Default::default());
    }

    pub fn toggle_ir(&mut self) {
        (self.prefers_llvm_ir, self.links) = (!self.prefers_llvm_ir, Default::default());
    }

    pub fn has_gpu_ir(&self) -> bool {
        self.kernel().is_some_and(|kernel| !kernel.gpu_ir_lines.is_empty())
    }

    pub fn shows_gpu_ir(&self) -> bool {
        self.has_gpu_ir() && !self.prefers_llvm_ir
    }

    /// Returns whether a build is pinned now.
    pub fn toggle_pin(&mut self) -> bool {
        let Inspection { history, current, .. } = &mut self.inspection;
        let pins = history.pinned.is_none() && !current.builds.is_empty();
        history.pinned = pins.then(|| current.clone());
        self.reindex();
        pins
    }

    /// After the costs have changed.
    pub fn reindex(&mut self) {
        let earlier = self.earlier_costs().map(|costs| &**costs);
        let index = |costs: &Arc<Costs>| {
            Index::new(
                costs,
                earlier,
                self.depth.map(|_| by_place(costs, |own| self.place_of(own))),
            )
        };
        self.index = self.costs().map_or(Index::default(), index);
    }

    pub fn set_depth(&mut self, depth: Option<usize>) {
        self.depth = depth;
        self.reindex();
    }
}

/// What can be read of it.
impl Subject {
    pub fn is_guest(&self) -> bool {
        self.is_guest
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn inspection(&self) -> &Inspection {
        &self.inspection
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    /// The one that the user wants. A build may have only the other.
    pub fn pipeline(&self) -> Pipeline {
        self.pipeline
    }

    pub fn kernel_index(&self) -> usize {
        self.kernel
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The kernel to show of a build that has just come.
    pub fn kernel_in(&self, build: &Build) -> usize {
        let named = self.wanted_kernel.iter().flat_map(|name| build.kernels_named(name)).next();
        named.unwrap_or(self.kernel.min(build.kernels.len().saturating_sub(1)))
    }

    pub fn build(&self) -> Option<&Arc<Build>> {
        self.inspection.build(self.pipeline)
    }

    pub fn vendor(&self) -> Vendor {
        self.build().map(|build| build.arch.vendor()).unwrap_or_default()
    }

    pub fn isa(&self) -> Isa {
        self.build().map(|build| build.isa).unwrap_or_default()
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        self.build()?.kernels.get(self.kernel)
    }

    pub fn costs_of(&self, build: BuildId, kernel: usize) -> Option<&Arc<Costs>> {
        self.inspection.costs(build, kernel)?.as_ref().ok()
    }

    pub fn costs(&self) -> Option<&Arc<Costs>> {
        self.costs_of(self.build()?.id, self.kernel)
    }

    /// What a change is measured from.
    pub fn earlier_costs(&self) -> Option<&Arc<Costs>> {
        let build = self.build()?;
        self.inspection.history.reference(build)?.costs_like(build, self.kernel, self.costs()?.isa)
    }

    /// The same, but across a switch of compiler too.
    pub fn costs_before_change(&self) -> Option<&Arc<Costs>> {
        let (build, history) = (self.build()?, &self.inspection.history);
        let last = history.saves.iter().rfind(|save| save.builds[0].arch == build.arch);
        history.pinned.as_ref().or(last)?.costs_like(build, self.kernel, self.costs()?.isa)
    }

    /// Under the other pipeline, once they are as far along as those that are shown.
    pub fn twin_costs(&self) -> Option<&Arc<Costs>> {
        let shown = self.costs()?;
        self.costs_of(self.inspection.current.twin_of(self.build()?)?.id, self.kernel)?
            .counted_in(shown.isa)
            .filter(|twin| twin.is_provisional == shown.is_provisional)
    }

    pub fn machine(&self) -> Option<&Result<Arc<Machine>, Failure>> {
        self.inspection.machine(self.build()?.id, self.kernel)
    }

    pub fn trace(&self) -> Option<&Result<Arc<Trace>, Failure>> {
        self.inspection.trace(self.build()?.id, self.kernel)
    }

    /// Why there is no SASS to show or to count, once ptxas has been tried.
    pub fn obstacle(&self) -> Option<&str> {
        match self.machine().filter(|_| !self.isa().is_machine_code())? {
            Ok(machine) => machine.obstacle.as_deref(),
            Err(failure) => failure.0.first().map(|diagnostic| diagnostic.message.as_str()),
        }
    }

    /// The listing whose instructions the costs are of.
    pub fn counted_level(&self) -> CodeLevel {
        if self.costs().is_some_and(|costs| costs.ptx.is_some()) {
            CodeLevel::Sass
        } else {
            CodeLevel::Asm
        }
    }

    fn sass(&self) -> Option<&Listing> {
        self.machine()?.as_ref().ok()?.sass.as_ref()
    }

    pub fn depth(&self) -> Option<usize> {
        self.depth
    }

    pub fn calls_of(&self, access: &Access) -> &[Span] {
        self.build().and_then(|build| build.asm.line(access.asm_line)).map_or(&[], |own| &own.calls)
    }

    /// At the chosen depth, or as near to it as its calls go.
    pub fn place_of<'s>(&'s self, access: &'s Access) -> Option<&'s Span> {
        let calls = self.calls_of(access);
        self.depth.and_then(|depth| calls.get(depth).or(calls.last())).or(access.source.as_ref())
    }

    /// A library's header, which no build carries. It is for this screen, and for no report.
    pub fn header(&self, path: &Path) -> Option<SourceFile> {
        self.depth.filter(|_| !self.is_guest)?;
        sources_of_failure(&self.file, &[path.to_owned()]).pop()
    }

    pub fn first_error(&self) -> Option<Span> {
        let error = self.diagnostics().iter().find(|d| d.level == Level::Error && d.span.line > 0);
        error.map(|error| error.span.clone())
    }

    pub fn findings(&self) -> &[Finding] {
        self.costs().map_or(&[], |costs| &costs.findings)
    }

    /// Those of a failed save, of a launch that cannot be, or else the build's warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        let of_launch = self
            .build()
            .and_then(|build| self.inspection.costs(build.id, self.kernel)?.as_ref().err());
        match self.inspection.failure.as_ref().map(|(failure, _)| failure).or(of_launch) {
            Some(failure) => &failure.0,
            None => self.build().map_or(&[], |build| &build.warnings),
        }
    }

    /// What is under way, while there are no costs to show and some are to come.
    pub fn stage(&self) -> Option<&'static str> {
        let has_costs = |build: &Arc<Build>| self.inspection.costs(build.id, self.kernel).is_some();
        match self.build() {
            None => self.inspection.is_building.then(|| progress::current().unwrap_or("building")),
            Some(build) => (self.kernel().is_some() && !has_costs(build)).then_some("counting"),
        }
    }

    /// The source's own words for an access.
    pub fn expression(&self, access: &Access) -> Option<&str> {
        let span = self.place_of(access).filter(|_| !access.is_spill)?;
        let source = self.build()?.sources.iter().find(|own| own.path == span.file)?;
        let line = source.text.line(span.line)?;
        line.get(expression::extent(line, span, access.direction == Direction::Load)?)
    }

    pub fn is_stale(&self) -> bool {
        self.inspection.failure.is_some()
    }

    /// Of a failed save first, since that is what the user has in the editor.
    pub fn source(&self, path: &Path) -> Option<&SourceFile> {
        let of_failure = self.inspection.failure.iter().flat_map(|(_, sources)| sources);
        let of_build = self.build().into_iter().flat_map(|build| &build.sources);
        of_failure.chain(of_build).chain(&self.opened).find(|source| source.path == path)
    }

    pub fn listing(&self, level: CodeLevel) -> Option<&Listing> {
        match level {
            CodeLevel::Source => None,
            CodeLevel::Ir => self.build()?.ir.as_ref(),
            CodeLevel::Asm => Some(&self.build()?.asm),
            CodeLevel::Sass => self.sass(),
        }
    }

    /// The lines of a listing that are shown, unless all of them are.
    pub fn scope(&self, level: CodeLevel) -> Option<&[RangeInclusive<u32>]> {
        if level == CodeLevel::Sass {
            return Some(&self.machine()?.as_ref().ok()?.sass_lines);
        }
        let kernel = self.kernel().filter(|_| !self.shows_noise)?;
        match level {
            CodeLevel::Ir if self.shows_gpu_ir() => Some(&kernel.gpu_ir_lines),
            CodeLevel::Ir => Some(&kernel.ir_lines),
            CodeLevel::Asm => Some(&kernel.asm_lines),
            CodeLevel::Source | CodeLevel::Sass => None,
        }
    }

    /// `None` while there is no such listing.
    pub fn links(&self, level: CodeLevel) -> Option<&Links> {
        let listing = self.listing(level)?;
        Some(self.links[level as usize].get_or_init(|| match self.scope(level) {
            Some(ranges) => Links::new(listing.within(ranges)),
            None => Links::new(listing.lines()),
        }))
    }
}
