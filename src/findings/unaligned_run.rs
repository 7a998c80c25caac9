//! A dense run starts off a sector boundary, and so takes one sector more.

use super::Evidence;
use super::evidence::target;
use crate::cost::sectors::SECTOR;
use crate::inspection::{Finding, Rule, Space};

pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let global = evidence.expressions().filter(|(total, _)| total.space == Space::Global);
    let findings = global.filter_map(|(total, access)| {
        let sample = evidence
            .worst(&total.accesses)
            .filter(|sample| sample.is_known && sample.excess > 0 && sample.is_run(access.bytes))?;
        let message = format!(
            "This {} of {} starts {} bytes into a sector, so it takes one sector more.",
            access.direction,
            target(access),
            sample.first() % SECTOR
        );
        Some(evidence.finding(
            Rule::UnalignedRun,
            &total.accesses,
            message,
            "Make the offset, or the length of a row, a multiple of 32 bytes.",
        ))
    });
    findings.collect()
}
