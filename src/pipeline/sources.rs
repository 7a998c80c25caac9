//! Which files' text may be shown.
//!
//! A `.file` directive, `#line` or debug information can name any file, and what is shown lands in
//! reports that people post. So a file is shown only if it is plainly the kernel's source.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::asm::Assembly;
use crate::base::diagnostic::{Diagnostic, Level, Span};
use crate::base::{cache, text};
use crate::frontend::{DATABASE_NAME, Translated};
use crate::model::{Request, SourceFile};
use crate::toolchain::rocm;
use crate::toolchain::toolkit::Toolkit;

const GPU_EXTENSIONS: &[&str] = &["cu", "cuh", "hip", "cl", "cuf", "ttir", "ttgir"];
const OTHER_EXTENSIONS: &[&str] = &[
    "c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc",
    "tpp", "py", "rs", "jl", "zig", "mojo", "f90", "mlir", "ll",
];

/// A file as it is once links are followed.
struct Candidate {
    real: PathBuf,
    extension: String,
    text: String,
}

impl Candidate {
    fn read(path: &Path) -> Option<Candidate> {
        let real = path.canonicalize().ok()?;
        let extension = real.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Some(Candidate { text: text::read(&real).ok()?, real, extension })
    }

    fn has_source_extension(&self) -> bool {
        GPU_EXTENSIONS.iter().chain(OTHER_EXTENSIONS).any(|own| *own == self.extension)
    }

    /// Any script may define `main`, and scripts hold passwords.
    fn is_script(&self) -> bool {
        self.extension == "py"
    }

    fn is_gpu_code(&self) -> bool {
        static MARK: LazyLock<Regex> = LazyLock::new(|| {
            let of_c = r"__global__|__device__|__kernel |threadIdx|blockIdx|sycl::|omp target";
            let of_others =
                r#"(?m:^\s*@[\w.]*(?:jit|kernel)\b)|(?:ptx|gpu)-kernel"|#\[kernel|gpu\.func"#;
            let of_cutlass = r"\bCUT(?:LASS|E)_(?:GLOBAL|DEVICE|HOST_DEVICE)\b";
            Regex::new(&format!("{of_c}|{of_cutlass}|{of_others}")).expect("the pattern is valid")
        });
        GPU_EXTENSIONS.contains(&self.extension.as_str()) || MARK.is_match(&self.text)
    }

    /// Whether it defines a function that one of `symbols` stands for, mangled or not.
    fn defines(&self, symbols: &[String]) -> bool {
        static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
            let start = r"\b(?:void|int|float|double|bool|auto|def|fn|function|subroutine)\s+";
            let attribute = r"(?:__\w+__\s*(?:\((?:[^()]|\([^()]*\))*\)\s*)?)";
            Regex::new(
                &format!(r"(?-u){start}{attribute}*(\w+)\s*[(<\[!]").replace("[^()]", "(?u:[^()])"),
            )
            .expect("the pattern is valid")
        });
        DEFINITION.captures_iter(&self.text).any(|found| {
            let (name, mangled) = (&found[1], format!("{}{}", found[1].len(), &found[1]));
            symbols.iter().any(|symbol| symbol == name || symbol.contains(&mangled))
        })
    }

    fn into_source(self, path: &Path) -> SourceFile {
        SourceFile { path: path.to_owned(), text: self.text.into() }
    }
}

fn real_paths<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> HashSet<PathBuf> {
    paths.into_iter().filter_map(|path| Path::new(".").join(path).canonicalize().ok()).collect()
}

/// The folders that the user named, and those of the headers that come with a compiler or with us.
fn near_folders(request: &Request) -> HashSet<PathBuf> {
    let named = request.options.includes.iter().cloned().chain([request.file.with_file_name("")]);
    let vendors = [
        Toolkit::find().and_then(|own| own.headers()),
        rocm::find().map(|root| root.join("include")),
    ];
    real_paths(named.chain(vendors.into_iter().flatten()).chain(cache::folder()))
}

/// Of the files that have `code` or a warning, those that may be shown, and notes that name the
/// others.
pub fn of_build<'p>(
    request: &Request,
    translated: &'p Translated,
    module: &Assembly,
    code: impl Iterator<Item = &'p PathBuf>,
) -> (Vec<SourceFile>, Vec<Diagnostic>) {
    let included = LazyCell::new(|| real_paths(&translated.headers));
    let near = LazyCell::new(|| near_folders(request));
    let symbols = LazyCell::new(|| {
        let functions = module.outlines().into_iter().flat_map(|kernel| kernel.reachable);
        Vec::from_iter(BTreeSet::from_iter(functions.map(|(symbol, _)| symbol)))
    });
    let is_source = |file: &Candidate| {
        let is_near = || near.iter().any(|folder| file.real.starts_with(folder));
        // This proves little: a compiler also lists a file that `__has_include` only asked about.
        let is_listed = !file.is_script() && included.contains(&file.real);
        file.has_source_extension()
            && if file.is_gpu_code() {
                is_listed || is_near() || file.defines(&symbols)
            } else {
                !file.is_script() && is_near() && file.defines(&symbols)
            }
    };

    let code = BTreeSet::from_iter(code);
    let warned = translated.warnings.iter().map(|warning| &warning.span.file);
    let (mut sources, mut notes) = (Vec::new(), Vec::new());
    for path in BTreeSet::from_iter(code.iter().copied().chain(warned)) {
        if *path == request.file {
            let text = translated.text.clone();
            sources.extend(text.map(|text| SourceFile { path: path.clone(), text }));
        } else if let Some(file) = Candidate::read(path).filter(is_source) {
            sources.push(file.into_source(path));
        } else if code.contains(path) && path.exists() {
            notes.push(Diagnostic {
                level: Level::Note,
                span: Span::new(&request.file, 0, 0),
                message: format!(
                    "its lines refer to {}, which is not plainly a kernel's source and is not \
                     shown",
                    text::name(path)
                ),
            });
        }
    }
    (sources, notes)
}

/// Of the files that the errors of `opened` name, those that may be shown. No report holds these.
pub fn of_failure(opened: &Path, named: &[PathBuf]) -> Vec<SourceFile> {
    let read = |path: &PathBuf| {
        let file = Candidate::read(path)?;
        let is_input = path == opened || file.real.ends_with(DATABASE_NAME);
        let is_header = file.has_source_extension() && !file.is_script();
        (is_input || is_header).then(|| file.into_source(path))
    };
    BTreeSet::from_iter(named).into_iter().filter_map(read).collect()
}
