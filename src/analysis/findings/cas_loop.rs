//! An atomic is a compare-and-swap loop, which starts again whenever another lane gets in first.

use std::collections::HashSet;

use super::{Evidence, remedy};
use crate::lir::{End, Op};
use crate::model::{Access, Direction, Finding, Rule, Space};
use crate::target::Vendor;

const NATIVE: &str = "Native atomics are add on integers, floats and halves, and min, max, and, or, xor and exchange on 32- and 64-bit integers. \
    Use one of those: to subtract, add the negative; for the min or max of floats of one sign, take that of their bits.";

pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let arch = evidence.build.arch;
    let mut loops = HashSet::new();
    let atomics = evidence.reached().filter(|(_, access)| access.direction == Direction::Atomic);
    let findings = atomics.filter_map(|(index, access)| {
        let has = |modifier: &str| access.opcode().split('.').any(|own| own == modifier);
        if let Some(ty) = ["f32", "f64", "u64"].into_iter().find(|ty| has(ty) && has("add") && access.space == Space::Shared) {
            let message = format!("ptxas turns this {ty} add on shared memory into a compare-and-swap loop on {arch}.");
            return Some(evidence.finding(Rule::CasLoop, &[index], message, "Shared memory adds only 32-bit integers natively. Add in fixed point, or add to global memory."));
        }
        let cycle = evidence.innermost_loop(index).filter(|_| remedy::is_swap(access.opcode()))?;
        // A loop that merely holds a compare-and-swap doesn't end on its result.
        let ends_on_result = evidence.program.blocks[cycle.header..cycle.latch].iter().any(|block| match block.end {
            End::Branch { condition, .. } if block.end.successors().any(|to| !cycle.contains(to)) => {
                let origins = evidence.program.origins(condition, |_| true);
                origins.iter().any(|step| matches!(step.op, Op::Unknown { .. }) && step.line == access.asm_line)
            }
            _ => false,
        });
        let message = match operation(evidence, access) {
            Some(operation) if arch.vendor() == Vendor::Amd => format!("This atomic {operation} is a compare-and-swap loop on {arch}."),
            Some(operation) => format!("{arch} has no atomic {operation}, so this is a compare-and-swap loop."),
            None => format!("This is a compare-and-swap loop on {} bits{}, on {arch}.", 8 * access.bytes, scope(evidence, access)),
        };
        (ends_on_result && loops.insert(cycle.header)).then(|| evidence.finding(Rule::CasLoop, &[index], message, arch.vendor().pick(NATIVE.to_owned(), remedy::advice(evidence, access))))
    });
    findings.collect()
}

/// ` at block scope`. AMDGCN doesn't spell it out, so there it comes from the IR, if there is any.
fn scope(evidence: &Evidence<'_>, access: &Access) -> String {
    let scopes = [("sys", "system"), ("cta", "block"), ("cluster", "cluster")];
    let of_ptx = scopes
        .into_iter()
        .find(|(modifier, _)| access.opcode().split('.').any(|own| own == *modifier));
    let of_ir = evidence.ir_of(access).next().map(|instruction| {
        instruction
            .split_once("syncscope(\"")
            .and_then(|(_, rest)| rest.split(['"', '-']).next())
            .filter(|&name| name != "one")
            .unwrap_or("system")
    });
    let name = evidence.vendor().pick(Some(of_ptx.map_or("device", |(_, name)| name)), of_ir);
    name.map_or(String::new(), |name| format!(" at {name} scope"))
}

/// `fmax on float at system scope`, where the loop came from an `atomicrmw`.
fn operation(evidence: &Evidence<'_>, access: &Access) -> Option<String> {
    let (_, rest) =
        evidence.ir_of(access).find_map(|instruction| instruction.split_once("atomicrmw "))?;
    let (name, ty) = (
        rest.trim_start_matches("volatile ").split(' ').next()?,
        rest.split_once(", ")?.1.split(' ').next()?,
    );
    Some(format!("{name} on {ty}{}", scope(evidence, access)))
}
