//! Vector registers, as the scalar registers that they are made of.

use super::operand::Operand;
use super::syntax::Function;

const ELEMENTS: [[&str; 2]; 4] = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];

/// Writes a whole vector `v` as `{v.x, v.y}`, and gives each element one name.
pub fn spell_out(function: &mut Function) {
    let mut instructions = std::mem::take(&mut function.instructions);
    for instruction in &mut instructions {
        for operand in &mut instruction.operands {
            rewrite(operand, &|name| function.register(instruction.scope, name).map(|own| own.2));
        }
    }
    function.instructions = instructions;
}

fn rewrite(operand: &mut Operand, length_of: &dyn Fn(&str) -> Option<u64>) {
    match operand {
        Operand::Name(name, _) => {
            let (vector, element) = name.split_once('.').unwrap_or((name, ""));
            let Some(length @ 2..) = length_of(vector) else { return };
            let named = |[element, _]: &[&str; 2]| format!("{vector}.{element}");
            match ELEMENTS.iter().find(|names| names.contains(&element)) {
                Some(names) => *name = named(names),
                None => {
                    let elements = ELEMENTS.iter().take(length as usize);
                    *operand =
                        Operand::Vector(elements.map(|own| Operand::Name(named(own), 0)).collect());
                }
            }
        }
        Operand::Memory(all) | Operand::Vector(all) | Operand::Pair(all) => {
            all.iter_mut().for_each(|member| rewrite(member, length_of))
        }
        _ => {}
    }
}
