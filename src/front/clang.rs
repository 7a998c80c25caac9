//! CUDA through clang, which stops before LLVM's passes so that the worker can run them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use super::{Product, Translated, library, prelude, process};
use crate::arch::Arch;
use crate::cancel::Cancel;
use crate::diagnostic::{Diagnostic, Failure};
use crate::lower::Input;
use crate::request::Request;

pub const INSTALL_HINT: &str = "install clang 19 or later (`apt install clang-22`, `dnf install clang`, \
    `brew install llvm`, or conda-forge's `clang`), or name a compiler with --compiler";

#[derive(Clone)]
pub struct Clang {
    pub path: PathBuf,
    pub version: String,
    pub major: u32,
}

impl Clang {
    /// The newest on `PATH`.
    pub fn find() -> Option<Clang> {
        let numbered = (15..40).rev().find_map(|major| which::which(format!("clang-{major}")).ok());
        let paths = [numbered, which::which("clang").ok()].into_iter().flatten();
        paths.filter_map(|path| Clang::at(&path).ok()).max_by_key(|clang| clang.major)
    }

    pub fn at(path: &Path) -> Result<Clang, Failure> {
        // Asking takes as long as a small build, so the answers are kept.
        static KNOWN: Mutex<Vec<Clang>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().expect("nothing panics while holding it");
        if let Some(clang) = known.iter().find(|clang| clang.path == path) {
            return Ok(clang.clone());
        }
        let version =
            process::run(Command::new(path).arg("-dumpversion"), path, &Cancel::default())?
                .output
                .trim()
                .to_owned();
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        let major = major.ok_or_else(|| {
            Failure::of_file(path, "it does not answer -dumpversion as clang does")
        })?;
        known.push(Clang { path: path.to_owned(), version, major });
        Ok(known[known.len() - 1].clone())
    }
}

pub fn translate(
    request: &Request,
    arch: Arch,
    cancel: &Cancel,
    warm: &mut dyn FnMut(&Path),
) -> Result<Translated, Failure> {
    let (file, options) = (&request.file, &request.options);
    let clang = match options.compiler.as_deref().filter(|name| *name != Path::new("clang")) {
        Some(path) => Clang::at(path)?,
        None => Clang::find().ok_or_else(|| {
            Failure::of_file(file, format!("CUDA needs a compiler: {INSTALL_HINT}"))
        })?,
    };
    let library = library(request, clang.major, Some(&clang.path))?;
    warm(&library);
    let prelude = prelude::install().map_err(|cause| {
        Failure::of_file(file, format!("cannot write the CUDA prelude: {cause:#}"))
    })?;
    let scratch = process::scratch(file)?;
    let (bitcode, rule) = (scratch.path().join("module.bc"), scratch.path().join("module.d"));

    let mut command = Command::new(&clang.path);
    command.args(["-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib"]);
    command.args([
        format!("--cuda-gpu-arch={arch}"),
        format!("--cuda-feature={}", arch.ptx_feature()),
    ]);
    command.args([
        "-O3",
        "-Xclang",
        "-disable-llvm-passes",
        "-gline-tables-only",
        "-fno-discard-value-names",
    ]);
    command.args([
        "-fno-caret-diagnostics",
        "-fno-color-diagnostics",
        "-Wno-invalid-utf8",
        "-Xclang",
        "-target-sdk-version=12.0",
    ]);
    command
        .arg("-isystem")
        .arg(prelude.join("builtin"))
        .arg("-idirafter")
        .arg(prelude.join("libraries"));
    command.args(["-include", "ptxwatch/prelude.h"]);
    command.args(options.includes.iter().flat_map(|folder| ["-I".as_ref(), folder.as_os_str()]));
    command.args(options.defines.iter().flat_map(|define| ["-D", define])).args(&options.flags);
    command
        .args(["-emit-llvm", "-c", "-MMD", "-MF"])
        .arg(&rule)
        .arg("-o")
        .arg(&bitcode)
        .arg(process::as_operand(file));
    let printed = process::run(&mut command, file, cancel)?;

    let passes = Some(options.passes.clone().unwrap_or("default<O3>".to_owned()));
    Ok(Translated {
        compiler: Some(format!("clang {}", clang.version)),
        arch: Some(arch),
        warnings: Diagnostic::parse_all(&printed.errors),
        headers: process::prerequisites(&rule),
        _scratch: Some(scratch),
        ..Translated::of(Product::Ir { input: Input::Bitcode(bitcode), passes, library })
    })
}
