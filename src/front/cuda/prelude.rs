//! The built-in CUDA headers, written to the cache folder for the compiler to read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use etcetera::BaseStrategy;
use include_dir::{Dir, include_dir};

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/prelude");

fn hash(folder: &Dir<'_>, hasher: &mut DefaultHasher) {
    folder.files().for_each(|file| (file.path(), file.contents()).hash(hasher));
    folder.dirs().for_each(|inner| hash(inner, hasher));
}

/// The folder that holds them. Its name comes from their text, so it is never stale.
pub fn install() -> anyhow::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hash(&HEADERS, &mut hasher);
    let cache = etcetera::choose_base_strategy()?.cache_dir().join("ptxwatch");
    let folder = cache.join(format!("prelude-{:016x}", hasher.finish()));
    if !folder.is_dir() {
        std::fs::create_dir_all(&cache)?;
        let draft = tempfile::tempdir_in(&cache)?;
        HEADERS.extract(draft.path())?;
        // Another ptxwatch may have got there first.
        std::fs::rename(draft.path(), &folder)
            .or_else(|cause| if folder.is_dir() { Ok(()) } else { Err(cause) })?;
    }
    Ok(folder)
}
