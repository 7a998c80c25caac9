//! The job that a save starts.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Instant, SystemTime};

use super::{Coordinator, Event, Publish, inputs};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::frontend::Product;
use crate::model::{Change, Pipeline, Request, Stamp, Update};
use crate::pipeline::{Compiled, Inspector, sources_of_failure};
use crate::target::Arch;

/// Of IR. A smaller module is emitted whole as quickly as twice in part.
const PREVIEW_FROM_LINES: usize = 1500;

struct Save {
    request: Arc<Request>,
    stamp: Stamp,
    started: SystemTime,
    pipeline: Pipeline,
    /// The kernel to show before the rest are emitted.
    preview: Option<String>,
    publish: Publish,
    events: Sender<Event>,
}

impl Coordinator {
    pub(super) fn rebuild(&mut self) {
        // The stamp in between is the preview's.
        self.started += 2;
        let is_large = |compiled: &&Arc<Compiled>| {
            compiled.build.only.is_some()
                || (compiled.build.kernels.len() > 3
                    && compiled
                        .build
                        .ir
                        .as_ref()
                        .is_some_and(|ir| ir.text.line_count() > PREVIEW_FROM_LINES))
        };
        let preview = self.compiled.first().filter(is_large).and(self.focus.0.clone());
        let save = Save {
            request: self.request.clone(),
            stamp: Stamp { save: self.started, ..self.stamp },
            started: SystemTime::now(),
            pipeline: self.focus.1,
            preview,
            publish: self.publish.clone(),
            events: self.events.clone(),
        };
        save.announce(Change::Started);
        let home = self.home.clone();
        self.builder.submit(move |inspector, cancel| {
            if inputs::return_to(&home) {
                // Its worker is still in the old folder.
                *inspector = Inspector::default();
            }
            if let Some(failure) = save.build(inspector, cancel).err().filter(|_| !cancel.is_set())
            {
                let files: Vec<PathBuf> = failure.0.iter().flat_map(Diagnostic::files).collect();
                let sources = sources_of_failure(&save.request.file, &files);
                save.announce(Change::Failed(failure, sources));
                save.follow(save.with_header_places(files, inspector), false);
            }
        });
    }

    pub(super) fn switch_chip(&mut self, chip: Arch) {
        for request in [&mut self.request].into_iter().chain(&mut self.other_compiler) {
            Arc::make_mut(request).options.arch = Some(chip);
        }
        self.rebuild();
    }

    pub(super) fn switch_compiler(&mut self) {
        let next = self.other_compiler.take().unwrap_or_else(|| {
            let named = self
                .request
                .options
                .compiler
                .as_ref()
                .map(|path| path.to_string_lossy().contains("nvcc"));
            let is_nvcc = named.unwrap_or(
                self.compiled.first().is_some_and(|compiled| compiled.build.is_by_nvcc()),
            );
            let mut request = Request::clone(&self.request);
            request.options.compiler = Some(if is_nvcc { "clang" } else { "nvcc" }.into());
            // They were written for the first compiler.
            request.options.flags.clear();
            Arc::new(request)
        });
        self.other_compiler = Some(std::mem::replace(&mut self.request, next));
        self.rebuild();
    }
}

impl Save {
    fn announce(&self, change: Change) {
        (self.publish)(Update { stamp: self.stamp, change });
    }

    fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }

    fn follow(&self, files: Vec<PathBuf>, is_whole: bool) {
        self.tell(Event::Inputs { files, read_at: self.started, is_whole });
    }

    fn with_header_places(&self, mut files: Vec<PathBuf>, inspector: &Inspector) -> Vec<PathBuf> {
        files.extend(inputs::header_places(&self.request, inspector.project_flags()));
        files.extend_from_slice(inspector.project_files());
        files
    }

    /// The pipeline that is shown comes first, then the other if it may differ, then the host's launches.
    fn build(&self, inspector: &mut Inspector, cancel: &Cancel) -> Result<(), Failure> {
        let start = Instant::now();
        let translated = inspector.translate(&self.request, cancel)?;
        self.follow(translated.headers.clone(), false);
        let show = |compiled: Compiled, save: u64| {
            let (compiled, milliseconds) = (Arc::new(compiled), start.elapsed().as_millis() as u64);
            (self.publish)(Update {
                stamp: Stamp { save, ..self.stamp },
                change: Change::Built { build: compiled.build.clone(), milliseconds },
            });
            self.tell(Event::Compiled { save, compiled: compiled.clone() });
            compiled
        };
        if self.preview.is_some() && matches!(translated.product, Product::Ir { .. }) {
            let preview = inspector.compile_some(
                &self.request,
                &translated,
                self.pipeline,
                self.preview.as_ref(),
                cancel,
            )?;
            // The kernel may have been renamed.
            if (0..preview.build.kernels.len()).any(|kernel| preview.build.has_code_of(kernel)) {
                show(preview, self.stamp.save - 1);
            }
        }
        let first = show(
            inspector.compile(&self.request, &translated, self.pipeline, cancel)?,
            self.stamp.save,
        );
        if let Some(precompiled) = translated.precompiled.clone() {
            self.tell(Event::Precompile(precompiled, translated.headers.clone()));
        }
        if first.build.has_twin && !cancel.is_set() {
            show(
                inspector.compile(&self.request, &translated, self.pipeline.other(), cancel)?,
                self.stamp.save,
            );
        }
        self.follow(self.with_header_places(translated.headers.clone(), inspector), true);
        let launches = translated.launches(cancel);
        if !cancel.is_set() {
            self.tell(Event::Launches(launches));
        }
        if inspector.try_remedies(&self.request, &first, cancel) {
            self.tell(Event::Remedies);
        }
        Ok(())
    }
}
