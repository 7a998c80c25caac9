//! A Python script, which is run with stand-ins for the GPU. The helper is in `python/`.

mod capture;
pub mod folder;
mod interpreter;
mod lines;
mod merge;

use std::path::{Path, PathBuf, absolute};

use serde::Deserialize;
use serde_json::json;

pub use capture::Capture;
pub use interpreter::Interpreter;

use super::{Kind, Language, Source, Translated};
use crate::base::diagnostic::{Diagnostic, Failure, Level, Span};
use crate::base::{cache, limits, progress, text};
use crate::model::{Dialect, Request};
use crate::target::{Arch, Gpu, Vendor};
use crate::toolchain::python;
use capture::Record;

pub const PYTHON: Language = Language {
    extensions: &["py"],
    aliases: &[],
    kind: Kind::Script,
    is_taken_from_folder: |_| false,
    comment: "#",
    grammar: "python",
    dialect: Dialect::Bare,
    translate,
};

pub const NEEDS_PERMISSION: &str = "a script shows its kernels only by running, with all your \
    rights. If you trust it, give --run";

/// What the helper writes when the script ends.
#[derive(Deserialize)]
struct Outcome {
    compiler: String,
    /// The program, and then its flags.
    ptxas: Vec<String>,
    is_cut_short: bool,
    /// The kernels that `--kernel` left out.
    passed_over: Vec<String>,
    records: Vec<Record>,
    modules: Vec<PathBuf>,
    error: Option<Raised>,
}

#[derive(Deserialize)]
struct Raised {
    message: String,
    /// The innermost is the last.
    frames: Vec<Place>,
    is_of_data: bool,
    is_of_kernel: bool,
}

#[derive(Deserialize)]
pub struct Place {
    file: PathBuf,
    line: u32,
}

impl Place {
    fn span(&self) -> Span {
        Span::new(&self.file, self.line, 0)
    }
}

impl Raised {
    /// At the innermost of the user's lines, with the calls that led there.
    fn traceback(&self, file: &Path, level: Level, message: String) -> Vec<Diagnostic> {
        let mut spans = self.frames.iter().rev().map(Place::span);
        let span = spans.next().unwrap_or(Span::new(file, 0, 0));
        let caller =
            |span| Diagnostic { level: Level::Note, span, message: "called from here".to_owned() };
        let callers = spans.filter(|_| level == Level::Error).map(caller);
        [Diagnostic { level, span, message }].into_iter().chain(callers).collect()
    }
}

fn described(chip: Arch, request: &Request) -> serde_json::Value {
    let chosen = request.options.launch.gpu.as_ref().and_then(|own| own.on(chip));
    let (gpu, sm, lanes) =
        (chosen.unwrap_or(Gpu::usual(chip)), chip.chip().sm, chip.hardware().lanes);
    json!({
        "name": chip.plain().to_string(),
        "product": gpu.name,
        "lanes": lanes,
        "multiprocessors": gpu.sms,
        "registers": sm.partitions * sm.registers * lanes,
        "threads": sm.warps * lanes,
        "shared_bytes": sm.shared_kib * 1024,
        "most_shared_bytes": sm.shared_kib * 1024 / sm.units - sm.reserved_shared,
        "cache_bytes": (gpu.l2_mib * f64::from(1 << 20)) as u64,
    })
}

fn run(source: &mut Source<'_>, chip: Arch) -> Result<Outcome, Failure> {
    let (scratch, Request { file, options }) = (source.scratch()?, source.request);
    let fail = |cause: &dyn std::fmt::Display| Failure::of_file(file, cause);
    let script = absolute(file).map_err(|cause| fail(&cause))?;
    let [copy, log, result] = ["text", "log", "result"].map(|name| scratch.join(name));
    std::fs::write(&copy, source.text.as_bytes()).map_err(|cause| fail(&cause))?;
    // Triton's cache doesn't tell two copies of a script apart, and its code names the file.
    let cache = cache::entry("triton", cache::hash(&script)).ok();
    let cache = cache.filter(|own| own.is_dir() || cache::fill(own, |_| Ok(())).is_ok());
    let order = json!({
        "script": script.to_string_lossy(),
        "text": copy.to_string_lossy(),
        "arguments": options.flags,
        "uses_torch": source.text.contains("torch") || source.text.contains("triton"),
        "chip": described(chip, source.request),
        "kernel": options.kernel,
        "cache": cache.unwrap_or(scratch.join("cache")).to_string_lossy(),
        "log": log.to_string_lossy(),
        "result": result.to_string_lossy(),
    });
    let mut interpreter = match source.memory.interpreter.take() {
        Some(warm) => warm,
        None => {
            Interpreter::start(&python::find(options.python.as_deref()).map_err(|own| fail(&own))?)
                .map_err(|cause| fail(&format!("Python cannot be run: {cause}")))?
        }
    };
    let _waiting = progress::begin("running the script");
    let status = interpreter.run(&order, source.cancel);
    source.memory.interpreter = interpreter.is_alive().then_some(interpreter);
    let status = status.map_err(|cause| fail(&cause))?;
    // It holds three forms of each kernel, and `autotune` may have a hundred.
    let written = text::read_within(&result, limits::BINARY_MIB).map_err(|cause| {
        if result.exists() {
            return fail(&format!("cannot read the script's kernels: {cause}"));
        }
        let said = text::read(&log).unwrap_or_default();
        fail(&format!("the script ended Python, with status {status}. {}", said.trim()))
    })?;
    serde_json::from_slice(&written).map_err(|cause| fail(&cause))
}

fn translate(source: &mut Source<'_>) -> Result<Translated, Failure> {
    let Request { file, options } = source.request;
    let chip = options.arch.unwrap_or(Vendor::Nvidia.default_arch());
    let outcome = run(source, chip)?;
    let is_empty = outcome.records.is_empty();
    let mut warnings = match &outcome.error {
        Some(error) if error.is_of_kernel || (is_empty && outcome.passed_over.is_empty()) => {
            let message = match error.is_of_data {
                true => "it looks at data before it has launched a kernel, and no tensor has any \
                    contents here"
                    .to_owned(),
                false => error.message.clone(),
            };
            return Err(Failure(error.traceback(file, Level::Error, message)));
        }
        Some(error) => {
            let (level, why) = match error.is_of_data {
                true => (Level::Note, "it looks at data"),
                false => (Level::Warning, &*error.message),
            };
            error.traceback(file, level, format!("later launches are not seen: {why}"))
        }
        None => Vec::new(),
    };
    if is_empty {
        return Err(Failure::of_file(file, match &options.kernel {
            Some(name) if !outcome.passed_over.is_empty() => {
                let others = outcome.passed_over.join(", ");
                format!("no kernel is named `{name}`; the script has {others}")
            }
            _ => "the script launched no kernel: call one, with tensors of the sizes that you use"
                .to_owned(),
        }));
    }
    warnings.extend(outcome.is_cut_short.then(|| {
        let count = text::counted(outcome.records.len() as u64, "kernel");
        Diagnostic::warning(
            file,
            format!("it was stopped after {count}; --kernel names a later one"),
        )
    }));
    let mut translated = capture::translated(file, chip.vendor(), &outcome.records)?;
    if let Some((program, flags)) = outcome.ptxas.split_first() {
        translated.ptxas.taken = flags.to_vec();
        translated.assembler = Some(program.into());
    }
    let script = absolute(file).unwrap_or_default();
    Ok(Translated {
        compiler: Some(outcome.compiler),
        arch: translated.arch.or(Some(chip)),
        headers: outcome.modules.into_iter().filter(|own| *own != script).collect(),
        warnings,
        ..translated
    })
}
