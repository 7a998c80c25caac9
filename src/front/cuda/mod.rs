//! CUDA and HIP, through clang or nvcc.

mod clang;
mod database;
pub mod host;
mod nvcc;
mod preamble;
pub mod precompiled;
mod prelude;
pub mod templates;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Translated;
use crate::arch::{Arch, Vendor};
use crate::cancel::Cancel;
use crate::diagnostic::Failure;
use crate::request::{Language, Request};
use crate::tools::clang::Clang;
use crate::tools::toolkit::Toolkit;
use crate::tools::{self, process};

/// What both compilers are given.
struct Unit<'a> {
    request: &'a Request,
    arch: Arch,
    is_hip: bool,
    /// Include folders, macros and the standard, as both compilers spell them.
    flags: Vec<OsString>,
    /// The user's file, or one that includes it and instantiates templates.
    input: PathBuf,
    /// The bytes of `input`, if that is the user's file.
    source: &'a [u8],
    prelude: PathBuf,
    scratch: &'a Path,
}

/// What a front end keeps from one save to the next.
#[derive(Default)]
pub struct Memory {
    /// The vendor whose own headers the file last needed.
    needs_toolkit: Option<Vendor>,
    pub project_flags: Vec<OsString>,
}

enum Compiler {
    Clang(Clang),
    Nvcc(PathBuf),
}

fn choose_compiler(request: &Request) -> Result<Compiler, Failure> {
    let (clang, nvcc) =
        (|| Clang::find().map(Compiler::Clang), || Toolkit::program("nvcc").map(Compiler::Nvcc));
    let (clang_hint, nvcc_hint) = (tools::clang::INSTALL_HINT, tools::toolkit::INSTALL_HINT);
    let found = match request.options.compiler.as_deref() {
        None => clang()
            .or_else(nvcc)
            .ok_or(format!("CUDA needs clang or nvcc: {clang_hint}; or {nvcc_hint}")),
        Some(name) if name == "clang" => clang().ok_or(format!("found no clang: {clang_hint}")),
        Some(name) if name == "nvcc" => nvcc().ok_or(format!("found no nvcc: {nvcc_hint}")),
        Some(path)
            if path.file_name().is_some_and(|name| name.to_string_lossy().contains("nvcc")) =>
        {
            Ok(Compiler::Nvcc(path.to_owned()))
        }
        Some(path) => Ok(Compiler::Clang(Clang::at(path)?)),
    };
    found.map_err(|cause| Failure::of_file(&request.file, cause))
}

/// `arch` and `instances` are those of the command line and the file's comments.
pub fn translate(
    request: &Request,
    source: &[u8],
    arch: Option<Arch>,
    instances: &[&String],
    memory: &mut Memory,
    cancel: &Cancel,
    warm: &mut dyn FnMut(&Path),
) -> Result<Translated, Failure> {
    let (file, options) = (&request.file, &request.options);
    let compiler = choose_compiler(request)?;
    let project = database::find(file)?.unwrap_or_default();
    memory.project_flags.clone_from(&project.flags);
    let flags = options.preprocessor_flags(project.flags);

    let is_hip = request.language()? == Language::Hip;
    let scratch = process::scratch(file)?;
    let unwritable = |cause: anyhow::Error| {
        Failure::of_file(file, format!("cannot write the compiler's input: {cause:#}"))
    };
    let unit = Unit {
        request,
        arch: arch.or(project.arch).unwrap_or(
            if is_hip && !matches!(compiler, Compiler::Nvcc(_)) {
                Vendor::Amd
            } else {
                Vendor::Nvidia
            }
            .default_arch(),
        ),
        is_hip,
        flags,
        input: templates::instantiating(file, instances, scratch.path()).map_err(unwritable)?,
        source: if instances.is_empty() { source } else { &[] },
        prelude: prelude::install().map_err(unwritable)?,
        scratch: scratch.path(),
    };
    let mut translated = match &compiler {
        Compiler::Clang(compiler) => clang::translate(compiler, &unit, memory, cancel, warm)
            .or_else(|failure| {
                let is_free_to_choose = unit.arch.vendor() == Vendor::Nvidia
                    && options.compiler.is_none()
                    && options.headers.is_none()
                    && options.flags.is_empty();
                match Toolkit::program("nvcc")
                    .filter(|_| is_free_to_choose && clang::is_beyond_clang(&failure))
                {
                    Some(nvcc) => nvcc::translate(&nvcc, &unit, cancel),
                    None => Err(failure),
                }
            })?,
        Compiler::Nvcc(compiler) => nvcc::translate(compiler, &unit, cancel)?,
    };
    translated
        .headers
        .retain(|header| !header.starts_with(unit.scratch) && !header.starts_with(&unit.prelude));
    translated.headers.sort();
    translated.headers.dedup();
    translated.headers.extend(project.database);
    let arch = Some(unit.arch);
    Ok(Translated { arch, _scratch: Some(scratch), ..translated })
}
