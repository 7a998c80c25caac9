//! Machine code, where NVIDIA's ptxas and nvdisasm are installed.
//!
//! Each PTX instruction is given its own line as its location, so the SASS links to the PTX, and
//! through that to the IR and the source.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::asm::ptx::Module;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::{cache, text};
use crate::frontend;
use crate::model::{Build, Listing, Machine};
use crate::toolchain::toolkit::{INSTALL_HINT, Toolkit};
use crate::toolchain::{Invocation, Tool, process, ptxas};

/// Changes whenever what is kept in the cache does.
const CACHE_FORMAT: u32 = 1;
const CACHED_FILE: &str = "output.json";

#[derive(Clone)]
pub struct Assembler {
    pub flags: ptxas::Flags,
    /// What `--compiler` names. The tools that lie beside an nvcc are the ones that it would run.
    pub compiler: Option<PathBuf>,
    /// The ptxas that the compiler brings. Its nvdisasm lies beside it.
    pub own: Option<PathBuf>,
}

/// What NVIDIA's tools made of some kernels.
#[derive(Serialize, Deserialize)]
pub struct Output {
    version: String,
    report: String,
    /// `None` without nvdisasm.
    pub sass: Option<String>,
}

impl Assembler {
    fn program(&self, name: &str) -> Option<PathBuf> {
        let nvcc = self.compiler.as_ref().filter(|own| own.ends_with("nvcc") && *own != "nvcc");
        let beside = nvcc.and_then(|nvcc| crate::toolchain::find(nvcc.with_file_name(name)));
        let own = self.own.as_ref().and_then(|ptxas| match name {
            "ptxas" => crate::toolchain::find(ptxas),
            _ => crate::toolchain::find(ptxas.with_file_name(name)),
        });
        own.or(beside).or_else(|| Toolkit::program(name))
    }

    pub fn run(
        &self,
        build: &Build,
        module: &Module,
        symbols: &[&str],
        cancel: &Cancel,
    ) -> Result<Output, Failure> {
        let missing = || Failure::of_file(&build.file, format!("found no ptxas: {INSTALL_HINT}"));
        let (ptxas, nvdisasm) =
            (self.program("ptxas").ok_or_else(missing)?, self.program("nvdisasm"));
        let marked = with_own_lines(&build.asm, module, None);
        // Another version of a tool is another file, and asking would take longer than a hit does.
        let identity = |tool: &PathBuf| {
            let found = tool.metadata().ok()?;
            Some((tool.clone(), found.len(), found.modified().ok()))
        };
        let tools = (identity(&ptxas), nvdisasm.as_ref().and_then(identity));
        let ours = (CACHE_FORMAT, env!("CARGO_PKG_VERSION"));
        let key = (ours, &marked, build.arch.to_string(), &self.flags.taken, symbols, tools);
        let entry = cache::entry("sass", cache::hash(key)).ok();
        let cached = entry.as_ref().and_then(|entry| text::read(&entry.join(CACHED_FILE)).ok());
        if let Some(output) = cached.and_then(|json| serde_json::from_str(&json).ok()) {
            return Ok(output);
        }

        let scratch = process::scratch(&build.file)?;
        let run = Run { ptxas: &ptxas, flags: &self.flags, build, scratch: scratch.path(), cancel };
        let report = run.assemble(module, &marked, symbols)?;
        let sass = nvdisasm.map(|nvdisasm| run.disassemble(&nvdisasm)).transpose()?;
        let output = Output { version: run.version()?, report, sass };
        if let Some(entry) = entry {
            cache::remove(&entry);
            // A cache that cannot be written costs only time.
            let _ = cache::fill(&entry, |folder| {
                Ok(std::fs::write(folder.join(CACHED_FILE), serde_json::to_vec(&output)?)?)
            });
        }
        Ok(output)
    }
}

/// Such a function assembles only as relocatable code, which takes the whole module and would
/// change the code of the others.
pub fn needs_linking(module: &Module, symbol: &str) -> bool {
    module.function(symbol).is_some_and(|own| !own.is_kernel || module.needs_linking(own))
}

struct Run<'a> {
    ptxas: &'a Path,
    flags: &'a ptxas::Flags,
    build: &'a Build,
    scratch: &'a Path,
    cancel: &'a Cancel,
}

impl Run<'_> {
    fn cubin(&self) -> PathBuf {
        self.scratch.join("kernel.cubin")
    }

    fn once(&self, ptx: &str, more: &[String]) -> Result<String, Failure> {
        let (file, input) = (&self.build.file, self.scratch.join("kernel.ptx"));
        std::fs::write(&input, ptx).map_err(|cause| Failure::of_file(file, cause))?;
        let mut command = Invocation::new(Tool::Helper, self.ptxas);
        command.args(["-v", "-arch", &self.build.arch.to_string()]);
        // A debug build has its lines already.
        command.args((!self.flags.has("--device-debug")).then_some("-lineinfo"));
        command.args(&self.flags.taken).args(more).arg("-o").arg(self.cubin());
        let printed = process::run(command.input(&input), file, self.cancel)
            .map_err(|failure| Failure::of_file(file, first_complaint(&failure)))?;
        Ok(printed.errors + &printed.output)
    }

    /// Returns what ptxas said of the functions.
    fn assemble(&self, module: &Module, marked: &str, symbols: &[&str]) -> Result<String, Failure> {
        let entries = Vec::from_iter(symbols.iter().map(|symbol| format!("--entry={symbol}")));
        let is_unlinked = |symbol: &&str| needs_linking(module, symbol);
        let more = if symbols.iter().any(is_unlinked) { vec!["-c".to_owned()] } else { entries };
        let attempt = |ptx: &str| match self.once(ptx, &more) {
            // It names a variable of another file.
            Err(failure) if failure.to_string().contains("Unresolved extern") => {
                self.once(ptx, &["-c".to_owned()]).map_err(|_| failure)
            }
            outcome => outcome,
        };
        attempt(marked).or_else(|failure| match version_asked_for(&failure.to_string()) {
            Some(version) => attempt(&with_own_lines(&self.build.asm, module, Some(&version))),
            None => Err(failure),
        })
    }

    fn disassemble(&self, nvdisasm: &Path) -> Result<String, Failure> {
        frontend::disassemble(nvdisasm, &self.cubin(), &self.build.file, self.cancel)
    }

    /// With the flags, since those decide the code as much.
    fn version(&self) -> Result<String, Failure> {
        let mut command = Invocation::new(Tool::Helper, self.ptxas);
        let printed = process::run(command.arg("--version"), &self.build.file, self.cancel)?;
        let number = printed.output.lines().find_map(|line| Some(line.split_once(", V")?.1));
        let flags = self.flags.taken.iter().map(String::as_str);
        Ok(Vec::from_iter(["ptxas"].into_iter().chain(number).chain(flags)).join(" "))
    }
}

impl Output {
    /// What ptxas said of one function, with no code.
    pub fn resources(&self, symbol: &str) -> Machine {
        let heading = format!("Function properties for {symbol}\n");
        let report = self.report.split_once(&heading).map_or("", |(_, own)| own);
        let report = report.split("Function properties").next().unwrap_or_default();
        let figure =
            |label: &str| report.split_once(label)?.0.split_whitespace().next_back()?.parse().ok();
        Machine {
            registers: figure(" registers"),
            shared_bytes: figure(" bytes smem").unwrap_or(0),
            stack_bytes: figure(" bytes stack frame").unwrap_or(0),
            spilled_bytes: Some(figure(" bytes spill stores").unwrap_or(0)),
            assembler: Some(self.version.clone()),
            ..Machine::default()
        }
    }
}

/// Without the statistics, and without the lines of our own copy of the PTX.
fn first_complaint(failure: &Failure) -> String {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^ptxas.*?\b(?:error|fatal) +: (.*)$").expect("the pattern is valid")
    });
    let said = Vec::from_iter(failure.0.iter().map(|own| own.message.as_str())).join("\n");
    let all = Vec::from_iter(COMPLAINT.captures_iter(&said).map(|found| found[1].to_owned()));
    // One that asks for a version can be answered, so the highest of those goes first.
    let first = all.iter().rev().max_by_key(|own| version_asked_for(own));
    first.map_or(said.clone(), |complaint| format!("ptxas: {complaint}"))
}

/// The newest version that an older ptxas knows, or the one that it says the instructions need.
fn version_asked_for(complaint: &str) -> Option<String> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:current version is '|requires PTX ISA \.version )([0-9]\.[0-9])")
            .expect("the pattern is valid")
    });
    VERSION.captures_iter(complaint).map(|found| found[1].to_owned()).max()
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
