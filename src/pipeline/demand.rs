//! What a kernel's block takes of a multiprocessor, as far as that is known.

use crate::analysis::findings::Needs;
use crate::analysis::time::occupancy::Demand;
use crate::asm::Outline;
use crate::lir::Program;
use crate::model::{Machine, Space};
use crate::sim::Launch;
use crate::target::Isa;

/// `program` is the build's own, which has the variables.
pub fn of(
    program: &Program,
    outline: &Outline,
    machine: Option<&Machine>,
    launch: &Launch,
) -> Needs {
    let shared = || program.variables.iter().filter(|own| own.space == Space::Shared);
    let declared = shared().filter_map(|own| Some(own.offset + own.size?)).max().unwrap_or(0);
    let fixed = machine.map_or(declared, |own| own.shared_bytes.into());
    // Machine code doesn't show its dynamic arrays, unless it has no others.
    let has_dynamic = match program.isa {
        Isa::Ptx => shared().any(|own| own.size.is_none()),
        _ => fixed == 0 && program.uses_shared(),
    };
    Needs {
        demand: Demand {
            threads: launch.block.iter().product(),
            lanes: launch.lanes,
            registers: machine.and_then(|own| own.registers).unwrap_or(0),
            scalar_registers: machine.and_then(|own| own.scalar_registers).unwrap_or(0),
            shared_bytes: fixed + u64::from(launch.shared.unwrap_or(0)),
        },
        static_shared: if machine.is_none() && program.isa == Isa::Ptx { declared } else { 0 },
        is_whole: outline.is_kernel
            && machine.is_some_and(|own| own.registers.is_some())
            && (launch.shared.is_some() || !has_dynamic),
        most_threads: outline.most_threads,
        required_block: outline.required_block,
    }
}
