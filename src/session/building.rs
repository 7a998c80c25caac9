//! The job that a save starts.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Instant, SystemTime};

use super::{Coordinator, Event, Publish, inputs};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::frontend::Translated;
use crate::model::{Change, Request, Stamp, Update, Variant};
use crate::pipeline::{Compiled, Inspector, Order, Products, Stage, sources_of_failure};
use crate::target::Arch;

/// Of IR. A smaller module is emitted whole as quickly as twice in part.
const PREVIEW_FROM_LINES: usize = 1500;

struct Save {
    request: Arc<Request>,
    stamp: Stamp,
    started: SystemTime,
    variant: Variant,
    /// The kernel to show before the rest are emitted.
    preview: Option<String>,
    publish: Publish,
    events: Sender<Event>,
}

impl Coordinator {
    pub(super) fn rebuild(&mut self) {
        self.adviser.submit(|_, _| {});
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
        let preview = self.compiled.first().filter(is_large).and(self.focus.clone());
        let save = Save {
            request: self.request.clone(),
            stamp: Stamp { save: self.started, ..self.stamp },
            started: SystemTime::now(),
            variant: self.variant.clone(),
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
            inspector.stand_by();
        });
    }

    pub(super) fn switch_chip(&mut self, chip: Arch) {
        self.variant.arch = Some(chip);
        self.rebuild();
    }

    pub(super) fn switch_compiler(&mut self) {
        let other = self.other_compiler.get_or_insert_with(|| {
            let named = self.request.options.compiler.as_ref();
            let is_nvcc = match named {
                Some(path) => path.to_string_lossy().contains("nvcc"),
                None => self.compiled.first().is_some_and(|own| own.build.is_by_nvcc()),
            };
            if is_nvcc { "clang" } else { "nvcc" }.into()
        });
        self.variant.compiler = self.variant.compiler.is_none().then(|| other.clone());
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
        let request = self.request.varied(&self.variant);
        files.extend(inputs::header_places(&request, inspector.project_flags()));
        files.extend_from_slice(inspector.project_files());
        // A bare name is one that the loader looks for.
        let rival = request.options.versus.and_then(|own| own.llvm);
        let libraries = request.options.llvm.into_iter().chain(rival);
        files.extend(libraries.filter(|own| own.components().count() > 1));
        files
    }

    /// Tells the screen and the coordinator of each stage's result as soon as it is there.
    fn build(&self, inspector: &mut Inspector, cancel: &Cancel) -> Result<(), Failure> {
        let start = Instant::now();
        let show = |compiled: Option<&Arc<Compiled>>, save: u64| {
            let Some(compiled) = compiled.cloned() else { return };
            let (build, milliseconds) =
                (compiled.build.clone(), start.elapsed().as_millis() as u64);
            let stamp = Stamp { save, ..self.stamp };
            (self.publish)(Update { stamp, change: Change::Built { build, milliseconds } });
            self.tell(Event::Compiled { save, compiled });
        };
        let observe = |stage: Stage, products: &Products, inspector: &Inspector| {
            let Translated { headers, precompiled, .. } = &products.translation.translated;
            match stage {
                Stage::Translate => self.follow(headers.clone(), false),
                Stage::Preview => show(products.preview.as_ref(), self.stamp.save - 1),
                Stage::Compile => {
                    show(products.builds.last(), self.stamp.save);
                    if let Some(precompiled) = precompiled.clone() {
                        self.tell(Event::Precompile(precompiled, headers.clone()));
                    }
                    let files =
                        headers.iter().cloned().chain(products.main().data_files()).collect();
                    self.follow(self.with_header_places(files, inspector), true);
                }
                Stage::Twin => show(products.builds.last(), self.stamp.save),
                Stage::Rival => {
                    products.rival.iter().for_each(|own| self.announce(Change::Rival(own.clone())))
                }
                Stage::Assemble => {}
                Stage::HostLaunches => self.tell(Event::Launches(products.launches.clone())),
                Stage::Remedies => self.tell(Event::Learnt),
            }
        };
        let order = Order {
            variant: self.variant.clone(),
            preview: self.preview.clone(),
            is_interactive: true,
            ..Order::new(&self.request)
        };
        inspector.run_observed(&order, cancel, observe).map(drop)
    }
}
