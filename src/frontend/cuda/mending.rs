//! What is done for a file that doesn't compile as it stands, and whose build we don't know.
//!
//! Headers are looked for in PyTorch and in the file's project. One that is nowhere is taken to be
//! empty, and host code that then fails is left out. Device code is never touched.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::build_macros::{self, Macro};
use super::search::Folders;
use super::torch::{self, Torch};
use super::{clang, host_code, prelude};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure, Level, Span};
use crate::base::text;
use crate::model::{Edited, Request};

/// What has been found for a file. It holds from one save to the next.
#[derive(Clone, Default)]
pub struct Found {
    pub torch: Option<Torch>,
    /// Each with the first header that it has given.
    folders: Vec<(PathBuf, String)>,
    pub is_recent_cpp: bool,
    macros: Vec<Macro>,
}

impl Found {
    /// A guessed macro is kept only while the file fails without it.
    pub fn lasting(&self) -> Found {
        Found { macros: Vec::new(), ..self.clone() }
    }
}

pub struct Mender<'a> {
    request: &'a Request,
    pub found: Found,
    /// Empty, or the file and then some of its headers.
    pub edited: Vec<Edited>,
    folders: Option<Folders>,
    /// Where the empty headers are written, and their names.
    stand_ins: PathBuf,
    missing: Vec<String>,
    /// Those that are named with Windows's backslashes.
    redirected: Vec<String>,
    /// Those of a library's device code, of which we have an imitation.
    imitated: Vec<String>,
    lacks: Vec<Diagnostic>,
    /// The errors in the host code that has been left out.
    left_out: Vec<Diagnostic>,
    has_tried_halves: bool,
}

impl<'a> Mender<'a> {
    pub fn new(request: &'a Request, found: Found, edited: &[Edited], scratch: &Path) -> Self {
        Mender {
            request,
            found,
            edited: edited.to_vec(),
            folders: None,
            stand_ins: scratch.join("missing"),
            missing: Vec::new(),
            redirected: Vec::new(),
            imitated: Vec::new(),
            lacks: Vec::new(),
            left_out: Vec::new(),
            has_tried_halves: false,
        }
    }

    /// For the preprocessor.
    pub fn flags(&self) -> Vec<OsString> {
        let own = self.found.folders.iter().flat_map(|(folder, _)| ["-I".into(), folder.into()]);
        let empty = [&self.missing, &self.redirected, &self.imitated]
            .iter()
            .any(|own| !own.is_empty())
            .then(|| ["-idirafter".into(), self.stand_ins.clone().into()]);
        own.chain(self.found.torch.iter().flat_map(Torch::flags))
            .chain(self.found.macros.iter().flat_map(|own| ["-D".into(), (&own.definition).into()]))
            .chain(empty.into_iter().flatten())
            .collect()
    }

    /// Without some of the host code, its launches might be read wrongly.
    pub fn is_host_whole(&self) -> bool {
        self.left_out.is_empty() && self.missing.is_empty()
    }

    /// What to show if the file cannot be mended. `first` is its failure before any host code was
    /// left out, which may have caused others.
    pub fn blame(&self, first: Failure) -> Failure {
        let lack = |name: &String| Diagnostic {
            level: Level::Error,
            ..Diagnostic::warning(&self.request.file, format!("'{name}' file not found"))
        };
        let placed = |name: &String| {
            self.lacks.iter().find(|own| own.missing_header() == Some(name)).cloned()
        };
        let lacks = self.missing.iter().map(|name| placed(name).unwrap_or_else(|| lack(name)));
        Failure(lacks.chain(first.0).collect())
    }

    /// Keeps the places at which headers are missed.
    pub fn note(&mut self, failure: &Failure) {
        self.lacks.extend(failure.0.iter().filter(|own| own.missing_header().is_some()).cloned());
    }

    pub fn has_left_out(&self) -> bool {
        !self.left_out.is_empty()
    }

    /// Finds those that are somewhere. Only if none is are the rest taken to be empty, since a
    /// folder that is added may change what is included. Returns whether anything is new.
    pub fn supply(&mut self, names: &[String], cancel: &Cancel) -> Result<bool, Failure> {
        let mut is_new = false;
        for name in names.iter().filter(|own| own.contains('\\') && !own.contains('/')) {
            let text = format!("#include \"{}\"\n", name.replace('\\', "/"));
            if !self.redirected.contains(name)
                && crate::base::cache::restore(&self.stand_ins.join(name), text.as_bytes()).is_ok()
            {
                self.redirected.push(name.clone());
                is_new = true;
            }
        }
        if let Some(name) =
            names.iter().find(|own| torch::has_header(own) && self.found.torch.is_none())
        {
            (self.found.torch, is_new) = (Some(Torch::find(self.request, name, cancel)?), true);
        }
        let folders = self.folders.get_or_insert_with(|| Folders::around(&self.request.file));
        for name in names.iter().filter(|own| !torch::has_header(own) && !clang::is_of_toolkit(own))
        {
            let is_known =
                |folder: &&PathBuf| self.found.folders.iter().any(|own| own.0 == **folder);
            if let Some(folder) = folders.holding(name).filter(|own| !is_known(own)) {
                self.found.folders.push((folder.clone(), name.clone()));
                is_new = true;
            }
        }
        if is_new || names.iter().any(|own| clang::is_of_toolkit(own)) {
            return Ok(is_new);
        }
        let stays_inside = |name: &&String| {
            Path::new(name).components().all(|own| matches!(own, Component::Normal(_)))
        };
        for name in names.iter().filter(stays_inside) {
            if let Some(text) = prelude::stand_in(name) {
                let is_first = !self.imitated.contains(name)
                    && crate::base::cache::restore(&self.stand_ins.join(name), text).is_ok();
                self.imitated.extend(is_first.then(|| name.clone()));
                is_new |= is_first;
            } else if !self.missing.contains(name)
                && crate::base::cache::restore(&self.stand_ins.join(name), b"").is_ok()
            {
                self.missing.push(name.clone());
                is_new = true;
            }
        }
        Ok(is_new)
    }

    /// Visual Studio's formatter turns a launch into `k << <1, 32 >> >()`, which nvcc takes.
    pub fn join_chevrons(&mut self, failure: &Failure, source: &[u8]) -> bool {
        static LAUNCH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)<<( +)<([^;]*?)>>( *)>").expect("the pattern is valid")
        });
        let mut has_changed = false;
        for error in failure.0.iter().filter(|own| own.message == "expected expression") {
            let is_split = |bytes: &[u8]| LAUNCH.is_match(bytes);
            if text::read_bytes(&error.span.file).is_ok_and(|own| is_split(&own))
                && let Some(bytes) = self.bytes_of(&error.span.file, source)
                && is_split(bytes)
            {
                *bytes = LAUNCH.replace_all(bytes, b"<<<${1}${2}${3}>>>").into_owned();
                has_changed = true;
            }
        }
        has_changed
    }

    pub fn try_recent_cpp(&mut self, failure: &Failure) -> bool {
        const SIGNS: [&str; 5] =
            ["'concept'", "'requires'", "'consteval'", "'span' in namespace 'std'", "C++20"];
        let mut errors = failure.0.iter().filter(|own| own.level == Level::Error);
        self.found.is_recent_cpp =
            errors.any(|own| SIGNS.iter().any(|sign| own.message.contains(sign)));
        self.found.is_recent_cpp
    }

    /// Takes from the build scripts the macros that the files with errors name.
    pub fn define_macros(&mut self, failure: &Failure, is_users: impl Fn(&Path) -> bool) -> bool {
        let files = BTreeSet::from_iter(
            failure.0.iter().map(|own| &own.span.file).filter(|own| is_users(own)),
        );
        let code = String::from_iter(files.into_iter().filter_map(|own| text::read(own).ok()));
        let options = &self.request.options;
        let is_new = |own: &Macro| {
            let mut given = options.defines.iter().chain(&options.flags);
            !given.any(|flag| flag.trim_start_matches("-D").split('=').next() == Some(&own.name))
                && self.found.macros.iter().all(|other| other.name != own.name)
        };
        let is_of_names =
            failure.0.iter().any(|own| own.level == Level::Error && clang::lacks_name(own));
        let all = is_of_names.then(|| build_macros::named_in(&code, &self.request.file));
        let new = Vec::from_iter(all.into_iter().flatten().filter(is_new));
        self.found.macros.extend_from_slice(&new);
        !new.is_empty()
    }

    /// Some extensions compile only with PyTorch's macros for halves, and some only without.
    pub fn try_other_halves(&mut self, failure: &Failure) -> bool {
        let is_of_halves = |own: &Diagnostic| {
            let words = own.message.to_lowercase();
            own.level == Level::Error && (words.contains("half") || words.contains("bfloat16"))
        };
        let is_due = !self.has_tried_halves && failure.0.iter().any(is_of_halves);
        let Some(torch) = self.found.torch.as_mut().filter(|_| is_due) else { return false };
        (torch.has_strict_halves, self.has_tried_halves) = (!torch.has_strict_halves, true);
        true
    }

    fn bytes_of(&mut self, file: &Path, source: &[u8]) -> Option<&mut Vec<u8>> {
        if self.edited.is_empty() {
            self.edited.push(Edited { file: self.request.file.clone(), bytes: source.to_vec() });
        }
        let real = file.canonicalize().ok()?;
        let is_it = |own: &Edited| own.file.canonicalize().is_ok_and(|own| own == real);
        if !self.edited.iter().any(is_it) {
            self.edited.push(Edited { file: file.to_owned(), bytes: text::read_bytes(file).ok()? });
        }
        self.edited.iter_mut().find(|own| is_it(own)).map(|own| &mut own.bytes)
    }

    /// Leaves out the host code of every error. Returns whether all are of such code. `is_users`
    /// tells the user's files from those of libraries.
    pub fn leave_out(
        &mut self,
        failure: &Failure,
        source: &[u8],
        is_users: impl Fn(&Path) -> bool,
    ) -> bool {
        let before = Vec::from_iter(self.edited.iter().map(|own| own.bytes.clone()));
        let errors = failure.0.chunk_by(|_, next| next.level == Level::Note);
        let errors = Vec::from_iter(
            errors.filter(|own| own[0].level == Level::Error && own[0].span.line > 0),
        );
        // A slip of syntax is the user's to mend, unless it comes of a name that is not declared.
        let is_of_names = errors.first().is_some_and(|own| {
            clang::lacks_name(&own[0]) || own[0].message.starts_with("'main' must")
        }) || !self.is_host_whole();
        for all in errors.iter().filter(|_| is_of_names) {
            let is_cause = |own: &&Diagnostic| {
                own.level == Level::Error || own.message.ends_with("requested here")
            };
            let Some(Span { file, line, column }) =
                all.iter().filter(is_cause).map(|own| &own.span).find(|own| is_users(&own.file))
            else {
                return false;
            };
            if !self
                .bytes_of(file, source)
                .is_some_and(|bytes| host_code::leave_out(bytes, *line, *column))
            {
                return false;
            }
            self.left_out
                .push(Diagnostic { span: Span::new(file, *line, *column), ..all[0].clone() });
        }
        is_of_names && !errors.is_empty() && self.edited.iter().map(|own| &own.bytes).ne(&before)
    }

    /// Owns up to all that was done.
    pub fn told(&self) -> Vec<Diagnostic> {
        let file = &self.request.file;
        let found = self.found.folders.iter().map(|(folder, name)| Diagnostic {
            level: Level::Note,
            ..Diagnostic::warning(
                file,
                format!("`{name}` is taken from {}; -I chooses another", text::name(folder)),
            )
        });
        let missing = self.missing.iter().map(|name| {
            let words = "is not found, and is taken to be empty. \
                If the kernels test its macros, give its folder with -I";
            Diagnostic::warning(file, format!("`{name}` {words}"))
        });
        let left_out = self.left_out.first().map(|first| Diagnostic {
            level: Level::Warning,
            span: first.span.clone(),
            message: format!(
                "host code that does not compile is left out, with its launches and the templates \
                 that only it instantiates: {}",
                first.message
            ),
        });
        let macros = self.found.macros.iter().map(|Macro { definition, script, .. }| {
            let words =
                format!("-D{definition} is a guess, from {}; -D sets another", text::name(script));
            Diagnostic::warning(file, words)
        });
        let imitated = self.imitated.iter().map(|name| {
            let words = "is not found, so the accesses of its functions are those of a stand-in";
            Diagnostic::warning(file, format!("`{name}` {words}. A whole CUDA toolkit has it"))
        });
        found.chain(macros).chain(imitated).chain(missing).chain(left_out).collect()
    }
}
