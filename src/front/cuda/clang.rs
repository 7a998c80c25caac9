//! clang, which stops before LLVM's passes so that the worker can run them.

use std::path::Path;
use std::process::Command;

use super::host::HostPass;
use super::{Memory, Unit};
use crate::cancel::Cancel;
use crate::diagnostic::{Diagnostic, Failure, Level};
use crate::front::{Product, Translated, library};
use crate::lower::Input;
use crate::request::Headers;
use crate::tools::clang::Clang;
use crate::tools::process;
use crate::tools::toolkit::{self, Toolkit};

/// Headers that only a toolkit has.
const TOOLKIT_HEADERS: &[&str] =
    &["cub/", "thrust/", "cuda/", "cuda_", "cooperative_groups/", "mma.h", "cuComplex.h"];

/// What the device's pass and the host's have in common. `toolkit` is the folder of its headers.
fn command(clang: &Clang, unit: &Unit<'_>, toolkit: Option<&Path>) -> Command {
    let mut command = Command::new(&clang.path);
    command.args(["-x", "cuda", "-nocudainc", "-nocudalib", "-Xclang", "-target-sdk-version=12.0"]);
    command.args([
        format!("--cuda-gpu-arch={}", unit.arch),
        format!("--cuda-feature={}", unit.arch.ptx_feature()),
    ]);
    command.args(["-gline-tables-only", "-fno-caret-diagnostics", "-fno-color-diagnostics"]);
    // nvcc lets these pass.
    command.args([
        "-Wno-invalid-utf8",
        "-Wno-c++11-narrowing",
        "-Wno-vla-cxx-extension",
        "-Wno-pragma-once-outside-header",
    ]);
    let builtin = unit.prelude.join("builtin");
    match toolkit {
        Some(headers) => {
            command.arg("-isystem").arg(headers).arg("-isystem").arg(headers.join("cccl"))
        }
        None => command.arg("-isystem").arg(&builtin),
    };
    command.arg("-idirafter").arg(unit.prelude.join("libraries"));
    command.arg("-include").arg(builtin.join(if toolkit.is_some() {
        "ptxwatch/with_toolkit.h"
    } else {
        "ptxwatch/prelude.h"
    }));
    command.args(&unit.flags);
    command
}

/// The host's pass. `flags` are the user's own, where they are meant for clang.
pub fn host_pass(
    clang: &Clang,
    unit: &Unit<'_>,
    toolkit: Option<&Path>,
    flags: &[String],
) -> HostPass {
    let mut command = command(clang, unit, toolkit);
    command.args(flags).arg("-include").arg(unit.prelude.join("builtin/ptxwatch/host_pass.h"));
    command.args(["--cuda-host-only", "-O2", "-w", "-emit-llvm", "-S", "-o", "-"]).arg(&unit.input);
    HostPass::new(&command, &unit.request.file)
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
    let toolkit = Toolkit::find();
    let (nvidia_headers, libdevice) =
        toolkit.map_or((None, None), |toolkit| (toolkit.headers(), toolkit.libdevice()));
    let (bitcode, rule) = (unit.scratch.join("module.bc"), unit.scratch.join("module.d"));
    let folder_of =
        |headers: Headers| nvidia_headers.as_deref().filter(|_| headers == Headers::Toolkit);
    let compile = |headers: Headers| {
        let mut command = command(clang, unit, folder_of(headers));
        command.args([
            "--cuda-device-only",
            "-O3",
            "-Xclang",
            "-disable-llvm-passes",
            "-fno-discard-value-names",
        ]);
        if let Some(libdevice) = &libdevice {
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(libdevice);
        }
        command
            .args(&options.flags)
            .args(["-emit-llvm", "-c", "-MMD", "-MF"])
            .arg(&rule)
            .arg("-o")
            .arg(&bitcode);
        process::run(command.arg(&unit.input), file, cancel).map(|printed| (headers, printed))
    };

    let (headers, printed) = match (options.headers, nvidia_headers.is_some()) {
        (Some(Headers::Toolkit), false) => {
            return Err(Failure::of_file(
                file,
                format!("--headers toolkit: {}", toolkit::INSTALL_HINT),
            ));
        }
        (Some(headers), _) => compile(headers)?,
        (None, false) => compile(Headers::Builtin).map_err(with_toolkit_hint)?,
        (None, true) if memory.needs_toolkit => compile(Headers::Toolkit)?,
        (None, true) => compile(Headers::Builtin).or_else(|failure| {
            // A plain mistake should show without waiting for a second, slower compile.
            if cancel.is_set() || !failure.0.iter().any(lacks_declaration) {
                return Err(failure);
            }
            compile(Headers::Toolkit)
                .map_err(|other| std::cmp::min_by_key(failure, other, distance_from_compiling))
        })?,
    };
    memory.needs_toolkit = headers == Headers::Toolkit;
    let passes = Some(options.passes.clone().unwrap_or("default<O3>".to_owned()));
    Ok(Translated {
        compiler: Some(format!("clang {}", clang.version)),
        warnings: Diagnostic::parse_all(&printed.errors),
        headers: process::prerequisites(&rule),
        host: Some(host_pass(clang, unit, folder_of(headers), &options.flags)),
        ..Translated::of(Product::Ir { input: Input::Bitcode(bitcode), passes, library })
    })
}

fn lacks_toolkit_header(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .missing_header()
        .is_some_and(|name| TOOLKIT_HEADERS.iter().any(|start| name.starts_with(start)))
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
        |d: &Diagnostic| headers.as_ref().is_some_and(|folder| d.place.file.starts_with(folder));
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

fn with_toolkit_hint(mut failure: Failure) -> Failure {
    let names_api = |d: &Diagnostic| {
        ["'cuda", "'tex", "'surf", "'CU"].iter().any(|start| d.message.contains(start))
    };
    let needs_toolkit =
        |d: &&mut Diagnostic| d.level == Level::Error && (lacks_toolkit_header(d) || names_api(d));
    if let Some(diagnostic) = failure.0.iter_mut().find(needs_toolkit) {
        diagnostic.message +=
            &format!(" (it is not in ptxwatch's built-in headers: {})", toolkit::INSTALL_HINT);
    }
    failure
}
