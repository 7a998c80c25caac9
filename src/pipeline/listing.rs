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
    let mut located = None;
    let line = |((number, text), role): ((u32, &str), Role)| {
        while starts.next_if(|&start| start <= number).is_some() {
            located = None;
        }
        if let Some((_, chain)) = chains.next_if(|&(at, _)| at == number) {
            located = user_lines.choose(chain);
        }
        let mut line = (role != Role::Noise).then(|| Line::new(text))?;
        if role == Role::Instruction {
            line.origins = lowered
                .map(|lowered| lowered.asm_links[number as usize - 1].clone())
                .unwrap_or_default();
            let of_ir = |&ir: &u32| lowered?.ir_sources.get(ir as usize - 1)?.clone();
            line.source = line.origins.iter().find_map(of_ir).or_else(|| located.clone());
        }
        Some((number, line))
    };
    let code = asm.lines_from(1).zip(module.take_roles()).filter_map(line).collect();
    Listing { text: asm.clone(), code }
}
