//! A thread certainly goes outside an array whose ends are known.

use super::{Basis, Evidence, LaunchEffect, Rule, Search};
use crate::analysis::launch::shown_name;
use crate::base::names;
use crate::base::text::{counted, grouped};
use crate::lir::address::Buffer;
use crate::model::Finding;
use crate::sim::check::{Array, Fault};

pub const RULE: Rule = Rule {
    id: "out-of-bounds",
    is_note: false,
    launch: LaunchEffect::None,
    explains: &[],
    basis: Basis::Source,
    search: Search::InBuild(find),
};

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let findings = evidence.faults.iter().filter_map(|(block, fault)| {
        let &Fault::Overrun { touch, ref array, offset, size } = fault else { return None };
        let (element, has, remedy) = match array {
            &Array::Given(Buffer::Argument(index), bytes) => {
                let name = shown_name(&evidence.program.arguments[index], evidence.kernel);
                let has = format!("it was given {}", counted(size? / u64::from(bytes), "element"));
                (
                    format!("`{name}[{}]`", offset.div_euclid(bytes.into())),
                    has,
                    "check the size in --data",
                )
            }
            Array::Given(..) => return None,
            Array::Variable(variable) => {
                let (lengths, bytes) = evidence.layout(variable, touch);
                let shape = Vec::from_iter(lengths.into_iter().map(grouped)).join("×");
                let name = names::variable(&variable.symbol);
                let has = format!("`{name}` has {shape} elements of {}", counted(bytes, "byte"));
                (evidence.element(variable, offset, touch), has, "make the array larger")
            }
            Array::Dynamic(variable) => {
                let has = format!("the launch gives it {}", counted(size.unwrap_or(0), "byte"));
                (evidence.element(variable, offset, touch), has, "launch with more shared memory")
            }
        };
        let (place, fix) = match offset < 0 {
            true => {
                ("before its start".to_owned(), "Guard the access, or mend its index.".to_owned())
            }
            false => (
                format!("past its end: {has}"),
                format!("Guard the access, mend its index, or {remedy}."),
            ),
        };
        let message = format!(
            "Thread {} of block {} {} {element}{}, {place}.",
            evidence.thread_of(touch),
            evidence.block_at(*block),
            evidence.verb(touch),
            evidence.when(touch),
        );
        Some(evidence.fault(&RULE, &[touch], message, fix))
    });
    findings.collect()
}
