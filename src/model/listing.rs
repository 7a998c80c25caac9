//! IR, assembly or machine code. Lines count from 1.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Span;
use crate::base::shared_text::{SharedText, abridged};

/// Noise, which is blank lines, directives, comments and metadata, takes no memory beyond its text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    pub text: SharedText,
    /// The lines that are not noise, in the order of their numbers.
    pub code: Vec<(u32, Line)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Line {
    /// Only the start of a huge one.
    pub text: String,
    pub source: Option<Span>,
    /// The lines that it came from: of the IR for assembly, and of the assembly for machine code.
    pub origins: Vec<u32>,
    /// For an access of the assembly in inlined code: the kernel's own line, and then each
    /// callee's.
    pub calls: Vec<Span>,
}

/// With single spaces, and indented by two if at all.
pub fn tidy(line: &str) -> String {
    let indent = if line.starts_with([' ', '\t']) { "  " } else { "" };
    format!("{indent}{}", Vec::from_iter(abridged(line).split_whitespace()).join(" "))
}

/// An instruction's name with its modifiers, to be shown.
pub fn opcode(instruction: &str) -> &str {
    instruction.split_whitespace().find(|word| !word.starts_with(['@', '{'])).unwrap_or_default()
}

impl Line {
    pub fn new(text: &str) -> Line {
        Line { text: abridged(text).into_owned(), ..Line::default() }
    }

    pub fn tidy(&self) -> String {
        tidy(&self.text)
    }
}

/// A listing with no noise.
impl From<Vec<Line>> for Listing {
    fn from(lines: Vec<Line>) -> Listing {
        let text = String::from_iter(lines.iter().flat_map(|line| [&line.text, "\n"]));
        Listing { text: text.into(), code: (1..).zip(lines).collect() }
    }
}

impl Listing {
    /// The lines that are not noise, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &Line)> {
        self.code.iter().map(|(number, line)| (*number, line))
    }

    /// Those of them that are in `ranges`.
    pub fn within<'l>(
        &'l self,
        ranges: &'l [RangeInclusive<u32>],
    ) -> impl Iterator<Item = (u32, &'l Line)> {
        ranges.iter().flat_map(|range| {
            let first = self.code.partition_point(|(number, _)| number < range.start());
            let inside = self.code[first..].iter().take_while(|(number, _)| number <= range.end());
            inside.map(|(number, line)| (*number, line))
        })
    }

    /// `None` for noise.
    pub fn line(&self, number: u32) -> Option<&Line> {
        let at = self.code.binary_search_by_key(&number, |(own, _)| *own).ok()?;
        Some(&self.code[at].1)
    }
}
