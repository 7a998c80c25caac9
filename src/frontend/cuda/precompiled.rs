//! The prelude and a file's leading includes, compiled once for all the saves that leave them
//! alone.
//!
//! clang's own check goes by whole seconds and skips system headers. Ours covers every file that
//! went in, and every name in the user's folders that would now be found ahead of one.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use super::preamble::Preamble;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Failure, Level};
use crate::base::{cache, progress, text};
use crate::toolchain::process::{self, Printed};
use crate::toolchain::{Invocation, Tool};

/// A file system's clock may run this far behind the one that we read.
const CLOCK_STEP: Duration = Duration::from_millis(20);
const SEARCH_VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"];

pub struct Precompiled {
    /// With all the flags, and neither input nor output.
    clang: Invocation,
    file: PathBuf,
    preamble: Preamble,
    entry: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Those that went in, and those that were not there.
    paths: BTreeSet<PathBuf>,
    stamp: u64,
    /// Of the precompiled header itself, which clang reads unchecked.
    own_stamp: u64,
    /// The user's own among them, and what the compiler said of them.
    pub headers: Vec<PathBuf>,
    pub warnings: String,
}

fn stamp<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> u64 {
    let state = |path: &PathBuf| {
        fs::metadata(path)
            .ok()
            .filter(|found| found.is_file())
            .map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
    };
    cache::hash(Vec::from_iter(paths.into_iter().map(state)))
}

impl Precompiled {
    pub fn new(clang: &Invocation, file: &Path, preamble: Preamble) -> Option<Precompiled> {
        let file = std::path::absolute(file).ok()?;
        // One that stands for no part of the file is the same in every folder.
        let is_shared = preamble.bytes == 0 && !preamble.directives.is_empty();
        let here = Some(std::env::current_dir().ok()?).filter(|_| !is_shared);
        let key = cache::hash((
            clang,
            &file,
            here,
            &preamble.directives,
            SEARCH_VARIABLES.map(std::env::var_os),
        ));
        Some(Precompiled {
            clang: clang.clone(),
            file,
            preamble,
            entry: cache::entry("headers", key).ok()?,
        })
    }

    /// Calls `run` with `clang`, made to use the precompiled header if that is there, fresh and
    /// sound.
    pub fn compile(
        &self,
        clang: Invocation,
        cancel: &Cancel,
        run: impl Fn(Invocation) -> Result<Printed, Failure>,
    ) -> (Result<Printed, Failure>, Option<Manifest>) {
        if let Some(manifest) = self.fresh_manifest() {
            let outcome = run(self.applied_to(clang.clone()));
            // A mistake in the user's code has a line, and clang's complaint of a damaged header
            // has none.
            let is_damaged = outcome.as_ref().is_err_and(|failure| {
                failure.0.iter().any(|own| own.level == Level::Error && own.span.line == 0)
            });
            if !is_damaged || cancel.is_set() {
                return (outcome, Some(manifest));
            }
            cache::remove(&self.entry);
        }
        (run(clang), None)
    }

    /// Builds it now, if it is not there, for headers that take too long to be read twice.
    pub fn ensure(&self, cancel: &Cancel) {
        if self.fresh_manifest().is_none() {
            let _waiting = progress::begin("precompiling PyTorch, once");
            // The compile that follows meets the same trouble, and reports it.
            let _ = self.build(&[], cancel);
        }
    }

    fn fresh_manifest(&self) -> Option<Manifest> {
        let written = text::read_bytes(&self.entry.join("manifest.json")).ok()?;
        serde_json::from_slice(&written).ok().filter(|manifest: &Manifest| {
            stamp(&manifest.paths) == manifest.stamp
                && stamp([&self.entry.join("headers.pch")]) == manifest.own_stamp
        })
    }

    /// In place of the top of the file.
    fn applied_to(&self, mut command: Invocation) -> Invocation {
        let skipped = OsString::from(format!("-preamble-bytes={},1", self.preamble.bytes));
        let flags = [
            "-fno-validate-pch".into(),
            "-include-pch".into(),
            self.entry.join("headers.pch").into(),
            skipped,
        ];
        command.args(flags.into_iter().flat_map(|flag: OsString| ["-Xclang".into(), flag]));
        command
    }

    /// `headers` are the user's own, of the whole file. Failing is no matter: the next save is only
    /// slower.
    pub fn build(&self, headers: &[PathBuf], cancel: &Cancel) -> anyhow::Result<()> {
        cache::remove(&self.entry);
        let (folder, start) = (self.file.with_file_name(""), SystemTime::now() - CLOCK_STEP);
        cache::fill(&self.entry, |draft| {
            let name = self.file.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
            let top = String::from_iter(
                self.preamble
                    .directives
                    .iter()
                    .map(|(line, code)| format!("#line {line} \"{name}\"\n{code}\n")),
            );
            let (input, rule) = (draft.join("top.cuh"), draft.join("top.d"));
            fs::write(&input, top)?;
            let mut command = Invocation::new(Tool::Clang, self.clang.program());
            // They have been checked once, as far as they are not the user's own.
            command.arg("-iquote").arg(&folder).verbatim(self.clang.arguments());
            command.args([
                "-S",
                "-Xclang",
                "-emit-pch",
                "-fpch-instantiate-templates",
                "-Xclang",
                "-fmodules-embed-all-files",
                "-MD",
                "-MF",
            ]);
            let printed = process::run(
                command.arg(&rule).arg("-o").arg(draft.join("headers.pch")).input(&input),
                &self.file,
                cancel,
            )?;

            let mut read = process::prerequisites(&rule);
            read.retain(|path| !path.starts_with(draft));
            let changed = |path: &PathBuf| {
                fs::metadata(path).map_or(SystemTime::now(), |found| {
                    UNIX_EPOCH + Duration::new(found.ctime() as u64, found.ctime_nsec() as u32)
                })
            };
            let rivals = self.rivals(&read, headers);
            let program = self.clang.program().to_owned();
            let paths = BTreeSet::from_iter(rivals.iter().chain(&read).cloned().chain([program]));
            let stamp_of_all = stamp(&paths);
            let mut there = read.iter().chain(rivals.iter().filter(|path| path.is_file()));
            ensure!(
                there.all(|path| changed(path) < start),
                "a header changed or appeared while it was compiled"
            );
            let manifest = Manifest {
                stamp: stamp_of_all,
                own_stamp: stamp([&draft.join("headers.pch")]),
                paths,
                headers: headers.to_vec(),
                warnings: printed.errors,
            };
            Ok(fs::write(draft.join("manifest.json"), serde_json::to_vec(&manifest)?)?)
        })
    }

    /// Where a new file of the user's would be found in place of one that was read.
    fn rivals(&self, read: &[PathBuf], headers: &[PathBuf]) -> Vec<PathBuf> {
        let words = self.clang.arguments();
        let named =
            words.iter().zip(&words[1..]).filter_map(|(flag, next)| match flag.to_str()? {
                "-I" | "-iquote" => Some(PathBuf::from(next)),
                _ => next
                    .to_str()?
                    .strip_prefix("-I")
                    .filter(|rest| !rest.is_empty())
                    .map(PathBuf::from),
            });
        let searched = Vec::from_iter(named);
        let texts = Vec::from_iter(
            headers.iter().filter_map(|header| Some((header, text::read(header).ok()?))),
        );
        let of_header = texts.iter().flat_map(|(header, text)| {
            let names = text
                .lines()
                .filter(|line| line.contains("include"))
                .filter_map(|line| line.split(['"', '<', '>']).nth(1));
            names.map(move |name| (*header, name))
        });
        let written = self.preamble.included().map(|name| (&self.file, name)).chain(of_header);
        let mut rivals = Vec::from_iter(written.flat_map(|(from, name)| {
            searched
                .iter()
                .map(move |folder| folder.join(name))
                .chain([from.with_file_name("").join(name)])
        }));
        rivals.extend(searched.iter().flat_map(|folder| {
            read.iter().filter_map(|path| Some(folder.join(path.file_name()?)))
        }));
        rivals.retain(|path| std::path::absolute(path).is_ok_and(|path| path != self.file));
        rivals
    }
}
