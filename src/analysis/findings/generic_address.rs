//! A load or a store has no state space, so the hardware must work it out for each lane.

use super::{Basis, Evidence, LaunchEffect, Rule, Search, worth};
use crate::lir::operands::Route;
use crate::lir::{Func, Op, Step};
use crate::model::{AccessId, Direction, Finding, Lead, Space};
use crate::target::Vendor;

pub const RULE: Rule = Rule {
    id: "generic-address",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[],
    basis: Basis::Ptx(|_, _, site| site.space.is_none()),
    search: Search::InBuild(find),
};

const BY_INDEXING: &str = "Derive it from a parameter or a variable by indexing alone.";

fn is_offset(step: &Step, bits: u32) -> bool {
    let Op::Compute { func, ty, .. } = step.op else { return false };
    matches!(func, Func::Copy | Func::Add | Func::Sub | Func::Pack) && ty.bits >= bits
}

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let bits = evidence.program.isa.register_bits();
    let is_generic = |index: AccessId| evidence.program.sites[evidence.site(index)].space.is_none();
    let generic = evidence.expressions().filter(|(total, access)| {
        is_generic(total.accesses[0])
            && evidence.attributes(access).route != Route::Descriptor
            // clang's `wmma` is generic whatever it is given.
            && !evidence.attributes(access).is_fragment
            && matches!(access.direction, Direction::Load | Direction::Store)
            && evidence.program.sites[evidence.site(total.accesses[0])].why_hidden().is_none()
    });
    let findings = generic.map(|(total, access)| {
        let origins = evidence
            .program
            .origins(evidence.located(total.accesses[0]).at.base, |step| is_offset(step, bits));
        let lost = origins.iter().find_map(|step| {
            let (how, fix) = match step.op {
                Op::Read { ty, .. } if ty.bits == bits => (
                    "was loaded from memory",
                    "Pass a base pointer to the kernel, and load an offset from it.",
                ),
                Op::Compute { func: Func::And | Func::Or | Func::Xor, ty, .. } if ty.bits == 64 => {
                    (
                        "went through an integer",
                        "Work out the offset as an integer, and add that to the pointer itself.",
                    )
                }
                Op::Compute { func: Func::Select, ty, .. } if ty.bits == bits => {
                    ("was chosen from two", "Branch first, and access each pointer by itself.")
                }
                _ => return None,
            };
            Some((format!("its pointer {how} at {}", evidence.line_of(step.line)), fix))
        });
        let (why, fix) =
            lost.unwrap_or_else(|| match evidence.kernel.asm_lines[0].contains(&access.asm_line) {
                true => ("the compiler could not trace its pointer".to_owned(), BY_INDEXING),
                false => (
                    "its pointer was passed to a function that is not inlined".to_owned(),
                    BY_INDEXING,
                ),
            });
        let space = if access.space == Space::Unknown {
            "a space that is not known".to_owned()
        } else {
            format!("{} memory", access.space)
        };
        let finding = evidence.finding(
            &RULE,
            &total.accesses,
            format!(
                "This {} is {}, and resolves to {space}: {why}.",
                access.direction,
                evidence.vendor().pick("generic", "flat")
            ),
            fix,
        );
        // NVIDIA's chips lose little by it, so it must certainly run, and but for tuning, often.
        let least = if worth::is_tuned(evidence.costs) { 0 } else { evidence.costs.warps_total };
        let rows = total.accesses.iter().map(|&id| &evidence.costs.accesses[id]);
        let is_note = evidence.vendor() == Vendor::Nvidia
            && rows.map(|own| own.requests_low).sum::<u64>() <= least;
        Finding { is_note, lead: Lead::Generic(access.space), cause: Some(why), ..finding }
    });
    // In a module with no kernel, nothing could have told the compiler the space.
    if evidence.kernel.is_entry { findings.collect() } else { Vec::new() }
}
