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
        std::fs::write(draft.path().join("hip/hip/ptxwatch_names.h"), hip_names())?;
        // Another ptxwatch may have got there first.
        std::fs::rename(draft.path(), &folder)
            .or_else(|cause| if folder.is_dir() { Ok(()) } else { Err(cause) })?;
    }
    Ok(folder)
}

/// HIP's runtime is CUDA's under other names, so each of those is made a macro.
fn hip_names() -> String {
    let runtime = include_str!("../../../prelude/builtin/ptxwatch/runtime.h");
    let words = runtime.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let define = |rest: &str| {
        let own = rest
            .replace("DevAttr", "DeviceAttribute")
            .replace("MultiProcessorCount", "MultiprocessorCount");
        format!("#define hip{own} cuda{rest}\n")
    };
    words.filter_map(|word| word.strip_prefix("cuda")).map(define).collect()
}
