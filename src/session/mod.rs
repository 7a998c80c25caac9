//! Keeps an inspection up to date in the background, so that the screen never waits.
//!
//! [`Command`]s go in and [`Update`]s come out. Building, costing, assembling, trying advice,
//! tracing and answering queries each have a thread, on which the newest job cancels the one before
//! it.

mod advising;
mod building;
mod costing;
mod inputs;
mod newest;
pub mod share;
mod tracing;
mod watch;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use crate::frontend::Precompiled;
use crate::model::{
    BuildId, Change, Costs, Data, HostLaunch, LaunchFlags, Pipeline, Query, Request, Stamp, Update,
    Variant,
};
use crate::pipeline::{Compiled, Inspector, Task};
use crate::session::watch::Watcher;
use crate::target::{Arch, Isa};
use newest::Newest;

pub enum Command {
    Rebuild,
    /// Go from clang to nvcc, or back.
    SwitchCompiler,
    SwitchChip(Arch),
    /// Cost this kernel, by its symbol, before the others.
    Focus(String, Pipeline),
    /// Launch the kernel with this symbol so.
    Edit(String, LaunchFlags),
    /// Give it this made-up data, in place of any that was made up before.
    Try(String, Vec<Data>),
    Ask(Query),
    /// Whether to follow the kernel that is shown through the passes, on every save.
    Trace(bool),
}

enum Event {
    Command(Command),
    Compiled {
        save: u64,
        compiled: Arc<Compiled>,
    },
    Launches(Vec<HostLaunch>),
    /// A build has learnt what removes its compare-and-swap loops, or has SASS to count.
    Learnt,
    /// The kernel on the screen has its first costs, so ptxas can no longer delay them.
    Shown,
    /// Every kernel has been costed, and these are the costs of the one on the screen.
    Settled(Stamp, Box<Task>, Arc<Costs>),
    Inputs {
        files: Vec<PathBuf>,
        read_at: SystemTime,
        is_whole: bool,
    },
    Precompile(Arc<Precompiled>, Vec<PathBuf>),
    /// A query that its sender answers on a thread of its own, so that it delays no other.
    Lend(Query, Sender<Answer>),
    Stop,
}

type Answer = Box<dyn FnOnce() -> Update + Send>;

/// Answers queries, and can do nothing else to its session.
#[derive(Clone)]
pub struct Reader(Sender<Event>);

impl Reader {
    pub fn ask(&self, query: Query) -> Option<Update> {
        let (sender, answer) = mpsc::channel();
        self.0.send(Event::Lend(query, sender)).ok()?;
        Some(answer.recv().ok()?())
    }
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
    ) -> Session {
        let (events, inbox) = mpsc::channel();
        let on_save = events.clone();
        let mut watcher =
            Watcher::new(poll, move || drop(on_save.send(Event::Command(Command::Rebuild))));
        let home = std::env::current_dir().unwrap_or_default();
        watcher.follow(&[request.file.clone(), home.clone()], SystemTime::now(), true);
        let mut coordinator = Coordinator {
            focus: None,
            variant: Variant::of(request.options.pipeline()),
            request: Arc::new(request),
            other_compiler: None,
            home,
            publish: Arc::new(publish),
            events: events.clone(),
            watcher,
            builder: Newest::start(Inspector::default()),
            coster: Newest::start(costing::Ledger::default()),
            assembler: Newest::start(()),
            adviser: Newest::start(advising::Advice::default()),
            answerer: Newest::start(()),
            precompiler: Newest::start(()),
            tracer: None,
            started: 0,
            stamp: Stamp::default(),
            compiled: Vec::new(),
            assembling: Vec::new(),
            edits: HashMap::new(),
            launches: Vec::new(),
        };
        let thread = thread::spawn(move || {
            if coordinator.request.file.is_dir() {
                coordinator.watcher.follow_tree(&coordinator.request.file);
            }
            coordinator.rebuild();
            inbox
                .iter()
                .take_while(|event| !matches!(event, Event::Stop))
                .for_each(|event| coordinator.handle(event));
        });
        Session { events, thread: Some(thread) }
    }

    pub fn reader(&self) -> Reader {
        Reader(self.events.clone())
    }

    pub fn send(&self, command: Command) {
        let _ = self.events.send(Event::Command(command));
    }
}

impl Drop for Session {
    /// Waits for the compilers and the worker to be gone.
    fn drop(&mut self) {
        let _ = self.events.send(Event::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Coordinator {
    request: Arc<Request>,
    /// The pipeline that is shown, and the chip and the compiler that keys have chosen.
    variant: Variant,
    /// The compiler that the first switch went to.
    other_compiler: Option<PathBuf>,
    /// The path of the working folder, which may be removed and made anew.
    home: PathBuf,
    publish: Publish,
    events: Sender<Event>,
    watcher: Watcher,
    builder: Newest<Inspector>,
    coster: Newest<costing::Ledger>,
    assembler: Newest<()>,
    adviser: Newest<advising::Advice>,
    answerer: Newest<()>,
    precompiler: Newest<()>,
    /// There while the screen wants passes.
    tracer: Option<tracing::Tracer>,
    started: u64,
    /// Of `compiled`, which is the last good save in each variant.
    stamp: Stamp,
    compiled: Vec<Arc<Compiled>>,
    assembling: Vec<(u64, BuildId, usize)>,
    /// The symbol of the kernel that is shown.
    focus: Option<String>,
    edits: HashMap<String, LaunchFlags>,
    /// These outlive their save, so that the next one doesn't fall back to a guess for a moment.
    launches: Vec<HostLaunch>,
}

impl Coordinator {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Command(Command::Rebuild) => return self.rebuild(),
            Event::Command(Command::SwitchCompiler) => return self.switch_compiler(),
            Event::Command(Command::SwitchChip(chip)) => return self.switch_chip(chip),
            Event::Command(Command::Trace(is_wanted)) => {
                self.tracer = is_wanted.then(tracing::Tracer::start);
                return self.trace();
            }
            Event::Learnt => self.stamp.edit += 1,
            Event::Command(Command::Ask(query)) => {
                if let Some(answer) = self.answer(query) {
                    let publish = self.publish.clone();
                    self.answerer.submit(move |(), _| publish(answer()));
                }
                return;
            }
            Event::Lend(query, asker) => {
                return drop(self.answer(query).map(|answer| asker.send(answer)));
            }
            Event::Command(Command::Focus(symbol, pipeline)) => {
                (self.focus, self.variant.pipeline) = (Some(symbol), pipeline);
                let is_only_listed = |(own, kernel): &(Arc<Compiled>, usize)| {
                    own.build.kernels[*kernel].is_only_listed
                };
                if self.focused().first().is_some_and(is_only_listed)
                    && self.variant.kernel != self.focus
                {
                    self.variant.kernel.clone_from(&self.focus);
                    return self.rebuild();
                }
            }
            Event::Command(Command::Edit(symbol, flags)) => {
                self.edits.insert(symbol, flags);
                self.stamp.edit += 1;
            }
            Event::Command(Command::Try(symbol, data)) => {
                let given = &mut self.edits.entry(symbol).or_default().data;
                given.retain(|own| !own.is_trial);
                given.extend(data);
                self.stamp.edit += 1;
            }
            Event::Launches(launches) if launches == self.launches => return,
            Event::Launches(launches) => {
                self.launches = launches;
                self.stamp.edit += 1;
            }
            Event::Compiled { save, compiled } => {
                if std::mem::replace(&mut self.stamp.save, save) != save {
                    self.compiled.clear();
                }
                self.compiled.push(compiled);
            }
            Event::Inputs { mut files, read_at, is_whole } => {
                files.extend([self.request.file.clone(), self.home.clone()]);
                return self.watcher.follow(&files, read_at, is_whole);
            }
            Event::Precompile(headers, own) => {
                return self
                    .precompiler
                    .submit(move |(), cancel| drop(headers.build(&own, cancel)));
            }
            Event::Shown => return self.assemble(),
            Event::Settled(stamp, task, costs) => return self.advise(stamp, *task, costs),
            Event::Stop => return,
        }
        self.cost();
        self.trace();
    }

    fn task(&self, compiled: &Arc<Compiled>, kernel: usize) -> Task {
        let edits = self.edits.get(&compiled.build.kernels[kernel].symbol);
        let late = compiled.late(kernel, edits.cloned().unwrap_or_default(), &self.launches);
        Task { compiled: compiled.clone(), kernel, late }
    }

    /// The builds with the kernel that is on the screen in each, the one that is shown first.
    fn focused(&self) -> Vec<(Arc<Compiled>, usize)> {
        let with_kernel = |compiled: &Arc<Compiled>| {
            let named = compiled
                .build
                .kernels
                .iter()
                .position(|kernel| Some(&kernel.symbol) == self.focus.as_ref());
            Some((compiled.clone(), named.or(compiled.selected.first().copied())?))
        };
        let mut builds: Vec<_> = self.compiled.iter().filter_map(with_kernel).collect();
        builds.sort_by_key(|(compiled, _)| compiled.build.pipeline != self.variant.pipeline);
        builds
    }

    /// The kernel that is shown, and then its twin, whose costs it is compared with.
    fn assemble(&mut self) {
        let mut focused = self.focused();
        focused.retain(|(own, kernel)| own.build.only.is_none() && own.build.has_code_of(*kernel));
        let (stamp, publish, events) = (self.stamp, self.publish.clone(), self.events.clone());
        let key = |(own, kernel): &(Arc<Compiled>, usize)| (stamp.save, own.build.id, *kernel);
        let wanted = Vec::from_iter(focused.iter().map(key));
        if std::mem::replace(&mut self.assembling, wanted) == self.assembling {
            return;
        }
        self.assembler.submit(move |(), cancel| {
            for (compiled, kernel) in focused {
                let (build, machine) = (compiled.build.id, compiled.machine(kernel, cancel));
                if cancel.is_set() {
                    return;
                }
                let has_machine = machine.is_ok();
                publish(Update { stamp, change: Change::Assembled { build, kernel, machine } });
                if has_machine && compiled.build.isa == Isa::Ptx {
                    let _ = events.send(Event::Learnt);
                }
            }
        });
    }

    fn answer(&self, query: Query) -> Option<Answer> {
        let is_asked = |compiled: &&Arc<Compiled>| {
            compiled.build.id == query.build && query.kernel < compiled.build.kernels.len()
        };
        let task = self.task(self.compiled.iter().find(is_asked)?, query.kernel);
        let stamp = self.stamp;
        Some(Box::new(move || Update {
            stamp,
            change: Change::Answered(query, task.detail(query).map(Arc::new)),
        }))
    }
}
