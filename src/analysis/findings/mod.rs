//! What is wrong with a kernel's accesses, why, and a fix. A file for each rule, and no I/O.

mod atomic_contention;
mod bank_conflict;
mod blame;
mod cannot_launch;
mod cas_loop;
mod divergent_uniform;
mod evidence;
mod excuses;
mod generic_address;
mod guesses;
mod layouts;
mod local_memory;
mod low_occupancy;
mod misaligned_address;
mod moments;
mod not_analysed;
mod not_vectorized;
mod out_of_bounds;
mod read_only_path;
mod register_spill;
mod remedy;
mod repeated_access;
mod rule;
mod shared_race;
mod split_copy;
mod traces;
mod tree;
mod triton;
mod unaligned_run;
mod uncoalesced;
mod widened_load;
mod wording;
mod worth;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use cannot_launch::Needs;
pub use evidence::{Code, Evidence};
pub use guesses::{Guess, weigh};
pub use layouts::describe as describe_layout;
pub use not_vectorized::SEEN_VOLATILE;
pub use read_only_path::advise as advise_read_only;
pub use register_spill::Registers;
pub use remedy::{Attempt, Remedy};
pub use rule::Rule;
pub use wording::{Term, listed};
pub use worth::rank;

use crate::analysis::measure::Effort;
use crate::lir::Program;
use crate::model::{Access, AccessId, Costs, Dialect, Finding, Lead, Pipeline};
use rule::{Basis, LaunchEffect, Search};

pub const RULES: &[Rule] = &[
    split_copy::RULE,
    not_vectorized::RULE,
    uncoalesced::RULE,
    unaligned_run::RULE,
    misaligned_address::RULE,
    bank_conflict::RULE,
    local_memory::RULE,
    generic_address::RULE,
    read_only_path::RULE,
    divergent_uniform::RULE,
    widened_load::RULE,
    cas_loop::RULE,
    atomic_contention::RULE,
    repeated_access::RULE,
    register_spill::RULE,
    not_analysed::RULE,
    out_of_bounds::RULE,
    shared_race::RULE,
    cannot_launch::RULE,
    low_occupancy::RULE,
];

pub fn rule(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == id)
}

fn launch_effect(finding: &Finding) -> LaunchEffect {
    rule(&finding.rule).map_or(LaunchEffect::None, |rule| rule.launch)
}

pub fn may_rest_on_guess(finding: &Finding) -> bool {
    launch_effect(finding) != LaunchEffect::None
}

/// Each rule whose findings are effects of `cause`, with each access at which they are.
fn explained_by(cause: &Finding) -> impl Iterator<Item = (&str, AccessId)> {
    let effects = rule(&cause.rule).into_iter().flat_map(|own| own.explains);
    effects.flat_map(|effect| cause.accesses.iter().map(|&id| (effect.id, id)))
}

/// Those that one build shows.
pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let has_ptx = evidence.program.isa != evidence.build.isa;
    let found = RULES.iter().flat_map(|rule| match rule.search {
        _ if has_ptx && !matches!(rule.basis, Basis::Machine) => Vec::new(),
        _ if evidence.effort == Effort::Glance && rule.launch == LaunchEffect::None => Vec::new(),
        Search::InBuild(search) => search(evidence),
        Search::BesideTwin(_) => Vec::new(),
    });
    let mut kept = settle(found.collect(), evidence.costs);
    if evidence.costs.dialect == Dialect::Triton {
        triton::reword(evidence, &mut kept);
    }
    excuses::excuse(evidence, &mut kept);
    kept
}

/// The findings of `sass`, which are the costs of `program`, with those of its PTX that hold in it.
pub fn with_confirmed(sass: &Costs, program: &Program, ptx: &Costs) -> Vec<Finding> {
    let mut by_origin: HashMap<_, Vec<AccessId>> = HashMap::new();
    for (id, access) in sass.accesses.iter_enumerated() {
        by_origin.entry((access.asm_line, access.direction)).or_default().push(id);
    }
    let confirmed = ptx.findings.iter().filter_map(|finding| {
        let holds = match rule(&finding.rule)?.basis {
            Basis::Machine => return None,
            Basis::Ptx(holds) => holds,
            Basis::Source => {
                // ptxas may have merged an access into another of its expression.
                let made = |origin: &Access| {
                    let own = by_origin.get(&(origin.asm_line, origin.direction)).map(|all| all[0]);
                    let place = (&origin.source, origin.direction, origin.space);
                    own.or(sass
                        .accesses
                        .position(|own| (&own.source, own.direction, own.space) == place))
                };
                let accesses = finding.accesses.iter().filter_map(|&id| made(&ptx.accesses[id]));
                return Some(Finding { accesses: accesses.collect(), ..finding.clone() });
            }
        };
        let accesses = finding.accesses.iter().map(|&id| &ptx.accesses[id]).flat_map(|origin| {
            let made = by_origin.get(&(origin.asm_line, origin.direction)).into_iter().flatten();
            made.copied().filter(move |&id| {
                let access = &sass.accesses[id];
                holds(origin, access, &program.sites[program.operands[access.operand][0]])
            })
        });
        let accesses = Vec::from_iter(accesses);
        (!accesses.is_empty()).then(|| Finding { accesses, ..finding.clone() })
    });
    settle(confirmed.chain(sass.findings.iter().cloned()).collect(), sass)
}

/// The findings of `costs`, which are of `pipeline`, once its `twin` is known too.
pub fn with_twin(costs: &Costs, pipeline: Pipeline, twin: &Costs) -> Vec<Finding> {
    let found = RULES.iter().flat_map(|rule| match rule.search {
        Search::InBuild(_) => Vec::new(),
        Search::BesideTwin(search) => search(costs, pipeline, twin),
    });
    settle(found.chain(costs.findings.iter().cloned()).collect(), costs)
}

/// Keeps one finding for each cause, with warnings and the most excess first.
fn settle(mut found: Vec<Finding>, costs: &Costs) -> Vec<Finding> {
    found.sort_by_key(|finding| {
        (
            finding.is_note,
            std::cmp::Reverse(finding.excess as u128),
            finding.accesses.first().copied(),
        )
    });
    // nvcc gives a whole statement one span, so its buffers tell its expressions apart.
    let buffers =
        |finding: &Finding| finding.accesses.first().map(|&first| &costs.accesses[first].buffers);
    let explained = HashSet::<_>::from_iter(found.iter().flat_map(explained_by));
    let mut kept: Vec<(Finding, BTreeSet<u32>)> = Vec::new();
    for finding in &found {
        let is_explained =
            finding.accesses.iter().any(|&id| explained.contains(&(&*finding.rule, id)));
        let repeats = |(other, _): &&mut (Finding, _)| {
            let has_its_cause = finding.cause.is_some()
                && (&other.cause, other.is_note) == (&finding.cause, finding.is_note);
            other.rule == finding.rule
                && ((has_its_cause && !is_explained)
                    || (&other.source, buffers(other)) == (&finding.source, buffers(finding)))
        };
        match kept.iter_mut().find(repeats) {
            Some((first, lines)) => {
                first.accesses.extend(&finding.accesses);
                let places = first.source.iter().zip(&finding.source);
                let others = places.filter(|(a, b)| a.file == b.file && a.line != b.line);
                lines.extend(others.map(|(_, own)| own.line));
                if let (Lead::Narrow(all), Lead::Narrow(own)) = (&mut first.lead, &finding.lead) {
                    all.extend(own);
                }
            }
            None if is_explained => {}
            None => kept.push((finding.clone(), BTreeSet::new())),
        }
    }
    let with_lines = |(mut finding, lines): (Finding, BTreeSet<u32>)| {
        let names_buffers = buffers(&finding).is_some_and(|all| {
            finding.cause.is_some()
                && all.iter().any(|own| finding.message.contains(&format!("`{own}`")))
        });
        let names = finding.accesses.iter().flat_map(|&id| &costs.accesses[id].buffers);
        let names =
            names.map(|own| format!("`{own}`")).filter(|own| !finding.message.contains(own));
        let others = BTreeSet::from_iter(names.filter(|_| names_buffers));
        let places = match (lines.first(), lines.last(), lines.len()) {
            (Some(only), _, 1) => format!(" at line {only}"),
            (.., 2..=4) => format!(" at lines {}", listed(&lines)),
            (Some(first), Some(last), count) => {
                format!(" at {count} more lines, from {first} to {last}")
            }
            _ => String::new(),
        };
        // The lines may be of the first buffer too.
        finding.message += &match (others.is_empty(), places.is_empty()) {
            (true, true) => String::new(),
            (true, false) => format!(" It is the same{places}."),
            (false, true) => format!(" It is the same with {}.", listed(others)),
            (false, false) => format!(" It is the same{places}, and with {}.", listed(others)),
        };
        finding
    };
    kept.into_iter().map(with_lines).collect()
}
