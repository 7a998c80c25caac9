//! Better layouts of a shared array, found by moving the sampled addresses of every access to it.

use std::cell::Cell;

use super::Evidence;
use super::traces::Sample;
use crate::analysis::cost::{self, banks};
use crate::analysis::measure::Effort;
use crate::base::names;
use crate::base::text::grouped;
use crate::lir::address::{self, Buffer};
use crate::lir::{Func, Op, lanes_of};
use crate::model::{Layout, Layouts, Space, Variable};

const MOST_REQUESTS: usize = 1024;
/// A layout that leaves more than this share of the conflicts is not worth the change.
const MOST_LEFT: f64 = 0.75;

struct Array<'e> {
    variable: &'e Variable,
    /// Each with the number of the launch's requests that it stands for.
    requests: Vec<(cost::Rule, &'e Sample, f64)>,
    /// The widest access. A new layout must keep that many bytes together and aligned.
    piece: u64,
    /// The bytes of one word in each bank, for the access that sees the most banks.
    bank_row: u64,
}

pub fn variable<'e>(evidence: &Evidence<'e>, sample: &Sample) -> Option<&'e Variable> {
    let Buffer::Variable(index) = sample.buffer? else { return None };
    Some(&evidence.program.variables[index])
}

impl<'e> Array<'e> {
    fn of(evidence: &'e Evidence<'_>, worst: &Sample, least_piece: u64) -> Option<Array<'e>> {
        let shared = evidence.reached().filter(|(_, access)| access.space == Space::Shared);
        let shared = Vec::from_iter(shared);
        let most_of_each = (MOST_REQUESTS / shared.len()).max(4);
        let requests = Vec::from_iter(shared.into_iter().flat_map(|(id, access)| {
            let own = evidence.samples(id).filter(|sample| sample.buffer == worst.buffer);
            // An odd step takes in every iteration of a short loop.
            let own = own.clone().step_by(own.count().div_ceil(most_of_each) | 1);
            let (rule, weight) =
                (evidence.rule(id), access.requests as f64 / own.clone().count() as f64);
            own.map(move |sample| (rule, sample, weight))
        }));
        let widths = requests.iter().map(|(rule, ..)| u64::from(rule.bytes.next_power_of_two()));
        Some(Array {
            variable: variable(evidence, worst)?,
            piece: widths.max()?.max(least_piece),
            bank_row: requests.iter().map(|&(rule, ..)| banks::row_bytes(rule)).max()?,
            requests,
        })
    }

    /// The conflicts of the launch, unless they come to `most`.
    fn conflicts(&self, place: impl Fn(u64) -> u64, most: f64) -> Option<f64> {
        let mut addresses = Vec::new();
        self.requests.iter().try_fold(0.0, |sum, (rule, sample, weight)| {
            addresses.clone_from(&sample.addresses);
            for lane in lanes_of(sample.lanes) {
                let at =
                    (address::offset(addresses[lane]) as u64).wrapping_sub(self.variable.offset);
                addresses[lane] = place(at & 0xff_ffff);
            }
            let more = f64::from(banks::conflicts(*rule, &addresses, sample.lanes).0);
            Some(sum + weight * more).filter(|&sum| sum < most)
        })
    }

    /// The first of those with the fewest conflicts.
    fn best(&self, layouts: impl Iterator<Item = Layout>, most: f64) -> Option<(f64, Layout)> {
        layouts.fold(None, |best, layout| {
            let most = best.map_or(most, |(left, _)| left);
            self.conflicts(|at| layout.place(at), most).map(|left| (left, layout)).or(best)
        })
    }

    fn paddings(&self, row: u64, element: u64) -> impl Iterator<Item = Layout> {
        let pads = (self.piece..self.bank_row).step_by(self.piece as usize);
        pads.filter(move |pad| pad.is_multiple_of(element))
            .map(move |pad| Layout::Padded { row, pad })
    }

    /// Where the array is swizzled already, those that add only higher bits come first.
    fn swizzles(&self, row: u64, element: u64, is_swizzled: bool) -> impl Iterator<Item = Layout> {
        let piece = self.piece.max(element);
        let all = ((1 << row.trailing_zeros()).min(self.bank_row) / piece).saturating_sub(1);
        let higher = (1..5).rev().map(move |bits| (0, all >> bits << bits));
        let masks =
            higher.filter(move |_| is_swizzled).chain((0..5).map(move |shift| (shift, all)));
        let masks = masks.filter(move |&(_, mask)| mask > 0 && piece.is_power_of_two());
        masks.map(move |(shift, mask)| Layout::Swizzled { row, piece, shift, mask })
    }
}

/// Whether a truth table of three inputs always flips with one of them, and not with that alone.
fn has_xor(table: u8) -> bool {
    [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().any(|(shift, low): (u8, u8)| {
        (table ^ table >> shift) & low == low && ![0, low].contains(&(table & low))
    })
}

/// Whether the XOR at a line of the program may be the source's. A compiler makes its own, as for a
/// division.
fn may_be_written(evidence: &Evidence<'_>, line: u32) -> bool {
    let has_xor = |text: &str| text.contains('^') || text.contains("xor");
    let is_in_macro = |text: &str| {
        let joined = text.replace("\\\n", "");
        joined.lines().any(|own| own.trim_start().starts_with('#') && has_xor(own))
    };
    let sources = &evidence.build.sources;
    match evidence.source_text(line) {
        Some(text) => has_xor(text) || sources.iter().any(|own| is_in_macro(&own.text)),
        None => sources.is_empty() || sources.iter().any(|own| own.text.contains('^')),
    }
}

/// The fix where a column that nothing uses is itself the cause, as when a warp spans two rows.
pub fn without_padding(evidence: &Evidence<'_>, worst: &Sample) -> Option<String> {
    let array = Array::of(evidence, worst, 4).filter(|_| evidence.effort > Effort::Glance)?;
    let dimensions = evidence.ir.dimensions.get(&array.variable.symbol)?;
    let &[_, .., columns] = &dimensions[..] else { return None };
    let element = array.variable.size?.checked_div(dimensions.iter().product())?;
    let row = Some(columns * element).filter(|_| columns > 2 && (columns - 1).is_power_of_two())?;
    let uses_last = Cell::new(false);
    let packed = |at: u64| {
        uses_last.set(uses_last.get() || at % row >= row - element);
        at - at / row * element
    };
    array.conflicts(packed, f64::MIN_POSITIVE).filter(|_| !uses_last.get())?;
    Some(format!(
        "Its padding is the cause: rows of {} elements, not {columns}, have no conflict. Remove \
         it, if no launch uses the last column.",
        columns - 1
    ))
}

/// All that help, if any does. `apart` is the distance of two lanes of
/// `worst` that clash.
pub fn search(
    evidence: &Evidence<'_>,
    worst: &Sample,
    apart: u64,
    is_for_wmma: bool,
) -> Option<Layouts> {
    // `wmma` takes only evenly spaced rows, each a multiple of 16 bytes.
    let array = Array::of(evidence, worst, if is_for_wmma { 16 } else { 4 })
        .filter(|_| evidence.effort > Effort::Glance)?;
    let Variable { symbol, size, .. } = array.variable;
    let dimensions = evidence.ir.dimensions.get(symbol).map_or(&[][..], Vec::as_slice);
    let count = Some(dimensions.iter().product::<u64>()).filter(|_| !dimensions.is_empty());
    let stated = size.zip(count).and_then(|(size, count)| size.checked_div(count));
    let narrowest = array.requests.iter().map(|(rule, ..)| u64::from(rule.bytes)).min();
    let element = stated.or(narrowest.map(|own| own.min(4))).filter(|&own| own > 0)?;
    // Where the IR has no rows, the distances between the lanes are taken for one.
    let mut rows = match dimensions {
        [_, .., columns] => vec![columns * element],
        _ if is_for_wmma => Vec::from_iter(worst.gap(16)),
        _ => Vec::from_iter(worst.gap(16).into_iter().chain([apart, array.bank_row])),
    };
    rows.dedup();
    rows.retain(|&row| row > 0 && row.is_multiple_of(array.piece));

    let shared = evidence.reached().filter(|(id, _)| {
        evidence.samples(*id).next().is_some_and(|own| own.buffer == worst.buffer)
    });
    let is_swizzled = shared.take(4).any(|(id, _)| {
        let origins = evidence.program.origins(evidence.located(id).at.base, |_| true);
        let mut xors = origins.iter().filter(|step| match step.op {
            Op::Compute { func: Func::Table(table), .. } => has_xor(table),
            op => matches!(op, Op::Compute { func: Func::Xor, .. }),
        });
        xors.any(|step| may_be_written(evidence, step.line))
    });
    let most = MOST_LEFT * array.conflicts(|at| at, f64::MAX)?;
    let paddings = rows.iter().filter_map(|&row| array.best(array.paddings(row, element), most));
    let swizzles = rows.iter().filter(|_| !is_for_wmma);
    let swizzles =
        swizzles.filter_map(|&row| array.best(array.swizzles(row, element, is_swizzled), most));
    let mut ranked = Vec::from_iter(paddings.chain(swizzles));
    let is_longer =
        |layout: Layout| matches!(layout, Layout::Swizzled { mask, .. } if mask & 1 == 0);
    ranked.sort_by_key(|&(left, layout)| (left as u64, !is_longer(layout)));
    let told = |(left, layout): (f64, Layout)| {
        let words = describe(layout, stated.filter(|_| dimensions.len() > 1), *size);
        let cleared = (100.0 * (1.0 - MOST_LEFT * left / most)).floor();
        match left > 0.0 {
            true => (layout, format!("{words} That clears {cleared}% of its conflicts.")),
            false => (layout, words),
        }
    };
    let clears_all = ranked.first()?.0 == 0.0;
    let ranked = Vec::from_iter(ranked.into_iter().map(told));
    Some(Layouts { name: names::variable(symbol), element, ranked, clears_all, otherwise: None })
}

/// `element` is given for an array that has rows, and `size` for one that is not dynamic.
pub fn describe(layout: Layout, element: Option<u64>, size: Option<u64>) -> String {
    match layout {
        Layout::Padded { row, pad } => {
            let how = match element {
                Some(element) => format!(
                    "Make its rows {} elements long, not {}: {pad} bytes of padding.",
                    (row + pad) / element,
                    row / element
                ),
                None => format!(
                    "Put {pad} bytes of padding after every {row} bytes: the byte at `i` goes to \
                     `i + i / {row} * {pad}`."
                ),
            };
            let added =
                size.map(|size| format!(" It adds {} bytes.", grouped(size.div_ceil(row) * pad)));
            how + added
                .as_deref()
                .unwrap_or(" The array's size, and every offset into it, must grow to match.")
        }
        Layout::Swizzled { mask, .. } if mask & 1 == 0 => format!(
            "Its swizzle repeats every {} rows, which is too short a period. Let it run over {}.",
            1 << mask.trailing_zeros(),
            mask.next_power_of_two().max(2 << mask.trailing_zeros())
        ),
        Layout::Swizzled { row, piece, shift, mask } => {
            let of_row = if shift == 0 { "row".to_owned() } else { format!("row >> {shift}") };
            format!(
                "Swizzle it: in rows of {row} bytes, put {piece}-byte piece `c` at `c ^ ({of_row} \
                 & {mask})`. It adds no bytes."
            )
        }
    }
}
