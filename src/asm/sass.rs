//! Machine code, where NVIDIA's ptxas and nvdisasm are installed.
//!
//! Each PTX instruction is given its own line as its location, so the SASS links to the PTX, and
//! through that to the IR and the source.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::asm::ptx::Module;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::model::{Build, Line, Listing, Machine};
use crate::toolchain::toolkit::{INSTALL_HINT, Toolkit};
use crate::toolchain::{Invocation, Tool, process};

pub fn assemble(
    build: &Build,
    module: &Module,
    symbol: &str,
    cancel: &Cancel,
) -> Result<Machine, Failure> {
    let file = &build.file;
    let ptxas = Toolkit::program("ptxas")
        .ok_or_else(|| Failure::of_file(file, format!("found no ptxas: {INSTALL_HINT}")))?;
    let scratch = process::scratch(file)?;
    let (ptx, cubin) = (scratch.path().join("kernel.ptx"), scratch.path().join("kernel.cubin"));
    let run_ptxas = |version: Option<&str>, more: &[&str]| {
        std::fs::write(&ptx, with_own_lines(&build.asm, module, version))
            .map_err(|cause| Failure::of_file(file, cause))?;
        let mut command = Invocation::new(Tool::Helper, &ptxas);
        command
            .args(["-v", "-lineinfo", "-arch", &build.arch.to_string()])
            .args(more)
            .arg("-o")
            .arg(&cubin);
        process::run(command.input(&ptx), file, cancel)
    };
    // A kernel that calls a function of another file assembles only as relocatable code.
    let assemble_as = |version: Option<&str>| {
        run_ptxas(version, &[&format!("--entry={symbol}")])
            .or_else(|failure| run_ptxas(version, &["-c"]).map_err(|_| failure))
    };
    let printed = assemble_as(None).or_else(|failure| match version_asked_for(&failure) {
        Some(version) => assemble_as(Some(&version)),
        None => Err(failure),
    })?;
    let report = printed.errors + &printed.output;
    let report = report
        .split_once(&format!("Function properties for {symbol}\n"))
        .map_or("", |(_, own)| own);
    let report = report.split("Function properties").next().unwrap_or_default();
    let figure =
        |label: &str| report.split_once(label)?.0.split_whitespace().next_back()?.parse().ok();

    let sass = match Toolkit::program("nvdisasm") {
        Some(nvdisasm) => {
            let mut nvdisasm = Invocation::new(Tool::Helper, nvdisasm);
            let printed = process::run(nvdisasm.args(["-c", "-g"]).input(&cubin), file, cancel)?;
            Some(listing(&printed.output, symbol))
        }
        None => None,
    };
    Ok(Machine {
        registers: figure(" registers"),
        scalar_registers: None,
        shared_bytes: figure(" bytes smem").unwrap_or(0),
        stack_bytes: figure(" bytes stack frame").unwrap_or(0),
        spilled_bytes: figure(" bytes spill stores").unwrap_or(0),
        sass,
    })
}

/// The newest version that an older ptxas knows, or the one that it says the instructions need.
fn version_asked_for(failure: &Failure) -> Option<String> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:current version is '|requires PTX ISA \.version )([0-9]\.[0-9])")
            .expect("the pattern is valid")
    });
    VERSION.captures_iter(&failure.to_string()).map(|found| found[1].to_owned()).max()
}

/// The PTX with its own debug information replaced by ours, and with `version` in place of its own.
fn with_own_lines(asm: &Listing, module: &Module, version: Option<&str>) -> String {
    let starts = module
        .functions
        .iter()
        .flat_map(|f| f.instructions.iter().map(|i| i.line).filter(|&line| line > f.first_line));
    let starts: HashSet<u32> = starts.collect();
    let mut text = String::new();
    let mut is_in_section = false;
    for (number, line) in asm.text.lines_from(1).filter(|(_, line)| !line.is_empty()) {
        let first = line.split_whitespace().next().unwrap_or_default();
        if is_in_section || first == ".section" {
            is_in_section = !line.contains('}');
        } else if let (".version", Some(version)) = (first, version) {
            text += &format!(".version {version}\n");
        } else if first == ".target" {
            text += &format!("{}\n", line.replace(", debug", ""));
        } else if starts.contains(&number) {
            text += &format!(".loc 1 {number} 0\n{line}\n");
        } else if first != ".loc" && first != ".file" && !first.starts_with("$L__sec_end") {
            text += &format!("{line}\n");
        }
    }
    text + ".file 1 \"ptx\"\n"
}

/// The kernel's section of nvdisasm's output.
fn listing(output: &str, symbol: &str) -> Listing {
    let heading = format!(".text.{symbol}:");
    let section = output
        .lines()
        .skip_while(|line| *line != heading)
        .skip(1)
        .take_while(|line| !line.starts_with("//----"));
    let (mut lines, mut origin) = (Vec::new(), None);
    for line in section.map(str::trim) {
        if let Some(location) = line.strip_prefix("//## File") {
            origin = location.split_once("line ").and_then(|(_, rest)| {
                rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
            });
        } else if let Some((_, code)) =
            line.strip_prefix("/*").and_then(|rest| rest.split_once("*/"))
        {
            let text = format!("\t{}", code.trim().trim_end_matches([' ', ';']));
            lines.push(Line { text, origins: Vec::from_iter(origin), ..Line::default() });
        } else if line.ends_with(':') {
            lines.push(Line { text: line.to_owned(), ..Line::default() });
        }
    }
    // The code is padded to a whole number of cache lines.
    while lines.pop_if(|line| line.text == "\tNOP" || line.text.ends_with(':')).is_some() {}
    lines.into()
}
