//! Makes a module smaller, whatever that does to its meaning.

use std::ops::Range;

use super::bindings::{Module, Opcode, TypeKind, Value};
use super::job::{Cut, Job};
use super::pipeline::{Prepared, prepare};
use crate::base::diagnostic::Failure;

/// The position of a terminator's operand that it branches on.
fn condition(module: &Module, terminator: Value<'_>) -> Option<u32> {
    let is_open = |own: Value<'_>| {
        own.ty().kind() == TypeKind::Integer
            && own.as_integer().is_none()
            && module.bits_of(own.ty()) <= 64
    };
    let has_targets = terminator.operand_count() > 1;
    terminator.operands().position(is_open).filter(|_| has_targets).map(|own| own as u32)
}

/// What may stand for an instruction's result. A null pointer would make nonsense of the code.
fn stand_in<'m>(cut: Cut, instruction: Value<'m>) -> Option<Value<'m>> {
    let ty = instruction.ty();
    match (cut, ty.kind()) {
        (Cut::Zero, TypeKind::Integer | TypeKind::Float | TypeKind::Vector) => Some(ty.zero()),
        (Cut::Zero, _) => None,
        _ => {
            // A call's last operand is the function.
            let count =
                instruction.operand_count() - u32::from(instruction.opcode() == Opcode::CALL);
            let mut operands = instruction.operands().take(count as usize);
            operands.find(|own| own.ty() == ty && *own != instruction)
        }
    }
}

fn applies(module: &Module, cut: Cut, instruction: Value<'_>) -> bool {
    match (cut, instruction.next().is_some()) {
        (Cut::Branch(_), false) => condition(module, instruction).is_some(),
        (Cut::Effect, true) => instruction.users().is_empty(),
        (Cut::Zero | Cut::Operand, true) => {
            !instruction.users().is_empty() && stand_in(cut, instruction).is_some()
        }
        _ => false,
    }
}

/// Returns the text, and how many such cuts there were to make.
pub fn make(job: &Job, cut: Cut, range: Range<usize>) -> Result<(String, usize), Failure> {
    let fail = |cause: String| Failure::of_file(&job.file, cause);
    let Prepared { mut module, machine, .. } = prepare(job)?;
    module.strip_debug_info();
    let mut count = 0;
    module.rewrite(|module| {
        let all = module.definitions().flat_map(Value::instructions);
        let mut chosen = Vec::from_iter(all.filter(|&own| applies(module, cut, own)));
        count = chosen.len();
        chosen = chosen.drain(range.start.min(count)..range.end.min(count)).collect();
        for &instruction in &chosen {
            match cut {
                Cut::Effect => {}
                Cut::Branch(way) => condition(module, instruction).into_iter().for_each(|index| {
                    instruction
                        .set_operand(index, instruction.operand(index).ty().constant(way.into()))
                }),
                _ => stand_in(cut, instruction)
                    .into_iter()
                    .for_each(|own| instruction.replace_with(own)),
            }
        }
        chosen.retain(|own| own.next().is_some() && own.users().is_empty());
        chosen
    });
    // A phi's operand need not dominate the phi's users.
    module.verify().map_err(fail)?;
    let passes = if let Cut::Branch(_) = cut { "simplifycfg,adce" } else { "adce" };
    machine.run_passes(&mut module, passes).map_err(fail)?;
    Ok((module.print(), count))
}
