//! Whether one block's search for faults stands for every block's.

use crate::lir::{Op, Program, Special, Step};
use crate::model::Space;
use crate::sim::Launch;

/// For each register, whether its value may come from the block's index.
fn varying(code: &Program) -> Vec<bool> {
    let mut varies = vec![false; code.registers];
    let mut has_spread = true;
    while std::mem::take(&mut has_spread) {
        for step in code.steps() {
            let Some(to) = step.written().filter(|&own| !varies[own as usize]) else { continue };
            if matches!(step.op, Op::Special { which: Special::Block(_), .. })
                || step.read().iter().any(|&own| varies[own as usize])
            {
                (varies[to as usize], has_spread) = (true, true);
            }
        }
    }
    varies
}

/// True if the block's index reaches nothing but addresses in global memory, where no array has a
/// known end.
pub fn are_blocks_alike(code: &Program, launch: &Launch) -> bool {
    let varies = varying(code);
    let is_watched = |step: &&Step| match step.op {
        Op::Access { at, .. } => at.space != Some(Space::Global),
        _ => step.written().is_none(),
    };
    let conditions = code.blocks.iter().filter_map(|block| block.terminator.condition());
    let mut read = code.steps().filter(is_watched).flat_map(|own| own.read()).chain(conditions);
    launch.contents.0.is_empty() && !read.any(|own| varies[own as usize])
}
