//! Many lanes of an atomic are on one address, where they go one after another.

use super::evidence::target;
use super::{Basis, Evidence, LaunchEffect, Rule, Search, Term};
use crate::lir::operands::AtomicOperation;
use crate::lir::{Op, Special};
use crate::model::Finding;
use crate::target::Isa;

pub const RULE: Rule = Rule {
    id: "atomic-contention",
    is_note: false,
    launch: LaunchEffect::OnMessage,
    explains: &[],
    basis: Basis::Machine,
    search: Search::InBuild(find),
};

const MANY_LANES: u32 = 8;

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let findings = evidence.expressions().filter_map(|(total, access)| {
        let lanes = total
            .accesses
            .iter()
            .filter_map(|&index| evidence.costs.accesses[index].lanes_per_address)
            .max()
            .filter(|&lanes| lanes >= MANY_LANES)?;
        let origins =
            evidence.program.origins(evidence.located(total.accesses[0]).at.base, |_| true);
        let differs = |op: Op| {
            matches!(
                op,
                Op::Special { which: Special::Thread(_) | Special::Lane, .. }
                    | Op::Unknown { is_uniform: false, .. }
            )
        };
        let is_combined = evidence.attributes(access).atomic.is_some_and(|atomic| {
            let swaps = [AtomicOperation::Exchange, AtomicOperation::CompareAndSwap];
            !atomic.is_float && !swaps.contains(&atomic.operation)
        });
        let samples = || total.accesses.iter().flat_map(|&id| evidence.samples(id));
        let is_sure = samples().any(|own| own.is_sure && own.lanes.count_ones() >= MANY_LANES);
        // ptxas lets one lane do these for the warp. Where data picks that lane, any may be it.
        let is_collapsed = match evidence.program.isa {
            Isa::Ptx => !origins.iter().any(|step| differs(step.op)),
            _ => !is_sure,
        };
        if is_combined && is_collapsed {
            return None;
        }
        let message = format!(
            "{}{lanes} lanes of this atomic are on one address of {}, and go one after another.{}",
            if is_sure { "" } else { "Up to " },
            target(access),
            if is_sure { "" } else { " Data decides how many take part." },
        );
        let (shuffle, warp) = (evidence.says(Term::Shuffle), evidence.costs.warp());
        let operation = evidence.attributes(access).atomic.map(|own| own.operation);
        let is_exchange = operation == Some(AtomicOperation::Exchange);
        let fix = match samples().any(|own| own.gap(0).is_some()) {
            // Nothing can be summed, and the lanes of a lock must not wait for each other.
            _ if is_exchange => format!(
                "If it is a lock or a flag, let one lane of the {warp} take or set it for all."
            ),
            true => format!(
                "Reduce among the lanes that share an address, with {shuffle}, and let one of \
                 them do the atomic."
            ),
            false => format!(
                "Reduce in the {warp} first, with {shuffle}, and let one lane do the atomic. Idle \
                 lanes must take part, with a value that changes nothing."
            ),
        };
        Some(Finding {
            // A loop of swaps has `cas-loop`, whose fix comes first.
            is_note: !is_sure || is_exchange || evidence.attributes(access).is_compare_and_swap(),
            cause: Some(format!("{lanes} {} {fix}", access.space)),
            excess: (total.requests * u64::from(lanes - 1)) as f64,
            ..evidence.finding(&RULE, &total.accesses, message, fix)
        })
    });
    findings.collect()
}
