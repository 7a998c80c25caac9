//! A variable lives in local memory, which is as far away as global memory.

use std::collections::BTreeMap;

use super::{Basis, Evidence, LaunchEffect, Rule, Search, Term, generic_address};
use crate::lir::Op;
use crate::model::{Access, AccessId, Direction, Finding, Lead, Space};
use crate::target::{Isa, Vendor};

pub const RULE: Rule = Rule {
    id: "local-memory",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[&generic_address::RULE],
    basis: Basis::Ptx(|_, sass, _| sass.space == Space::Local),
    search: Search::InBuild(find),
};

/// In bytes. A larger array would crowd out a thread's other registers.
const MOST_IN_REGISTERS: u64 = 256;
/// The same for a tile of sums, to which a kernel may give most of its 255 registers.
const MOST_IN_A_TILE: u64 = 768;
const FOR_TILE: &str = "If the loops that index it have constant lengths, unroll them all whole, \
    and it will take most of the thread's registers. If not, use each element where it is made, so \
    that no array is needed.";
const FOR_LARGE: &str = "It is too large for registers. Use each element where it is made, so that \
    no array is needed, or let several threads work together on one copy that their block shares.";
const FOR_DATA: &str = "Index it only with constants: select the element by comparing its index. \
    If it is large, give each thread a column of an array that its block shares.";
const FOR_COUNTER: &str = "Index it only with constants. If the index is a loop's counter, \
    unroll the loop whole. One whose length varies needs a constant length, with a test inside. \
    If it is no counter, select the element by comparing its index.";

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let mut variables: BTreeMap<Option<&str>, Vec<AccessId>> = BTreeMap::new();
    let is_of_variable = |access: &Access| access.space == Space::Local && !access.is_spill;
    for (index, access) in evidence.reached().filter(|(_, access)| is_of_variable(access)) {
        let name = evidence.ir_of(access).next().flatten().and_then(|own| own.variable.as_deref());
        variables.entry(name).or_default().push(index);
    }
    // Without a name, an access is most likely of the one variable that has a name.
    if let (2, Some(unnamed)) = (variables.len(), variables.get(&None).cloned()) {
        variables.remove(&None);
        variables.values_mut().for_each(|named| named.extend(&unnamed));
    }
    // Beside several, it is of one of them, and each has its finding.
    if variables.len() > 2 {
        variables.remove(&None);
    }
    // `printf` and the slow path of `sinf` have arrays of their own, which are not the user's to
    // fix.
    let is_users = |name: &str| {
        evidence.build.sources.iter().any(|source| {
            source.text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        })
    };
    let prints = evidence.program.calls.iter().any(|call| call.is_print);
    variables.retain(|name, accesses| {
        let rows = || accesses.iter().map(|&index| &evidence.costs.accesses[index]);
        let is_printed = prints && rows().all(|own| own.direction == Direction::Store);
        let is_located = rows().any(|own| own.source.is_some());
        (name.is_some_and(is_users) && is_located)
            || (!is_printed && rows().any(|own| own.requests_low > 0))
    });
    variables.into_iter().map(|(name, accesses)| finding(evidence, name, accesses)).collect()
}

fn finding(evidence: &Evidence<'_>, name: Option<&str>, mut accesses: Vec<AccessId>) -> Finding {
    let is_indexed = |&index: &AccessId| {
        let origins = evidence.program.origins(evidence.located(index).at.base, |_| true);
        let varies = origins.iter().any(|step| !matches!(step.op, Op::Compute { .. }));
        varies
            || evidence.samples(index).any(|sample| {
                Some(sample.first()) != evidence.samples(index).next().map(|first| first.first())
            })
    };
    // A loop's counter can be unrolled away, so an index that comes of data is the one to name.
    let is_of_data = |&index: &AccessId| {
        let origins = evidence.program.origins(evidence.located(index).at.base, |_| true);
        origins.iter().any(|step| matches!(step.op, Op::Read { .. } | Op::Unknown { .. }))
    };
    let by_data = accesses.iter().position(is_of_data);
    let indexed = by_data.or(accesses.iter().position(is_indexed));
    accesses.swap(0, indexed.unwrap_or(0));
    let first = &evidence.costs.accesses[accesses[0]];
    let name =
        name.or_else(|| subscripted_name(evidence, accesses[0]).filter(|_| indexed.is_some()));
    let is_parameter =
        name.is_some_and(|name| evidence.kernel.parameters.iter().any(|own| own == name));
    let size = evidence.ir_of(first).find_map(|own| own?.array.as_ref()?.size);
    let calls = !evidence.program.calls.is_empty();

    let (why, fix) = match (is_parameter, indexed, calls) {
        (true, ..) if evidence.vendor() == Vendor::Nvidia => (
            "it is passed by value and then written to or pointed at, which takes a copy"
                .to_owned(),
            evidence.says(Term::KeepParameter),
        ),
        (_, Some(_), _) => (
            match first.source {
                Some(_) => format!("{} indexes it at run time", evidence.line_of(first.asm_line)),
                None => "it is indexed at run time".to_owned(),
            },
            match by_data {
                Some(_) if size <= Some(MOST_IN_REGISTERS) => FOR_DATA,
                None if size <= Some(MOST_IN_REGISTERS) => FOR_COUNTER,
                None if size <= Some(MOST_IN_A_TILE) => FOR_TILE,
                _ => FOR_LARGE,
            },
        ),
        _ if evidence.program.isa == Isa::Sass => (
            "registers were spilled or its address is taken; a cubin doesn't say which".to_owned(),
            "`ptxas -v` reports spills. The source or the PTX of this kernel shows the other \
             causes.",
        ),
        (_, None, true) => (
            "its address escapes to a call that is not inlined".to_owned(),
            "Pass and return the value itself.",
        ),
        (_, None, false) => {
            ("it is copied whole, by value".to_owned(), "Copy it member by member.")
        }
    };
    let message = format!(
        "{} is in {} memory, because {why}.",
        name.map_or("A variable".to_owned(), |name| format!("`{name}`")),
        evidence.vendor().pick("local", "scratch")
    );
    // All of its cost is avoidable.
    let rows = accesses.iter().map(|&id| &evidence.costs.accesses[id]);
    let excess = rows.map(|row| row.cost.low * row.requests as f64).sum();
    let lead = match (indexed, by_data) {
        (None, _) if calls => Lead::Escaping,
        (Some(_), None) if size <= Some(MOST_IN_A_TILE) => Lead::Counted,
        _ => Lead::None,
    };
    Finding { excess, lead, ..evidence.finding(&RULE, &accesses, message, fix) }
}

/// With no IR to name it: the one array on the access's source line that is no buffer of the
/// kernel's.
fn subscripted_name<'e>(evidence: &'e Evidence<'_>, access: AccessId) -> Option<&'e str> {
    let (line, _) = evidence.source_line(access)?;
    let names = line
        .match_indices('[')
        .filter_map(|(at, _)| line[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
    let is_buffer = |name: &str| {
        evidence.costs.by_buffer.iter().any(|total| total.buffer.as_deref() == Some(name))
    };
    let mut names = names.filter(|name| !name.is_empty() && !is_buffer(name));
    names.next().filter(|first| names.all(|other| other == *first))
}
