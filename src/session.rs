//! Keeps an inspection up to date in the background, so that the screen never waits.
//!
//! [`Command`]s go in and [`Update`]s come out. Building, costing and answering queries each have a
//! thread, on which the newest job cancels the one before it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::cancel::Cancel;
use crate::diagnostic::Failure;
use crate::inspect::{Compiled, Inspector, read_sources};
use crate::inspection::{Change, Pipeline, Query, Stamp, Update};
use crate::launch::LaunchFlags;
use crate::measure::{Effort, Watch};
use crate::newest::Newest;
use crate::request::Request;
use crate::watch::Watcher;

#[derive(Serialize, Deserialize)]
pub enum Command {
    Rebuild,
    /// Cost this kernel, by its symbol, before the others.
    Focus(String, Pipeline),
    /// Launch the kernel with this symbol so.
    Edit(String, LaunchFlags),
    Ask(Query),
}

enum Event {
    Command(Command),
    Compiled { save: u64, compiled: Arc<Compiled> },
    Inputs { files: Vec<PathBuf>, is_whole: bool },
    Stop,
}

type Publish = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Session {
    events: Sender<Event>,
    thread: Option<JoinHandle<()>>,
}

impl Session {
    pub fn start(
        request: Request,
        poll: bool,
        publish: impl Fn(Update) + Send + Sync + 'static,
    ) -> anyhow::Result<Session> {
        let (events, inbox) = mpsc::channel();
        let on_save = events.clone();
        let mut watcher =
            Watcher::new(poll, move || drop(on_save.send(Event::Command(Command::Rebuild))))?;
        watcher.follow(std::slice::from_ref(&request.file), true)?;
        let mut coordinator = Coordinator {
            focus: (None, request.pipeline()),
            request: Arc::new(request),
            publish: Arc::new(publish),
            events: events.clone(),
            watcher,
            builder: Newest::start(Inspector::default()),
            coster: Newest::start(HashMap::new()),
            answerer: Newest::start(()),
            started: 0,
            stamp: Stamp::default(),
            compiled: Vec::new(),
            edits: HashMap::new(),
        };
        let thread = thread::spawn(move || {
            coordinator.rebuild();
            inbox
                .iter()
                .take_while(|event| !matches!(event, Event::Stop))
                .for_each(|event| coordinator.handle(event));
        });
        Ok(Session { events, thread: Some(thread) })
    }

    pub fn send(&self, command: Command) {
        let _ = self.events.send(Event::Command(command));
    }
}

impl Drop for Session {
    /// Waits for the compiler and the worker to be gone.
    fn drop(&mut self) {
        let _ = self.events.send(Event::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// For each pipeline and kernel: the save and the edits that it was last costed for, and how well.
type Done = HashMap<(Pipeline, usize), (u64, LaunchFlags, Effort)>;

struct Coordinator {
    request: Arc<Request>,
    publish: Publish,
    events: Sender<Event>,
    watcher: Watcher,
    builder: Newest<Inspector>,
    coster: Newest<Done>,
    answerer: Newest<()>,
    started: u64,
    /// Of `compiled`, which is the last good save under each pipeline.
    stamp: Stamp,
    compiled: Vec<Arc<Compiled>>,
    focus: (Option<String>, Pipeline),
    edits: HashMap<String, LaunchFlags>,
}

impl Coordinator {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Command(Command::Rebuild) => return self.rebuild(),
            Event::Command(Command::Ask(query)) => return self.answer(query),
            Event::Command(Command::Focus(symbol, pipeline)) => {
                self.focus = (Some(symbol), pipeline)
            }
            Event::Command(Command::Edit(symbol, flags)) => {
                self.edits.insert(symbol, flags);
                self.stamp.edit += 1;
            }
            Event::Compiled { save, compiled } => {
                if std::mem::replace(&mut self.stamp.save, save) != save {
                    self.compiled.clear();
                }
                self.compiled.push(compiled);
            }
            // A header that cannot be watched is no reason to stop watching the rest.
            Event::Inputs { files, is_whole } => {
                return drop(self.watcher.follow(&files, is_whole));
            }
            Event::Stop => return,
        }
        self.cost();
    }

    fn rebuild(&mut self) {
        self.started += 1;
        let (stamp, pipeline) = (Stamp { save: self.started, ..self.stamp }, self.focus.1);
        let (request, publish, events) =
            (self.request.clone(), self.publish.clone(), self.events.clone());
        publish(Update { stamp, change: Change::Started });
        self.builder.submit(move |inspector, cancel| {
            let start = Instant::now();
            let built = build(inspector, &request, pipeline, cancel, &events, |compiled| {
                let change = Change::Built {
                    build: compiled.build.clone(),
                    milliseconds: start.elapsed().as_millis() as u64,
                };
                publish(Update { stamp, change });
                let _ =
                    events.send(Event::Compiled { save: stamp.save, compiled: Arc::new(compiled) });
            });
            if let Some(failure) = built.err().filter(|_| !cancel.is_set()) {
                let files: Vec<PathBuf> =
                    failure.0.iter().flat_map(|diagnostic| diagnostic.files()).collect();
                let sources = read_sources(files.iter(), None);
                let _ = events.send(Event::Inputs { files, is_whole: false });
                publish(Update { stamp, change: Change::Failed(failure, sources) });
            }
        });
    }

    fn edits_of(&self, compiled: &Compiled, kernel: usize) -> LaunchFlags {
        compiled
            .build
            .kernels
            .get(kernel)
            .and_then(|kernel| self.edits.get(&kernel.symbol))
            .cloned()
            .unwrap_or_default()
    }

    /// The kernel on the screen comes first, quickly and then well. The rest get a quick answer.
    fn cost(&mut self) {
        let mut builds = self.compiled.clone();
        builds.sort_by_key(|compiled| compiled.build.pipeline != self.focus.1);
        let Some(shown) = builds.first() else { return };
        let focused = |compiled: &Arc<Compiled>| {
            let named = compiled
                .build
                .kernels
                .iter()
                .position(|kernel| Some(&kernel.symbol) == self.focus.0.as_ref());
            Some((compiled.clone(), named.or(compiled.selected.first().copied())?))
        };
        let mut efforts = vec![Effort::Quick, Effort::Sampled];
        efforts.extend(self.request.options.all_warps.then_some(Effort::AllWarps));
        let first = efforts
            .into_iter()
            .flat_map(|effort| builds.iter().filter_map(focused).map(move |job| (job, effort)));
        let others =
            (0..shown.build.kernels.len()).map(|kernel| ((shown.clone(), kernel), Effort::Quick));
        let jobs: Vec<_> = first
            .chain(others)
            .map(|((compiled, kernel), effort)| {
                (self.edits_of(&compiled, kernel), compiled, kernel, effort)
            })
            .collect();

        let (stamp, publish) = (self.stamp, self.publish.clone());
        self.coster.submit(move |done, cancel| {
            for (edits, compiled, kernel, effort) in jobs {
                let pipeline = compiled.build.pipeline;
                let is_done = |(save, with, how): &(u64, LaunchFlags, Effort)| {
                    (*save, with) == (stamp.save, &edits) && *how >= effort
                };
                if done.get(&(pipeline, kernel)).is_some_and(is_done) {
                    continue;
                }
                let costs = compiled.plan(kernel, edits.clone()).map(|plan| {
                    let (run, total) = (AtomicU64::new(0), plan.launch.warps());
                    let progress = |more: u64| {
                        let done = run.fetch_add(more, Ordering::Relaxed) + more;
                        publish(Update { stamp, change: Change::Progress { done, total } });
                    };
                    Arc::new(compiled.costs(
                        kernel,
                        &plan,
                        effort,
                        Watch { cancel, progress: &progress },
                    ))
                });
                if cancel.is_set() {
                    return;
                }
                let is_whole = costs.as_ref().map_or(true, |costs| {
                    costs.warps_run == costs.warps_total && !costs.is_cut_short
                });
                done.insert(
                    (pipeline, kernel),
                    (stamp.save, edits, if is_whole { Effort::AllWarps } else { effort }),
                );
                publish(Update { stamp, change: Change::Costed { pipeline, kernel, costs } });
            }
        });
    }

    fn answer(&mut self, query: Query) {
        let Some(compiled) = self
            .compiled
            .iter()
            .find(|compiled| compiled.build.pipeline == query.pipeline)
            .cloned()
        else {
            return;
        };
        let (stamp, publish, edits) =
            (self.stamp, self.publish.clone(), self.edits_of(&compiled, query.kernel));
        self.answerer.submit(move |(), _| {
            let plan = (query.kernel < compiled.build.kernels.len())
                .then(|| compiled.plan(query.kernel, edits).ok())
                .flatten();
            publish(Update {
                stamp,
                change: Change::Answered(
                    query,
                    plan.and_then(|plan| compiled.detail(&plan, query)),
                ),
            });
        });
    }
}

/// Hands over the build of `pipeline`, and then that of the other if it may differ.
fn build(
    inspector: &mut Inspector,
    request: &Request,
    pipeline: Pipeline,
    cancel: &Cancel,
    events: &Sender<Event>,
    deliver: impl Fn(Compiled),
) -> Result<(), Failure> {
    let translated = inspector.translate(request, cancel)?;
    let files = [std::slice::from_ref(&request.file), &translated.headers].concat();
    let _ = events.send(Event::Inputs { files, is_whole: true });
    let compiled = inspector.compile(request, &translated, pipeline, cancel)?;
    let has_twin = compiled.build.has_twin;
    deliver(compiled);
    if has_twin && !cancel.is_set() {
        deliver(inspector.compile(request, &translated, pipeline.other(), cancel)?);
    }
    Ok(())
}
