//! The user's file to LLVM IR, or to ready assembly.

mod cuda;
mod input;
mod spir;
mod spirv;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::base::shared_text::SharedText;
use crate::base::source_line::UserLines;
use crate::base::text;
use crate::model::comment::{self, Comment};
use crate::model::{Headers, HostLaunch, Input, Language, Request};
use crate::target::{Arch, Vendor};
use crate::toolchain::{libraries, process};
use cuda::host::HostPass;

pub use cuda::precompiled::Precompiled;
pub use cuda::{DATABASE_NAME, Memory};
pub use spirv::SPIRV_AS_HINT;

pub struct Translated {
    pub product: Product,
    /// The file as it was read, unless it is binary.
    pub text: Option<SharedText>,
    /// The front end and its version. IR has none.
    pub compiler: Option<String>,
    /// The CUDA or HIP headers that clang was given.
    pub header_set: Option<Headers>,
    /// Without one, the product's own.
    pub arch: Option<Arch>,
    pub comments: Vec<Comment>,
    pub warnings: Vec<Diagnostic>,
    /// The other files that the result depends on, such as the user's headers.
    pub headers: Vec<PathBuf>,
    /// What would make the next save faster, if it were built.
    pub precompiled: Option<Arc<Precompiled>>,
    host: Option<HostPass>,
    /// Holds the files that `product` and `host` name.
    _scratch: Option<TempDir>,
}

pub enum Product {
    Ir { input: Input, passes: Option<String>, library: PathBuf },
    Assembly(Vendor, SharedText),
}

/// `warm` is told which libLLVM will be needed, as soon as that is known.
pub fn translate(
    request: &Request,
    memory: &mut Memory,
    cancel: &Cancel,
    warm: &mut dyn FnMut(&Path),
) -> Result<Translated, Failure> {
    let file = &request.file;
    let bytes = text::read_bytes(file)
        .map_err(|cause| Failure::of_file(file, format!("cannot read it: {cause}")))?;
    translate_bytes(request, bytes, memory, cancel, warm)
}

pub fn translate_bytes(
    request: &Request,
    bytes: Vec<u8>,
    memory: &mut Memory,
    cancel: &Cancel,
    warm: &mut dyn FnMut(&Path),
) -> Result<Translated, Failure> {
    let (file, options) = (&request.file, &request.options);
    let language = request.language()?;
    let text = (!matches!(language, Language::Bitcode | Language::Spirv))
        .then(|| SharedText::from(text::with_line_feeds(without_terminator(text::decode(&bytes)))));
    let source = &text.clone().unwrap_or_default();
    let language = match (language, options.lang) {
        (Language::Amdgcn, None) => Language::of_assembly(source).unwrap_or(language),
        _ => language,
    };
    let (comments, unread) = comment::parse_all(file, source)?;
    let arch =
        options.arch.or_else(|| comments.iter().rev().find_map(|comment| comment.flags.arch));
    let ir = |input: Input| {
        Ok(Product::Ir {
            input,
            passes: options.passes.clone(),
            library: library(request, 0, None)?,
        })
    };

    // It outlives a failure, whose diagnostics may name a link in it.
    let mut scratch = None;
    let translated = match language {
        Language::OpenCl => {
            spir::opencl(request, scratch.insert(process::scratch(file)?).path(), cancel, warm)
        }
        Language::Sycl => {
            spir::sycl(request, scratch.insert(process::scratch(file)?).path(), cancel, warm)
        }
        Language::Spirv => spirv::translate(request, &bytes, None),
        Language::SpirvText => spirv::assemble(file, source, cancel)
            .and_then(|binary| spirv::translate(request, &binary, Some(source))),
        Language::Ir => ir(Input::Text(source.clone())).map(Translated::of),
        Language::Bitcode => ir(Input::Bitcode(file.clone())).map(Translated::of),
        Language::Ptx => Ok(Translated {
            compiler: Some(author_of_ptx(source)),
            ..Translated::of(Product::Assembly(Vendor::Nvidia, source.clone()))
        }),
        Language::Amdgcn => Ok(Translated {
            compiler: Some(author_of_amdgcn(source)),
            ..Translated::of(Product::Assembly(Vendor::Amd, source.clone()))
        }),
        Language::Cuda | Language::Hip => {
            let in_comments = comments.iter().flat_map(|comment| &comment.flags.instantiate);
            let instances = options.instantiate.iter().chain(in_comments).collect();
            let folder = scratch.insert(process::scratch(file)?).path();
            cuda::translate(
                request,
                &bytes,
                cuda::Wanted { arch, instances },
                folder,
                memory,
                cancel,
                warm,
            )
        }
    };
    let mut translated = translated.map_err(|mut failure| {
        respell(file, &mut failure.0);
        failure
    })?;
    respell(file, &mut translated.warnings);
    translated.warnings.extend(unread);
    if let Some(scratch) = &scratch {
        translated.headers.retain(|header| !header.starts_with(scratch));
    }
    Ok(Translated {
        _scratch: scratch,
        text: translated.text.or(text),
        comments,
        arch: translated.arch.or(arch),
        ..translated
    })
}

/// The sizes that NVRTC and its kin give count a C string's NUL, so that it is saved with the text.
fn without_terminator(mut text: String) -> String {
    let end = text.trim_end_matches(['\0', '\r', '\n']).len();
    if let Some(nul) = text[end..].find('\0') {
        text.truncate(end + nul);
    }
    text
}

/// Gives the user's file the name that the user gave it, whatever the compiler called it.
fn respell(file: &Path, diagnostics: &mut [Diagnostic]) {
    let mut user_lines = UserLines::new(file);
    for place in diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.place) {
        *place = user_lines.choose([place.clone()]).unwrap_or(place.clone());
    }
}

impl Translated {
    /// The text of the file and of the user's headers.
    fn texts(&self) -> impl Iterator<Item = SharedText> {
        self.text
            .clone()
            .into_iter()
            .chain(self.headers.iter().filter_map(|header| Some(text::read(header).ok()?.into())))
    }

    /// Compiles the host code, if it launches anything, which takes as long as a build.
    pub fn launches(&self, cancel: &Cancel) -> Vec<HostLaunch> {
        let host = self.host.as_ref().filter(|_| {
            self.texts().any(|text| text.contains("<<<") || text.contains("hipLaunchKernelGGL"))
        });
        host.map_or(Vec::new(), |host| host.launches(cancel))
    }

    /// What to tell a user whose file gave no kernel, if it has templates of some.
    pub fn uninstantiated(&self) -> Option<String> {
        let names =
            BTreeSet::from_iter(self.texts().flat_map(|text| cuda::templates::declared_in(&text)));
        let example = format!("--instantiate '{}<...>'", names.first()?);
        let names = Vec::from_iter(names).join(", ");
        Some(format!(
            "no kernel has code, since nothing instantiates these templates: {names}. Add {example} to the command or to a `// ptxwatch:` comment"
        ))
    }

    fn of(product: Product) -> Translated {
        let (comments, warnings, headers) = (Vec::new(), Vec::new(), Vec::new());
        Translated {
            product,
            text: None,
            compiler: None,
            header_set: None,
            arch: None,
            comments,
            warnings,
            headers,
            precompiled: None,
            host: None,
            _scratch: None,
        }
    }
}

/// What source and SPIR-V go through, unless `--passes` says otherwise.
fn source_passes(request: &Request) -> Option<String> {
    Some(request.options.passes.clone().unwrap_or("default<O3>".to_owned()))
}

/// The libLLVM for IR of LLVM `major`, made by `compiler`.
fn library(request: &Request, major: u32, compiler: Option<&Path>) -> Result<PathBuf, Failure> {
    let chosen = request.options.llvm.clone();
    chosen
        .map_or_else(|| libraries::find(major, compiler), Ok)
        .map_err(|cause| Failure::of_file(&request.file, cause))
}

/// From the comment that compilers put at the top.
fn author_of_ptx(text: &str) -> String {
    let author = |line: &str| match line.split_once("Cuda compilation tools") {
        Some((_, release)) => Some(format!("nvcc {}", release.rsplit('V').next()?.trim())),
        None => line.contains("Generated by LLVM").then(|| "LLVM".to_owned()),
    };
    text.lines().take(10).find_map(author).unwrap_or("PTX".to_owned())
}

/// From `.ident "Debian clang version 22.1.8"`.
fn author_of_amdgcn(text: &str) -> String {
    let ident = text
        .lines()
        .find_map(|line| line.trim_start().strip_prefix(".ident")?.split_once("clang version "));
    ident
        .and_then(|(_, rest)| rest.split([' ', '"']).next())
        .map_or("AMDGCN".to_owned(), |version| format!("clang {version}"))
}
