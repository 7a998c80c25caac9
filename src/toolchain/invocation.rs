//! The one way to start a program, which knows what each does with its arguments.
//!
//! Names and flags come from folders that anyone may have written. Callers hand a tool names that
//! we made where it would misread the real ones, and an argument that could still be misread is
//! refused.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::search;

#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Tool {
    /// clang or DPC++. It reads `@name` as a file of options, and so does its second stage, which
    /// is given the input's base name.
    Clang,
    /// It splits values at commas and puts them in shell commands, along with the input's real
    /// path. Its preprocessor treats `@` as clang does.
    Nvcc,
    /// Editors run `+command`, and take `term://command` and the like for more than a name.
    Editor,
    /// ptxas, nvdisasm, spirv-as, rustc and our worker, which get no file by a name of the user's.
    Helper,
}

/// Where a program and those that it starts look for programs, libraries and gcc's `specs`.
const SEARCH_PATHS: [&str; 5] =
    ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "COMPILER_PATH", "LIBRARY_PATH"];

fn names_options_file(word: &OsStr) -> bool {
    word.as_bytes().starts_with(b"@")
}

fn holds_only(word: &OsStr, punctuation: &[u8]) -> bool {
    let is_allowed =
        |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || punctuation.contains(byte);
    word.as_bytes().iter().all(is_allowed)
}

/// As gcc and clang read a file of options.
fn quoted(words: &[OsString]) -> Vec<u8> {
    let mut quoted = Vec::new();
    for word in words {
        quoted.push(b'"');
        for &byte in word.as_bytes() {
            quoted.extend(b"\\\"".contains(&byte).then_some(b'\\'));
            quoted.push(byte);
        }
        quoted.extend(b"\"\n");
    }
    quoted
}

/// The path in a spelling that no program takes for a flag, a command or a URL.
pub fn as_operand(path: &Path) -> PathBuf {
    let name = path.as_os_str();
    let is_plain = holds_only(name, b"/._- ") && !name.as_bytes().starts_with(b"-");
    if is_plain || path.starts_with(".") { path.to_owned() } else { Path::new(".").join(path) }
}

impl Tool {
    fn takes_word(self, word: &OsStr) -> bool {
        !names_options_file(word) && (self != Tool::Nvcc || holds_only(word, b"/._- +=~:@%"))
    }

    /// Whether this tool can be given `file` as its input, by that name.
    pub fn takes_input(self, file: &Path) -> bool {
        let takes = |path: &Path| {
            self.takes_word(as_operand(path).as_os_str())
                && !path.as_os_str().as_bytes().iter().any(u8::is_ascii_control)
                && (self == Tool::Editor || !path.file_name().is_some_and(names_options_file))
        };
        takes(file) && (self != Tool::Nvcc || file.canonicalize().is_ok_and(|real| takes(&real)))
    }
}

#[derive(Clone, Hash)]
pub struct Invocation {
    tool: Tool,
    program: PathBuf,
    arguments: Vec<OsString>,
    /// The first argument that the tool might misread.
    refused: Option<OsString>,
    folder: Option<PathBuf>,
    temporary_folder: Option<PathBuf>,
}

impl Invocation {
    pub fn new(tool: Tool, program: impl AsRef<Path>) -> Invocation {
        Invocation {
            tool,
            program: program.as_ref().to_owned(),
            arguments: Vec::new(),
            refused: None,
            folder: None,
            temporary_folder: None,
        }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.arguments
    }

    /// Without the flags, each with its value, that `is_left_out` picks.
    pub fn without(&self, is_left_out: impl Fn(&OsStr, &Path) -> bool) -> Invocation {
        let (mut words, mut arguments) = (self.arguments.iter().peekable(), Vec::new());
        while let Some(word) = words.next() {
            if words.next_if(|value| is_left_out(word, value.as_ref())).is_none() {
                arguments.push(word.clone());
            }
        }
        Invocation { arguments, ..self.clone() }
    }

    fn require(&mut self, is_safe: bool, word: &OsStr) -> &mut Self {
        if !is_safe {
            self.refused.get_or_insert_with(|| word.to_owned());
        }
        self
    }

    pub fn arg(&mut self, word: impl AsRef<OsStr>) -> &mut Self {
        let word = word.as_ref();
        self.require(self.tool.takes_word(word), word).verbatim([word])
    }

    pub fn args(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> &mut Self {
        words.into_iter().fold(self, Self::arg)
    }

    pub fn input(&mut self, file: &Path) -> &mut Self {
        self.require(self.tool.takes_input(file), file.as_os_str()).arg(as_operand(file))
    }

    /// Unchecked, so only for flags that the user wrote for this very tool.
    pub fn verbatim(&mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> &mut Self {
        self.arguments.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Gives nvcc's preprocessor `flags` through a new file at `path`, so that no shell sees them.
    pub fn preprocessor_flags(&mut self, path: &Path, flags: &[OsString]) -> io::Result<()> {
        for flag in flags {
            self.require(!names_options_file(flag), flag);
        }
        self.require(self.tool.takes_word(path.as_os_str()), path.as_os_str());
        self.verbatim(["-Xcompiler".to_owned(), format!("'@{}'", path.display())]);
        std::fs::write(path, quoted(flags))
    }

    /// Its arguments, unless one is refused or would be lost in such a file.
    pub fn as_options_file(&self) -> Option<Vec<u8>> {
        let is_whole = self.refused.is_none() && !self.arguments.iter().any(|own| own.is_empty());
        is_whole.then(|| quoted(&self.arguments))
    }

    pub fn current_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.folder = Some(folder.as_ref().to_owned());
        self
    }

    /// Where it keeps its temporary files, which it leaves behind if it is killed.
    pub fn temporary_dir(&mut self, folder: &Path) -> &mut Self {
        self.temporary_folder = Some(folder.to_owned());
        self.require(self.tool.takes_word(folder.as_os_str()), folder.as_os_str())
    }

    pub fn command(&self) -> io::Result<Command> {
        if let Some(word) = &self.refused {
            let word = word.display();
            return Err(io::Error::other(format!("it might take `{word}` for a command or flags")));
        }
        let program = search::find(&self.program)
            .ok_or(io::Error::new(io::ErrorKind::NotFound, "there is no such program"))?;
        #[expect(clippy::disallowed_methods, reason = "this is the one place")]
        let mut command = Command::new(program);
        command.args(&self.arguments);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command.envs(self.temporary_folder.iter().map(|folder| ("TMPDIR", folder)));
        let is_cleaned = |variable: &&str| match self.tool {
            Tool::Editor => false,
            // It puts its own folders and a colon before these, which leaves an empty entry if one
            // is unset.
            Tool::Nvcc if ["PATH", "LD_LIBRARY_PATH"].contains(variable) => true,
            _ => std::env::var_os(variable).is_some(),
        };
        let cleaned = SEARCH_PATHS.into_iter().filter(is_cleaned);
        command.envs(cleaned.map(|variable| (variable, search::joined(variable))));
        Ok(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_tool_would_misread_is_refused() {
        let starts =
            |tool: Tool, word: &str| Invocation::new(tool, "sh").arg(word).command().is_ok();
        for word in ["$(a)", "`a`", "a\"b", "-DA,@b", "a\\", "a\nb", "a'b"] {
            assert!(!starts(Tool::Nvcc, word) && starts(Tool::Clang, word), "{word}");
        }
        assert!(!starts(Tool::Clang, "@a") && starts(Tool::Nvcc, "/my café/a-1.cu"));
        assert!(Invocation::new(Tool::Clang, "sh").input("./@a.cu".as_ref()).command().is_err());
    }

    #[test]
    fn an_operand_is_only_a_name() {
        for name in ["-a.cu", "@a", "+!a", "term://a"] {
            assert_eq!(as_operand(name.as_ref()).as_os_str(), format!("./{name}").as_str());
        }
        for name in ["a b.cu", "/+a", "./+a"] {
            assert_eq!(as_operand(name.as_ref()).as_os_str(), name);
        }
    }
}
