//! Which lane touches which element, in the array's own rows and columns.

use std::collections::BTreeMap;

use super::{Picture, Row, Size, Tone, abridged, with_lanes};
use crate::base::text::grouped;
use crate::model::{ArrayMap, ArrayShape, Detail, Map, Mask};

/// The lanes on an element, and whether it is the first that they move.
type Cell = (Mask, bool);

/// The columns that are shown.
struct Window {
    first: i64,
    cells: i64,
    /// The elements in a cell.
    step: i64,
    /// Whether a cell is wide enough for a lane's number.
    has_numbers: bool,
}

impl Window {
    /// As close up as still shows all from `left` to `right`.
    fn around(left: i64, right: i64, length: Option<i64>, room: i64) -> Window {
        let span = right - left + 1;
        let has_numbers = 3 * span <= room;
        let step = (span + room - 1) / room;
        let cells = if has_numbers { room / 3 } else { room };
        let cells = cells.min(length.map_or(span, |own| (own + step - 1) / step));
        let last_start = length.map_or(left, |own| (own - cells * step).max(0));
        let first = if right < cells * step && left >= 0 { 0 } else { left.min(last_start) };
        Window { first, cells, step, has_numbers }
    }

    fn ruler(&self) -> String {
        let width = if self.has_numbers { 3 } else { 1 };
        let digits = (self.first + self.cells * self.step).to_string().len() + 1;
        let every = digits.div_ceil(width).next_power_of_two().max(8 / width);
        let starts = (0..self.cells).step_by(every);
        let fitting =
            starts.filter(|nth| *nth == 0 || (self.cells - nth) as usize * width >= digits);
        let number = |nth: i64| format!("{:>1$}", self.first + nth * self.step, width.min(2));
        String::from_iter(fitting.map(|nth| format!("{:1$}", number(nth), every * width)))
    }

    fn cell(&self, row: Option<&BTreeMap<i64, Cell>>, nth: i64, poor: Mask) -> (String, Tone) {
        let start = self.first + nth * self.step;
        let found = row.and_then(|own| own.range(start..start + self.step).next());
        let Some((_, &(lanes, is_first))) = found else {
            return ((if self.has_numbers { " · " } else { "·" }).to_owned(), Tone::Idle);
        };
        let (lane, more) = (lanes.trailing_zeros(), if lanes.count_ones() > 1 { "+" } else { " " });
        let text = match (self.has_numbers, is_first) {
            (true, true) => format!("{lane:>2}{more}"),
            (true, false) => "── ".to_owned(),
            (false, _) => (if lane % 2 == 0 { "█" } else { "▓" }).to_owned(),
        };
        (text, if lanes & poor != 0 { Tone::Poor } else { Tone::Good })
    }
}

/// In shared memory those that clash. Elsewhere the waste is of the whole request.
fn poor_lanes(detail: &Detail) -> Mask {
    match &detail.map {
        Map::Banks(groups) => {
            let crowded = groups.iter().flat_map(|own| &own.banks).filter(|own| own.len() > 1);
            crowded.flatten().fold(0, |all, own| all | own)
        }
        _ if detail.cost.low >= 2.0 * detail.ideal.high => Mask::MAX,
        _ => 0,
    }
}

fn caption(name: &str, shape: &ArrayShape) -> Row {
    let (rest, tone) = match shape {
        ArrayShape::Declared(lengths) => {
            (String::from_iter(lengths.iter().map(|own| format!("[{own}]"))), Tone::Plain)
        }
        ArrayShape::Guessed(length, argument) => {
            let argument = argument.as_ref().map_or(String::new(), |own| format!("{own} = "));
            (format!(" in rows of {argument}{} (guess)", grouped(*length)), Tone::Guess)
        }
        ArrayShape::Flat => (" as one row".to_owned(), Tone::Faint),
    };
    vec![(format!(" {name}"), Tone::Plain), (rest, tone)]
}

/// Those that are touched and, where there is room, those between and around them.
fn shown_rows(touched: Vec<i64>, shape: &ArrayShape, height: i64) -> Vec<i64> {
    const AROUND: i64 = 2;
    let (top, bottom) = (touched[0], touched[touched.len() - 1]);
    let spare = height - (bottom - top + 1);
    let end = match shape {
        _ if spare < 0 => return touched,
        ArrayShape::Flat => return touched,
        ArrayShape::Declared(lengths) => {
            lengths.iter().rev().skip(1).fold(1, |all: i64, &own| all.saturating_mul(own as i64))
        }
        ArrayShape::Guessed(..) => i64::MAX,
    };
    let first = (top - (spare / 2).min(AROUND)).max(top.min(0));
    (first..(bottom + AROUND + 1).min(first + height).min(end).max(bottom + 1)).collect()
}

pub fn draw(detail: &Detail, Size { width, height }: Size) -> Option<Picture> {
    let ArrayMap { shape, run, elements } = detail.array.as_ref()?;
    let length = shape.row_length().map(|own| own as i64);
    let mut grid: BTreeMap<i64, BTreeMap<i64, Cell>> = BTreeMap::new();
    for &(lane, first) in elements {
        for at in first..first + i64::from(*run) {
            let (row, column) =
                length.map_or((0, at), |own| (at.div_euclid(own), at.rem_euclid(own)));
            let cell = grid.entry(row).or_default().entry(column).or_default();
            *cell = (cell.0 | 1 << lane, cell.1 || at == first);
        }
    }
    let columns = || grid.values().flat_map(BTreeMap::keys).copied();
    let (left, right) = (columns().min()?, columns().max()?);
    let height = height.saturating_sub(2).max(1);
    let numbers = shown_rows(grid.keys().copied().collect(), shape, height as i64);
    let label = |row: i64| length.map_or(String::new(), |_| row.to_string());
    let margin = numbers.iter().map(|&own| label(own).len()).max()? + 1;
    let window =
        Window::around(left, right, length, width.saturating_sub(margin + 1).max(1) as i64);
    let poor = poor_lanes(detail);
    let row = |number: i64| {
        let (own, start) =
            (grid.get(&number), (format!("{:>margin$} ", label(number)), Tone::Faint));
        let cells = (0..window.cells).map(|nth| window.cell(own, nth, poor));
        let lanes = own.into_iter().flat_map(BTreeMap::values).fold(0, |all, own| all | own.0);
        let needs_names = !window.has_numbers || own.is_some_and(|own| own.len() == 1);
        with_lanes(
            [start].into_iter().chain(cells).collect(),
            if needs_names { lanes } else { 0 },
            width,
        )
    };
    let mut rows = vec![
        caption(detail.buffer.as_deref().unwrap_or_default(), shape),
        vec![(" ".repeat(margin + 1) + &window.ruler(), Tone::Faint)],
    ];
    rows.extend(abridged(numbers.into_iter().map(row).collect(), height, "rows"));
    let legend = match window.has_numbers {
        true => "lanes, on their elements",
        false => "█ an even lane  ▓ an odd one",
    };
    Some(Picture { rows, legend })
}
