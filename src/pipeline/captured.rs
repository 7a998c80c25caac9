//! What a script's run adds to a build of its assembly: names, and IR that is linked by its places.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::base::diagnostic::Span;
use crate::frontend::Capture;
use crate::model::{Build, Listing, opcode};

/// Whether an instruction of any of these languages moves data.
fn is_access(text: &str) -> bool {
    const WORDS: [&str; 9] = ["load", "store", "ld.", "st.", "cp.", "copy", "atom", "red.", "ds_"];
    WORDS.iter().any(|word| text.contains(word))
}

/// The assembly has no marks of the IR, so a line is linked to the first at its place, and an
/// access to the first access there.
fn link(
    asm: &mut Listing,
    own: &[RangeInclusive<u32>],
    ir: &Listing,
    scope: &[RangeInclusive<u32>],
) {
    let mut first: HashMap<(&Span, bool), u32> = HashMap::new();
    for (number, line) in ir.within(scope) {
        first.extend(
            line.source
                .as_ref()
                .map(|span| (span, is_access(&line.text)))
                .filter(|key| !first.contains_key(key))
                .map(|key| (key, number)),
        );
    }
    for (_, line) in asm.code.iter_mut().filter(|(at, _)| own.iter().any(|all| all.contains(at))) {
        let moves = is_access(opcode(&line.text));
        let at = |moves: bool| first.get(&(line.source.as_ref()?, moves)).copied();
        let origin = at(moves).or(at(!moves));
        line.origins.extend(origin);
    }
}

pub fn lay_over(build: &mut Build, capture: &Capture) {
    for kernel in &mut build.kernels {
        let Some(own) = capture.kernels.iter().find(|own| own.symbol == kernel.symbol) else {
            continue;
        };
        let count = kernel.parameters.len();
        if !own.parameters.is_empty() {
            kernel.parameters.clone_from(&own.parameters);
            kernel.parameters.resize(count, String::new());
        }
        (kernel.display_name, kernel.short_name) = (own.name.clone(), own.name.clone());
        kernel.nickname = None;
        kernel.source = own.source.clone().or(kernel.source.take());
        (kernel.ir_lines, kernel.gpu_ir_lines) = (own.ir_lines.clone(), own.gpu_ir_lines.clone());
        for (ir, scope) in
            capture.ir.iter().flat_map(|ir| [(ir, &own.ir_lines), (ir, &own.gpu_ir_lines)])
        {
            link(&mut build.asm, &kernel.asm_lines, ir, scope);
        }
    }
    build.ir.clone_from(&capture.ir);
}
