//! CUDA and HIP, through clang or nvcc.

mod build_macros;
mod clang;
mod database;
mod flags;
pub mod host;
mod host_code;
mod mending;
mod nvcc;
mod preamble;
pub mod precompiled;
mod prelude;
mod search;
pub mod templates;
mod torch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use database::DATABASE_NAME;
pub use mending::Found;

use super::input::CompilerInput;
use super::language::has_extension;
use super::{Kind, Language, Memory, Source, Translated};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::model::{Dialect, Request};
use crate::target::{Arch, Vendor};
use crate::toolchain::clang::Clang;
use crate::toolchain::toolkit::Toolkit;
use crate::toolchain::{self, Tool};
use flags::Project;
use mending::Mender;

pub const CUDA: Language = Language {
    extensions: &["cu", "cuh"],
    aliases: &["cuda"],
    kind: Kind::Cuda,
    // A header is part of another file.
    is_taken_from_folder: |file| !has_extension(file, "cuh"),
    comment: "//",
    grammar: "cuda",
    dialect: Dialect::Cuda,
    translate: |source| translate(source, false),
};

pub const HIP: Language = Language {
    extensions: &["hip"],
    aliases: &[],
    translate: |source| translate(source, true),
    ..CUDA
};

/// Leaving out a function breaks its callers, and those their own.
const MOST_ROUNDS: usize = 12;

/// What both compilers are given.
struct Unit<'a> {
    request: &'a Request,
    arch: Arch,
    is_hip: bool,
    project: &'a Project,
    mender: Mender<'a>,
    /// Code that follows the user's, to instantiate templates.
    instances: String,
    /// The bytes of the user's file.
    source: &'a [u8],
    prelude: PathBuf,
    scratch: &'a Path,
}

impl Unit<'_> {
    fn standard(&self) -> Option<&str> {
        let is_recent = self.torch().is_some() || self.mender.found.is_recent_cpp;
        self.project.standard.as_deref().or(is_recent.then_some("-std=c++20"))
    }

    fn torch(&self) -> Option<&torch::Torch> {
        self.mender.found.torch.as_ref()
    }

    /// Those of the build database, and of what has been found without one.
    fn project_flags(&self) -> Vec<OsString> {
        let real = self.torch().into_iter().flat_map(|own| &own.libraries);
        let libraries = real.cloned().chain([self.prelude.join("libraries")]);
        let libraries = libraries.flat_map(|folder| ["-idirafter".into(), folder.into()]);
        self.project.flags.iter().cloned().chain(libraries).chain(self.mender.flags()).collect()
    }

    /// Changes what is compiled so as to get past `failure`. Returns whether it could.
    fn mend(&mut self, failure: &Failure, cancel: &Cancel) -> Result<bool, Failure> {
        let Some(first) = failure.0.iter().find_map(Diagnostic::missing_header) else {
            let toolkit = Toolkit::find().map(|own| own.root);
            let torch = self.mender.found.torch.clone();
            let is_users = |file: &Path| {
                let others = toolkit.iter().chain(torch.iter().flat_map(torch::Torch::folders));
                let is_system = ["/usr/include", "/usr/lib", "/usr/bin"]
                    .iter()
                    .any(|own| file.starts_with(own));
                !is_system && !others.chain([&self.prelude]).any(|own| file.starts_with(own))
            };
            let has_no_database = self.project.flags.is_empty();
            return Ok(self.mender.join_chevrons(failure, self.source)
                || (self.standard().is_none() && self.mender.try_recent_cpp(failure))
                || (has_no_database && self.mender.define_macros(failure, is_users))
                || self.mender.try_other_halves(failure)
                || self.mender.leave_out(failure, self.source, is_users));
        };
        // The preprocessor alone lists the rest far sooner than a compiler would come to each.
        let (mut names, mut is_mended) = (vec![first.to_owned()], false);
        for _ in 0..MOST_ROUNDS {
            names.extend(clang::missing_headers(self, cancel));
            if !self.mender.supply(&std::mem::take(&mut names), cancel)? {
                break;
            }
            is_mended = true;
        }
        Ok(is_mended)
    }

    /// `file` is some spelling of the user's.
    fn input(&self, tool: Tool, file: &Path) -> Result<CompilerInput, Failure> {
        CompilerInput::new(tool, file, &self.instances, self.scratch)
    }
}

enum Compiler {
    Clang(Clang),
    Nvcc(PathBuf),
}

fn choose_compiler(request: &Request) -> Result<Compiler, Failure> {
    let (clang, nvcc) =
        (|| Clang::find().map(Compiler::Clang), || Toolkit::program("nvcc").map(Compiler::Nvcc));
    let (clang_hint, nvcc_hint) =
        (toolchain::clang::INSTALL_HINT, toolchain::toolkit::INSTALL_HINT);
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

fn translate(source: &mut Source<'_>, is_hip: bool) -> Result<Translated, Failure> {
    let scratch = &source.scratch()?;
    let Source { request, bytes, edited, cancel, ref mut memory, ref mut warm, .. } = *source;
    let (file, options) = (&request.file, &request.options);
    let compiler = choose_compiler(request)?;
    let project = database::find(file)?;
    memory.project_flags.clone_from(&project.flags);
    memory.project_files = [database::places_nearby(file), project.files.clone()].concat();

    let prelude = prelude::install(scratch).map_err(|cause| {
        Failure::of_file(file, format!("cannot write the built-in headers: {cause}"))
    })?;
    let mut unit = Unit {
        request,
        arch: options.arch.or(project.arch).unwrap_or(
            if is_hip && !matches!(compiler, Compiler::Nvcc(_)) {
                Vendor::Amd
            } else {
                Vendor::Nvidia
            }
            .default_arch(),
        ),
        is_hip,
        project: &project,
        mender: Mender::new(request, memory.found_for(file), edited, scratch),
        instances: templates::instantiating(&options.instantiate),
        source: bytes,
        prelude,
        scratch,
    };
    let mut compile = |unit: &Unit<'_>| match &compiler {
        Compiler::Clang(compiler) => clang::translate(compiler, unit, memory, cancel, warm)
            .or_else(|failure| {
                let is_free_to_choose = unit.arch.vendor() == Vendor::Nvidia
                    && options.compiler.is_none()
                    && options.headers.is_none()
                    && options.flags.is_empty();
                match Toolkit::program("nvcc")
                    .filter(|_| is_free_to_choose && clang::is_beyond_clang(&failure))
                {
                    Some(nvcc) => nvcc::translate(&nvcc, unit, cancel),
                    None => Err(failure),
                }
            }),
        Compiler::Nvcc(compiler) => nvcc::translate(compiler, unit, cancel),
    };
    let (mut translated, mut whole) = (compile(&unit), None);
    for _ in 0..MOST_ROUNDS {
        let Some(failure) = translated.as_ref().err().filter(|_| !cancel.is_set()) else { break };
        unit.mender.note(failure);
        if !unit.mend(failure, cancel)? {
            break;
        }
        whole = whole.or(unit.mender.has_left_out().then(|| failure.clone()));
        translated = compile(&unit);
    }
    memory.project_flags.extend(unit.mender.flags());
    memory.found = (file.clone(), unit.mender.found.lasting());
    let mut translated = translated.map_err(|failure| unit.mender.blame(whole.unwrap_or(failure)));
    if let Ok(translated) = &mut translated {
        translated.warnings.extend(unit.mender.told());
        translated.host.take_if(|_| !unit.mender.is_host_whole());
        translated.is_slow_to_build = unit.torch().is_some();
    }
    // Flags that were left out may be why it failed.
    let Project { files, warnings, ptxas, .. } = unit.project;
    let mut translated =
        translated.map_err(|failure| Failure([failure.0, warnings.clone()].concat()))?;
    translated.headers.retain(|header| !header.starts_with(&unit.prelude));
    translated.headers.sort();
    translated.headers.dedup();
    translated.warnings.extend_from_slice(warnings);
    translated.headers.extend_from_slice(files);
    Ok(Translated { arch: Some(unit.arch), ptxas: ptxas.clone(), ..translated })
}
