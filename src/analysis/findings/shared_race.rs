//! Two warps certainly touch one byte of shared memory, one writes, and nothing orders them.

use super::{Basis, Evidence, LaunchEffect, Rule, Search, Term};
use crate::lir::address::{self, Buffer};
use crate::model::{Direction, Finding, Space};
use crate::sim::check::{Fault, Touch};

pub const RULE: Rule = Rule {
    id: "shared-race",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[],
    basis: Basis::Source,
    search: Search::InBuild(find),
};

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let findings = evidence.faults.iter().filter_map(|(block, fault)| {
        let &Fault::Race { earlier, later, offset } = fault else { return None };
        let direction = |touch: Touch| evidence.site_of(touch).direction;
        let [writer, other] =
            if direction(earlier) == Direction::Load { [later, earlier] } else { [earlier, later] };
        let place = match address::buffer(evidence.program, Space::Shared, offset.into()) {
            Some(Buffer::Variable(index)) => {
                let variable = &evidence.program.variables[index];
                evidence.element(variable, i64::from(offset) - variable.offset as i64, writer)
            }
            _ => format!("byte {offset} of shared memory"),
        };
        let line = |touch: Touch| evidence.line_of(evidence.site_of(touch).line);
        let told = |touch: Touch, what: &str| {
            let (thread, verb) = (evidence.thread_of(touch), evidence.verb(touch));
            format!("thread {thread} {verb} {what} at {}{}", line(touch), evidence.when(touch))
        };
        let are_stores = direction(writer) == direction(other);
        let mut message = format!(
            "In block {}, {}, and {}. They are in different {}s, and no barrier orders them.",
            evidence.block_at(*block),
            told(writer, &place),
            told(other, if are_stores { "another value there" } else { "it" }),
            evidence.costs.warp(),
        );
        // On one line, different counts would read as different turns of one loop.
        if line(writer) == line(other) && writer.iteration != other.iteration {
            message += " Each thread counts only the iterations in which it gets there.";
        }
        let barrier = evidence.says(Term::Barrier);
        let mut in_order = [writer, other];
        in_order.sort_by_key(|&touch| evidence.site_of(touch).line);
        let fix = match line(writer) == line(other) {
            true if are_stores => {
                "Give each thread a place of its own, let only one write, or use an \
                atomic."
                    .to_owned()
            }
            true => format!(
                "Part the load from the store, and put {barrier} between them. If they are in a \
                 loop, it needs another before it goes round, and every thread must go round as \
                 often."
            ),
            false => format!(
                "Put {barrier} between {} and {}, where every thread comes to it. If they are in \
                 a loop, it needs one on its way round too.",
                line(in_order[0]),
                line(in_order[1])
            ),
        };
        Some(evidence.fault(&RULE, &[writer, other], message, fix))
    });
    findings.collect()
}
