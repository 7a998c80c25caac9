//! Finding a libLLVM.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;
use crate::toolchain::{Invocation, Tool};

/// The major versions that have been tried.
pub const VERSIONS: RangeInclusive<u32> = 19..=23;

pub const INSTALL_HINT: &str = "on x86-64 Linux, Rust from rustup has one; otherwise install \
    libllvm22 (Debian, Ubuntu, conda-forge) or llvm (Homebrew), or name one with --llvm";

const SYSTEM_FOLDERS: &[&str] = &[
    "/usr/lib/llvm-*/lib",
    "/usr/lib/*-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/lib",
    "/opt/homebrew/opt/llvm*/lib",
    "/usr/local/opt/llvm*/lib",
];

pub struct Library {
    pub path: PathBuf,
    pub major: u32,
}

/// The libraries in the folders that match `pattern`, newest first.
fn in_folders(pattern: &str) -> Vec<Library> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^libLLVM(?:\.so\.|-)([0-9]{2})[.-]").expect("the pattern is valid")
    });
    // Rust ships a linker script under a library's name.
    let is_script = |path: &Path| path.metadata().map_or(true, |file| file.len() < 4096);
    let paths = glob::glob(&format!("{pattern}/libLLVM*")).into_iter().flatten().flatten();
    let mut found: Vec<Library> = paths
        .filter_map(|path| {
            let major = NAME.captures(path.file_name()?.to_str()?)?[1].parse().ok()?;
            (VERSIONS.contains(&major) && !is_script(&path)).then_some(Library { path, major })
        })
        .collect();
    found.sort_by_key(|library| std::cmp::Reverse(library.major));
    found
}

/// A relative prefix, such as an empty one, would load a library from the current folder.
fn under(prefix: &Path) -> Vec<Library> {
    if prefix.is_relative() {
        return Vec::new();
    }
    in_folders(&glob::Pattern::escape(&prefix.join("lib").to_string_lossy()))
}

fn of_current_rust() -> Vec<Library> {
    // Away from any `rust-toolchain.toml`, which can name a program.
    let rustc = Invocation::new(Tool::Helper, "rustc")
        .args(["--print", "sysroot"])
        .current_dir("/")
        .command();
    let output = rustc.and_then(|mut rustc| rustc.output());
    output.map_or(Vec::new(), |output| under(text::decode(&output.stdout).trim().as_ref()))
}

/// Every libLLVM, best first. `compiler` is a front end that may have one installed beside it.
pub fn installed(compiler: Option<&Path>) -> impl Iterator<Item = Library> + use<> {
    let compiler = compiler.and_then(|path| path.canonicalize().ok());
    let beside_compiler = compiler.and_then(|path| Some(path.parent()?.parent()?.to_owned()));
    let prefixes = [beside_compiler, std::env::var_os("CONDA_PREFIX").map(PathBuf::from)];
    // The toolchain that built ptxwatch comes first, because asking rustc is slow.
    under(env!("PTXWATCH_RUST_SYSROOT").as_ref())
        .into_iter()
        .chain(prefixes.into_iter().flatten().flat_map(|prefix| under(&prefix)))
        .chain(std::iter::once_with(of_current_rust).flatten())
        .chain(SYSTEM_FOLDERS.iter().flat_map(|pattern| in_folders(pattern)))
}

/// The first libLLVM that can read IR of LLVM `major`.
pub fn find(major: u32, compiler: Option<&Path>) -> Result<PathBuf, String> {
    let found = installed(compiler).find(|library| library.major >= major);
    found.map(|library| library.path).ok_or_else(|| match major.max(*VERSIONS.start()) {
        least if least <= *VERSIONS.end() => {
            format!("found no libLLVM from {least} to {}: {INSTALL_HINT}", VERSIONS.end())
        }
        _ => format!("the compiler is of LLVM {major}, and {}", supported()),
    })
}

pub fn supported() -> String {
    format!("ptxwatch works with LLVM {} to {}", VERSIONS.start(), VERSIONS.end())
}
