//! A file's text, held once, with an index whose size does not depend on how short its lines are.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

/// The bytes between two entries of the index, and so about the most that a look-up scans.
const STRIDE: usize = 1024;
/// Far longer than any line of code. Only data and comments are longer.
const LONGEST_LINE: usize = 16 << 10;

#[derive(Clone, Default, Deserialize)]
#[serde(from = "String")]
pub struct SharedText(Arc<Indexed>);

#[derive(Default)]
struct Indexed {
    text: String,
    /// The number of some lines, and where each starts.
    starts: Vec<(u32, usize)>,
    line_count: usize,
}

impl From<String> for SharedText {
    fn from(text: String) -> SharedText {
        let (mut starts, mut number, mut start) = (Vec::new(), 1, 0);
        while start < text.len() {
            starts.push((number, start));
            let least = text.floor_char_boundary(start + STRIDE);
            let end = text[least..].find('\n').map_or(text.len(), |at| least + at + 1);
            // The last byte ends a line, whatever it is.
            let breaks = text.as_bytes()[start..least.min(end - 1)].iter().filter(|&&c| c == b'\n');
            (number, start) = (number + breaks.count() as u32 + 1, end);
        }
        SharedText(Arc::new(Indexed { text, starts, line_count: number as usize - 1 }))
    }
}

impl SharedText {
    pub fn line_count(&self) -> usize {
        self.0.line_count
    }

    /// The lines from `first` on, with their numbers, which count from 1.
    pub fn lines_from(&self, first: u32) -> impl Iterator<Item = (u32, &str)> {
        let Indexed { text, starts, .. } = &*self.0;
        let earlier = &starts[..starts.partition_point(|&(number, _)| number <= first)];
        let (number, start) = earlier.last().copied().unwrap_or((1, 0));
        (number..).zip(text[start..].lines()).skip(first.saturating_sub(number) as usize)
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        self.lines_from(number).next().filter(|&(own, _)| own == number).map(|(_, line)| line)
    }
}

/// The line, or its start if it is too long to copy and lay out.
pub fn abridged(line: &str) -> Cow<'_, str> {
    match line.len() > LONGEST_LINE {
        true => format!("{}…", &line[..line.floor_char_boundary(LONGEST_LINE)]).into(),
        false => line.into(),
    }
}

impl Deref for SharedText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for SharedText {
    fn eq(&self, other: &SharedText) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Serialize for SharedText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_found_as_a_plain_scan_finds_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let long = "x".repeat(STRIDE - 1);
        for pieces in 0..300 {
            let piece = |_| random.choice(["\n", "\r\n", "é", "a", &long]).unwrap();
            let text = String::from_iter((0..pieces).map(piece));
            let shared = SharedText::from(text.clone());
            assert_eq!(shared.line_count(), text.lines().count());
            let found = (1..).map_while(|number| shared.line(number));
            assert!(found.eq(text.lines()) && shared.line(0).is_none());
        }
    }
}
