//! The user's Python, and the helper in `python/` that we run with it.

use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{Invocation, Tool, search};
use crate::base::cache;

static HELPER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");

/// `chosen` is what `--python` says.
pub fn find(chosen: Option<&Path>) -> Result<PathBuf, String> {
    search::find(chosen.unwrap_or("python3".as_ref())).ok_or_else(|| match chosen {
        Some(path) => format!("--python: there is no program `{}`", path.display()),
        None => "found no python3 on PATH: name an interpreter with --python".to_owned(),
    })
}

/// Runs one of the helper's files. The current folder is not searched for modules.
pub fn helper(python: &Path, name: &str) -> io::Result<Invocation> {
    let files = || HELPER.files().filter(|file| file.path().extension() == Some("py".as_ref()));
    let key = cache::hash(Vec::from_iter(files().map(|file| (file.path(), file.contents()))));
    let folder = cache::entry("python", key).map_err(io::Error::other)?;
    files().try_for_each(|file| cache::restore(&folder.join(file.path()), file.contents()))?;
    let mut command = Invocation::new(Tool::Helper, python);
    command.arg("-B").arg(folder.join(name));
    Ok(command)
}
