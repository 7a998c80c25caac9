//! The socket's file: only its owner may use it, and nothing else at its path is ever removed.

use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use rustix::fs::Mode;
use rustix::process::{getuid, umask};

/// In the user's runtime folder, or else in a folder of their own among the temporary files.
pub fn default_path() -> anyhow::Result<PathBuf> {
    let own = || std::env::temp_dir().join(format!("ptxwatch-{}", getuid().as_raw()));
    let folder = std::env::var_os("XDG_RUNTIME_DIR")
        .filter(|value| !value.is_empty())
        .map_or_else(own, PathBuf::from);
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    let found = fs::symlink_metadata(&folder)?;
    if found.uid() != getuid().as_raw() || found.mode() & 0o022 != 0 {
        bail!("others can write to {}, so name a socket elsewhere", folder.display());
    }
    Ok(folder.join("ptxwatch.sock"))
}

/// Removes the file when dropped, unless another has taken its place.
pub struct SocketFile {
    pub path: PathBuf,
    inode: u64,
}

/// Changes the umask for a moment, so it must come before other threads make files.
pub fn listen(path: &Path) -> anyhow::Result<(UnixListener, SocketFile)> {
    if let Ok(found) = fs::symlink_metadata(path) {
        if !found.file_type().is_socket() {
            bail!("{} is there already and is no socket, so it is left alone", path.display());
        }
        match UnixStream::connect(path).map_err(|cause| cause.kind()) {
            Err(ErrorKind::ConnectionRefused) => fs::remove_file(path)?,
            _ => bail!("{} is in use; name another socket with --share=PATH", path.display()),
        }
    }
    let before = umask(Mode::from_raw_mode(0o177));
    let listener = UnixListener::bind(path);
    umask(before);
    let listener = listener.with_context(|| format!("cannot listen at {}", path.display()))?;
    Ok((listener, SocketFile { path: path.to_owned(), inode: fs::symlink_metadata(path)?.ino() }))
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.path)
            .is_ok_and(|found| found.ino() == self.inode && found.file_type().is_socket())
        {
            let _ = fs::remove_file(&self.path);
        }
    }
}
