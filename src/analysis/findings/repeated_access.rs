//! A loop with no barrier stores to one global address again and again.

use super::evidence::target;
use super::{Basis, Evidence, LaunchEffect, Rule, Search};
use crate::lir::operands::Ordering;
use crate::lir::{Loop, Op};
use crate::model::{Access, AccessId, Direction, Finding, Lead, Space, Total};

pub const RULE: Rule = Rule {
    id: "repeated-access",
    is_note: false,
    launch: LaunchEffect::OnMessage,
    explains: &[],
    basis: Basis::Ptx(|ptx, sass, _| sass.requests > 0 && sass.space == ptx.space),
    search: Search::InBuild(find),
};

const MANY_TIMES: usize = 4;
const FIX: &str = "Sum in a local variable, and store that after the loop.";
const FOR_CONDITIONAL: &str = "Keep the value in a local variable, and store it after the loop. \
    A thread that stores nothing now must store nothing then.";

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let stores = evidence.expressions().filter(|(_, access)| {
        (access.direction, access.space) == (Direction::Store, Space::Global)
            && evidence.attributes(access).ordering == Ordering::Weak
            && !evidence.ir_of(access).flatten().any(|store| store.is_ordered)
    });
    stores.filter_map(|(total, access)| repeated(evidence, total, access)).collect()
}

fn is_read_back(evidence: &Evidence<'_>, store: &Access) -> bool {
    let mut all = evidence.reached();
    all.any(|(_, own)| own.direction == Direction::Load && own.buffers == store.buffers)
}

/// Whether each iteration loads what the last did, and no sum is kept, as in a delay.
fn only_passes_time(evidence: &Evidence<'_>, cycle: Loop, store: &Access) -> bool {
    let is_inside = |(id, own): &(AccessId, &Access)| {
        own.direction == Direction::Load && cycle.contains(evidence.located(*id).block)
    };
    let stays = |(id, _): (AccessId, &Access)| {
        let mut pairs = evidence.samples(id).zip(evidence.samples(id).skip(1)).peekable();
        pairs.peek().is_some() && pairs.all(|(a, b)| a.warp != b.warp || a.addresses == b.addresses)
    };
    let mut loads = evidence.reached().filter(is_inside).peekable();
    !is_read_back(evidence, store) && loads.peek().is_some() && loads.all(stays)
}

fn repeated(evidence: &Evidence<'_>, total: &Total, access: &Access) -> Option<Finding> {
    let cycle = evidence.innermost_loop(total.accesses[0])?;
    let blocks = &evidence.program.blocks[cycle.header..cycle.latch];
    let mut steps = blocks.iter().flat_map(|block| &block.steps);
    let first = evidence.samples(total.accesses[0]).next().filter(|sample| sample.is_known)?;
    let samples = total.accesses.iter().flat_map(|&id| evidence.samples(id));
    let repeats = samples.filter(|own| {
        (own.warp, own.lanes, &own.addresses) == (first.warp, first.lanes, &first.addresses)
    });
    if repeats.count() < MANY_TIMES || steps.any(|step| matches!(step.op, Op::Barrier)) {
        return None;
    }
    let (cost, distinct) = (evidence.costs.per_warp(total.cost), total.footprint);
    let of_them = distinct.map_or(String::new(), |own| format!(", for {own} distinct ones"));
    let message = format!(
        "The loop stores to the same place in {} again and again: \
         {cost} {} a {}{of_them}.",
        target(access),
        access.unit,
        evidence.costs.warp()
    );
    let needed = distinct.map_or(access.cost.high, |own| own.high);
    let excess = total.cost.low - needed * evidence.costs.warps_total as f64;
    let is_conditional = total.cost.low == 0.0;
    let fix = if is_conditional { FOR_CONDITIONAL } else { FIX };
    let finding = evidence.finding(&RULE, &total.accesses, message, fix);
    let is_flag = is_conditional && !is_read_back(evidence, access);
    let is_note = is_flag || only_passes_time(evidence, cycle, access);
    Some(Finding { is_note, excess, lead: Lead::Repeated, cause: Some(target(access)), ..finding })
}
