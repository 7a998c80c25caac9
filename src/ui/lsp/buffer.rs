//! A file as the editor has it, and positions in it in the units that the editor counts.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lsp_types::{Position, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use similar::{Algorithm, DiffOp};

use crate::base::text;

/// After this, the lines that are left count as changed.
const LONGEST_DIFF: Duration = Duration::from_millis(200);
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Copy)]
pub enum Units {
    Utf8,
    Utf16,
    Utf32,
}

impl Units {
    /// The client lists them in the order that it likes them. Every client has UTF-16.
    pub fn first_of<'a>(mut offered: impl Iterator<Item = &'a str>) -> Units {
        let all = [Units::Utf8, Units::Utf16, Units::Utf32];
        let known = |name: &str| all.into_iter().find(|own| own.name() == name);
        offered.find_map(known).unwrap_or(Units::Utf16)
    }

    pub fn name(self) -> &'static str {
        ["utf-8", "utf-16", "utf-32"][self as usize]
    }

    fn of(self, c: char) -> u32 {
        [c.len_utf8(), c.len_utf16(), 1][self as usize] as u32
    }
}

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let bytes = Vec::from_iter(percent_decode_str(uri.path().as_str()));
    uri.scheme()?.eq_lowercase("file").then(|| OsString::from_vec(bytes).into())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let path = std::path::absolute(path).ok()?;
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_PATHS)).parse().ok()
}

/// Without their ends, and without a byte order mark, which an editor may keep or drop.
pub fn lines_of(text: &str) -> Vec<String> {
    let text = text::with_line_feeds(text.trim_start_matches('\u{feff}').to_owned());
    text.lines().map(str::to_owned).collect()
}

/// The editor may have read the file in another encoding than we have.
fn ascii_of(lines: &[String]) -> Vec<String> {
    lines.iter().map(|line| line.replace(|c: char| !c.is_ascii(), "")).collect()
}

pub fn differences(old: &[String], new: &[String]) -> Vec<DiffOp> {
    let (old, new, deadline) = (ascii_of(old), ascii_of(new), Instant::now() + LONGEST_DIFF);
    similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
}

pub struct Buffer {
    pub uri: Uri,
    pub version: i32,
    pub lines: Vec<String>,
    pub line_end: &'static str,
    pub units: Units,
    /// What comes before the first line, in the client's units.
    mark: u32,
}

impl Buffer {
    pub fn new(uri: Uri, version: i32, text: &str, units: Units) -> Buffer {
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mark = if text.starts_with('\u{feff}') { units.of('\u{feff}') } else { 0 };
        Buffer { uri, version, lines: lines_of(text), line_end, units, mark }
    }

    /// Lines count from 0 here, as in the protocol.
    pub fn line(&self, line: u32) -> &str {
        self.lines.get(line as usize).map_or("", String::as_str)
    }

    pub fn position(&self, line: u32, byte: usize) -> Position {
        let before = self.line(line).char_indices().take_while(|(at, _)| *at < byte);
        let start = if line == 0 { self.mark } else { 0 };
        Position::new(line, start + before.map(|(_, c)| self.units.of(c)).sum::<u32>())
    }

    pub fn end_of(&self, line: u32) -> Position {
        self.position(line, usize::MAX)
    }

    pub fn range(&self, line: u32, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(line, bytes.start), self.position(line, bytes.end))
    }

    pub fn holds(&self, saved: &str) -> bool {
        ascii_of(&self.lines) == ascii_of(&lines_of(saved))
    }

    /// For each line of `saved`, where it is now, unless it has been changed.
    pub fn places_of(&self, saved: &str) -> Vec<Option<u32>> {
        let saved = lines_of(saved);
        let mut places = vec![None; saved.len()];
        for difference in differences(&saved, &self.lines) {
            if let DiffOp::Equal { old_index, new_index, len } = difference {
                (0..len).for_each(|nth| places[old_index + nth] = Some((new_index + nth) as u32));
            }
        }
        places
    }
}
