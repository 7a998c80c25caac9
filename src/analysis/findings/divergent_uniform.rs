//! An `ldu` or a load from constant memory has lanes at different addresses.

use super::Evidence;
use super::evidence::target;
use crate::model::{Finding, Rule, Space, Unit};

pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let findings = evidence.expressions().filter_map(|(total, access)| {
        let differs = |&index: &usize| evidence.samples(index).any(|sample| sample.gap(0).is_some());
        let (message, fix) = match access.space {
            Space::Const if access.unit == Unit::Passes && total.excess.low > 0.0 => (
                format!("The lanes read different addresses of {}, and constant memory serves one at a time: {} passes a request.", target(access), total.cost.divided(total.requests as f64)),
                "Keep a table that lanes index differently in global or shared memory.",
            ),
            _ if access.opcode().starts_with("ldu") && total.accesses.iter().any(differs) => (
                format!("The lanes read different addresses of {} with `ldu`, whose result is then undefined.", target(access)),
                "Use `ldg` or a plain load.",
            ),
            _ => return None,
        };
        Some(evidence.finding(Rule::DivergentUniform, &total.accesses, message, fix))
    });
    findings.collect()
}
