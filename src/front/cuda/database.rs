//! A file's flags in `compile_commands.json`.
//!
//! Only include folders, macros, the standard and the chip are taken. The compiler that an entry
//! names, and every other flag, is ignored, so a database can make us run nothing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::arch::Arch;
use crate::diagnostic::{Failure, Place};
use crate::text;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

#[derive(Default)]
pub struct Project {
    pub database: Option<PathBuf>,
    pub flags: Vec<OsString>,
    pub arch: Option<Arch>,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Folder(&'static str),
    Macro(&'static str),
    Standard,
    Chip,
    /// CMake gives nvcc its include folders in a file of flags.
    MoreFlags,
    /// A flag whose value is meant for another program, and must not be read as a flag.
    Foreign,
}

/// Longer spellings come before those that they start with.
const SPELLINGS: &[(&[&str], Meaning)] = &[
    (&["-isystem", "--system-include"], Meaning::Folder("-isystem")),
    (&["--include-path", "--include-directory", "-iquote", "-I"], Meaning::Folder("-I")),
    (&["--define-macro", "-D"], Meaning::Macro("-D")),
    (&["--undefine-macro", "-U"], Meaning::Macro("-U")),
    (&["--std=", "--std", "-std=", "-std"], Meaning::Standard),
    (
        &[
            "--gpu-architecture",
            "-arch",
            "--cuda-gpu-arch",
            "--offload-arch",
            "--generate-code",
            "-gencode",
        ],
        Meaning::Chip,
    ),
    (&["--options-file", "-optf"], Meaning::MoreFlags),
    (
        &["-Xclang", "-Xcompiler", "--compiler-options", "-Xptxas", "-Xlinker", "-mllvm"],
        Meaning::Foreign,
    ),
];

/// From the nearest database above `file`, or in a `build` folder there, that lists it.
pub fn find(file: &Path) -> Result<Option<Project>, Failure> {
    let Ok(real) = file.canonicalize() else { return Ok(None) };
    let places =
        real.ancestors().skip(1).flat_map(|folder| [folder.to_owned(), folder.join("build")]);
    for database in
        places.map(|folder| folder.join("compile_commands.json")).filter(|path| path.is_file())
    {
        let written = text::read(&database).map_err(|cause| Failure::of_file(&database, cause))?;
        let entries: Vec<Entry> = serde_json::from_str(&written).map_err(|cause| {
            Failure::at(Place::new(&database, cause.line() as u32, cause.column() as u32), cause)
        })?;
        let folder_of = |entry: &Entry| database.with_file_name("").join(&entry.directory);
        let is_ours = |entry: &&Entry| {
            folder_of(entry).join(&entry.file).canonicalize().is_ok_and(|path| path == real)
        };
        if let Some(entry) = entries.iter().find(is_ours) {
            let words = [entry.arguments.clone(), shlex::split(&entry.command).unwrap_or_default()]
                .concat();
            let mut project = Project { database: Some(database.clone()), ..Project::default() };
            project.take(&words, &folder_of(entry), true);
            return Ok(Some(project));
        }
    }
    Ok(None)
}

impl Project {
    fn take(&mut self, words: &[String], folder: &Path, follows_files: bool) {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let spellings = SPELLINGS
                .iter()
                .flat_map(|&(names, meaning)| names.iter().map(move |name| (name, meaning)));
            let Some((joined, meaning)) = spellings
                .into_iter()
                .find_map(|(name, meaning)| Some((word.strip_prefix(name)?, meaning)))
            else {
                continue;
            };
            let value = if joined.is_empty() {
                words.next().map_or("", String::as_str)
            } else {
                joined.trim_start_matches('=')
            };
            // nvcc hands its flags to a shell, which must find nothing to run in them.
            if value.contains(['`', '$', '\\', '\n']) {
                continue;
            }
            let is_name = |c: char| c.is_ascii_alphabetic() || c == '_';
            match meaning {
                Meaning::Folder(flag) => self.flags.extend(
                    value.split(',').flat_map(|path| [flag.into(), folder.join(path).into()]),
                ),
                Meaning::Macro(flag) if value.starts_with(is_name) => {
                    self.flags.push(format!("{flag}{value}").into())
                }
                Meaning::Standard => {
                    let year = value.split_once("++").and_then(|(_, year)| year.parse::<u8>().ok());
                    // The built-in headers need C++17, which also compiles nearly all older code.
                    self.flags.extend(
                        year.filter(|year| (17..90).contains(year))
                            .map(|year| format!("-std=c++{year}").into()),
                    );
                }
                Meaning::Chip => {
                    let names = value.replace("compute_", "sm_");
                    self.arch = self.arch.or(names
                        .split(|c: char| !is_name(c) && !c.is_ascii_digit())
                        .find_map(|name| name.parse().ok()));
                }
                Meaning::MoreFlags if follows_files => {
                    let more =
                        text::read(&folder.join(value)).ok().and_then(|more| shlex::split(&more));
                    self.take(&more.unwrap_or_default(), folder, false);
                }
                Meaning::Macro(_) | Meaning::MoreFlags | Meaning::Foreign => {}
            }
        }
    }
}
