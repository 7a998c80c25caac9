//! Tells when an input has changed.
//!
//! What counts is the file that a path leads to, which is looked at a few times a second. That sees
//! what no event reports: a link or a folder on the way that is replaced, a write through another
//! hard link, a file that appears. The system's events only make the usual save quicker. Editors
//! save by renaming over a file, which a watch on the file would not survive, so its folder is
//! watched.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use notify::event::{AccessKind, EventKind, ModifyKind};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::base::{cache, text};
use crate::frontend::newest_first;

/// A save is several events. Unless one of them ends it, it is done once they pause this long.
const QUIET: Duration = Duration::from_millis(3);
/// A file is missing or empty in the middle of a save, so that gets longer.
const QUIET_WHILE_GONE: Duration = Duration::from_millis(150);
const LONGEST_STORM: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// With very many inputs the looks are spaced out, so that they take one part in this many of the
/// time.
const REST_PER_LOOK: u32 = 200;
const LONGEST_INTERVAL: Duration = Duration::from_secs(3);
/// The coarsest file system's clock may give two writes this far apart one time.
const COARSEST_CLOCK: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Writing,
    /// The file was closed, or renamed.
    Written,
}

/// What a path leads to.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    identity: (u64, u64),
    /// These are left at zero for a folder, whose entries are not our concern.
    bytes: u64,
    modified: (i64, i64),
    changed: Duration,
}

struct Input {
    stamp: Option<Stamp>,
    /// When the stamp was first seen, and a hash of the file, while another write could leave the
    /// stamp alone.
    young: Option<(Instant, u64)>,
}

#[derive(Default)]
struct Followed {
    inputs: HashMap<PathBuf, Input>,
    /// What events call them.
    names: HashSet<PathBuf>,
    /// A folder that is watched whole, and a hash of the names and times of the GPU code in it.
    tree: Option<(PathBuf, u64)>,
}

pub struct Watcher {
    poll: bool,
    /// `None` when polling, or if the system has no more watches to give.
    events: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
    followed: Arc<Mutex<Followed>>,
    changes: Sender<Sign>,
}

fn locked(followed: &Mutex<Followed>) -> MutexGuard<'_, Followed> {
    followed.lock().expect("nothing panics while holding it")
}

fn stamp(path: &Path) -> Option<Stamp> {
    let found = path.metadata().ok()?;
    let identity = (found.dev(), found.ino());
    Some(match found.is_file() {
        true => Stamp {
            identity,
            bytes: found.len(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32),
        },
        false => Stamp { identity, bytes: 0, modified: (0, 0), changed: Duration::ZERO },
    })
}

fn contents(path: &Path) -> u64 {
    cache::hash(text::read_bytes(path).ok())
}

impl Input {
    fn of(path: &Path, poll: bool) -> Input {
        Input { stamp: stamp(path), young: poll.then(|| (Instant::now(), contents(path))) }
    }

    /// Whether it has changed since the last look.
    fn look(&mut self, path: &Path, poll: bool) -> bool {
        if poll && self.stamp.is_some_and(|own| own.bytes > 0) {
            // NFS asks its server when a file is opened, and otherwise may answer from memory.
            let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::CLOEXEC;
            drop(rustix::fs::open(path, flags, rustix::fs::Mode::empty()));
        }
        let has_changed =
            stamp(path) != self.stamp || self.young.is_some_and(|(_, hash)| hash != contents(path));
        if has_changed {
            *self = Input::of(path, poll);
        }
        self.young.take_if(|(since, _)| since.elapsed() > COARSEST_CLOCK);
        has_changed
    }
}

impl Followed {
    /// If anything has changed, how long to wait for the rest of the save.
    fn look(&mut self, poll: bool) -> Option<Duration> {
        let wait = |(path, input): (&PathBuf, &mut Input)| {
            let has_changed = input.look(path, poll);
            let is_gone = input.stamp.is_none_or(|own| own.bytes == 0);
            has_changed.then_some(if is_gone { QUIET_WHILE_GONE } else { QUIET })
        };
        let of_tree = self.tree.as_mut().and_then(|(folder, seen)| {
            let now = cache::hash(newest_first(folder));
            (std::mem::replace(seen, now) != now).then_some(QUIET_WHILE_GONE)
        });
        self.inputs.iter_mut().filter_map(wait).chain(of_tree).max()
    }
}

/// The file, each symbolic link on the way to its data, and the data, all in real folders.
fn names_of(file: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let in_real_folder = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    let target = move |link: &PathBuf| in_real_folder(&link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(in_real_folder(file), target).take(MOST_LINKS)
}

/// Calls `on_change` once for each save, until `changes` has no sender.
fn keep_looking(
    followed: &Mutex<Followed>,
    changes: &Receiver<Sign>,
    poll: bool,
    on_change: impl Fn(),
) {
    let usual = if poll { POLL_INTERVAL } else { INTERVAL };
    let mut interval = usual;
    loop {
        let mut sign = match changes.recv_timeout(interval) {
            Err(RecvTimeoutError::Disconnected) => return,
            told => told.ok(),
        };
        let start = Instant::now();
        let is_told = sign == Some(Sign::Writing);
        let mut wait = locked(followed).look(poll).or(is_told.then_some(QUIET));
        if wait.is_none() {
            interval = (start.elapsed() * REST_PER_LOOK).clamp(usual, LONGEST_INTERVAL);
            continue;
        }
        while let Some(quiet) = wait.filter(|_| start.elapsed() < LONGEST_STORM) {
            if sign == Some(Sign::Written) && quiet == QUIET {
                break;
            }
            let first = changes.recv_timeout(quiet).ok();
            sign = changes.try_iter().last().or(first);
            wait = locked(followed).look(poll).or(sign.map(|_| quiet));
        }
        on_change();
    }
}

impl Watcher {
    pub fn new(poll: bool, on_change: impl Fn() + Send + 'static) -> Watcher {
        let (followed, (changes, told)) = (Arc::<Mutex<Followed>>::default(), mpsc::channel());
        let (looked_at, named, on_event) = (followed.clone(), followed.clone(), changes.clone());
        thread::spawn(move || keep_looking(&looked_at, &told, poll, on_change));
        let handle = move |event: notify::Result<Event>| {
            let is_ours = |path: &PathBuf| locked(&named).names.contains(path);
            let Some(event) = event.ok().filter(|own| own.paths.iter().any(is_ours)) else {
                return;
            };
            let _ = on_event.send(match event.kind {
                EventKind::Access(AccessKind::Close(_))
                | EventKind::Modify(ModifyKind::Name(_)) => Sign::Written,
                _ => Sign::Writing,
            });
        };
        // Our own reads must not count as changes.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let events = (!poll).then(|| RecommendedWatcher::new(handle, config).ok()).flatten();
        Watcher { poll, events, folders: HashSet::new(), followed, changes }
    }

    pub fn follow_tree(&mut self, folder: &Path) {
        locked(&self.followed).tree = Some((folder.to_owned(), cache::hash(newest_first(folder))));
    }

    /// Watches `paths`, which need not exist, and which were read at `read_at` or after it. If they
    /// are the `whole` list, stops watching any others.
    pub fn follow(&mut self, paths: &[PathBuf], read_at: SystemTime, whole: bool) {
        let mut followed = locked(&self.followed);
        if whole {
            let kept: HashSet<&PathBuf> = paths.iter().collect();
            followed.inputs.retain(|path, _| kept.contains(path));
            followed.names.clear();
        }
        for path in paths {
            let input = followed.inputs.entry(path.clone()).or_insert_with(|| {
                let input = Input::of(path, self.poll);
                if input.stamp.is_some_and(|own| UNIX_EPOCH + own.changed > read_at) {
                    let _ = self.changes.send(Sign::Writing);
                }
                input
            });
            if input.stamp.is_some() && !path.is_dir() {
                followed.names.extend(names_of(path));
            }
        }
        let wanted = followed.names.iter().filter_map(|name| Some(name.parent()?.to_owned()));
        let wanted: HashSet<PathBuf> = wanted.collect();
        // The events' thread takes the lock, and a watch waits for that thread.
        drop(followed);

        let Some(events) = &mut self.events else { return };
        self.folders.difference(&wanted).for_each(|stale| drop(events.unwatch(stale)));
        // A folder that is watched already may have been replaced by another of its name. One that
        // cannot be watched is still looked into.
        wanted.iter().for_each(|folder| drop(events.watch(folder, RecursiveMode::NonRecursive)));
        self.folders = wanted;
    }
}
