//! An address is no multiple of its access's width, which faults on a GPU.

use super::evidence::target;
use super::{Basis, Evidence, LaunchEffect, Rule, Search, unaligned_run};
use crate::lir::address;
use crate::model::{AccessId, Direction, Finding};
use crate::target::Vendor;

pub const RULE: Rule = Rule {
    id: "misaligned-address",
    is_note: false,
    launch: LaunchEffect::OnMessage,
    explains: &[&unaligned_run::RULE],
    basis: Basis::Machine,
    search: Search::InBuild(find),
};

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    // AMD's chips allow it.
    if evidence.vendor() == Vendor::Amd {
        return Vec::new();
    }
    let findings = evidence.expressions().filter_map(|(total, access)| {
        let fault =
            |&id: &AccessId| Some((id, *evidence.traces.misaligned.get(&evidence.site(id))?));
        let (id, (warp, lane, at)) = total.accesses.iter().find_map(fault)?;
        let [thread, block] =
            [evidence.launch.thread_of(warp, lane), evidence.launch.block_of(warp)]
                .map(|[x, y, z]| format!("({x},{y},{z})"));
        let mut message = format!(
            "This {}-byte {} faults on a GPU: thread {thread} of block {block} is at byte {} of \
             {}, which is {} mod {0}.",
            access.bytes,
            access.direction,
            address::offset(at),
            target(access),
            at % u64::from(access.bytes)
        );
        let way = match access.direction {
            // Few atomics come in narrower widths.
            Direction::Atomic => "Address the whole word and shift the value into its place",
            _ => "Use narrower accesses",
        };
        let mut fix = format!(
            "{way}, or lay the data out so that each is at a multiple of {} bytes.",
            access.bytes
        );
        let (bytes, mut cause) = (u64::from(access.bytes), None);
        if let Some((culprit, unit)) = evidence.misaligner((id, warp), bytes, usize::MAX) {
            let name = evidence.subscripted(id).map_or("it".to_owned(), |own| format!("`{own}`"));
            message += &format!(" {culprit} puts {name} {} bytes off.", at % bytes);
            fix = format!(
                "Where `{}` gives this offset, round it up to a multiple of {unit}.",
                culprit.name
            );
            cause = Some(culprit.name);
        }
        // It is the worst thing that a kernel can have, whatever it costs.
        Some(Finding {
            excess: f64::MAX,
            cause,
            ..evidence.finding(&RULE, &total.accesses, message, fix)
        })
    });
    findings.collect()
}
