//! Whether an update that came from another process points only at what it holds.

use std::ops::RangeInclusive;

use super::{AccessId, ArrayMap, Build, Change, Costs, Listing, Map};

impl Change {
    pub fn is_coherent(&self) -> bool {
        match self {
            Change::Traced { .. } => false,
            Change::Built { build, .. } | Change::Rival(Ok(build)) => build.is_coherent(),
            Change::Costed { costs: Ok(costs), .. } => costs.is_coherent(),
            Change::Answered(_, Some(detail)) => {
                detail.iteration < detail.iterations
                    && !matches!(detail.map, Map::Sectors(_, 0))
                    && detail.array.as_ref().is_none_or(ArrayMap::is_coherent)
            }
            Change::Progress { done, total } => done <= total,
            _ => true,
        }
    }
}

impl ArrayMap {
    fn is_coherent(&self) -> bool {
        const MOST_ELEMENTS: u64 = 1 << 40;
        let is_element = |&(lane, at): &(u8, i64)| lane < 64 && at.unsigned_abs() < MOST_ELEMENTS;
        self.shape.row_length().is_none_or(|own| (1..MOST_ELEMENTS).contains(&own))
            && (1..=64).contains(&self.run)
            && self.elements.iter().all(is_element)
    }
}

impl Build {
    fn is_coherent(&self) -> bool {
        let fit = |ranges: &[RangeInclusive<u32>], listing: Option<&Listing>| {
            ranges.iter().all(|range| {
                *range.end() as usize <= listing.map_or(0, |listing| listing.text.line_count())
            })
        };
        self.kernels.iter().all(|kernel| {
            fit(&kernel.asm_lines, Some(&self.asm))
                && fit(&kernel.ir_lines, self.ir.as_ref())
                && fit(&kernel.gpu_ir_lines, self.ir.as_ref())
        })
    }
}

impl Costs {
    fn is_coherent(&self) -> bool {
        let are_listed = |indices: &[AccessId]| {
            !indices.is_empty() && indices.iter().all(|&index| index < self.accesses.len())
        };
        let totals = [
            &self.by_unit,
            &self.by_kind,
            &self.by_instruction,
            &self.by_expression,
            &self.by_line,
            &self.by_buffer,
        ];
        totals
            .into_iter()
            .flatten()
            .all(|total| are_listed(&total.accesses) && (0.0..=1.01).contains(&total.share))
            && self.findings.iter().all(|own| own.accesses.is_empty() || are_listed(&own.accesses))
            && self.ptx.as_ref().is_none_or(|ptx| ptx.is_coherent())
            && matches!(self.hardware.lanes, 32 | 64)
            && self.block.iter().all(|size| (1..=1024).contains(size))
            && (1..1 << 60).contains(&self.warps_total)
    }
}
