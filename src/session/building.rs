//! The job that a save starts.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use super::{Coordinator, Event, Publish};
use crate::arch::Arch;
use crate::cancel::Cancel;
use crate::diagnostic::{Diagnostic, Failure};
use crate::inspect::{Inspector, read_sources};
use crate::inspection::{Change, Pipeline, Stamp, Update};
use crate::request::Request;

struct Save {
    request: Arc<Request>,
    stamp: Stamp,
    pipeline: Pipeline,
    publish: Publish,
    events: Sender<Event>,
}

impl Coordinator {
    pub(super) fn rebuild(&mut self) {
        self.started += 1;
        let save = Save {
            request: self.request.clone(),
            stamp: Stamp { save: self.started, ..self.stamp },
            pipeline: self.focus.1,
            publish: self.publish.clone(),
            events: self.events.clone(),
        };
        save.announce(Change::Started);
        self.builder.submit(move |inspector, cancel| {
            if let Some(failure) = save.build(inspector, cancel).err().filter(|_| !cancel.is_set())
            {
                let files: Vec<PathBuf> = failure.0.iter().flat_map(Diagnostic::files).collect();
                let sources = read_sources(files.iter(), None);
                save.tell(Event::Inputs { files, is_whole: false });
                save.announce(Change::Failed(failure, sources));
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

    /// The pipeline that is shown comes first, then the other if it may differ, then the host's launches.
    fn build(&self, inspector: &mut Inspector, cancel: &Cancel) -> Result<(), Failure> {
        let start = Instant::now();
        let translated = inspector.translate(&self.request, cancel)?;
        let files = [std::slice::from_ref(&self.request.file), &translated.headers].concat();
        self.tell(Event::Inputs { files, is_whole: true });
        let mut first = None;
        for pipeline in [self.pipeline, self.pipeline.other()] {
            let compiled =
                Arc::new(inspector.compile(&self.request, &translated, pipeline, cancel)?);
            first.get_or_insert(compiled.clone());
            let build = compiled.build.clone();
            self.announce(Change::Built {
                build: build.clone(),
                milliseconds: start.elapsed().as_millis() as u64,
            });
            self.tell(Event::Compiled { save: self.stamp.save, compiled });
            if !build.has_twin || cancel.is_set() {
                break;
            }
        }
        let launches = translated.launches(cancel);
        if !cancel.is_set() {
            self.tell(Event::Launches(launches));
        }
        if first.is_some_and(|compiled| inspector.try_remedies(&self.request, &compiled, cancel)) {
            self.tell(Event::Remedies);
        }
        Ok(())
    }
}
