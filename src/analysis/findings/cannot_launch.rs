//! The launch asks for more than the chip or the kernel's own bounds allow.

use super::{Basis, Evidence, LaunchEffect, Rule, Search, Term};
use crate::analysis::time::occupancy::{self, Demand};
use crate::base::text::grouped;
use crate::model::{Finding, Lead, Limit, Shape};

pub const RULE: Rule = Rule {
    id: "cannot-launch",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[],
    basis: Basis::Machine,
    search: Search::InBuild(find),
};

/// What a block takes, and what the kernel allows it.
#[derive(Clone, Copy)]
pub struct Needs {
    /// What is not known counts as nothing.
    pub demand: Demand,
    /// Of PTX that has not been assembled.
    pub static_shared: u64,
    pub is_whole: bool,
    pub most_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
}

fn obstacle(evidence: &Evidence<'_>) -> Option<(String, String)> {
    let (Needs { demand, most_threads, required_block, .. }, arch) =
        (evidence.needs, evidence.build.arch);
    let (chip, block) = (arch.chip(), evidence.launch.block);
    let allows =
        |limit: Limit, demand: Demand| !occupancy::allowances(chip, demand).contains(&(limit, 0));
    let (threads, bounds) = (grouped(demand.threads.into()), evidence.says(Term::Bounds));
    let (fixed, most_in_all) = (evidence.needs.static_shared, occupancy::most_shared(chip).into());
    if let Some(most) = arch.most_static_shared().filter(|&most| fixed > most) {
        let message = format!(
            "it needs {} bytes of shared memory in arrays of a fixed size, and ptxas allows {}",
            grouped(fixed),
            grouped(most)
        );
        let fix = format!(
            "Use {} bytes fewer. Dynamic shared memory may go up to {} in all on {arch}, once the \
             host has raised the kernel's `cudaFuncAttributeMaxDynamicSharedMemorySize`.",
            grouped(fixed - most),
            grouped(most_in_all)
        );
        return Some((message, fix));
    } else if !allows(Limit::Shared, demand) {
        let (bytes, most) = (demand.shared_bytes, most_in_all);
        let message = format!(
            "it needs {} bytes of shared memory, and {arch} gives a block at most {}",
            grouped(bytes),
            grouped(most)
        );
        return Some((message, format!("Use {} bytes fewer.", grouped(bytes - most))));
    } else if evidence.is_guessed("block") {
        return None;
    } else if let Some(required) = required_block.filter(|&own| own != block) {
        let message =
            format!("its block is {}, and the kernel requires {}", Shape(block), Shape(required));
        return Some((message, "Launch it with the block that it was compiled for.".to_owned()));
    } else if let Some(most) = most_threads.filter(|&most| demand.threads > most) {
        let message =
            format!("its block has {threads} threads, and the kernel's launch bounds allow {most}");
        return Some((message, format!("Use a smaller block, or raise its {bounds}.")));
    } else if allows(Limit::Registers, demand) {
        return None;
    }
    let registers = (1..demand.registers)
        .rfind(|&own| allows(Limit::Registers, Demand { registers: own, ..demand }))?;
    let fewer = (1..demand.threads)
        .rfind(|&own| allows(Limit::Registers, Demand { threads: own, ..demand }))?;
    Some((
        format!("{threads} threads of {} registers are more than {arch} holds", demand.registers),
        format!(
            "Use at most {fewer} threads, or give it {bounds} of {threads}, which hold the \
             kernel to {registers} registers."
        ),
    ))
}

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let found = obstacle(evidence).filter(|_| evidence.kernel.is_entry).map(|(why, fix)| Finding {
        excess: f64::MAX,
        lead: match evidence.is_guessed("block") {
            true => Lead::None,
            false => Lead::Bounds(vec![(evidence.needs.demand.threads, None)]),
        },
        source: evidence.kernel.source.clone(),
        ..evidence.finding(&RULE, &[], format!("This launch fails: {why}."), fix)
    });
    Vec::from_iter(found)
}
