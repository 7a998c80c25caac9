//! Links from assembly to IR.
//!
//! Each IR instruction gets its line in the printed IR as its debug location, and the `.loc`
//! directives are read back out of the assembly. A load that the back end merges from several keeps
//! only one location, but the union of their alias scopes, so each access also gets a scope of its
//! own. No `noalias` list names these scopes, so they change no code.

use std::collections::HashMap;

use super::bindings::{LineTable, Module, Opcode, Value};
use super::ir_text::FunctionText;

pub const TAG: &str = "ptxwatch.line.";

fn scopes(access: Value) -> Vec<Value> {
    access.metadata("alias.scope").map(Value::node_operands).unwrap_or_default()
}

/// Puts every instruction of a module with no debug information at its line in `text`.
pub fn locate(module: &Module, file: &str, text: &[FunctionText]) {
    let table = LineTable::new(module, file);
    for (function, text) in module.definitions().zip(text) {
        table.locate(function, text.first_line, text.instructions.iter().map(|&(first, _)| first));
    }
}

pub fn attach(module: &Module, printed: &[FunctionText]) {
    locate(module, TAG, printed);
    let domain = module.metadata_node(&[module.metadata_string(TAG)]);
    let instructions = module.definitions().flat_map(Value::instructions);
    for access in instructions.filter(|own| matches!(own.opcode(), Opcode::LOAD | Opcode::STORE)) {
        let name = module.metadata_string(&format!("{TAG}{}", access.line()));
        let mut scopes = scopes(access);
        scopes.push(module.metadata_node(&[name, domain]));
        access.set_metadata("alias.scope", module.metadata_node(&scopes));
    }
}

/// After emitting: the assembly without its tags, and the IR lines behind each of its lines.
pub fn read_back(module: &Module, tagged: &str) -> (String, Vec<Vec<u32>>) {
    let line_of = |scope: &Value| -> Option<u32> {
        scope.node_operands().first()?.metadata_text().strip_prefix(TAG)?.parse().ok()
    };
    let mut merged: HashMap<u32, Vec<u32>> = HashMap::new();
    // A merged access with a gap in it is a call of a masked intrinsic.
    for access in module.definitions().flat_map(Value::instructions) {
        merged.entry(access.line()).or_default().extend(scopes(access).iter().filter_map(line_of));
    }

    let (mut assembly, mut links) = (String::new(), Vec::new());
    let mut current: Vec<u32> = Vec::new();
    for line in tagged.lines() {
        let mut words = line.split_whitespace();
        match words.next() {
            Some(".loc") => {
                let tag = words.nth(1).and_then(|number| number.parse().ok()).unwrap_or(0);
                current = merged.get(&tag).cloned().unwrap_or_default();
                current.push(tag);
                current.retain(|&line| line != 0);
                current.sort_unstable();
                current.dedup();
            }
            Some(word) if is_tag_residue(word, line) => {}
            _ => {
                assembly.push_str(line);
                assembly.push('\n');
                links.push(current.clone());
            }
        }
    }
    (assembly, links)
}

/// Whether the line is in the assembly only because the module had debug locations.
fn is_tag_residue(first_word: &str, line: &str) -> bool {
    let is_label =
        ["$L__tmp", "$L__func_begin", "$L__func_end", ".Ltmp", ".Lfunc_begin", ".Lline_table"]
            .iter()
            .any(|l| first_word.starts_with(l));
    (is_label && first_word.ends_with(':'))
        || first_word == ".file"
        || first_word.starts_with(".cfi_")
        || (first_word == ".section" && line.contains(".debug_"))
}
