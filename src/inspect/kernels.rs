//! The names of kernels and of their parameters.

use crate::inspection::{Kernel, Listing, SourceFile};
use crate::isa::ptx::{Function, Module};
use crate::lower::Lowered;
use crate::names;

pub fn describe(
    module: &Module,
    asm: &Listing,
    lowered: Option<&Lowered>,
    sources: &[SourceFile],
) -> Vec<Kernel> {
    let in_ir =
        |function: &Function| lowered?.functions.iter().find(|own| own.symbol == function.symbol);
    let describe = |function: &Function| {
        let reachable = module.reachable(function);
        let declared = in_ir(function)
            .and_then(|own| lowered?.ir_sources[own.first_line as usize - 1].clone());
        let first_located = || {
            (function.first_line..=function.last_line)
                .find_map(|line| asm.line(line)?.source.clone())
        };
        let mut kernel = Kernel {
            symbol: function.symbol.clone(),
            is_entry: function.is_kernel,
            display_name: names::display(&function.symbol),
            short_name: names::short(&function.symbol),
            parameters: Vec::new(),
            source: declared.or_else(first_located),
            asm_lines: reachable.iter().map(|own| own.first_line..=own.last_line).collect(),
            ir_lines: reachable
                .iter()
                .filter_map(|own| in_ir(own))
                .map(|own| own.first_line..=own.last_line)
                .collect(),
        };
        let of_ir = in_ir(function).map(|own| {
            own.parameters.iter().map(|name| name.trim_end_matches(".coerce").to_owned()).collect()
        });
        kernel.parameters = of_ir
            .or_else(|| names_in_source(&kernel, function.parameters.len(), sources))
            .unwrap_or_else(|| {
                let own = |name: &String| {
                    if name.contains("_param_") { String::new() } else { name.clone() }
                };
                function.parameters.iter().map(|parameter| own(&parameter.name)).collect()
            });
        kernel
    };
    module.kernels().map(describe).collect()
}

/// PTX drops the names of parameters, so they are read from the signature above the kernel's code.
fn names_in_source(kernel: &Kernel, count: usize, sources: &[SourceFile]) -> Option<Vec<String>> {
    let place = kernel.source.as_ref()?;
    let text = &sources.iter().find(|source| source.path == place.file)?.text;
    let code: Vec<&str> =
        text.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let (code, end) = (
        code.join(" "),
        code.iter().take(place.line as usize).map(|line| line.len() + 1).sum::<usize>(),
    );
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let name = kernel.bare_name();
    let signatures =
        code.match_indices(name).filter(|&(at, _)| at < end && !code[..at].ends_with(is_word));
    let list = signatures
        .filter_map(|(at, _)| code[at + name.len()..].trim_start().strip_prefix('('))
        .last()?;

    let mut depth = 0;
    let mut depth_after = |c: char| {
        depth += i32::from("(<[".contains(c)) - i32::from(")>]".contains(c));
        depth
    };
    let list = &list[..list.find(|c| depth_after(c) < 0)?];
    let declarations =
        list.split(|c| depth_after(c) < 0 && c == ',').filter(|text| !text.trim().is_empty());
    let is_triton = place.file.extension().is_some_and(|extension| extension == "py");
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
    let mut names: Vec<String> =
        declarations.filter(|text| !text.contains("tl.constexpr")).map(name_in).collect();
    // Triton adds two pointers of its own.
    names.resize(names.len() + if is_triton { 2 } else { 0 }, String::new());
    (names.len() == count).then_some(names)
}
