//! What each front end says of its language, and the list of them.

use std::path::Path;

use super::{Source, Translated, assembly, binary, cuda, ir, script, spir, spirv};
use crate::base::diagnostic::Failure;
use crate::model::{Dialect, Request};

/// In the order in which the help lists them.
pub const LANGUAGES: &[Language] = &[
    cuda::CUDA,
    cuda::HIP,
    spir::OPENCL,
    spir::SYCL,
    script::PYTHON,
    ir::TEXT,
    ir::BITCODE,
    spirv::BINARY,
    spirv::TEXT,
    assembly::PTX,
    assembly::AMDGCN,
    binary::MACHINE_CODE,
];

pub struct Language {
    /// Without the dot. The first is the language's name for `--lang`.
    pub extensions: &'static [&'static str],
    /// Further names. These, too, are taken both by `--lang` and as extensions.
    pub aliases: &'static [&'static str],
    pub kind: Kind,
    /// Whether a file with one of its extensions is inspected when only its folder is named.
    pub is_taken_from_folder: fn(&Path) -> bool,
    /// What starts a comment that the screen copies into such a file.
    pub comment: &'static str,
    /// The name of its file in `grammars/`, without the extension.
    pub grammar: &'static str,
    pub dialect: Dialect,
    pub translate: fn(&mut Source<'_>) -> Result<Translated, Failure>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// CUDA and HIP: C++ that either clang or nvcc builds, as a whole program, for any chip.
    Cuda,
    /// Other source with `#include` lines, whose headers are watched too.
    Preprocessed,
    /// A program that has to be run to show its kernels.
    Script,
    /// Text that stands alone.
    Text,
    Binary,
    /// Text that is already compiled for one chip.
    Assembly,
    /// A binary file that holds such code, perhaps for several chips.
    Machine,
}

impl Language {
    /// The one that `--lang` names, or else the file's extension, or else its first bytes.
    pub fn of(request: &Request) -> Result<&'static Language, Failure> {
        if request.file.is_dir() {
            return Ok(&script::folder::FOLDER);
        }
        let named = request.options.lang.as_deref().and_then(Language::named);
        // A program has no extension, and that of a library may be its version.
        let by_start = || binary::is_binary(&request.file).then_some(&binary::MACHINE_CODE);
        let language =
            named.or(Language::of_file(&request.file)).or_else(by_start).ok_or_else(|| {
                let cause = format!(
                    "unknown kind of file: ptxwatch reads {}, and --lang overrides the extension",
                    Language::all_extensions("and")
                );
                Failure::of_file(&request.file, cause)
            })?;
        match language.kind == Kind::Script && !request.options.may_run {
            true => Err(Failure::of_file(&request.file, script::NEEDS_PERMISSION)),
            false => Ok(language),
        }
    }

    pub fn of_file(file: &Path) -> Option<&'static Language> {
        Language::named(file.extension()?.to_str()?)
    }

    fn named(name: &str) -> Option<&'static Language> {
        LANGUAGES.iter().find(|own| own.names().any(|own| own.eq_ignore_ascii_case(name)))
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.extensions.iter().chain(self.aliases).copied()
    }

    /// `.cu, .hip and .s`, with `conjunction` before the last.
    pub fn all_extensions(conjunction: &str) -> String {
        let mut all = Vec::from_iter(LANGUAGES.iter().flat_map(|own| own.extensions).copied());
        let last = all.pop().unwrap_or_default();
        format!(".{} {conjunction} .{last}", all.join(", ."))
    }

    /// That of a kernel which is defined in `source`. Compiled code may still lead to its source.
    pub fn dialect_for(&self, source: Option<&Path>) -> Dialect {
        let of_source = source.filter(|_| !self.has_includes()).and_then(Language::of_file);
        let is_sure = |own: &&Language| own.has_includes() && own.dialect != Dialect::Sycl;
        of_source.filter(is_sure).unwrap_or(self).dialect
    }

    pub fn is_text(&self) -> bool {
        !matches!(self.kind, Kind::Binary | Kind::Machine)
    }

    pub fn has_includes(&self) -> bool {
        matches!(self.kind, Kind::Cuda | Kind::Preprocessed)
    }
}

pub(super) fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
