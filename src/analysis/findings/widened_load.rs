//! A load reads more bytes than the source asked for.

use super::{Evidence, ir};
use crate::model::{Direction, Finding, Rule, Space};

/// The name that the vectorizer gives a load of three words that it has made four.
const WIDENED: &str = "%widened";

pub fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let loads = evidence.reached().filter(|(_, access)| {
        access.direction == Direction::Load
            && (access.opcode().contains(".v") || access.space == Space::Scalar)
    });
    let findings = loads.filter_map(|(index, access)| {
        let asked_by = |load: &str| if load.starts_with(WIDENED) { Some(12) } else { ir::loaded_bytes(load) };
        let asked = evidence.ir_of(access).map(asked_by).sum::<Option<u32>>().filter(|asked| (1..access.bytes).contains(asked))?;
        // AMD's back end also merges scalar loads, and leaves no trace of the second.
        if access.space == Space::Scalar && asked.next_power_of_two().max(4) != access.bytes {
            return None;
        }
        let stated = evidence.ir_of(access).find_map(ir::alignment).filter(|_| access.space == Space::Scalar);
        let message = format!(
            "This load reads {} bytes where the source asks for {asked}. It cannot fault, since its address is aligned to {}.",
            access.bytes,
            stated.unwrap_or(access.bytes)
        );
        Some(evidence.finding(Rule::WidenedLoad, &[index], message, "Nothing needs to change. To ask for what is read, add a member that fills the gap, and use it."))
    });
    findings.collect()
}
