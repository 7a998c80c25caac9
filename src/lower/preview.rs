//! Leaving out the other kernels, so that the selected one of a large module is on the screen first.

use std::cell::RefCell;
use std::collections::HashSet;

use super::ir_text::FunctionText;
use super::llvm::{Builder, Machine, Module};
use crate::cache::hash;

thread_local! {
    /// The functions of the last text that was valid as a whole.
    static VALID: RefCell<HashSet<u64>> = RefCell::default();
}

fn lines_of<'l, 't>(lines: &'l [&'t str], function: &FunctionText) -> &'l [&'t str] {
    &lines[function.first_line as usize - 1..function.last_line as usize]
}

pub fn fingerprints(text: &str, functions: &[FunctionText]) -> HashSet<u64> {
    let lines = Vec::from_iter(text.lines());
    functions.iter().map(|function| hash(lines_of(&lines, function))).collect()
}

pub fn note_valid(fingerprints: HashSet<u64>) {
    VALID.set(fingerprints);
}

/// Saves parsing the other kernels. One that has changed stays, since it may now have an error.
pub fn without_known_kernels(text: &str, functions: &[FunctionText], kept: &str) -> String {
    let mut lines = Vec::from_iter(text.lines());
    for function in functions {
        let own = lines_of(&lines, function);
        let is_other = own[0].contains("_kernel void @") && !own[0].contains(&format!("@{kept}("));
        let is_plain = own.len() > 2 && own[0].ends_with('{') && !own[0].contains("@\"");
        if is_other && is_plain && VALID.with_borrow(|valid| valid.contains(&hash(own))) {
            let body = &mut lines[function.first_line as usize..function.last_line as usize - 1];
            body.fill("");
            body[0] = "ret void";
        }
    }
    lines.join("\n")
}

/// Empties every kernel but `kept`, so that the back end has only that one to work on.
pub fn hollow_out(module: &Module, machine: &Machine, kept: &str) -> Result<(), String> {
    let others =
        Vec::from_iter(module.definitions().filter(|own| own.is_kernel() && own.name() != kept));
    for entry in others.iter().filter_map(|kernel| kernel.blocks().next()) {
        let builder = Builder::before(module, entry.terminator());
        builder.move_to_end(entry.new_before(""));
        builder.return_nothing();
    }
    machine.run_function_passes(module, &others, "unreachableblockelim")
}
