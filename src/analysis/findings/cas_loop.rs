//! An atomic is a compare-and-swap loop, which starts again whenever another lane gets in first.

use std::collections::HashSet;

use super::{Basis, Evidence, LaunchEffect, Rule, Search, Term, generic_address, remedy};
use crate::lir::operands::{AtomicOperation, Scope};
use crate::lir::{Block, Func, Kind, Loop, Op, Terminator, Ty};
use crate::model::{Access, AccessId, Direction, Finding, IrAtomic, Space};
use crate::target::Vendor;

pub const RULE: Rule = Rule {
    id: "cas-loop",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[&generic_address::RULE],
    basis: Basis::Ptx(|_, _, site| site.attributes.is_compare_and_swap()),
    search: Search::InBuild(find),
};

const FOR_ANY: &str = "No instruction is known to do this. Combine the lanes' values first, so \
    that fewer of them compete.";
const FOR_BF16: &str = "Add in an `f32` buffer, and convert that once.";
const FOR_EXTREMES: &str = "Take the integer max or min of the floats' bits. For a value whose \
    sign bit is clear, that is the same operation on signed integers. For one whose sign bit is \
    set, it is the opposite operation on unsigned ones. No value may be NaN.";
const NATIVE_IN_SHARED: &str = "Shared memory adds only 32-bit integers natively. \
    Keep partial sums in registers, or in a place for each thread, and combine them once after a \
    barrier. Fixed point works only if the range of the sum is known.";

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let mut headers = HashSet::new();
    let atomics = evidence.reached().filter(|(_, access)| access.direction == Direction::Atomic);
    let findings = atomics.filter_map(|(id, access)| {
        made_by_ptxas(evidence, id, access).or_else(|| {
            let cycle = retry_loop(evidence, id, access)?;
            headers.insert(cycle.header).then(|| in_the_code(evidence, id, cycle))
        })
    });
    findings.collect()
}

fn made_by_ptxas(evidence: &Evidence<'_>, id: AccessId, access: &Access) -> Option<Finding> {
    let atomic = evidence.attributes(access).atomic?;
    let ty = match atomic.ty.map(|ty| (ty.kind, ty.bits))? {
        (Kind::Float, 32) => "f32",
        (Kind::Float, 64) => "f64",
        (Kind::Unsigned, 64) => "u64",
        _ => return None,
    };
    let is_shared_add = atomic.operation == AtomicOperation::Add && access.space == Space::Shared;
    (is_shared_add && evidence.vendor() == Vendor::Nvidia).then(|| {
        let message = format!(
            "ptxas turns this {ty} add on shared memory into a compare-and-swap loop on {}.",
            evidence.build.arch
        );
        Finding {
            // Lanes that are known to have an address each rarely go round twice.
            is_note: access.lanes_per_address.is_none_or(|lanes| lanes < 2),
            cause: Some(ty.to_owned()),
            ..evidence.finding(&RULE, &[id], message, NATIVE_IN_SHARED)
        }
    })
}

/// The loop around a compare-and-swap, if it ends on the result. One that merely holds it doesn't.
fn retry_loop(evidence: &Evidence<'_>, id: AccessId, access: &Access) -> Option<Loop> {
    let is_swap = evidence.attributes(access).is_compare_and_swap();
    let cycle = evidence.innermost_loop(id).filter(|_| is_swap)?;
    let ends_on_result = |block: &Block| match block.terminator {
        Terminator::Branch { condition, .. }
            if block.terminator.successors().any(|to| !cycle.contains(to)) =>
        {
            let mut origins = evidence.program.origins(condition, |_| true).into_iter();
            origins
                .any(|step| matches!(step.op, Op::Unknown { .. }) && step.line == access.asm_line)
        }
        _ => false,
    };
    evidence.program.blocks[cycle.header..cycle.latch].iter().any(ends_on_result).then_some(cycle)
}

/// What a loop does to the old value, where it does just one thing.
fn update_in(evidence: &Evidence<'_>, cycle: Loop) -> Option<(Func, Ty)> {
    let blocks = &evidence.program.unsliced.blocks[cycle.header..cycle.latch];
    let mut updates = blocks.iter().flat_map(|block| &block.steps).filter_map(|step| {
        let Op::Compute { func, ty, .. } = step.op else { return None };
        let only_moves = matches!(func, Func::Copy | Func::Select | Func::Pack | Func::High);
        let is_test = matches!(func, Func::Compare(_)) || ty == Ty::PREDICATE;
        (!only_moves && !is_test).then_some((func, ty))
    });
    updates.next().filter(|_| updates.next().is_none())
}

/// How to do the update in one instruction, on any of NVIDIA's chips.
fn native(evidence: &Evidence<'_>, access: &Access, (func, ty): (Func, Ty)) -> Option<String> {
    let is_wide = access.bytes >= 4 && ty.bits == 8 * access.bytes;
    let adds = is_wide && (access.space != Space::Shared || ty == Ty::S32 || ty == Ty::U32);
    let atomic = |term: Term| format!("Use {}, which is one instruction", evidence.says(term));
    Some(match (func, ty.kind) {
        (Func::Add, _) if adds => format!("{}.", atomic(Term::AtomicAdd)),
        (Func::Sub, _) if adds => format!("{}, and add the negative.", atomic(Term::AtomicAdd)),
        (Func::Min | Func::Max, Kind::Float) if is_wide => FOR_EXTREMES.to_owned(),
        (Func::Min | Func::Max, _) if is_wide => format!("{}.", atomic(Term::AtomicExtreme)),
        _ => return None,
    })
}

fn in_the_code(evidence: &Evidence<'_>, id: AccessId, cycle: Loop) -> Finding {
    let (arch, access) = (evidence.build.arch, &evidence.costs.accesses[id]);
    let in_ir: Option<&IrAtomic> = evidence.ir_of(access).find_map(|own| own?.atomic.as_ref());
    let scope = evidence.attributes(access).scope.map(Scope::name);
    let scope = scope.or(in_ir.map(|atomic| atomic.scope.as_str()));
    let scope = scope.map_or(String::new(), |name| format!(" at {name} scope"));
    let message = match (in_ir.and_then(|atomic| atomic.update.as_ref()), arch.vendor()) {
        (Some((name, ty)), Vendor::Amd) => {
            format!("This atomic {name} on {ty}{scope} is a compare-and-swap loop on {arch}.")
        }
        (Some((name, ty)), Vendor::Nvidia) => format!(
            "{arch} has no atomic {name} on {ty}{scope}, so this is a compare-and-swap loop."
        ),
        (None, _) => {
            let bits = 8 * access.bytes;
            format!(
                "This is a compare-and-swap loop on {bits} bits, which starts again whenever \
                 another lane gets in first."
            )
        }
    };
    let stated = in_ir.and_then(|own| own.update.as_ref());
    let is_bf16 = stated.is_some_and(|(_, ty)| ty.contains("bfloat"));
    // The back end may have taken a subtraction's sign out of the loop.
    let subtracts = stated.is_some_and(|(name, _)| name.ends_with("sub"));
    let update =
        update_in(evidence, cycle).map(|(func, ty)| (if subtracts { Func::Sub } else { func }, ty));
    let cure = update.and_then(|update| native(evidence, access, update));
    let cure = cure.or(is_bf16.then(|| FOR_BF16.to_owned()));
    let chip = remedy::first_chip(evidence, access)
        .map(|chip| format!("{chip} is the first chip on which it is one instruction."));
    let sentences = Vec::from_iter(chip.into_iter().chain(cure));
    let is_amd = arch.vendor() == Vendor::Amd;
    let fix = match sentences.is_empty() {
        _ if is_amd => remedy::advice(evidence, access),
        true => FOR_ANY.to_owned(),
        false => sentences.join(" "),
    };
    // The load that starts the loop is part of it.
    let starts_it = |(_, own): &(AccessId, &Access)| {
        own.direction == Direction::Load && own.source.is_some() && own.source == access.source
    };
    let loads = evidence.reached().filter(starts_it).map(|(id, _)| id);
    let accesses = Vec::from_iter([id].into_iter().chain(loads));
    // A lock, or an entry in a table, has to be such a loop.
    let is_meant = !is_amd && sentences.is_empty();
    Finding { is_note: is_meant, ..evidence.finding(&RULE, &accesses, message, fix) }
}
