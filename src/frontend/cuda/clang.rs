//! clang, which stops before LLVM's passes so that the worker can run them.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use super::host::HostPass;
use super::preamble::Preamble;
use super::precompiled::Precompiled;
use super::{Memory, Unit, torch};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure, Level};
use crate::base::text;
use crate::frontend::input::{CompilerInput, remapping};
use crate::frontend::{Product, Translated, library, source_passes};
use crate::model::{Headers, Input};
use crate::target::Vendor;
use crate::toolchain::clang::Clang;
use crate::toolchain::toolkit::{self, Toolkit};
use crate::toolchain::{Invocation, Tool, process, rocm};

/// Headers that only a toolkit has.
const TOOLKIT_HEADERS: &[&str] =
    &["cub/", "thrust/", "cuda/", "cuda_", "cooperative_groups/", "mma.h", "cuComplex.h"];

/// What the device's pass and the host's have in common. `toolkit` is the folder of
/// NVIDIA's headers, or the root of ROCm.
fn command(
    clang: &Clang,
    unit: &Unit<'_>,
    input: &CompilerInput,
    toolkit: Option<&Path>,
) -> Invocation {
    let mut command = Invocation::new(Tool::Clang, &clang.path);
    match (unit.arch.vendor(), toolkit) {
        (Vendor::Nvidia, _) => {
            command.args([
                "-x",
                "cuda",
                "-nocudainc",
                "-nocudalib",
                "-Xclang",
                "-target-sdk-version=12.0",
            ]);
            command.arg(format!("--cuda-feature={}", unit.arch.ptx_feature()))
        }
        (Vendor::Amd, None) => command.args(["-x", "hip", "-nogpulib", "-nogpuinc"]),
        (Vendor::Amd, Some(root)) => {
            command.args(["-x", "hip", "-nogpulib"]).arg(format!("--rocm-path={}", root.display()))
        }
    };
    command.arg(format!("--offload-arch={}", unit.arch));
    command.args(["-gline-tables-only", "-fno-caret-diagnostics", "-fno-color-diagnostics"]);
    command.arg("-fno-crash-diagnostics");

    // nvcc lets these pass.
    command.args([
        "-Wno-invalid-utf8",
        "-Wno-c++11-narrowing",
        "-Wno-register",
        "-Wno-cuda-compat",
        "-Wno-vla-cxx-extension",
        "-Wno-pragma-once-outside-header",
    ]);
    let builtin = unit.prelude.join("builtin");
    let hip = unit.prelude.join("hip");
    let (folders, prelude) = match (unit.arch.vendor(), toolkit) {
        (_, None) => (vec![builtin.clone(), hip], "prelude.h"),
        (Vendor::Nvidia, Some(headers)) => {
            (vec![headers.to_owned(), headers.join("cccl"), hip], "with_toolkit.h")
        }
        (Vendor::Amd, Some(_)) => (Vec::new(), "with_rocm.h"),
    };
    command.args(folders.iter().flat_map(|folder| ["-isystem".as_ref(), folder.as_os_str()]));
    let forced = [builtin.join("ptxwatch").join(prelude)]
        .into_iter()
        .chain(unit.is_hip.then(|| "hip/hip_runtime.h".into()));
    command.args(forced.flat_map(|header| ["-include".into(), header]));
    command.args(&input.flags).args(unit.standard());
    command.args(unit.request.options.preprocessor_flags(&unit.project_flags()));
    command
}

/// The host's pass. `flags` are the user's own, where they are meant for clang.
pub fn host_pass(
    clang: &Clang,
    unit: &Unit<'_>,
    toolkit: Option<&Path>,
    flags: &[String],
) -> Result<HostPass, Failure> {
    let file = unit.request.file.clone();
    let input = unit.input(Tool::Clang, &file)?;
    let mut command = command(clang, unit, &input, toolkit);
    command.verbatim(flags).arg("-include").arg(unit.prelude.join("builtin/ptxwatch/host_pass.h"));
    command.args(["--cuda-host-only", "-O2", "-w"]);
    Ok(HostPass { precompiled: of_torch(&command, unit), clang: command, input: input.path, file })
}

/// PyTorch's headers take far longer than all else, and are the same for every extension.
fn of_torch(command: &Invocation, unit: &Unit<'_>) -> Option<Precompiled> {
    unit.torch()?;
    let directives = vec![(1, "#include <torch/extension.h>".to_owned())];
    let preamble = Preamble { bytes: 0, directives };
    let shared = command.without(|flag, folder| {
        flag == "-I" || (flag == "-idirafter" && folder.starts_with(unit.scratch))
    });
    Precompiled::new(&shared, &unit.prelude.join("torch.cu"), preamble)
}

/// The headers that the file includes and that are nowhere, as far as the preprocessor can tell.
pub fn missing_headers(unit: &Unit<'_>, cancel: &Cancel) -> Vec<String> {
    let (file, rule) = (&unit.request.file, unit.scratch.join("missing.d"));
    let Some((clang, input)) = Clang::find().zip(unit.input(Tool::Clang, file).ok()) else {
        return Vec::new();
    };
    let toolkit =
        unit.arch.vendor().pick(Toolkit::find().and_then(|own| own.headers()), rocm::find());
    let mut command = command(&clang, unit, &input, toolkit.as_deref());
    command.args(["--cuda-device-only", "-w", "-M", "-MG", "-MF"]).arg(&rule);
    let listed = process::run(command.input(&input.path), file, cancel)
        .map(|_| process::prerequisites(&rule));
    let missing = listed.into_iter().flatten().filter(|own| !own.exists());
    missing.map(|own| own.to_string_lossy().into_owned()).collect()
}

pub fn translate(
    clang: &Clang,
    unit: &Unit<'_>,
    memory: &mut Memory,
    cancel: &Cancel,
    warm: &mut dyn FnMut(&Path),
) -> Result<Translated, Failure> {
    let (file, options) = (&unit.request.file, &unit.request.options);
    let library = library(unit.request, clang.major, Some(&clang.path))?;
    warm(&library);
    let vendor = unit.arch.vendor();
    let (vendor_headers, libdevice) = match vendor {
        Vendor::Nvidia => {
            Toolkit::find().map_or((None, None), |toolkit| (toolkit.headers(), toolkit.libdevice()))
        }
        Vendor::Amd => (rocm::find(), None),
    };
    let hint = vendor.pick(toolkit::INSTALL_HINT, rocm::INSTALL_HINT);
    let (bitcode, rule) = (unit.scratch.join("module.bc"), unit.scratch.join("module.d"));
    let folder_of =
        |headers: Headers| vendor_headers.as_deref().filter(|_| headers == Headers::Toolkit);
    let input = unit.input(Tool::Clang, file)?;
    // The top of a file that includes the user's is not worth precompiling.
    let source = if input.path == *file { unit.source } else { &[] };
    let flags = crate::toolchain::ptxas::Flags::default().take(&options.flags);
    let edited = &unit.mender.edited;
    let remapped = remapping(edited, unit.scratch)?;
    // The user's flags may change how clang writes its output.
    memory.clang = flags.is_empty().then(|| clang.path.clone());
    let standby = Cell::new(memory.standby.take());
    let compile = |headers: Headers| {
        let mut command = command(clang, unit, &input, folder_of(headers));
        command.args([
            "--cuda-device-only",
            "-O3",
            "-Xclang",
            "-disable-llvm-passes",
            "-fno-discard-value-names",
        ]);
        if let Some(libdevice) = &libdevice {
            command.arg("-DPTXWATCH_HAS_LIBDEVICE");
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(libdevice);
        }
        command.verbatim(&flags);
        let of_torch = of_torch(&command, unit).inspect(|own| own.ensure(cancel));
        let precompiled = of_torch.or_else(|| {
            Precompiled::new(&command, file, Preamble::of(source))
                .filter(|_| edited.len() < 2 && unit.mender.is_host_whole())
        });
        let run = |mut command: Invocation| {
            command
                .args(&remapped)
                .args((!unit.mender.is_host_whole()).then_some("-ferror-limit=0"))
                .args(["-emit-llvm", "-c", "-MMD", "-MF"])
                .arg(&rule)
                .arg("-o")
                .arg(&bitcode);
            match standby.take() {
                Some(own) => own.run(command.input(&input.path), &bitcode, file, cancel),
                None => process::run(command.input(&input.path), file, cancel),
            }
        };
        let (printed, manifest) = match &precompiled {
            Some(precompiled) => precompiled.compile(command, cancel, run),
            None => (run(command), None),
        };
        let mut printed = printed.map_err(|failure| with_library_hint(failure, unit))?;
        // Where the top of the file ends was read before clang read the rest.
        if manifest.is_some()
            && !source.is_empty()
            && edited.is_empty()
            && !text::read_bytes(file).is_ok_and(|now| now == source)
        {
            return Err(Failure::of_file(file, "it changed while it was being compiled"));
        }
        let mut read = process::prerequisites(&rule);
        let to_build = precompiled.filter(|_| manifest.is_none());
        if let Some(manifest) = manifest {
            printed.errors = manifest.warnings + &printed.errors;
            read.extend(manifest.headers);
        }
        Ok((headers, printed, read, to_build))
    };
    let (headers, printed, read, to_build) = match (options.headers, vendor_headers.is_some()) {
        (Some(Headers::Toolkit), false) => {
            return Err(Failure::of_file(file, format!("--headers toolkit: {hint}")));
        }
        (Some(headers), _) => compile(headers)?,
        (None, false) if unit.torch().is_some() => {
            return Err(Failure::of_file(
                file,
                format!("PyTorch's headers need the vendor's: {hint}"),
            ));
        }
        (None, false) => {
            compile(Headers::Builtin).map_err(|failure| with_toolkit_hint(failure, vendor, hint))?
        }
        (None, true) if memory.needs_toolkit == Some(vendor) || unit.torch().is_some() => {
            compile(Headers::Toolkit)?
        }
        (None, true) => compile(Headers::Builtin).or_else(|failure| {
            // A plain mistake should show without waiting for a second, slower compile.
            let lacks_other =
                |own: &Diagnostic| own.missing_header().is_some_and(torch::has_header);
            if cancel.is_set()
                || !failure.0.iter().any(lacks_declaration)
                || failure.0.iter().any(lacks_other)
            {
                return Err(failure);
            }
            compile(Headers::Toolkit)
                .map_err(|other| std::cmp::min_by_key(failure, other, distance_from_compiling))
        })?,
    };
    memory.needs_toolkit = (headers == Headers::Toolkit).then_some(vendor);
    let passes = source_passes(unit.request);
    Ok(Translated {
        compiler: Some(format!("clang {}", clang.version)),
        warnings: Diagnostic::parse_all(&printed.errors),
        headers: read,
        header_set: Some(headers),
        precompiled: to_build.map(Arc::new),
        host: Some(host_pass(clang, unit, folder_of(headers), &flags)?),
        ..Translated::of(Product::Ir { input: Input::Bitcode(bitcode), passes, library })
    })
}

/// What the prelude itself cannot find is the C++ library, which clang does not bring.
fn with_library_hint(failure: Failure, unit: &Unit<'_>) -> Failure {
    let is_lacking = |own: &Diagnostic| {
        own.missing_header() == Some("climits") && own.span.file.starts_with(&unit.prelude)
    };
    match failure.0.iter().any(is_lacking) {
        true => Failure::of_file(
            &unit.request.file,
            "this clang finds no C++ standard headers: install g++",
        ),
        false => failure,
    }
}

fn lacks_toolkit_header(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .missing_header()
        .is_some_and(|name| TOOLKIT_HEADERS.iter().any(|start| name.starts_with(start)))
}

/// Whether a toolkit would have a header that is missing. Projects have their `cuda_utils.h` too.
pub fn is_of_toolkit(name: &str) -> bool {
    const OWN: [&str; 4] = ["cuda_fp", "cuda_pipeline", "cuda_awbarrier", "cuda_occupancy"];
    let mut starts = TOOLKIT_HEADERS.iter().filter(|&&own| own != "cuda_").chain(&OWN);
    starts.any(|start| name.starts_with(start)) && Toolkit::find().is_none()
}

/// Whether it is of a name that some header or library would have declared.
pub fn lacks_name(diagnostic: &Diagnostic) -> bool {
    const WORDS: [&str; 8] = [
        "undefined template",
        "undeclared",
        "unknown type",
        "no member named",
        "no template named",
        "no type named",
        "is undefined",
        "no matching function",
    ];
    WORDS.iter().any(|words| diagnostic.message.contains(words))
}

/// Whether other headers might mend this, as they cannot a slip of syntax.
fn lacks_declaration(diagnostic: &Diagnostic) -> bool {
    let is_mistake = ["expected", "missing", "extraneous", "unterminated"]
        .iter()
        .any(|word| diagnostic.message.starts_with(word));
    diagnostic.level == Level::Error && !is_mistake
}

/// Whether this is code that NVIDIA's compiler takes and clang does not.
pub fn is_beyond_clang(failure: &Failure) -> bool {
    let headers = Toolkit::find().and_then(|toolkit| toolkit.headers());
    let is_in_toolkit =
        |d: &Diagnostic| headers.as_ref().is_some_and(|folder| d.span.file.starts_with(folder));
    let mut errors = failure.0.iter().filter(|d| d.level == Level::Error);
    errors.all(|d| is_in_toolkit(d) || d.message.contains("not supported for __shared__"))
}

/// Of two failures, the nearer one has the errors that are the user's own.
fn distance_from_compiling(failure: &Failure) -> (bool, usize) {
    (
        failure.0.iter().any(lacks_toolkit_header),
        failure.0.iter().filter(|d| d.level == Level::Error).count(),
    )
}

fn with_toolkit_hint(mut failure: Failure, vendor: Vendor, hint: &str) -> Failure {
    let names_api = |d: &Diagnostic| {
        vendor
            .pick(&["'cuda", "'tex", "'surf", "'CU"][..], &["'hip", "'roc"])
            .iter()
            .any(|start| d.message.contains(start))
    };
    let needs_toolkit = |d: &&mut Diagnostic| {
        d.level == Level::Error
            && ((vendor == Vendor::Nvidia && lacks_toolkit_header(d)) || names_api(d))
    };
    if let Some(diagnostic) = failure.0.iter_mut().find(needs_toolkit) {
        diagnostic.message += &format!(" (it is not in ptxwatch's built-in headers: {hint})");
    }
    failure
}
