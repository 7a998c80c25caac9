//! An open file, its session, and the last settled costs of each of its kernels.

use std::path::PathBuf;
use std::sync::Arc;

use super::buffer::Buffer;
use crate::base::diagnostic::{Diagnostic, Level, Span};
use crate::base::text;
use crate::frontend::{Kind, Language};
use crate::model::{
    Access, Build, Change, Costs, Detail, Inspection, Kernel, Options, Pipeline, Query, Request,
    Update,
};
use crate::session::{Command, Session};
use crate::ui::expression;

/// A kernel keeps these until its next are settled, so that nothing flickers on a save.
pub struct Counted {
    pub build: Arc<Build>,
    pub index: usize,
    pub costs: Arc<Costs>,
    /// Where each line of the text that was built is in the buffer.
    places: Arc<[Option<u32>]>,
}

struct Watch {
    serial: u64,
    session: Session,
    inspection: Inspection,
    pipeline: Pipeline,
    /// The symbol of the kernel that the session has been asked to settle.
    focus: Option<String>,
}

pub struct Document {
    pub path: PathBuf,
    pub buffer: Buffer,
    pub kernels: Vec<Counted>,
    /// Why the last save, or some kernel of it, has no costs.
    pub errors: Vec<Diagnostic>,
    pub published: Vec<lsp_types::Diagnostic>,
    pub used_at: u64,
    /// Whether the buffer has changes that no build has been started for.
    pub is_edited: bool,
    watch: Option<Watch>,
}

fn places(build: &Build, buffer: &Buffer) -> Arc<[Option<u32>]> {
    let source = build.sources.iter().find(|own| own.path == build.file);
    buffer.places_of(source.map_or(&build.asm.text, |own| &own.text)).into()
}

impl Counted {
    pub fn kernel(&self) -> &Kernel {
        &self.build.kernels[self.index]
    }

    fn is_assembly(&self) -> bool {
        Language::of_file(&self.build.file).is_some_and(|own| own.kind == Kind::Assembly)
    }

    /// The buffer's line for a place in the file as it was built.
    pub fn line_of(&self, span: &Span) -> Option<u32> {
        let line = (span.line as usize).checked_sub(1).filter(|_| span.file == self.build.file)?;
        *self.places.get(line)?
    }

    /// In this file. For an access in a header, that is the call which leads to it.
    pub fn span_of(&self, access: &Access) -> Option<Span> {
        if self.is_assembly() {
            return Some(Span::new(&self.build.file, access.asm_line, 0));
        }
        let calls = self.build.asm.line(access.asm_line).into_iter().flat_map(|own| &own.calls);
        access.source.iter().chain(calls.rev()).find(|own| own.file == self.build.file).cloned()
    }

    /// Where the kernel starts. That of a header has the file's first line.
    pub fn home(&self) -> Option<u32> {
        let in_assembly = self.kernel().asm_lines.first().filter(|_| self.is_assembly());
        let span = in_assembly.map(|own| Span::new(&self.build.file, *own.start(), 0));
        match span.or(self.kernel().source.clone()).filter(|own| own.file == self.build.file) {
            Some(span) => self.line_of(&span),
            None => Some(0),
        }
    }

    /// Whether the buffer holds just the text that was built.
    pub fn is_of(&self, buffer: &Buffer) -> bool {
        self.places.iter().copied().eq((0..buffer.lines.len() as u32).map(Some))
    }

    /// The access's own words or, where they are not known, its whole line.
    pub fn range_of(
        &self,
        span: &Span,
        is_load: bool,
        buffer: &Buffer,
    ) -> Option<lsp_types::Range> {
        let line = self.line_of(span)?;
        let text = buffer.line(line);
        let whole = text.len() - text.trim_start().len()..text.len();
        Some(buffer.range(line, expression::extent(text, span, is_load).unwrap_or(whole)))
    }
}

impl Watch {
    fn build(&self) -> Option<&Arc<Build>> {
        let is_current = !self.inspection.is_building && self.inspection.failure.is_none();
        self.inspection.build(self.pipeline).filter(|own| is_current && own.only.is_none())
    }

    fn unsettled(&self) -> Option<&Kernel> {
        let build = self.build()?;
        let is_open = |&kernel: &usize| {
            !self.inspection.is_settled(build.id, kernel)
                && !self.inspection.costs(build.id, kernel).is_some_and(Result::is_err)
        };
        // The kernel in hand is finished first.
        let open = (0..build.kernels.len()).filter(is_open).map(|own| &build.kernels[own]);
        open.min_by_key(|own| Some(&own.symbol) != self.focus.as_ref())
    }

    fn errors(&self) -> Vec<Diagnostic> {
        let of_kernels = self.build().into_iter().flat_map(|build| {
            (0..build.kernels.len()).filter_map(|own| self.inspection.costs(build.id, own))
        });
        let failures = self.inspection.failure.iter().map(|own| &own.0);
        let failures = failures.chain(of_kernels.filter_map(|own| own.as_ref().err()));
        let first = failures.filter_map(|own| own.0.iter().find(|own| own.level == Level::Error));
        let mut errors = Vec::from_iter(first.cloned());
        errors.dedup();
        errors
    }
}

impl Document {
    pub fn new(path: PathBuf, buffer: Buffer) -> Document {
        let (kernels, errors, published) = Default::default();
        Document {
            path,
            buffer,
            kernels,
            errors,
            published,
            used_at: 0,
            is_edited: false,
            watch: None,
        }
    }

    /// A client may send every C++ and Python file that it opens. A header or a `.cpp` file is
    /// taken only if it has kernels by the look of it, and a script never is.
    fn is_gpu_code(&self) -> bool {
        let has_kernel = |line: &String| line.contains("__global__") || line.contains("sycl::");
        Language::of_file(&self.path).is_some_and(|own| {
            (own.is_text() && (own.is_taken_from_folder)(&self.path))
                || (own.has_includes() && self.buffer.lines.iter().any(has_kernel))
        })
    }

    pub fn wake(
        &mut self,
        serial: u64,
        options: &Options,
        publish: impl Fn(Update) + Send + Sync + 'static,
    ) {
        self.used_at = serial;
        if self.watch.is_none() && self.is_gpu_code() {
            let request = Request { file: self.path.clone(), options: options.clone() };
            let (session, mut inspection) =
                (Session::start(request, false, publish), Inspection::default());
            inspection.is_building = true;
            let pipeline = options.pipeline();
            self.watch = Some(Watch { serial, session, inspection, pipeline, focus: None });
        }
    }

    pub fn sleep(&mut self) {
        self.watch = None;
    }

    pub fn is_awake(&self) -> bool {
        self.watch.is_some()
    }

    pub fn has_session(&self, serial: u64) -> bool {
        self.watch.as_ref().is_some_and(|own| own.serial == serial)
    }

    pub fn is_busy(&self) -> bool {
        self.watch
            .as_ref()
            .is_some_and(|own| own.inspection.is_building || own.unsettled().is_some())
    }

    /// Whether `counted` is of the last save, with no other on its way.
    pub fn is_current(&self, counted: &Counted) -> bool {
        let build = self.watch.as_ref().and_then(Watch::build);
        build.is_some_and(|own| Arc::ptr_eq(own, &counted.build))
    }

    pub fn edit(&mut self, buffer: Buffer) {
        for kernels in self.kernels.chunk_by_mut(|a, b| Arc::ptr_eq(&a.build, &b.build)) {
            let places = places(&kernels[0].build, &buffer);
            kernels.iter_mut().for_each(|own| own.places = places.clone());
        }
        self.is_edited = !text::read(&self.path).is_ok_and(|saved| buffer.holds(&saved));
        self.buffer = buffer;
    }

    /// Returns whether there is something new to show.
    pub fn take(&mut self, update: Update) -> bool {
        let Some(watch) = &mut self.watch else { return false };
        let settled =
            if let Change::Settled { kernel, .. } = update.change { Some(kernel) } else { None };
        self.is_edited &= !matches!(update.change, Change::Started);
        watch.inspection.apply(update);
        let next = watch.unsettled().map(|own| own.symbol.clone());
        if let Some(symbol) = next.filter(|own| Some(own) != watch.focus.as_ref()) {
            watch.focus = Some(symbol.clone());
            watch.session.send(Command::Focus(symbol, watch.pipeline));
        }
        if watch.inspection.is_building {
            return false;
        }
        let has_other_errors = std::mem::replace(&mut self.errors, watch.errors()) != self.errors;
        let Some(build) = watch.build() else { return has_other_errors };
        let costs_of = |index: usize| watch.inspection.costs(build.id, index);
        let new = settled.filter(|&own| watch.inspection.is_settled(build.id, own));
        let new = new.and_then(|index| Some((index, costs_of(index)?.clone().ok()?)));
        let count = self.kernels.len();
        self.kernels.retain(|old| {
            let index = build.counterpart(old.kernel());
            index.is_some_and(|own| !costs_of(own).is_some_and(Result::is_err))
                && index != new.as_ref().map(|own| own.0)
        });
        let Some((index, costs)) = new else {
            return has_other_errors || count != self.kernels.len();
        };
        let sibling = self.kernels.iter().find(|own| Arc::ptr_eq(&own.build, build));
        let places = sibling.map_or_else(|| places(build, &self.buffer), |own| own.places.clone());
        let at = self.kernels.partition_point(|own| own.index < index);
        self.kernels.insert(at, Counted { build: build.clone(), index, costs, places });
        true
    }

    /// The request of `access` that has the most excess.
    pub fn detail(&self, counted: &Counted, access: &Access) -> Option<Arc<Detail>> {
        let query = Query {
            build: counted.build.id,
            kernel: counted.index,
            isa: counted.costs.isa,
            operand: access.operand,
            space: access.space,
            warp: access.worst_warp,
            iteration: None,
        };
        let watch = self.watch.as_ref().filter(|_| self.is_current(counted))?;
        match watch.session.reader().ask(query)?.change {
            Change::Answered(_, detail) => detail,
            _ => None,
        }
    }
}
