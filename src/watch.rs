//! File events to "an input changed".
//!
//! Editors save by writing in place, by renaming over the file, or by deleting and creating it. A
//! watch on the file itself would not survive the last two, so its folder is watched instead. A change
//! of branch does the same to folders, so those above it are watched too, up to the one that holds all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use notify::{
    Config, Event, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher as _,
};

/// A save is several events. It is taken as done once they pause this long.
const QUIET: Duration = Duration::from_millis(3);
/// A file is missing or empty in the middle of a save, and a new folder is still filling, so those get longer.
const QUIET_WHILE_GONE: Duration = Duration::from_millis(150);
const LONGEST_STORM: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Watcher {
    watcher: Box<dyn notify::Watcher + Send>,
    /// Polling looks at the files themselves, since it reads all that it looks at.
    poll: bool,
    watched: HashSet<PathBuf>,
    files: HashSet<PathBuf>,
    /// The files and their folders.
    followed: Arc<Mutex<HashSet<PathBuf>>>,
}

/// The file, each symbolic link on the way to its data, and the data, all in real folders.
fn names_of(file: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let in_real_folder = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        let real =
            |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
        path.ancestors().skip(1).find_map(real)
    };
    let target = move |link: &PathBuf| in_real_folder(&link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(in_real_folder(file), target).take(MOST_LINKS)
}

/// The folders between the files and the deepest one that holds them all, with that one.
fn folders_of(files: &HashSet<PathBuf>) -> HashSet<PathBuf> {
    let holds_all = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
    let root = files.iter().next().and_then(|file| file.ancestors().skip(1).find(holds_all));
    let is_inside = |folder: &&Path| root.is_some_and(|root| folder.starts_with(root));
    files
        .iter()
        .flat_map(|file| file.ancestors().skip(1).take_while(is_inside))
        .map(Path::to_owned)
        .collect()
}

impl Watcher {
    pub fn new(poll: bool, on_change: impl Fn() + Send + 'static) -> notify::Result<Watcher> {
        let shared: Arc<Mutex<HashSet<PathBuf>>> = Arc::default();
        let (sender, changes) = mpsc::channel::<Option<PathBuf>>();
        let followed = shared.clone();
        let handle = move |event: notify::Result<Event>| {
            let Ok(event) = event else { return };
            let followed = followed.lock().expect("nothing panics while holding it");
            let changed = event.paths.iter().find(|path| followed.contains(*path));
            if changed.is_some() || event.need_rescan() {
                let _ = sender.send(changed.cloned());
            }
        };
        thread::spawn(move || {
            while let Ok(mut changed) = changes.recv() {
                let start = Instant::now();
                while start.elapsed() < LONGEST_STORM {
                    let is_gone = changed.as_ref().is_some_and(|path| {
                        !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
                    });
                    let Ok(next) =
                        changes.recv_timeout(if is_gone { QUIET_WHILE_GONE } else { QUIET })
                    else {
                        break;
                    };
                    changed = next;
                }
                on_change();
            }
        });
        // Our own reads must not count as changes.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher: Box<dyn notify::Watcher + Send> = match poll {
            true => Box::new(PollWatcher::new(
                handle,
                config.with_poll_interval(POLL_INTERVAL).with_compare_contents(true),
            )?),
            false => Box::new(RecommendedWatcher::new(handle, config)?),
        };
        Ok(Watcher {
            watcher,
            poll,
            watched: HashSet::new(),
            files: HashSet::new(),
            followed: shared,
        })
    }

    /// Watches `inputs`. If they are the `whole` list, stops watching any others.
    pub fn follow(&mut self, inputs: &[PathBuf], whole: bool) -> notify::Result<()> {
        if whole {
            self.files.clear();
        }
        self.files.extend(inputs.iter().flat_map(|input| names_of(input)));
        let wanted = if self.poll { self.files.clone() } else { folders_of(&self.files) };
        *self.followed.lock().expect("nothing panics while holding it") = &self.files | &wanted;

        for stale in self.watched.extract_if(|path| !wanted.contains(path)) {
            let _ = self.watcher.unwatch(&stale);
        }
        let mut outcome = Ok(());
        for path in wanted.into_iter().filter(|path| path.exists()) {
            // A folder that is watched already may have been replaced by another of its name.
            if self.watched.insert(path.clone()) || !self.poll {
                outcome = outcome.and(self.watcher.watch(&path, RecursiveMode::NonRecursive));
            }
        }
        outcome
    }
}
