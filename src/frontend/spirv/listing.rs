//! SPIR-V as text: writing it for the source pane, and finding each instruction's line in it.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use rspirv::binary::Disassemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use rspirv::spirv::Op;

/// The name of an instruction of `OpenCL.std`.
pub fn extended_name(number: u32) -> Option<&'static str> {
    OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number).map(|instruction| instruction.opname)
}

/// One instruction a line.
pub fn disassemble(instructions: &[Instruction]) -> String {
    let (mut names, mut floats, mut opencl): (HashMap<u32, String>, Vec<u32>, _) =
        Default::default();
    for instruction in instructions {
        match (instruction.class.opcode, &instruction.operands[..], instruction.result_id) {
            (Op::Name, [Operand::IdRef(id), Operand::LiteralString(name)], _) => {
                names.insert(
                    *id,
                    format!("{}_{id}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
                );
            }
            (Op::TypeInt, [Operand::LiteralBit32(bits), ..], Some(id)) => {
                drop(names.insert(id, format!("i{bits}_{id}")))
            }
            (Op::TypeFloat, [Operand::LiteralBit32(bits), ..], Some(id)) => {
                names.insert(id, format!("f{bits}_{id}"));
                floats.extend((*bits >= 32).then_some(id));
            }
            (Op::ExtInstImport, [Operand::LiteralString(name)], id) if name == "OpenCL.std" => {
                opencl = id
            }
            _ => {}
        }
    }
    let name = |id: u32| names.get(&id).map_or(format!("%{id}"), |name| format!("%{name}"));
    let line = |instruction: &Instruction| {
        let is_float = instruction.class.opcode == Op::Constant
            && instruction.result_type.is_some_and(|ty| floats.contains(&ty));
        let is_opencl =
            opencl.is_some_and(|set| instruction.operands.first() == Some(&Operand::IdRef(set)));
        let operand = |operand: &Operand| match *operand {
            Operand::LiteralBit32(bits) if is_float => f32::from_bits(bits).to_string(),
            Operand::LiteralBit64(bits) if is_float => f64::from_bits(bits).to_string(),
            Operand::LiteralExtInstInteger(number) if is_opencl => {
                extended_name(number).map_or(number.to_string(), str::to_owned)
            }
            _ => operand.id_ref_any().map_or_else(|| operand.disassemble(), name),
        };
        let result = instruction.result_id.map(|id| format!("{} =", name(id)));
        let words = result
            .into_iter()
            .chain([format!("Op{}", instruction.class.opname)])
            .chain(instruction.result_type.map(name));
        Vec::from_iter(words.chain(instruction.operands.iter().map(operand))).join(" ") + "\n"
    };
    instructions.iter().map(line).collect()
}

/// The line, from 1, of each instruction's opcode.
pub fn instruction_lines(text: &str) -> Vec<u32> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|;[^\n]*|\n|[^\s;"]+"#).expect("the pattern is valid")
    });
    let (mut line, mut lines) = (1, Vec::new());
    for token in TOKEN.find_iter(text).map(|found| found.as_str()) {
        lines.extend(
            token
                .strip_prefix("Op")
                .filter(|rest| rest.starts_with(char::is_uppercase))
                .map(|_| line),
        );
        line += token.matches('\n').count() as u32;
    }
    lines
}
