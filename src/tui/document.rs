//! The text of a code pane: its lines as they are shown, and where the user is in them.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::inspection::{Line, Listing, SourceFile};
use crate::syntax::Grammar;
use crate::text::printable;

const TAB: usize = 4;
/// Nobody scrolls further, and highlighting a longer line would be slow.
const LONGEST_LINE: usize = 1000;

pub struct Row {
    /// In the file or the listing, from 1.
    pub number: u32,
    pub text: String,
    pub is_in_comment: bool,
}

pub struct Document {
    pub grammar: Grammar,
    pub rows: Vec<Row>,
    /// The row of each line number.
    places: HashMap<u32, usize>,
    pub number_width: usize,
}

/// A cursor and a scroll position in a list of rows.
#[derive(Clone, Copy, Default)]
pub struct Viewport {
    pub cursor: usize,
    pub top: usize,
    pub left: usize,
    /// As it was last drawn.
    pub height: usize,
    /// The rows to bring into view at the next drawing, besides the cursor's.
    pub reveal: Option<(usize, usize)>,
}

pub fn shown(line: &str) -> String {
    printable(&line[..line.floor_char_boundary(LONGEST_LINE)])
}

impl Document {
    fn new(grammar: Grammar, rows: Vec<Row>) -> Document {
        let places: HashMap<u32, usize> =
            rows.iter().enumerate().map(|(index, row)| (row.number, index)).collect();
        let number_width = places.keys().max().map_or(0, |last| last.to_string().len());
        Document { grammar, rows, places, number_width }
    }

    pub fn empty() -> Document {
        Document::new(Grammar::Cuda, Vec::new())
    }

    pub fn of_source(source: &SourceFile) -> Document {
        let grammar = Grammar::of_file(&source.path);
        let mut is_open = false;
        let row = |(number, line): (u32, &str)| {
            let is_in_comment = is_open;
            is_open = grammar.leaves_comment_open(line, is_open);
            let mut text = String::new();
            for (index, part) in shown(line).split('\t').enumerate() {
                text += &" ".repeat(if index > 0 { TAB - text.chars().count() % TAB } else { 0 });
                text += part;
            }
            Row { number, text, is_in_comment }
        };
        Document::new(grammar, (1..).zip(source.text.lines()).map(row).collect())
    }

    /// The lines in `ranges` that are not noise or, with no ranges, the whole listing.
    pub fn of_listing(
        grammar: Grammar,
        listing: &Listing,
        ranges: Option<&[RangeInclusive<u32>]>,
    ) -> Document {
        let row = |(number, line): (u32, &Line)| Row {
            number,
            text: shown(&line.tidy()),
            is_in_comment: false,
        };
        Document::new(
            grammar,
            match ranges {
                Some(ranges) => listing.within(ranges).map(row).collect(),
                None => (1..).zip(&listing.0).map(row).collect(),
            },
        )
    }

    pub fn row_of(&self, number: u32) -> Option<usize> {
        self.places.get(&number).copied()
    }
}

impl Viewport {
    pub fn go_to(&mut self, row: usize) {
        (self.cursor, self.reveal) = (row, Some((row, row)));
    }

    /// Settles the scroll position for a pane of `height` over `length` rows.
    pub fn fit(&mut self, height: usize, length: usize) {
        let last = length.saturating_sub(1);
        self.cursor = self.cursor.min(last);
        if std::mem::replace(&mut self.height, height) != height {
            self.reveal.get_or_insert((self.cursor, self.cursor));
        }
        if let Some((first, end)) = self.reveal.take() {
            let (first, end) = if end - first < height {
                (first.min(last), end.min(last))
            } else {
                (self.cursor, self.cursor)
            };
            let spare = height.saturating_sub(end - first + 1);
            let margin = (spare / 2).min(2);
            let is_far = end + 1 < self.top || first > self.top + height;
            let lowest = (end + margin + 1).saturating_sub(height);
            self.top = if is_far {
                first.saturating_sub(spare / 2)
            } else {
                self.top.min(first.saturating_sub(margin)).max(lowest)
            };
            self.top = self.top.min(length.saturating_sub(height));
        }
        self.top = self.top.min(last);
    }
}
