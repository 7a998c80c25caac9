//! Shared memory: a bar for each bank, as high as the distinct words that are asked of it.

use std::cmp::Reverse;

use super::{Picture, Row, Size, Tone, lane_list, with_lanes};
use crate::model::{BankGroup, Mask};

const AXIS: usize = 4;
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

/// How many columns a bank has, and how many banks a column.
#[derive(Clone, Copy)]
struct Scale {
    columns: usize,
    banks: usize,
}

pub fn draw(groups: &[BankGroup], Size { width, height }: Size) -> Option<Picture> {
    let worst = groups.iter().min_by_key(|own| Reverse(own.depth()))?;
    let (count, room) = (worst.banks.len().max(1), width.saturating_sub(AXIS).max(1));
    let scale = Scale { columns: (room / count).clamp(1, 3), banks: count.div_ceil(room) };
    let for_bars = height.saturating_sub(2).max(1);
    // Where there is no row for each group, the deepest stay.
    let mut shown = Vec::from_iter(groups.iter().enumerate());
    shown.sort_by_key(|(_, own)| Reverse(own.depth()));
    shown.truncate(for_bars);
    shown.sort_by_key(|(nth, _)| *nth);
    let tall = (for_bars / shown.len()).min(worst.depth()).max(1);

    let mut rows = vec![caption(worst, groups.len(), shown.len(), width)];
    for (_, group) in shown {
        let mut bars = bars(group, worst.depth(), tall, scale);
        if groups.len() > 1 {
            bars[0] = with_lanes(std::mem::take(&mut bars[0]), group.lanes, width);
        }
        rows.extend(bars);
    }
    rows.push(ruler(count, scale));
    let legend = match groups.len() {
        1 => "words asked of each bank",
        _ => "a strip for each group of lanes",
    };
    Some(Picture { rows, legend })
}

fn caption(worst: &BankGroup, groups: usize, shown: usize, width: usize) -> Row {
    let fullest = worst.banks.iter().enumerate().find(|(_, own)| own.len() == worst.depth());
    let mut row = match fullest.filter(|_| worst.depth() > 1) {
        Some((bank, words)) => {
            let lanes = lane_list(words.iter().fold(0, |all, own| all | own));
            vec![(format!(" {lanes} clash in bank {bank}"), Tone::Poor)]
        }
        None => vec![(" no lanes clash in a bank".to_owned(), Tone::Good)],
    };
    if groups > 1 {
        let part = if shown < groups { format!("{shown} of ") } else { String::new() };
        let count = format!(" · {part}{groups} groups");
        let fits = row[0].0.chars().chain(count.chars()).count() <= width;
        row.extend(fits.then_some((count, Tone::Faint)));
    }
    row
}

/// `deepest` words fill all of `tall` rows.
fn bars(group: &BankGroup, deepest: usize, tall: usize, scale: Scale) -> Vec<Row> {
    let cell = |words: &[Mask], level: usize| {
        let eighths = (8 * tall * words.len()).div_ceil(deepest.max(1)).saturating_sub(8 * level);
        let tone = if words.len() > 1 { Tone::Poor } else { Tone::Good };
        let (columns, has_row_each) = (scale.columns, tall >= deepest);
        // A gap keeps bars, and lanes' numbers, apart.
        let thick = (columns - 1).max(1);
        match words.get(level).filter(|_| has_row_each) {
            Some(lanes) if columns == 3 => (format!("{:>2} ", lanes.trailing_zeros()), tone),
            Some(_) => (format!("{:columns$}", EIGHTHS[7].repeat(thick)), tone),
            None if words.is_empty() && level == 0 => {
                (format!("{:columns$}", format!("{:>thick$}", "·")), Tone::Idle)
            }
            None => (format!("{:columns$}", EIGHTHS[eighths.min(8)].repeat(thick)), tone),
        }
    };
    let row = |level: usize| {
        let is_top = level + 1 == tall;
        let axis = if is_top { format!("{:>2}× ", group.depth()) } else { " ".repeat(AXIS) };
        let fullest =
            group.banks.chunks(scale.banks).flat_map(|own| own.iter().max_by_key(|own| own.len()));
        let tone = if group.depth() > 1 { Tone::Poor } else { Tone::Faint };
        [(axis, tone)].into_iter().chain(fullest.map(|words| cell(words, level))).collect()
    };
    (0..tall).rev().map(row).collect()
}

fn ruler(count: usize, Scale { columns, banks }: Scale) -> Row {
    let every = if columns == 1 { 8 * banks } else { 4 };
    let (width, digits) = (every * columns / banks, (columns - 1).max(1));
    let numbers =
        (0..count).step_by(every).map(|own| format!("{:width$}", format!("{own:>digits$}")));
    vec![(" ".repeat(AXIS) + &String::from_iter(numbers), Tone::Faint)]
}
