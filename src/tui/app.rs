//! The state of the screen, and how it follows the inspection.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use ratatui::layout::Rect;

use super::document::{Document, Row, Viewport};
use super::index::{Index, Links};
use super::keys::Keymap;
use super::links::{Marks, Seek};
use super::overlay::Overlay;
use super::pair::Pair;
use crate::arch::{Arch, Vendor};
use crate::diagnostic::{Diagnostic, Failure, Level, Place};
use crate::inspection::{
    Access, Build, Change, Costs, Finding, Inspection, Kernel, Line, Listing, Machine, Pipeline,
    Query, SourceFile, Stamp, Total, Update,
};
use crate::request::{Language, Request};
use crate::session::Command;
use crate::syntax::Grammar;

#[derive(Clone, Copy, PartialEq)]
pub enum Pane {
    Source,
    Ir,
    Asm,
    Sass,
    Table,
    Map,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    Instruction,
    Expression,
    Line,
    Buffer,
}

/// Where a pane was drawn, and which of its rows each screen line showed.
pub struct Drawn {
    pub pane: Pane,
    pub area: Rect,
    pub rows: Vec<(u16, usize)>,
}

pub struct App {
    pub file: PathBuf,
    pub is_cuda: bool,
    pub inspection: Inspection,
    /// For the session, which the event loop hands them to.
    pub commands: Vec<Command>,
    pub pipeline: Pipeline,
    /// The chip that the user stepped to.
    pub chip: Option<Arch>,
    /// A symbol or, until the first build, what `--kernel` says.
    wanted_kernel: Option<String>,
    pub kernel: usize,

    /// Of the source, the IR, the assembly and the machine code.
    pub documents: [Document; 4],
    pub source_path: Option<PathBuf>,
    pub viewports: [Viewport; 6],
    pub focus: Pane,
    /// The pane whose cursor moved last, and so decides the marks.
    pub anchor: Pane,
    pub marks: Marks,
    pub links: OnceCell<Links>,
    pub index: Index,
    pub keymap: Keymap,
    pub pair: Pair,
    /// For the clipboard, which the event loop hands it to.
    pub yanked: Option<String>,
    pub shows_origins: bool,
    /// An index into the kernel's accesses.
    pub selected: Option<usize>,
    /// The access to select once there are costs.
    pub seek: Option<Seek>,
    /// The warp and the turn that the user stepped to in the map.
    pub moment: (Option<u64>, Option<u64>),
    asked: Option<(Stamp, Query)>,

    pub grouping: Grouping,
    pub is_zoomed: bool,
    pub shows_noise: bool,
    pub shows_sass: bool,
    pub search: String,
    pub overlay: Option<Overlay>,
    /// Shown until the next key.
    pub notice: Option<String>,
    pub drawn: Vec<Drawn>,
    /// When the newest build began.
    pub started: Instant,
}

impl Pane {
    pub const ALL: [Pane; 6] =
        [Pane::Source, Pane::Ir, Pane::Asm, Pane::Sass, Pane::Table, Pane::Map];

    pub fn name(self, vendor: Vendor) -> &'static str {
        ["Source", "LLVM IR", vendor.assembly(), "SASS", "Memory", "Map"][self as usize]
    }
}

impl App {
    /// A guest has no request, and learns the file from its host.
    pub fn new(request: Option<&Request>, keymap: Keymap, pair: Pair) -> App {
        App {
            file: request.map(|request| request.file.clone()).unwrap_or_default(),
            is_cuda: matches!(
                request.map(Request::language),
                Some(Ok(Language::Cuda | Language::Hip))
            ),
            links: OnceCell::new(),
            index: Index::default(),
            keymap,
            pair,
            yanked: None,
            shows_origins: false,
            inspection: Inspection::default(),
            commands: Vec::new(),
            pipeline: request.map_or(Pipeline::Vectorized, Request::pipeline),
            chip: None,
            wanted_kernel: request.and_then(|request| request.options.kernel.clone()),
            kernel: 0,
            documents: [(); 4].map(|()| Document::empty()),
            source_path: None,
            viewports: Default::default(),
            focus: Pane::Table,
            anchor: Pane::Table,
            marks: Marks::default(),
            selected: None,
            seek: Some(Seek::Costliest),
            moment: (None, None),
            asked: None,
            grouping: Grouping::Instruction,
            is_zoomed: false,
            shows_noise: false,
            shows_sass: false,
            search: String::new(),
            overlay: None,
            notice: None,
            drawn: Vec::new(),
            started: Instant::now(),
        }
    }

    pub fn build(&self) -> Option<&Arc<Build>> {
        self.inspection.build(self.pipeline)
    }

    pub fn vendor(&self) -> Vendor {
        self.build().map(|build| build.arch.vendor()).unwrap_or_default()
    }

    pub fn current_kernel(&self) -> Option<&Kernel> {
        self.build()?.kernels.get(self.kernel)
    }

    pub fn costs_of(&self, pipeline: Pipeline, kernel: usize) -> Option<&Arc<Costs>> {
        self.inspection.costs(pipeline, kernel)?.as_ref().ok()
    }

    pub fn costs(&self) -> Option<&Arc<Costs>> {
        self.costs_of(self.build()?.pipeline, self.kernel)
    }

    /// What a change is measured from.
    pub fn earlier_costs(&self) -> Option<&Arc<Costs>> {
        let build = self.build()?;
        self.inspection.history.reference(build)?.costs_like(build, self.kernel)
    }

    /// Under the other pipeline, once they are as far along as those that are shown.
    pub fn twin_costs(&self) -> Option<&Arc<Costs>> {
        let shown = self.costs()?;
        self.costs_of(self.build()?.pipeline.other(), self.kernel)
            .filter(|twin| twin.is_provisional == shown.is_provisional)
    }

    pub fn selected_finding(&self) -> Option<&Finding> {
        self.findings().get(self.index.entries.get(self.selected?)?.finding?)
    }

    pub fn machine(&self) -> Option<&Result<Arc<Machine>, Failure>> {
        self.inspection.machine(self.build()?.pipeline, self.kernel)
    }

    pub fn sass(&self) -> Option<&Listing> {
        self.machine()?.as_ref().ok()?.sass.as_ref()
    }

    /// The place of the first error, or else of the source pane's cursor.
    pub fn place_to_edit(&self) -> Place {
        let path = self.source_path.as_ref().filter(|_| self.panes().contains(&Pane::Source));
        let (pane, file) = path.map_or((Pane::Asm, &self.file), |path| (Pane::Source, path));
        let row = self.row_at_cursor(pane);
        self.first_error().unwrap_or(Place::new(file, row.map_or(1, |row| row.number), 0))
    }

    pub fn row_at_cursor(&self, pane: Pane) -> Option<&Row> {
        self.documents.get(pane as usize)?.rows.get(self.viewports[pane as usize].cursor)
    }

    fn first_error(&self) -> Option<Place> {
        let error = self.diagnostics().iter().find(|d| d.level == Level::Error && d.place.line > 0);
        error.map(|error| error.place.clone())
    }

    pub fn selected_access(&self) -> Option<&Access> {
        self.costs()?.accesses.get(self.selected?)
    }

    pub fn findings(&self) -> &[Finding] {
        self.costs().map_or(&[], |costs| &costs.findings)
    }

    pub fn table_rows(&self) -> &[Total] {
        self.costs().map_or(&[], |costs| match self.grouping {
            Grouping::Instruction => &costs.by_instruction,
            Grouping::Expression => &costs.by_expression,
            Grouping::Line => &costs.by_line,
            Grouping::Buffer => &costs.by_buffer,
        })
    }

    /// Those of a failed save, of a launch that cannot be, or else the build's warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        let of_launch = self
            .build()
            .and_then(|build| self.inspection.costs(build.pipeline, self.kernel)?.as_ref().err());
        match self.inspection.failure.as_ref().map(|(failure, _)| failure).or(of_launch) {
            Some(failure) => &failure.0,
            None => self.build().map_or(&[], |build| &build.warnings),
        }
    }

    pub fn is_stale(&self) -> bool {
        self.inspection.failure.is_some()
    }

    /// The panes that have something to show.
    pub fn panes(&self) -> Vec<Pane> {
        let has_text = |pane: &Pane| {
            self.documents.get(*pane as usize).is_none_or(|document| !document.rows.is_empty())
        };
        Pane::ALL.into_iter().filter(has_text).collect()
    }

    pub fn viewport(&mut self, pane: Pane) -> &mut Viewport {
        &mut self.viewports[pane as usize]
    }

    pub fn take(&mut self, update: Update) {
        if let Change::Started = update.change {
            self.started = Instant::now();
        }
        let is_failure = matches!(update.change, Change::Failed(..));
        let is_machine = matches!(update.change, Change::Assembled { .. });
        let (was_stale, old_costs) = (self.is_stale(), self.costs().cloned());
        match update.change {
            Change::Built { .. } => self.changing_build(|app| app.inspection.apply(update)),
            _ => self.inspection.apply(update),
        }
        if is_machine {
            self.load_sass();
        }
        if is_failure || was_stale != self.is_stale() {
            self.show_problem_or_kernel(was_stale);
        }
        if self.costs().is_some_and(|costs| old_costs.is_none_or(|old| !Arc::ptr_eq(&old, costs))) {
            self.find_place();
        }
    }

    /// Makes a change, and keeps the user's place if it brings another build onto the screen.
    pub fn changing_build(&mut self, change: impl FnOnce(&mut App)) {
        let (before, place) = (self.build().cloned(), self.place());
        change(self);
        let Some(build) =
            self.build().filter(|build| before.is_none_or(|old| !Arc::ptr_eq(&old, build)))
        else {
            return;
        };
        let named =
            self.wanted_kernel.as_ref().and_then(|name| build.kernels_named(name).first().copied());
        let kernel = named.unwrap_or(self.kernel.min(build.kernels.len().saturating_sub(1)));
        self.seek = self.seek.take().or(place);
        self.open_kernel(kernel);
    }

    pub fn switch_kernel(&mut self, kernel: usize) {
        (self.viewports, self.anchor) = (Default::default(), Pane::Table);
        (self.seek, self.moment) = (Some(Seek::Costliest), (None, None));
        self.open_kernel(kernel);
    }

    fn open_kernel(&mut self, kernel: usize) {
        (self.kernel, self.selected) = (kernel, None);
        if let Some(symbol) = self.current_kernel().map(|kernel| kernel.symbol.clone()) {
            self.commands.push(Command::Focus(symbol.clone(), self.pipeline));
            self.wanted_kernel = Some(symbol);
        }
        self.load_listings();
        self.load_sass();
        if !self.is_stale() {
            let shown = self.source_path.take().filter(|_| self.anchor == Pane::Source);
            let home = self.current_kernel().and_then(|kernel| kernel.source.clone());
            self.show_source(
                shown.or(home.clone().map(|place| place.file)).unwrap_or(self.file.clone()),
            );
            if let (Some(home), Some(Seek::Costliest)) = (home, &self.seek) {
                self.viewport(Pane::Source).go_to((home.line as usize).saturating_sub(1));
            }
        }
        self.find_place();
    }

    pub fn load_listings(&mut self) {
        let Some(build) = self.build().cloned() else { return };
        self.links.take();
        let kernel = build.kernels.get(self.kernel).filter(|_| !self.shows_noise);
        let ir = build
            .ir
            .as_ref()
            .map(|ir| Document::of_listing(Grammar::Llvm, ir, kernel.map(|k| &k.ir_lines[..])));
        self.documents[Pane::Ir as usize] = ir.unwrap_or(Document::empty());
        self.documents[Pane::Asm as usize] = Document::of_listing(
            Grammar::of_assembly(self.vendor()),
            &build.asm,
            kernel.map(|k| &k.asm_lines[..]),
        );
    }

    /// The pane stays while new machine code is on its way, so that a save doesn't move the others.
    pub fn load_sass(&mut self) {
        let waiting =
            Listing(vec![Line { text: "// assembling…".to_owned(), ..Line::default() }]);
        let listing = if self.machine().is_none() && self.current_kernel().is_some() {
            Some(&waiting)
        } else {
            self.sass()
        };
        let document = listing
            .filter(|_| self.shows_sass && self.vendor() == Vendor::Nvidia)
            .map(|sass| Document::of_listing(Grammar::Sass, sass, None));
        self.documents[Pane::Sass as usize] = document.unwrap_or(Document::empty());
        self.mark_sass();
    }

    pub fn show_source(&mut self, path: PathBuf) {
        if self.source_path.as_ref() == Some(&path) {
            return;
        }
        self.source_path = Some(path);
        self.documents[Pane::Source as usize] =
            self.source().map_or(Document::empty(), Document::of_source);
    }

    pub fn source(&self) -> Option<&SourceFile> {
        let of_failure = self.inspection.failure.iter().flat_map(|(_, sources)| sources);
        of_failure
            .chain(self.build().into_iter().flat_map(|build| &build.sources))
            .find(|source| Some(&source.path) == self.source_path.as_ref())
    }

    /// A failure takes the source pane to its first error. The cursor stays, to be come back to.
    fn show_problem_or_kernel(&mut self, was_stale: bool) {
        match self.first_error().filter(|_| self.is_stale()) {
            Some(place) => {
                self.source_path = None;
                self.show_source(place.file);
                let row = place.line as usize - 1;
                self.viewport(Pane::Source).reveal = Some((row, row + 1));
            }
            None if was_stale => {
                let viewport = self.viewport(Pane::Source);
                viewport.go_to(viewport.cursor);
            }
            None => {}
        }
    }

    pub fn query(&self) -> Option<Query> {
        let access = self.selected_access().filter(|access| access.requests > 0)?;
        let (pipeline, warp) = (self.build()?.pipeline, self.moment.0.unwrap_or(access.worst_warp));
        let Access { asm_line, direction, space, .. } = *access;
        Some(Query {
            pipeline,
            kernel: self.kernel,
            asm_line,
            direction,
            space,
            warp,
            turn: self.moment.1,
        })
    }

    /// Asks for what the map should show, unless that has been asked.
    pub fn ask(&mut self) {
        let wanted = self.query().map(|query| (self.inspection.stamp(), query));
        if std::mem::replace(&mut self.asked, wanted) != wanted {
            self.commands.extend(wanted.map(|(_, query)| Command::Ask(query)));
        }
    }
}
