//! Stock LLVM splits a copy that could be wide: a line costs less once the vectorizer has run.

use std::collections::BTreeSet;

use super::{
    Basis, LaunchEffect, Rule, Search, Term, bank_conflict, local_memory, not_vectorized,
    uncoalesced,
};
use crate::model::{Costs, Finding, Pipeline, Space, Total};

pub const RULE: Rule = Rule {
    id: "split-copy",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[
        &not_vectorized::RULE,
        &uncoalesced::RULE,
        &bank_conflict::RULE,
        &local_memory::RULE,
    ],
    basis: Basis::Machine,
    search: Search::BesideTwin(find),
};

fn find(costs: &Costs, pipeline: Pipeline, twin: &Costs) -> Vec<Finding> {
    let (stock, wide) = if pipeline == Pipeline::Stock { (costs, twin) } else { (twin, costs) };
    let line_of =
        |costs: &Costs, total: &Total| costs.span_of(total).map(|span| (span.file, span.line));
    let mut lines = BTreeSet::new();
    let finding = |split: &Total| {
        let line = line_of(stock, split)?;
        let whole = wide.by_line.iter().find(|total| {
            total.unit == split.unit && line_of(wide, total).as_ref() == Some(&line)
        })?;
        let widest = |costs: &Costs, total: &Total| {
            total.accesses.iter().map(|&index| costs.accesses[index].bytes).max()
        };
        let (before, after) = (stock.per_warp(split.cost), wide.per_warp(whole.cost));
        // Any change of the code moves spills from line to line.
        let has_spills = split.accesses.iter().any(|&index| stock.accesses[index].is_spill);
        // The two may have been sampled a little differently.
        if has_spills
            || whole.accesses.len() >= split.accesses.len()
            || after.high > 0.95 * before.high
            || after.low > before.low
            || !lines.insert(line.clone())
        {
            return None;
        }
        let own = if pipeline == Pipeline::Stock { split } else { whole };
        let is_staged =
            split.accesses.iter().any(|&index| stock.accesses[index].space == Space::Local);
        let message = format!(
            "Stock LLVM splits this copy into {} accesses of at most {} bytes{}: {before} {} a \
             warp, against {after} with {} of {} bytes. \
             Your own clang emits the slow one.",
            split.accesses.len(),
            widest(stock, split)?,
            if is_staged { ", through local memory" } else { "" },
            split.unit,
            whole.accesses.len(),
            widest(wide, whole)?,
        );
        let fix = costs.dialect.says(Term::CopyWhole);
        let excess = split.cost.high - whole.cost.high;
        Some(Finding { excess, ..RULE.finding(costs, &own.accesses, message, fix.to_owned()) })
    };
    stock.by_line.iter().filter_map(finding).collect()
}
