//! Pictures of one request, as rows of text. They fit the room that they are given, and mean the
//! same without colour, so the screen and an editor's hover share them.

mod array;
mod banks;
mod sectors;

pub use array::draw as array;

use crate::base::text::grouped;
use crate::lir::lanes_of;
use crate::model::{Access, Detail, Map, Mask};

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Faint,
    /// What is not touched.
    Idle,
    Good,
    Poor,
    Guess,
}

pub type Row = Vec<(String, Tone)>;

/// In cells.
#[derive(Clone, Copy)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

#[derive(Default)]
pub struct Picture {
    pub rows: Vec<Row>,
    pub legend: &'static str,
}

/// As the hardware sees it. `None` if there are no addresses to draw.
pub fn map(detail: &Detail, size: Size) -> Option<Picture> {
    match &detail.map {
        Map::Sectors(lines, granule) => Some(sectors::draw(lines, *granule, size)),
        Map::Banks(groups) => banks::draw(groups, size),
        Map::None => None,
    }
}

/// `warp 3 of block 1,2 · iteration 2 of 8`.
pub fn moment(detail: &Detail, warp: &str) -> String {
    let block = match detail.block {
        [x, 0, 0] => x.to_string(),
        [x, y, 0] => format!("{x},{y}"),
        [x, y, z] => format!("{x},{y},{z}"),
    };
    let iteration = match detail.iterations {
        0 | 1 => String::new(),
        all => format!(" · iteration {} of {}", detail.iteration + 1, grouped(all)),
    };
    format!("{warp} {} of block {block}{iteration}", detail.warp_in_block)
}

/// What the request costs, and then other facts of it, the most telling first.
pub fn facts(access: &Access, detail: &Detail) -> (String, Vec<String>) {
    let stride = detail.stride.map(|stride| match stride {
        0 => "one address".to_owned(),
        _ => format!("lane stride {stride} B"),
    });
    let others = [
        detail.is_base_unknown.then(|| "drawn as if aligned".to_owned()),
        stride,
        (access.bytes > 0).then(|| format!("{} × {} B", detail.lanes.count_ones(), access.bytes)),
        detail.buffer.clone(),
    ];
    let cost = format!("{}, ideal {}", access.unit.after(detail.cost), detail.ideal);
    (cost, others.into_iter().flatten().collect())
}

/// `lanes 0–3,8`, or `lanes 0,2,…,30`.
fn lane_list(mask: Mask) -> String {
    let lanes: Vec<usize> = lanes_of(mask).collect();
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    };
    match lanes[..] {
        [only] => format!("lane {only}"),
        [first, second, _, _, .., last]
            if second > first + 1
                && lanes.windows(2).all(|own| own[1] - own[0] == second - first) =>
        {
            format!("lanes {first},{second},…,{last}")
        }
        _ => {
            let runs = Vec::from_iter(lanes.chunk_by(|a, b| a + 1 == *b).map(run));
            format!("lanes {}", runs.join(","))
        }
    }
}

/// Names the lanes at the end of a row, as fully as `width` allows.
fn with_lanes(mut row: Row, lanes: Mask, width: usize) -> Row {
    let used: usize = row.iter().map(|(text, _)| text.chars().count()).sum();
    let whole = lane_list(lanes);
    let bare = whole.split_once(' ').map_or("", |(_, list)| list);
    let fitting = [&whole, bare].into_iter().find(|own| used + own.chars().count() < width);
    row.extend(fitting.filter(|_| lanes != 0).map(|own| (format!(" {own}"), Tone::Faint)));
    row
}

/// The first rows and the last, with one between that counts the rest.
fn abridged(mut rows: Vec<Row>, height: usize, noun: &str) -> Vec<Row> {
    if rows.len() > height {
        let (head, tail) = if height < 3 { (1, 0) } else { (height - 2, 1) };
        let gap = format!("   ⋮ {} more {noun}", rows.len() - head - tail);
        rows.splice(head..rows.len() - tail, [vec![(gap, Tone::Faint)]]);
    }
    rows
}
