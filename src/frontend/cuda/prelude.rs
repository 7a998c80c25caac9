//! The built-in CUDA headers, written to the cache folder for the compiler to read.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use crate::base::cache;

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/prelude");

type Header = (&'static Path, Cow<'static, [u8]>);

static FILES: LazyLock<Vec<Header>> = LazyLock::new(|| {
    let names = (Path::new("hip/hip/ptxwatch_names.h"), hip_names().into_bytes().into());
    [files_below(&HEADERS), vec![names]].concat()
});

fn files_below(folder: &Dir<'static>) -> Vec<Header> {
    let own = folder.files().map(|file| (file.path(), file.contents().into()));
    own.chain(folder.dirs().flat_map(files_below)).collect()
}

/// The folder that holds them, which is in `scratch` if the cache can't be used.
pub fn install(scratch: &Path) -> io::Result<PathBuf> {
    in_cache().or_else(|_| {
        let folder = scratch.join("prelude");
        restore(&folder).map(|()| folder)
    })
}

/// The entry's name comes from their text, so it is never stale, but it may be damaged.
fn in_cache() -> anyhow::Result<PathBuf> {
    let folder = cache::entry("prelude", cache::hash(&*FILES))?;
    if !folder.is_dir() {
        cache::fill(&folder, |draft| Ok(restore(draft)?))?;
    }
    restore(&folder)?;
    Ok(folder)
}

fn restore(folder: &Path) -> io::Result<()> {
    FILES.iter().try_for_each(|(name, contents)| cache::restore(&folder.join(name), contents))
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

/// Our imitation of a header that a whole toolkit has, and one from PyPI may lack.
pub fn stand_in(name: &str) -> Option<&'static [u8]> {
    Some(HEADERS.get_file(Path::new("stand-ins").join(name))?.contents())
}
