//! nvcc, which gives PTX and no IR.

use std::ffi::OsString;
use std::path::{Path, PathBuf, absolute};

use super::flags::macros_of_nvcc;
use super::{Unit, clang};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::base::text;
use crate::frontend::assembly::author_of_ptx;
use crate::frontend::{Product, Translated, input};
use crate::target::{Isa, Vendor};
use crate::toolchain::clang::Clang;
use crate::toolchain::toolkit::Toolkit;
use crate::toolchain::{Invocation, Tool, process};

/// These hold flags or folders of the user's too.
const FLAG_VARIABLES: [&str; 5] =
    ["CPATH", "CPLUS_INCLUDE_PATH", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN"];

pub fn translate(nvcc: &Path, unit: &Unit<'_>, cancel: &Cancel) -> Result<Translated, Failure> {
    let file = &unit.request.file;
    if unit.arch.vendor() == Vendor::Amd {
        return Err(Failure::of_file(file, format!("nvcc cannot compile for {}", unit.arch)));
    }
    let (ptx, rule) = (unit.scratch.join("module.ptx"), unit.scratch.join("module.d"));
    let invocation = invocation(nvcc, unit, &ptx, &rule)?;
    let printed = process::run(&invocation, file, cancel)?;
    let ptx = text::read(&ptx)
        .map_err(|cause| Failure::of_file(file, format!("nvcc wrote no PTX: {cause}")))?;

    let toolkit = Toolkit::find().and_then(|toolkit| toolkit.headers());
    let mut headers = process::prerequisites(&rule);
    let root = toolkit.as_ref().and_then(|folder| folder.canonicalize().ok());
    headers.retain(|header| {
        !root
            .as_ref()
            .is_some_and(|root| header.canonicalize().is_ok_and(|real| real.starts_with(root)))
    });
    // Only clang shows the host's constants.
    let host = Clang::find().map(|clang| clang::host_pass(&clang, unit, toolkit.as_deref(), &[]));
    Ok(Translated {
        compiler: Some(author_of_ptx(&ptx)),
        warnings: Diagnostic::parse_all(&printed.errors),
        headers,
        host: host.transpose()?,
        ..Translated::of(Product::Assembly(Isa::Ptx, ptx.into()))
    })
}

fn invocation(
    nvcc: &Path,
    unit: &Unit<'_>,
    ptx: &Path,
    rule: &Path,
) -> Result<Invocation, Failure> {
    let (file, options) = (&unit.request.file, &unit.request.options);
    let fail = |cause| Failure::of_file(file, format!("cannot write nvcc's input: {cause}"));
    let mut nvcc = Invocation::new(Tool::Nvcc, nvcc);
    nvcc.temporary_dir(unit.scratch);
    // It looks for its own first header in the current folder. The user's flags may name files
    // there.
    let is_set = |variable: &&str| std::env::var_os(variable).is_some();
    if options.flags.is_empty() && !FLAG_VARIABLES.iter().any(is_set) {
        nvcc.current_dir(unit.scratch);
    }
    nvcc.args(["-x", "cu", "-ptx", "-Wno-deprecated-gpu-targets"]);
    nvcc.arg(format!("-arch={}", unit.arch)).args(unit.standard());
    // clang takes these unasked, and a file should open in both.
    nvcc.args(["--expt-relaxed-constexpr", "--extended-lambda"]);
    // A debug build has its lines already, and nvcc warns if asked twice.
    if !options.flags.iter().any(|flag| flag == "-G" || flag == "--device-debug") {
        nvcc.arg("-lineinfo");
    }

    let input = match &unit.mender.edited[..] {
        [] => unit.input(Tool::Nvcc, &absolute(file).map_err(fail)?)?,
        edited => input::copied(edited, &unit.instances, unit.scratch)?,
    };
    let mut flags = input.flags;
    let mut add = |flag: &str, value: OsString| flags.extend([flag.into(), value]);
    if unit.is_hip {
        add("-isystem", unit.prelude.join("hip").into());
        nvcc.args(["-include", "hip/hip_runtime.h"]);
    }
    // nvcc's own list of headers garbles a name with a quote in it.
    add("-MF", rule.into());
    flags.push("-MMD".into());
    let mut given = options.clone();
    let folders = |list: &PathBuf| match list.to_str().filter(|_| !list.is_dir()) {
        Some(list) => list.split(',').map(PathBuf::from).collect(),
        None => vec![list.clone()],
    };
    given.includes = options.includes.iter().flat_map(folders).flat_map(absolute).collect();
    given.defines = options.defines.iter().flat_map(|list| macros_of_nvcc(list)).collect();
    flags.extend(given.preprocessor_flags(&unit.project_flags()));
    nvcc.preprocessor_flags(&unit.scratch.join("flags"), &flags).map_err(fail)?;
    nvcc.verbatim(&options.flags).arg("-o").arg(ptx).input(&input.path);
    Ok(nvcc)
}
