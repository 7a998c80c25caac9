//! A bug report. All that comes from the user's files is inside code, where it stays text.

use std::path::Path;

use super::text::{access_table, finding_lines};
use super::{FileReport, KernelReport, excerpt};
use crate::base::shared_text::abridged;
use crate::base::text::printable;
use crate::llvm::extract;
use crate::model::{Build, Kernel, Listing};
use crate::target::Isa;

const MOST_WHOLE_LINES: usize = 1000;
const MOST_WHOLE_BYTES: usize = 1 << 19;
const EXCERPT: &str = " (excerpt)";

/// More backticks than any run of them in `text`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

pub fn block(language: &str, lines: impl IntoIterator<Item = String>) -> String {
    let text = Vec::from_iter(lines).join("\n");
    format!("{0}{language}\n{text}\n{0}\n\n", fence(&text, 3))
}

fn inline_code(text: &str) -> String {
    format!("{0} {1} {0}", fence(text, 1), text.replace(['\n', '\r'], " "))
}

pub fn render(file: &FileReport) -> String {
    let (build, (version, command)) = (&file.build, excerpt::provenance());
    let versions =
        format!("ptxwatch {version} · {} · {} · {}", build.compiler, build.arch, build.pipeline);
    let head = format!(
        "# Memory costs of {}\n\n{}",
        inline_code(&build.file.display().to_string()),
        block("console", [format!("$ {command}"), versions])
    );
    let mut text = head + &file.why_only_listed().map_or(String::new(), |why| why + ".\n");
    let mut shown = Vec::new();
    text.extend(file.kernels.iter().map(|kernel| section(build, kernel, &mut shown)));
    printable(&text)
}

/// The assembly without the other kernels, unless that is too long.
fn own_assembly(build: &Build, kernel: &Kernel) -> Option<Vec<String>> {
    let is_other = |own: &&Kernel| own.is_entry && own.symbol != kernel.symbol;
    let others = Vec::from_iter(
        build.kernels.iter().filter(is_other).filter_map(|own| own.asm_lines.first()),
    );
    let lines = build.asm.text.lines_from(1).filter(|(number, line)| {
        !line.trim().is_empty() && !others.iter().any(|own| own.contains(number))
    });
    let mut room = MOST_WHOLE_BYTES;
    let kept = |(_, line): (u32, &str)| {
        room = room.checked_sub(line.len() + 1)?;
        Some(line.to_owned())
    };
    lines.map(kept).collect()
}

/// Each block of code compiles by itself, unless it is said to be an excerpt. `shown` has the files
/// that have been given whole.
fn section<'b>(build: &'b Build, report: &KernelReport, shown: &mut Vec<&'b Path>) -> String {
    let (kernel, costs) = (&report.kernel, &report.costs);
    let mut text = format!("## {}\n\n", inline_code(&kernel.display_name));
    text += &block("text", [report.launch()].into_iter().chain(report.summary(build)));
    if !costs.findings.is_empty() {
        text += &format!(
            "### Findings\n\n{}",
            block("text", costs.findings.iter().flat_map(finding_lines))
        );
    }
    let rows = access_table(costs);
    text += &format!(
        "### Costs\n\nThe cost and the ideal are those of one request.\n\n{}",
        block("text", rows.into_iter().skip(1))
    );
    for (source, lines) in excerpt::sources(build, kernel) {
        let is_whole = source.text.line_count() <= MOST_WHOLE_LINES;
        if shown.contains(&&*source.path) {
            continue;
        }
        shown.extend(is_whole.then_some(&*source.path));
        let lines = if is_whole { 1..=u32::MAX } else { lines };
        let own =
            source.text.lines_from(*lines.start()).take_while(|(number, _)| lines.contains(number));
        let language = match source.path.extension().and_then(|extension| extension.to_str()) {
            Some("ll" | "llir") => "llvm",
            Some("py") => "python",
            Some("rs") => "rust",
            _ => "cpp",
        };
        text += &format!(
            "### {}{}\n\n",
            inline_code(&format!("{}:{}", source.path.display(), lines.start())),
            if is_whole { "" } else { EXCERPT }
        );
        text += &block(language, own.map(|(_, line)| abridged(line).into_owned()));
    }
    for name in excerpt::unshown_sources(build, kernel) {
        text += &format!("The source in {} is not shown.\n\n", inline_code(&name));
    }
    let folded = |title: String, language: &str, lines: Vec<String>| {
        format!("<details><summary>{title}</summary>\n\n{}</details>\n\n", block(language, lines))
    };
    let within =
        |listing: &Listing, ranges| listing.within(ranges).map(|(_, line)| line.tidy()).collect();
    text.extend(build.ir.as_ref().map(|ir| match kernel.gpu_ir_lines.is_empty() {
        true => {
            let module = extract::kernel(&ir.text, &kernel.symbol);
            folded("LLVM IR".to_owned(), "llvm", module.lines().map(str::to_owned).collect())
        }
        false => folded(format!("LLVM IR{EXCERPT}"), "llvm", within(ir, &kernel.ir_lines)),
    }));
    let stands_alone = build.isa == Isa::Ptx || build.kernels.len() == 1;
    text + &match stands_alone.then(|| own_assembly(build, kernel)).flatten() {
        Some(lines) => folded(build.isa.name().to_owned(), "asm", lines),
        None => {
            folded(format!("{}{EXCERPT}", build.isa), "asm", within(&build.asm, &kernel.asm_lines))
        }
    }
}
