//! Triton's users choose blocks and strides, and Triton chooses what each lane does. So the usual
//! fixes are not theirs to make, and narrow accesses have another cause.

use std::collections::BTreeSet;

use super::evidence::target;
use super::{Evidence, Term, listed, not_vectorized, read_only_path};
use crate::lir::{Kind, Op, Shape, lanes_of};
use crate::model::{Access, AccessId, Direction, Finding, Lead, Space, Total};

/// Triton is told whether an integer is a multiple of this, and nothing else of it.
const KNOWN_MULTIPLE: u64 = 16;
const WIDEST: u32 = 16;

/// For each rule whose fix differs, its words, and whether only Triton could mend it.
const FIXES: &[(&str, Term, bool)] = &[
    ("uncoalesced", Term::AlongRows, false),
    ("bank-conflict", Term::OtherShapes, true),
    ("generic-address", Term::OtherShapes, true),
    ("local-memory", Term::SmallerBlocks, false),
    ("register-spill", Term::SmallerBlocks, false),
    ("low-occupancy", Term::SmallerBlocks, true),
    ("cannot-launch", Term::SmallerBlocks, false),
    ("atomic-contention", Term::SumFirst, false),
    ("out-of-bounds", Term::Mask, false),
];

pub fn reword(evidence: &Evidence<'_>, findings: &mut Vec<Finding>) {
    findings.retain(|own| own.rule != read_only_path::RULE.id);
    for finding in findings {
        if let Some(&(_, term, is_note)) = FIXES.iter().find(|own| own.0 == finding.rule) {
            (finding.fix, finding.lead) = (evidence.says(term).to_owned(), Lead::None);
            finding.is_note |= is_note;
        }
    }
}

/// The integers that an access's address or mask is computed from, and that Triton knows nothing
/// of.
fn unspecialised(evidence: &Evidence<'_>, access: AccessId) -> Vec<(String, u64)> {
    let located = evidence.located(access);
    let registers = [located.at.base].into_iter().chain(located.step.guard);
    let steps = registers.flat_map(|own| evidence.program.origins(own, |_| true));
    let mut found = Vec::from_iter(steps.filter_map(|step| {
        let Op::Argument { index, .. } = step.op else { return None };
        let (argument, value) =
            (&evidence.program.arguments[index], evidence.launch.arguments[index]);
        let name = evidence.kernel.parameters.get(argument.parameter)?;
        let is_number = !argument.is_pointer && argument.ty.kind != Kind::Float;
        (is_number && !name.is_empty() && !value.is_multiple_of(KNOWN_MULTIPLE))
            .then(|| (name.clone(), value))
    }));
    found.sort();
    found.dedup();
    found
}

fn narrow(evidence: &Evidence<'_>, total: &Total, access: &Access) -> Option<Finding> {
    let first = total.accesses[0];
    let samples = total.accesses.iter().filter_map(|&id| evidence.samples(id).next());
    let addresses = samples.flat_map(|own| lanes_of(own.lanes).map(|lane| own.addresses[lane]));
    let addresses = Vec::from_iter(BTreeSet::from_iter(addresses));
    let runs = addresses.chunk_by(|a, b| b.wrapping_sub(*a) == u64::from(access.bytes));
    let is_dense = runs.map(<[u64]>::len).max()? as u32 * access.bytes >= WIDEST;
    let suspects = unspecialised(evidence, first);
    (is_dense && !suspects.is_empty()).then_some(())?;
    let values = suspects.iter().map(|(name, value)| format!("`{name}` = {value}"));
    let message = format!(
        "This {} of {} takes {} instructions of {} bytes a lane, though its elements are side by \
         side. Its address or its mask rests on {}, and Triton is told only whether an integer is \
         a multiple of {KNOWN_MULTIPLE}.",
        access.direction,
        target(access),
        total.accesses.len(),
        access.bytes,
        listed(values)
    );
    let even = suspects.iter().filter(|(name, value)| value % 2 == 0 && !name.contains('.'));
    let units =
        Vec::from_iter(even.map(|(name, value)| (name.clone(), 1 << value.trailing_zeros())));
    let fix = evidence.says(if units.is_empty() { Term::PadSizes } else { Term::RaiseAlignment });
    Some(Finding {
        // It also becomes a warning if a hint is shown to help.
        is_note: total.waste() < 2.0,
        cause: Some(format!("{suspects:?}")),
        lead: if units.is_empty() { Lead::None } else { Lead::Multiples(units) },
        ..evidence.finding(&not_vectorized::RULE, &total.accesses, message, fix)
    })
}

/// Loads and stores of a block of which each lane has several elements, one instruction for each.
pub fn narrow_blocks(evidence: &Evidence<'_>) -> Vec<Finding> {
    let is_narrow = |(total, access): &(&Total, &Access)| {
        total.space == Space::Global
            && access.direction != Direction::Atomic
            && evidence.program.sites[evidence.site(total.accesses[0])].shape == Shape::Lanes
            && total.accesses.len() > 1
            && total.accesses.iter().all(|&id| evidence.costs.accesses[id].bytes < WIDEST)
    };
    let narrow_ones = evidence.expressions().filter(is_narrow);
    narrow_ones.filter_map(|(total, access)| narrow(evidence, total, access)).collect()
}
