//! The user's file to LLVM IR, or to ready assembly. Each language has a file or a folder.

mod assembly;
mod binary;
mod cuda;
mod input;
mod ir;
mod language;
pub mod npy;
mod script;
mod spir;
mod spirv;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::base::shared_text::SharedText;
use crate::base::source_line::UserLines;
use crate::base::text;
use crate::model::{Edited, Headers, HostLaunch, Input, Profiled, Request};
use crate::target::{Arch, Isa, Vendor};
use crate::toolchain::standby::Standby;
use crate::toolchain::{libraries, process, ptxas};
use cuda::host::HostPass;

#[cfg(any(test, fuzzing))]
pub use binary::count_functions;
pub use binary::cubin::disassemble;
pub use cuda::DATABASE_NAME;
pub use cuda::precompiled::Precompiled;
pub use language::{Kind, LANGUAGES, Language};
pub use script::Capture;
pub use script::folder::{newest_first, newest_source};
pub use spirv::SPIRV_AS_HINT;

pub struct Translated {
    pub product: Product,
    /// The text to show as the file's, which is the file as it was read unless this is set. If
    /// ready assembly equals it, an error in that is placed at the file's own line.
    pub text: Option<SharedText>,
    /// The front end and its version. IR has none.
    pub compiler: Option<String>,
    /// The CUDA or HIP headers that clang was given.
    pub header_set: Option<Headers>,
    /// Without one, the product's own.
    pub arch: Option<Arch>,
    /// The chips that a binary has code for.
    pub chips: Vec<Arch>,
    /// From the build database, and then from the command line.
    pub ptxas: ptxas::Flags,
    /// The ptxas that the compiler brings, in place of a toolkit's.
    pub assembler: Option<PathBuf>,
    pub profile: Vec<Profiled>,
    /// What a script's run has shown of the product's kernels.
    pub capture: Option<Capture>,
    /// Of a folder, the file that its first kernel is from.
    pub newest: Option<PathBuf>,
    /// Why the product lacks kernels of the file that the chip would run.
    pub omission: Option<String>,
    pub warnings: Vec<Diagnostic>,
    /// The other files that the result depends on, such as the user's headers.
    pub headers: Vec<PathBuf>,
    /// What would make the next save faster, if it were built.
    pub precompiled: Option<Arc<Precompiled>>,
    /// Whether a compiler with no precompiled headers takes the better part of a minute over it.
    pub is_slow_to_build: bool,
    host: Option<HostPass>,
    /// Holds the files that `product` and `host` name.
    _scratch: Option<TempDir>,
}

pub enum Product {
    /// For the worker, which loads `library` and runs `passes` first.
    Ir { input: Input, passes: Option<String>, library: PathBuf },
    /// Counted as it is.
    Assembly(Isa, SharedText),
}

/// What a front end keeps from one save to the next.
#[derive(Default)]
pub struct Memory {
    /// The vendor whose own headers the file last needed.
    needs_toolkit: Option<Vendor>,
    pub project_flags: Vec<OsString>,
    /// The databases and response files that gave those, or would if they were there.
    pub project_files: Vec<PathBuf>,
    /// A file, and what has been found for it.
    found: (PathBuf, cuda::Found),
    interpreter: Option<script::Interpreter>,
    /// The clang that the last build ran, and one that waits for the next.
    clang: Option<PathBuf>,
    standby: Option<Standby>,
}

impl Memory {
    /// Starts the compiler of the next save.
    pub fn stand_by(&mut self) {
        let clang = self.clang.take();
        self.standby = self.standby.take().or_else(|| Standby::start(&clang?));
    }

    fn found_for(&self, file: &Path) -> cuda::Found {
        if self.found.0 == file { self.found.1.clone() } else { cuda::Found::default() }
    }
}

/// What a language's front end is given.
pub struct Source<'a> {
    /// With the chip and the instances that the file's comments ask for.
    pub request: &'a Request,
    pub bytes: &'a [u8],
    /// Empty for a binary file.
    pub text: SharedText,
    /// What to compile in place of the file or of its headers.
    pub edited: &'a [Edited],
    pub memory: &'a mut Memory,
    pub cancel: &'a Cancel,
    /// To be told which libLLVM will be needed, as soon as that is known, so that it loads early.
    pub warm: &'a mut dyn FnMut(&Path),
    scratch: Option<TempDir>,
}

impl<'a> Source<'a> {
    pub fn new(
        request: &'a Request,
        bytes: &'a [u8],
        text: SharedText,
        memory: &'a mut Memory,
        cancel: &'a Cancel,
        warm: &'a mut dyn FnMut(&Path),
    ) -> Self {
        Source { request, bytes, text, edited: &[], memory, cancel, warm, scratch: None }
    }

    pub fn with_edited(self, edited: &'a [Edited]) -> Self {
        Source { edited, ..self }
    }

    /// A private folder that lasts as long as the result does. It outlives a failure too, whose
    /// diagnostics may name a link in it.
    fn scratch(&mut self) -> Result<PathBuf, Failure> {
        let folder =
            self.scratch.take().map_or_else(|| process::scratch(&self.request.file), Ok)?;
        Ok(self.scratch.insert(folder).path().to_owned())
    }
}

impl Language {
    /// Empty for a binary file.
    pub fn text_of(&self, bytes: &[u8]) -> SharedText {
        match self.kind {
            Kind::Binary | Kind::Machine => SharedText::default(),
            _ => text::with_line_feeds(without_terminator(text::decode(bytes))).into(),
        }
    }
}

pub fn translate(language: &Language, mut source: Source<'_>) -> Result<Translated, Failure> {
    let Request { file, options } = source.request;
    let mut translated = (language.translate)(&mut source).map_err(|mut failure| {
        respell(file, &mut failure.0);
        failure
    })?;
    respell(file, &mut translated.warnings);
    translated.ptxas.take(&options.flags);
    let left_out =
        translated.ptxas.left_out.iter().map(|flag| {
            format!("ptxas is not given `{flag}`, so your own machine code may differ")
        });
    let is_sass = matches!(translated.product, Product::Assembly(Isa::Sass, _));
    let no_ptx = (is_sass && options.costs == Some(Isa::Ptx))
        .then(|| "--costs ptx does not apply to machine code, so its SASS is counted".to_owned());
    let messages = left_out.chain(no_ptx).chain(translated.omission.clone());
    translated.warnings.extend(messages.map(|message| Diagnostic::warning(file, message)));
    if let Some(scratch) = &source.scratch {
        translated.headers.retain(|header| !header.starts_with(scratch));
    }
    Ok(Translated {
        _scratch: source.scratch,
        text: translated.text.or(language.is_text().then_some(source.text)),
        arch: translated.arch.or(options.arch),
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
    for span in diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.span) {
        *span = user_lines.choose([span.clone()]).unwrap_or(span.clone());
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
            "no kernel has code, since nothing instantiates these templates: {names}. \
             Add {example} to the command or to a `// ptxwatch:` comment"
        ))
    }

    /// With nothing else to say of it.
    fn of(product: Product) -> Translated {
        Translated {
            product,
            text: None,
            compiler: None,
            header_set: None,
            arch: None,
            chips: Vec::new(),
            ptxas: ptxas::Flags::default(),
            assembler: None,
            profile: Vec::new(),
            capture: None,
            newest: None,
            omission: None,
            warnings: Vec::new(),
            headers: Vec::new(),
            precompiled: None,
            is_slow_to_build: false,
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
