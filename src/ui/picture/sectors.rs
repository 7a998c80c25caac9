//! Global and local memory: which bytes of which sectors a request uses.

use super::{Picture, Row, Size, Tone, abridged, with_lanes};
use crate::model::CacheLine;

pub fn draw(lines: &[CacheLine], granule: u64, Size { width, height }: Size) -> Picture {
    let label = |line: &CacheLine| format!("{:+}", line.offset);
    let margin = lines.iter().map(|own| label(own).len()).max().unwrap_or(0) + 1;
    let fits = |bytes: &usize| margin + 128 / bytes + 4 + 3 <= width;
    let bytes_each = [2, 4].into_iter().find(fits).unwrap_or(8);
    let row = |line: &CacheLine| {
        let mut row: Row = vec![(format!("{:>margin$}", label(line)), Tone::Faint)];
        for sectors in line.used.chunks((granule as usize / 32).max(1)) {
            let (full, is_fetched) = ((1 << bytes_each) - 1, sectors.iter().any(|&own| own != 0));
            let cells = sectors
                .iter()
                .flat_map(|used| (0..32).step_by(bytes_each).map(move |byte| used >> byte & full));
            let cell = |bits: u32| match bits {
                _ if !is_fetched => ("·", Tone::Idle),
                0 => ("░", Tone::Poor),
                _ if bits == full => ("█", Tone::Good),
                _ => ("▌", Tone::Good),
            };
            row.push((" ".to_owned(), Tone::Plain));
            row.extend(cells.map(cell).map(|(text, tone)| (text.to_owned(), tone)));
        }
        with_lanes(row, line.lanes, width)
    };
    let rows = abridged(lines.iter().map(row).collect(), height, "lines of 128 B");
    Picture { rows, legend: "█ used  ░ fetched, unused" }
}
