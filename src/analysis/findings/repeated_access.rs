//! A loop with no barrier stores to one global address again and again.

use super::Evidence;
use super::evidence::target;
use crate::lir::Op;
use crate::model::{Direction, Finding, Rule, Space};

const MANY_TIMES: usize = 4;

pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let stores = evidence.expressions().filter(|(_, access)| {
        (access.direction, access.space) == (Direction::Store, Space::Global)
    });
    let findings = stores.filter_map(|(total, access)| {
        let is_ordered = [".volatile", ".relaxed", ".release"].iter().any(|modifier| access.opcode().contains(modifier));
        let is_ordered = is_ordered || evidence.ir_of(access).any(|store| store.contains("store volatile") || store.contains("store atomic")); let cycle = evidence.innermost_loop(total.accesses[0]).filter(|_| !is_ordered)?;
        let mut steps = evidence.program.blocks[cycle.header..cycle.latch].iter().flat_map(|block| &block.steps);
        let first = evidence.samples(total.accesses[0]).next().filter(|sample| sample.is_known)?;
        let of_warp = total.accesses.iter().flat_map(|&index| evidence.samples(index)).filter(|sample| sample.warp == first.warp);
        let repeats = of_warp.filter(|sample| (sample.lanes, &sample.addresses) == (first.lanes, &first.addresses)).count();
        let (cost, distinct) = (evidence.costs.per_warp(total.cost), total.footprint?);
        if repeats < MANY_TIMES || steps.any(|step| matches!(step.op, Op::Barrier)) {
            return None;
        }
        let message = format!("The loop stores to the same place in {} again and again: {cost} {} a {}, for {distinct} distinct ones.", target(access), access.unit, evidence.costs.warp());
        let fix = "Sum in a local variable and store it after the loop, or make the pointers `__restrict__`.";
        let excess = total.cost.low - distinct.high * evidence.costs.warps_total as f64;
        Some(Finding { excess, ..evidence.finding(Rule::RepeatedAccess, &total.accesses, message, fix) })
    });
    findings.collect()
}
