//! The parts of a build that belong to one kernel, for the formats that show code.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::inspection::{Build, Kernel, SourceFile};

/// Lines of source shown around those that have code.
const CONTEXT: u32 = 2;

/// Each file that the kernel has code from, with the first and the last line of that.
fn spans<'b>(build: &'b Build, kernel: &'b Kernel) -> BTreeMap<&'b PathBuf, (u32, u32)> {
    let lines = build
        .asm
        .within(&kernel.asm_lines)
        .chain(build.ir.iter().flat_map(|ir| ir.within(&kernel.ir_lines)));
    let mut spans = BTreeMap::new();
    for place in lines.filter_map(|(_, line)| line.source.as_ref()).chain(&kernel.source) {
        let (first, last) = spans.entry(&place.file).or_insert((place.line, place.line));
        (*first, *last) = (place.line.min(*first), place.line.max(*last));
    }
    spans
}

/// The source files that can be shown, each with the lines to show.
pub fn sources<'b>(
    build: &'b Build,
    kernel: &Kernel,
) -> Vec<(&'b SourceFile, RangeInclusive<u32>)> {
    let spans = spans(build, kernel);
    let with_span = |source: &'b SourceFile| {
        let &(first, last) = spans.get(&source.path)?;
        Some((source, first.saturating_sub(CONTEXT).max(1)..=last.saturating_add(CONTEXT)))
    };
    build.sources.iter().filter_map(with_span).collect()
}

/// The names of the rest, which are missing or not plainly the kernel's source.
pub fn unshown_sources(build: &Build, kernel: &Kernel) -> Vec<String> {
    let is_unshown = |path: &&PathBuf| build.sources.iter().all(|source| source.path != **path);
    spans(build, kernel)
        .into_keys()
        .filter(is_unshown)
        .map(|path| path.display().to_string())
        .collect()
}

/// The version, and the command as a shell would take it.
pub fn provenance() -> (&'static str, String) {
    let arguments =
        Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    let command =
        shlex::try_join(["ptxwatch"].into_iter().chain(arguments.iter().map(String::as_str)));
    (env!("CARGO_PKG_VERSION"), command.unwrap_or_default())
}
