//! IR and assembly as lines that know their source.

use std::path::Path;

use crate::inspection::{Line, Listing};
use crate::isa::{Assembly, Role, inlining_chains};
use crate::lower::Lowered;
use crate::source_line::UserLines;

pub fn of_ir(lowered: &Lowered) -> Listing {
    let line = |(text, source): (&str, &Option<_>)| Line {
        text: text.to_owned(),
        is_noise: text.is_empty(),
        source: source.clone(),
        origins: Vec::new(),
    };
    Listing(lowered.ir.lines().zip(&lowered.ir_sources).map(line).collect())
}

pub fn of_asm(file: &Path, asm: &str, module: &Assembly, lowered: Option<&Lowered>) -> Listing {
    let mut user_lines = UserLines::new(file);
    let mut chains = inlining_chains(asm).into_iter().peekable();
    let mut starts = module.function_starts().into_iter().peekable();
    let mut located = None;
    let line = |((number, text), &role): ((u32, &str), &Role)| {
        while starts.next_if(|&start| start <= number).is_some() {
            located = None;
        }
        if let Some((_, chain)) = chains.next_if(|&(at, _)| at == number) {
            located = user_lines.choose(chain);
        }
        let mut line =
            Line { text: text.to_owned(), is_noise: role == Role::Noise, ..Line::default() };
        if role == Role::Instruction {
            line.origins = lowered
                .map(|lowered| lowered.asm_links[number as usize - 1].clone())
                .unwrap_or_default();
            let of_ir = |&ir: &u32| lowered?.ir_sources.get(ir as usize - 1)?.clone();
            line.source = line.origins.iter().find_map(of_ir).or_else(|| located.clone());
        }
        line
    };
    Listing((1..).zip(asm.lines()).zip(module.roles()).map(line).collect())
}
