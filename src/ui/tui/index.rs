//! Look-up tables, so that a key costs the same in a long listing as in a short one.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use index_vec::{IndexVec, index_vec};
use unicode_width::UnicodeWidthStr;

use crate::base::diagnostic::Span;
use crate::model::{Access, AccessId, Agreement, Certainty, Costs, Fate, Range, Total};

/// What a row of the table adds up.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Grouping {
    #[default]
    Expression,
    Instruction,
    Line,
    Buffer,
}

impl Grouping {
    pub const ALL: [Grouping; 4] =
        [Grouping::Expression, Grouping::Instruction, Grouping::Line, Grouping::Buffer];

    pub fn name(self) -> &'static str {
        ["expression", "instruction", "line", "buffer"][self as usize]
    }
}

/// The sums of the accesses that `place` puts on one line, in the order of their costliest.
pub fn by_place<'c>(
    costs: &'c Costs,
    place: impl Fn(&'c Access) -> Option<&'c Span>,
) -> Vec<Total> {
    let (mut sums, mut rows) = (Vec::<Total>::new(), HashMap::new());
    for own in &costs.by_instruction {
        let line = place(&costs.accesses[own.accesses[0]]).map(|span| (&span.file, span.line));
        let row = *rows.entry((line, own.unit)).or_insert(sums.len());
        match sums.get_mut(row) {
            None => sums.push(own.clone()),
            Some(sum) => sum.include(own),
        }
    }
    sums
}

/// Accesses with no source, such as spills and a binary's, are one row where they look alike.
fn by_expression(costs: &Costs) -> Vec<Total> {
    let (mut sums, mut rows) = (Vec::<Total>::new(), HashMap::new());
    for own in &costs.by_expression {
        let first = &costs.accesses[own.accesses[0]];
        let look = || (first.opcode(), first.space, &first.buffers, first.cost.to_string());
        let row = first.source.is_none().then(|| *rows.entry(look()).or_insert(sums.len()));
        match row.and_then(|row| sums.get_mut(row)) {
            None => sums.push(own.clone()),
            Some(sum) => sum.include(own),
        }
    }
    sums.iter_mut().for_each(|own| own.accesses.sort());
    sums.sort_by_cached_key(|own| Reverse(costs.time.weight(costs.waste_of(&own.accesses))[0]));
    sums
}

/// What stands in the gutter of one pane.
#[derive(Default)]
pub struct Gutter {
    pub notes: HashMap<u32, Note>,
    /// For each line that has a finding, whether that is only a note.
    pub signs: HashMap<u32, bool>,
    pub width: usize,
}

pub struct Note {
    pub text: String,
    /// How many times its ideal it certainly costs, and whether that is exact. `None` if it has no
    /// cost.
    pub verdict: Option<(f64, bool)>,
}

impl Gutter {
    /// Of two notes on one line, the worse stays.
    fn note(&mut self, line: u32, note: Note) {
        self.width = self.width.max(note.text.width());
        let waste = |note: &Note| note.verdict.map_or(-1.0, |(waste, _)| waste);
        if self.notes.get(&line).is_none_or(|old| waste(old) <= waste(&note)) {
            self.notes.insert(line, note);
        }
    }
}

/// What is known of one access.
#[derive(Clone, Default)]
pub struct Entry {
    /// Its row under each grouping.
    rows: [Option<usize>; 4],
    pub finding: Option<usize>,
    /// The cost of the access that stood in its place in the earlier build, if one did.
    pub was: Option<Range>,
}

#[derive(Default)]
pub struct Index {
    pub entries: IndexVec<AccessId, Entry>,
    /// A line of PTX that was merged has the accesses that took its place.
    pub on_line: HashMap<u32, Vec<AccessId>>,
    pub on_sass_line: HashMap<u32, Vec<AccessId>>,
    /// For a line of PTX, those that were merged into it.
    pub merged_into: HashMap<u32, Vec<u32>>,
    pub asm: Gutter,
    pub sass: Gutter,
    pub sources: HashMap<PathBuf, Gutter>,
    /// What stands for the lines' totals while a depth of inlined calls is chosen.
    by_call: Option<Vec<Total>>,
    by_expression: Vec<Total>,
    /// The cells of the rows that have been drawn and have many accesses.
    pub long_rows: RefCell<HashMap<RowName, Cells>>,
}

/// A row of the table, by its first access and by whether it is unfolded.
pub type RowName = (Grouping, AccessId, bool);
pub type Cells = Vec<ratatui::text::Span<'static>>;

fn note_of_access(access: &Access) -> Note {
    let (text, verdict) = match (access.fused_into, access.certainty) {
        (Some(line), _) => (format!("↳{line}"), None),
        (None, Certainty::Unreached) => ("–".to_owned(), None),
        (None, certainty) => (
            match access.agreement() {
                Some(Agreement::Differs) => format!("≠ {}/{}", access.cost, access.ideal_range),
                _ => format!("{}/{}", access.cost, access.ideal_range),
            },
            Some((access.waste(), certainty == Certainty::Exact)),
        ),
    };
    Note { text, verdict }
}

fn note_of_line(total: &Total) -> Note {
    let (waste, is_exact) = (total.waste(), total.cost.low == total.cost.high);
    let digits = usize::from(waste < 9.95);
    Note {
        text: format!("{}{waste:.digits$}×", if is_exact { "" } else { "≥" }),
        verdict: Some((waste, is_exact)),
    }
}

impl Index {
    pub fn totals<'s>(&'s self, grouping: Grouping, costs: &'s Costs) -> &'s [Total] {
        match grouping {
            Grouping::Instruction => &costs.by_instruction,
            Grouping::Expression => &self.by_expression,
            Grouping::Line => self.by_call.as_ref().unwrap_or(&costs.by_line),
            Grouping::Buffer => &costs.by_buffer,
        }
    }

    pub fn row(&self, access: AccessId, grouping: Grouping) -> Option<usize> {
        self.entries.get(access)?.rows[grouping as usize]
    }

    /// An access's place among all, the most excess first.
    pub fn rank(&self, access: AccessId) -> Option<usize> {
        self.row(access, Grouping::Instruction)
    }

    /// The worst access of the worst expression.
    pub fn costliest(&self) -> Option<AccessId> {
        self.by_expression.first()?.accesses.iter().copied().min_by_key(|&own| self.rank(own))
    }

    /// An access of the PTX that was kept has the cost of its SASS already.
    fn note_fate(&mut self, access: &Access) {
        let text = match access.fate {
            None | Some(Fate::Kept { .. }) => return,
            Some(Fate::Merged { into }) => {
                let carriers = self.on_line.get(&into).cloned().unwrap_or_default();
                self.on_line.entry(access.asm_line).or_default().extend(carriers);
                self.merged_into.entry(into).or_default().push(access.asm_line);
                format!("↳{into}")
            }
            Some(Fate::MergedOrDropped) => "gone".to_owned(),
            Some(other) => other.name().to_owned(),
        };
        self.asm.note(access.asm_line, Note { text, verdict: None });
    }

    pub fn new(costs: &Costs, earlier: Option<&Costs>, by_call: Option<Vec<Total>>) -> Index {
        let mut index = Index {
            by_call,
            by_expression: by_expression(costs),
            entries: index_vec![Entry::default(); costs.accesses.len()],
            ..Index::default()
        };
        // Lines move, so accesses are matched by what they do, in order.
        let kind =
            |access: &Access| (access.unit, access.space, access.direction, access.buffers.clone());
        let mut before: HashMap<_, Vec<Range>> = HashMap::new();
        for access in earlier
            .iter()
            .flat_map(|costs| costs.accesses.iter().rev())
            .filter(|access| access.requests > 0)
        {
            before.entry(kind(access)).or_default().push(access.cost);
        }
        for (at, access) in costs.accesses.iter_enumerated() {
            index.on_line.entry(access.asm_line).or_default().push(at);
            if let Some(line) = access.sass_line {
                index.on_sass_line.entry(line).or_default().push(at);
                index.sass.note(line, note_of_access(access));
            }
            index.asm.note(access.asm_line, note_of_access(access));
            index.entries[at].was =
                before.get_mut(&kind(access)).filter(|_| access.requests > 0).and_then(Vec::pop);
        }
        costs.of_assembly().accesses.iter().for_each(|access| index.note_fate(access));
        let mut entries = std::mem::take(&mut index.entries);
        for grouping in Grouping::ALL {
            for (row, total) in index.totals(grouping, costs).iter().enumerate().rev() {
                total
                    .accesses
                    .iter()
                    .for_each(|&at| entries[at].rows[grouping as usize] = Some(row));
            }
        }
        index.entries = entries;
        for (total, span) in
            costs.by_line.iter().filter_map(|total| Some((total, costs.span_of(total)?)))
        {
            index.sources.entry(span.file).or_default().note(span.line, note_of_line(total));
        }
        // Warnings are listed before notes, so they come later here, and stay.
        for (number, finding) in costs.findings.iter().enumerate().rev() {
            for &at in &finding.accesses {
                index.entries[at].finding = Some(number);
                index.asm.signs.insert(costs.accesses[at].asm_line, finding.is_note);
                index.sass.signs.extend(costs.accesses[at].sass_line.zip(Some(finding.is_note)));
            }
            let places = finding.accesses.iter().flat_map(|&at| &costs.accesses[at].source);
            for span in places.chain(&finding.source) {
                index
                    .sources
                    .entry(span.file.clone())
                    .or_default()
                    .signs
                    .insert(span.line, finding.is_note);
            }
        }
        index
    }
}
