//! The built-in CUDA headers, written to the cache folder for the compiler to read.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use crate::cache;

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/prelude");

fn hash(folder: &Dir<'_>) -> u64 {
    let files = folder.files().map(|file| cache::hash((file.path(), file.contents())));
    cache::hash(Vec::from_iter(files.chain(folder.dirs().map(hash))))
}

/// The folder that holds them. Its name comes from their text, so it is never stale.
pub fn install() -> anyhow::Result<PathBuf> {
    let folder = cache::entry("prelude", cache::hash((hash(&HEADERS), hip_names())))?;
    if !folder.is_dir() {
        cache::fill(&folder, |draft| {
            HEADERS.extract(draft)?;
            Ok(std::fs::write(draft.join("hip/hip/ptxwatch_names.h"), hip_names())?)
        })?;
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
