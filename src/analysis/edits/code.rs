//! A file's text with its comments and literals blanked out, so that what is left is code.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::model::Edit;

pub struct Code {
    file: PathBuf,
    /// In ASCII, with each byte at its place in the file.
    pub(super) text: String,
}

pub(super) fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Code {
    pub fn new(file: &Path, bytes: &[u8]) -> Code {
        static INERT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"//[^\r\n]*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"#)
                .expect("the pattern is valid")
        });
        let ascii = bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { ' ' });
        let ascii = String::from_iter(ascii);
        let blank = |found: &regex::Captures<'_>| found[0].replace(|c| c != '\n', " ");
        Code { file: file.to_owned(), text: INERT.replace_all(&ascii, blank).into() }
    }

    pub(super) fn edit(&self, bytes: Range<usize>, text: impl Into<String>) -> Edit {
        Edit { file: self.file.clone(), bytes, text: text.into() }
    }

    pub(super) fn insert(&self, at: usize, text: impl Into<String>) -> Edit {
        self.edit(at..at, text)
    }

    /// Where a line ends. They count from 1.
    pub(super) fn end_of_line(&self, line: u32) -> usize {
        self.text.split_inclusive('\n').take(line as usize).map(str::len).sum()
    }

    /// Where `word` stands by itself, and is no member of something else.
    pub(super) fn mentions(&self, word: &str, within: Range<usize>) -> Vec<usize> {
        let found = self.text[within.clone()].match_indices(word).map(|(at, _)| within.start + at);
        let is_whole = |&at: &usize| {
            let before = &self.text[..at];
            !before.ends_with(is_word)
                && !self.text[at + word.len()..].starts_with(is_word)
                && !before.ends_with('.')
                && !before.ends_with("->")
        };
        found.filter(is_whole).collect()
    }

    pub(super) fn everywhere(&self, word: &str) -> Vec<usize> {
        self.mentions(word, 0..self.text.len())
    }

    /// The first bracket after `from` that closes one which was open there.
    pub(super) fn closing(&self, from: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            depth < 0
        };
        Some(from + self.text[from..].find(closes)?)
    }

    /// What is inside the brackets that start with `open`, if those come next.
    pub(super) fn bracketed(&self, from: usize, open: char) -> Option<Range<usize>> {
        let start = self.text.len() - self.text[from..].trim_start().strip_prefix(open)?.len();
        Some(start..self.closing(start)?)
    }

    /// Those of the name that ends at `from`.
    pub(super) fn subscripts(&self, from: usize) -> Vec<Range<usize>> {
        let next = |last: &Range<usize>| self.bracketed(last.end + 1, '[');
        std::iter::successors(self.bracketed(from, '['), next).collect()
    }

    /// From the end of the statement or the directive before it, to its semicolon.
    pub(super) fn statement(&self, at: usize) -> Range<usize> {
        let mut start = self.text[..at].rfind([';', '{', '}']).map_or(0, |own| own + 1);
        while let Some(directive) = self.text[start..at].find('#') {
            start += directive + self.text[start + directive..at].find('\n').unwrap_or(1);
        }
        start..self.text[at..].find([';', '{']).map_or(self.text.len(), |own| at + own)
    }

    pub(super) fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let text = &self.text[range.clone()];
        let start = range.end - text.trim_start().len();
        start..start + text.trim().len()
    }

    /// Where the shared array of this name is declared: the last before `line`, or else the first.
    pub(super) fn shared_array(&self, name: &str, line: u32) -> Option<usize> {
        let is_declaration = |&at: &usize| {
            let before = &self.text[self.statement(at).start..at];
            let mut words = before.split(|c| !is_word(c));
            words.any(|word| ["__shared__", "__local", "local"].contains(&word))
                && !before.contains(['=', '*'])
                || before.contains("__shared__") && before.trim_end().ends_with(',')
        };
        let all = Vec::from_iter(self.everywhere(name).into_iter().filter(is_declaration));
        let end = self.end_of_line(line);
        all.iter().rfind(|&&at| at < end).or(all.first()).copied()
    }

    /// The value in `#define NAME value` or `NAME = value`, and where that has the name.
    pub(super) fn constant(&self, name: &str, before: usize) -> Option<(usize, Range<usize>)> {
        let definition = |at: usize| {
            let (ahead, end) = (self.text[..at].trim_end(), at + name.len());
            let rest = &self.text[end..];
            let value = match ahead.strip_suffix("define") {
                Some(_) if rest.starts_with([' ', '\t']) => end..end + rest.find('\n')?,
                Some(_) => return None,
                None => {
                    let is_constant = self.text[self.statement(at)].contains("const");
                    let value = rest.trim_start().strip_prefix('=').filter(|_| is_constant)?;
                    let start = self.text.len() - value.len();
                    start..start + value.find([';', ','])?
                }
            };
            Some((at, self.trimmed(value)))
        };
        self.mentions(name, 0..before).into_iter().rev().find_map(definition)
    }

    /// The body of the macro or the function whose name ends at `from`, if it is defined there.
    pub(super) fn body(&self, from: usize) -> Option<Range<usize>> {
        let start = self.bracketed(from, '(')?.end + 1;
        let ahead = self.text[..from].trim_end_matches(is_word).trim_end();
        if !ahead.ends_with("define") {
            return self.bracketed(start, '{');
        }
        let mut ends = self.text[start..].match_indices('\n').map(|(at, _)| start + at);
        Some(start..ends.find(|&at| !self.text[..at].trim_end_matches('\r').ends_with('\\'))?)
    }

    /// The expression with `more` added, and in brackets where `is_operand`.
    pub(super) fn increased(&self, range: Range<usize>, more: u64, is_operand: bool) -> Edit {
        let range = self.trimmed(range);
        let old = &self.text[range.clone()];
        let inner = if old.contains(['<', '>', '&', '|', '^', '?']) {
            format!("({old})")
        } else {
            old.to_owned()
        };
        let text = match old.parse::<u64>() {
            Ok(number) if !old.starts_with('0') || number == 0 => (number + more).to_string(),
            _ if is_operand => format!("({inner} + {more})"),
            _ => format!("{inner} + {more}"),
        };
        self.edit(range, text)
    }
}
