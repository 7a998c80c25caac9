//! Code in which a cost is no reason to act, however large it is. Its warnings become notes.

use super::Evidence;
use crate::model::{Access, Certainty, Direction, Finding, Provenance, Space};

/// Those whose kernels a program gets by calling their host functions.
const LIBRARIES: [&str; 4] = ["cub::", "thrust::", "hipcub::", "rocprim::"];
/// The layout of these is their library's.
const GENERATORS: [&str; 3] = ["curandState", "hiprandState", "rocrand_"];
const FOR_GENERATORS: &str = "Its layout is the library's. Work on a copy in a local variable, and \
    store that once. A counter-based generator, such as Philox, can start afresh in each kernel \
    and needs no stored state.";

/// Beside a `printf` that every warp calls, no access takes any time.
fn always_prints(evidence: &Evidence<'_>) -> bool {
    evidence.costs.accesses.iter().any(|own| {
        let mut calls = evidence.program.calls.iter().filter(|call| call.is_print);
        let source_of = |line: u32| evidence.listing.line(line)?.source.as_ref();
        (own.space, own.direction) == (Space::Local, Direction::Store)
            && own.requests_low >= evidence.costs.warps_total
            && own.source.is_some()
            && calls.any(|call| source_of(call.line) == own.source.as_ref())
    })
}

/// A functor that the user gave it is the user's own.
fn is_in_library(evidence: &Evidence<'_>, finding: &Finding) -> bool {
    LIBRARIES.iter().any(|own| evidence.kernel.short_name.starts_with(own))
        && finding.source.as_ref().is_some_and(|span| span.file != evidence.build.file)
}

fn is_of_generator(evidence: &Evidence<'_>, access: &Access) -> bool {
    let mut parameters = evidence.kernel.parameters.iter().zip(&evidence.kernel.types);
    parameters.any(|(name, ty)| {
        access.buffers.contains(name) && GENERATORS.iter().any(|own| ty.contains(own))
    })
}

/// Whether a guess passes by wider accesses that do the same work, so that this is their remainder.
fn is_remainder(evidence: &Evidence<'_>, access: &Access) -> bool {
    let mut settings = evidence.costs.settings.iter();
    let is_passed_by = |other: &Access| {
        other.certainty == Certainty::Unreached
            && (other.space, other.direction) == (access.space, access.direction)
            && other.bytes > access.bytes
            && other.source != access.source
    };
    access.space == Space::Global
        && access.requests <= evidence.costs.warps_total
        && settings.any(|own| own.is_argument && own.provenance == Provenance::Guess)
        && evidence.costs.accesses.iter().any(is_passed_by)
}

pub fn excuse(evidence: &Evidence<'_>, findings: &mut [Finding]) {
    let prints = always_prints(evidence);
    for finding in findings.iter_mut().filter(|own| !own.is_note && !own.is_fault()) {
        let all = |test: fn(&Evidence<'_>, &Access) -> bool| {
            let mut rows = finding.accesses.iter().map(|&id| &evidence.costs.accesses[id]);
            !finding.accesses.is_empty() && rows.all(|own| test(evidence, own))
        };
        let excuse = if prints {
            " The kernel's `printf` takes far longer."
        } else if is_in_library(evidence, finding) {
            " This is a library's code."
        } else if all(is_of_generator) && finding.rule != super::repeated_access::RULE.id {
            finding.fix = FOR_GENERATORS.to_owned();
            " It is the state of a random generator."
        } else if all(is_remainder) {
            " The guessed launch passes by wider accesses, of which this may be only the remainder."
        } else {
            continue;
        };
        finding.is_note = true;
        finding.message += excuse;
    }
}
