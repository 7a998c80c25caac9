//! IR and assembly as lines that know their source.

use std::path::Path;

use crate::asm::{Assembly, Role, inlining_chains};
use crate::base::shared_text::SharedText;
use crate::base::source_line::UserLines;
use crate::llvm::Lowered;
use crate::model::{Line, Listing};

pub fn of_ir(lowered: &Lowered) -> Listing {
    let line = |((number, text), source): ((u32, &str), &Option<_>)| {
        (!text.is_empty()).then(|| (number, Line { source: source.clone(), ..Line::new(text) }))
    };
    let code = (1..).zip(lowered.ir.lines()).zip(&lowered.ir_sources).filter_map(line).collect();
    Listing { text: lowered.ir.clone().into(), code }
}

pub fn of_asm(
    file: &Path,
    asm: &SharedText,
    module: &mut Assembly,
    lowered: Option<&Lowered>,
) -> Listing {
    let mut user_lines = UserLines::new(file);
    let mut chains = inlining_chains(asm).peekable();
    let mut starts = module.function_starts().into_iter().peekable();
    let (mut located, mut calls) = (None, Vec::new());
    let line = |((number, text), role): ((u32, &str), Role)| {
        while starts.next_if(|&start| start <= number).is_some() {
            (located, calls) = (None, Vec::new());
        }
        if let Some((_, chain)) = chains.next_if(|&(at, _)| at == number) {
            located = user_lines.choose(chain.iter().cloned());
            calls = chain;
        }
        let mut line = (role != Role::Noise).then(|| Line::new(text))?;
        if role == Role::Instruction {
            line.origins = lowered
                .map(|lowered| lowered.asm_links[number as usize - 1].clone())
                .unwrap_or_default();
            let of_ir = |&ir: &u32| lowered?.ir_sources.get(ir as usize - 1)?.clone();
            line.source = line.origins.iter().find_map(of_ir).or_else(|| located.clone());
            let of_ir = line.origins.iter().find_map(|own| lowered?.ir_calls.get(own));
            let chain = of_ir.or((calls.len() > 1 && text.contains('[')).then_some(&calls));
            // Each is spelled as the user did, if it is in the user's file.
            line.calls = chain
                .into_iter()
                .flatten()
                .rev()
                .filter_map(|own| user_lines.choose([own.clone()]))
                .collect();
        }
        Some((number, line))
    };
    let code = asm.lines_from(1).zip(module.take_roles()).filter_map(line).collect();
    Listing { text: asm.clone(), code }
}
