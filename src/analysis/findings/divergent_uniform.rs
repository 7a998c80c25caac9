//! An `ldu` or a load from constant memory has lanes at different addresses.

use super::evidence::target;
use super::{Basis, Evidence, LaunchEffect, Rule, Search};
use crate::lir::operands::Route;
use crate::model::{AccessId, Finding, Space, Unit};

pub const RULE: Rule = Rule {
    id: "divergent-uniform",
    is_note: false,
    launch: LaunchEffect::OnMessage,
    explains: &[],
    basis: Basis::Machine,
    search: Search::InBuild(find),
};

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let differs = |&id: &AccessId| evidence.samples(id).any(|sample| sample.gap(0).is_some());
    let findings = evidence.expressions().filter_map(|(total, access)| {
        let is_constant = (access.space, access.unit) == (Space::Const, Unit::Passes);
        let is_uniform = evidence.attributes(access).route == Route::Uniform;
        let (outcome, fix) = if is_constant && total.excess.low > 0.0 {
            let passes = total.cost.divided(total.requests as f64);
            (
                format!(", and constant memory serves one at a time: {passes} passes a request"),
                "Keep a table that lanes index differently in global or shared memory.",
            )
        } else if is_uniform && total.accesses.iter().any(differs) {
            (" with `ldu`, whose result is then undefined".to_owned(), "Use a plain load.")
        } else {
            return None;
        };
        let message = format!("The lanes read different addresses of {}{outcome}.", target(access));
        let finding = evidence.finding(&RULE, &total.accesses, message, fix);
        Some(Finding { cause: Some(outcome), ..finding })
    });
    findings.collect()
}
