//! The names of kernels and of their parameters.

use crate::asm::{Assembly, Outline};
use crate::base::names;
use crate::frontend::Language;
use crate::llvm::Lowered;
use crate::model::{Dialect, Kernel, Listing, Member, SourceFile, UNNAMED_PARAMETER};

pub fn describe(
    module: &Assembly,
    asm: &Listing,
    lowered: Option<&Lowered>,
    sources: &[SourceFile],
) -> Vec<Kernel> {
    let in_ir = |symbol: &String| lowered?.functions.iter().find(|own| own.symbol == *symbol);
    let describe = |function: Outline| {
        let declared = in_ir(&function.symbol)
            .and_then(|own| lowered?.ir_sources[own.first_line as usize - 1].clone());
        let first_located =
            || function.reachable[0].1.clone().find_map(|line| asm.line(line)?.source.clone());
        let mut kernel = Kernel {
            is_entry: function.is_kernel,
            is_only_listed: function.is_only_listed,
            source: declared.or_else(first_located),
            registers: function.registers,
            asm_lines: function.reachable.iter().map(|(_, lines)| lines.clone()).collect(),
            ir_lines: function
                .reachable
                .iter()
                .filter_map(|(symbol, _)| in_ir(symbol))
                .map(|own| own.first_line..=own.last_line)
                .collect(),
            ..Kernel::named(&function.symbol)
        };
        // An AMDGCN function takes its parameters in registers, which are what can be named.
        let is_in_order = function.is_kernel || matches!(module, Assembly::Ptx(_));
        let of_ir = in_ir(&function.symbol)
            .filter(|_| is_in_order)
            .map(|own| own.parameters.iter().map(|name| parameter_name(name)).collect());
        let named_in_ir =
            of_ir.clone().filter(|names: &Vec<String>| !names.contains(&String::new()));
        kernel.parameters = named_in_ir
            .or_else(|| names_in_source(&kernel, function.parameters.len(), sources))
            .or(of_ir)
            .unwrap_or(function.parameters);
        kernel.types =
            declarations(&kernel, sources).iter().map(|own| own.trim().to_owned()).collect();
        let members = lowered.and_then(|own| own.facts.members.get(&function.symbol));
        let as_written =
            |own: &Member| Member { path: as_written(&own.path, sources), ..own.clone() };
        kernel.members = members.into_iter().flatten().map(as_written).collect();
        kernel
    };
    let mut kernels = Vec::from_iter(module.outlines().into_iter().map(describe));
    give_nicknames(&mut kernels);
    kernels
}

/// Those that would be alike are numbered.
fn give_nicknames(kernels: &mut [Kernel]) {
    let all = Vec::from_iter(kernels.iter().map(|own| names::abridged(&own.short_name)));
    for (nth, kernel) in
        kernels.iter_mut().enumerate().filter(|(nth, own)| all[*nth] != own.short_name)
    {
        let alike = |among: &[String]| among.iter().filter(|own| **own == all[nth]).count();
        let number = (alike(&all) > 1).then(|| format!(" #{}", alike(&all[..=nth])));
        kernel.nickname = Some(all[nth].clone() + &number.unwrap_or_default());
    }
}

/// Takes LLVM's numbers off the names in a member's path. The source shows which digits are its
/// own.
fn as_written(path: &str, sources: &[SourceFile]) -> String {
    let is_written = |name: &&str| {
        let mut texts = sources.iter().map(|own| &*own.text);
        texts.any(|text: &str| {
            text.match_indices(*name).any(|(at, _)| {
                text[..at].ends_with(['.', '>']) && !text[at + name.len()..].starts_with(is_word)
            })
        })
    };
    let step = |step: &str| {
        let (name, rest) = step.split_at(step.find('[').unwrap_or(step.len()));
        let bare = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut longer = (bare.len() + 1..=name.len()).rev().map(|end| &name[..end]);
        format!("{}{rest}", longer.find(is_written).unwrap_or(bare))
    };
    Vec::from_iter(path.split('.').map(step)).join(".")
}

/// The declarations in a list of parameters, up to its closing bracket.
fn split_parameters(list: &str) -> Option<Vec<String>> {
    let mut depth = 0;
    let mut depth_after = |c: char| {
        depth += i32::from("(<[".contains(c)) - i32::from(")>]".contains(c));
        depth
    };
    let list = &list[..list.find(|c| depth_after(c) < 0)?];
    let declarations = list.split(|c| depth_after(c) < 0 && c == ',');
    Some(declarations.filter(|text| !text.trim().is_empty()).map(str::to_owned).collect())
}

/// The type of each parameter, with its name perhaps. Empty if neither the symbol nor the source
/// shows them.
fn declarations(kernel: &Kernel, sources: &[SourceFile]) -> Vec<String> {
    let list =
        kernel.display_name.strip_prefix(&kernel.short_name).and_then(|own| own.strip_prefix('('));
    let found = list.and_then(split_parameters).or_else(|| declared_in_source(kernel, sources));
    found.filter(|all| all.len() == kernel.parameters.len()).unwrap_or_default()
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// From the signature above the kernel's code.
fn declared_in_source(kernel: &Kernel, sources: &[SourceFile]) -> Option<Vec<String>> {
    let is_ir = |file| Language::of_file(file).is_some_and(|own| own.dialect == Dialect::Ir);
    let span = kernel.source.as_ref().filter(|span| !is_ir(&span.file))?;
    let text = &sources.iter().find(|source| source.path == span.file)?.text;
    let (mut code, mut end) = (String::new(), 0);
    for (number, line) in text.lines_from(1).filter(|(_, line)| !line.is_empty()) {
        code.extend([line.split("//").next().unwrap_or(line), " "]);
        end = if number <= span.line { code.len() } else { end };
    }
    let name = kernel.bare_name();
    let signatures =
        code.match_indices(name).filter(|&(at, _)| at < end && !code[..at].ends_with(is_word));
    let list = signatures
        .filter_map(|(at, _)| code[at + name.len()..].trim_start().strip_prefix('('))
        .last()?;
    split_parameters(list)
}

/// PTX drops the names of parameters.
fn names_in_source(kernel: &Kernel, count: usize, sources: &[SourceFile]) -> Option<Vec<String>> {
    let declarations = declared_in_source(kernel, sources)?;
    // A script may hold CUDA in a string too, where a type stands before each name.
    let is_bare = |own: &String| {
        own.split(['=', ':']).next().is_some_and(|own| own.trim().chars().all(is_word))
    };
    let is_triton = kernel.source.as_ref()?.file.extension().is_some_and(|own| own == "py")
        && declarations.iter().any(is_bare);
    let name_in = |declaration: &str| {
        let before = declaration
            .split(if is_triton { ['=', ':'] } else { ['=', '['] })
            .next()
            .unwrap_or_default();
        before
            .split("/*")
            .next()
            .unwrap_or_default()
            .rsplit(|c| !is_word(c))
            .find(|word| !word.is_empty())
            .unwrap_or_default()
            .to_owned()
    };
    let mut names: Vec<String> = declarations
        .iter()
        .map(String::as_str)
        .filter(|text| !text.contains("tl.constexpr"))
        .map(name_in)
        .collect();
    // Triton adds two pointers of its own.
    names.resize(names.len() + if is_triton { 2 } else { 0 }, String::new());
    (names.len() == count).then_some(names)
}

/// Without what clang, DPC++ and our own retargeting add.
fn parameter_name(in_ir: &str) -> String {
    let name = if in_ir.starts_with(UNNAMED_PARAMETER) { "" } else { in_ir };
    name.trim_end_matches(".coerce").trim_start_matches("_arg_").to_owned()
}
