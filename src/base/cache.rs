//! The cache folder, which holds built-in and precompiled headers and SASS, within a size limit.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use etcetera::BaseStrategy;
use walkdir::WalkDir;

use crate::base::text;

/// PyTorch's headers take a quarter of this, for one chip.
const MOST_BYTES: u64 = 2048 << 20;
/// Every new entry has all the others looked at.
const MOST_ENTRIES: usize = 1000;
/// What was used this lately may be in use now.
const GRACE: Duration = Duration::from_secs(10);

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn folder() -> Option<PathBuf> {
    let caches = etcetera::choose_base_strategy().ok()?.cache_dir();
    caches.is_absolute().then(|| caches.join("ptxwatch"))
}

/// The path of an entry, which is a folder. If it is there, it now counts as just used.
pub fn entry(kind: &str, key: u64) -> anyhow::Result<PathBuf> {
    let path = folder().context("there is no cache folder")?.join(format!("{kind}-{key:016x}"));
    if path.is_dir() {
        let _ = File::open(&path).and_then(|folder| folder.set_modified(SystemTime::now()));
    }
    Ok(path)
}

/// Makes an entry whole or not at all. Another ptxwatch may get there first.
pub fn fill(entry: &Path, write: impl FnOnce(&Path) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let cache = entry.with_file_name("");
    fs::create_dir_all(&cache)?;
    let draft = tempfile::tempdir_in(&cache)?;
    write(draft.path())?;
    // Whatever is in its place and is no folder is damage.
    let _ = fs::remove_file(entry);
    fs::rename(draft.path(), entry)
        .or_else(|cause| if entry.is_dir() { Ok(()) } else { Err(cause) })?;
    Ok(trim(&cache, MOST_BYTES)?)
}

pub fn remove(entry: &Path) {
    let _ = fs::remove_dir_all(entry).or_else(|_| fs::remove_file(entry));
}

/// Makes `file` hold `contents` if it does not, in one step, since a compiler may be reading it.
pub fn restore(file: &Path, contents: &[u8]) -> io::Result<()> {
    if text::read_bytes(file).is_ok_and(|found| found == contents) {
        return Ok(());
    }
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(contents)?;
    Ok(draft.persist(file).map(drop)?)
}

/// Removes the entries that were used longest ago, until the rest fit.
fn trim(cache: &Path, most_bytes: u64) -> io::Result<()> {
    let age = |path: &PathBuf| {
        path.metadata()
            .and_then(|found| found.modified())
            .ok()
            .and_then(|time| time.elapsed().ok())
            .unwrap_or_default()
    };
    let mut entries = Vec::from_iter(
        fs::read_dir(cache)?.flatten().map(|entry| (age(&entry.path()), entry.path())),
    );
    entries.sort();
    let mut total = 0;
    for (nth, (age, path)) in entries.into_iter().enumerate() {
        total += WalkDir::new(&path)
            .into_iter()
            .flatten()
            .filter_map(|file| file.metadata().ok())
            .map(|found| found.len())
            .sum::<u64>();
        if (total > most_bytes || nth >= MOST_ENTRIES) && age > GRACE {
            remove(&path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entries_that_were_used_longest_ago_go_first() {
        let cache = tempfile::tempdir().unwrap();
        let entries =
            [("new", 0), ("old", 3000), ("recent", 60), ("older", 2000)].map(|(name, seconds)| {
                let path = cache.path().join(name);
                fs::create_dir(&path).unwrap();
                fs::write(path.join("data"), vec![0; 100_000]).unwrap();
                File::open(&path)
                    .unwrap()
                    .set_modified(SystemTime::now() - Duration::from_secs(seconds))
                    .unwrap();
                path
            });
        trim(cache.path(), 250_000).unwrap();
        assert_eq!(entries.map(|path| path.exists()), [true, false, true, false]);
    }
}
