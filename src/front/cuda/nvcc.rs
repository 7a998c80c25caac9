//! nvcc, which gives PTX and no IR.

use std::path::Path;
use std::process::Command;

use super::{Unit, clang};
use crate::arch::Vendor;
use crate::cancel::Cancel;
use crate::diagnostic::{Diagnostic, Failure};
use crate::front::{Product, Translated, author_of_ptx};
use crate::text;
use crate::tools::clang::Clang;
use crate::tools::process;

pub fn translate(nvcc: &Path, unit: &Unit<'_>, cancel: &Cancel) -> Result<Translated, Failure> {
    let (file, options) = (&unit.request.file, &unit.request.options);
    if unit.arch.vendor() == Vendor::Amd {
        return Err(Failure::of_file(file, format!("nvcc cannot compile for {}", unit.arch)));
    }
    let (ptx, rule) = (unit.scratch.join("module.ptx"), unit.scratch.join("module.d"));
    let mut command = Command::new(nvcc);
    // A killed nvcc leaves its temporary files behind.
    command.env("TMPDIR", unit.scratch).args(["-x", "cu", "-ptx", "-Wno-deprecated-gpu-targets"]);
    command.arg(format!("-arch={}", unit.arch));
    // A debug build has its lines already, and nvcc warns if asked twice.
    command.args(
        (!options.flags.iter().any(|flag| flag == "-G" || flag == "--device-debug"))
            .then_some("-lineinfo"),
    );
    command
        .arg("-Xcompiler")
        .arg(format!("-idirafter,'{}'", unit.prelude.join("libraries").display()));
    if unit.is_hip {
        command
            .arg("-isystem")
            .arg(unit.prelude.join("hip"))
            .args(["-include", "hip/hip_runtime.h"]);
    }
    command
        .args(&unit.flags)
        .args(&options.flags)
        .args(["-MMD", "-MF"])
        .arg(&rule)
        .arg("-o")
        .arg(&ptx);
    let printed = process::run(command.arg(&unit.input), file, cancel)?;
    let ptx = text::read(&ptx)
        .map_err(|cause| Failure::of_file(file, format!("nvcc wrote no PTX: {cause}")))?;

    let toolkit = crate::tools::toolkit::Toolkit::find().and_then(|toolkit| toolkit.headers());
    let mut headers = process::prerequisites(&rule);
    let root = toolkit.as_ref().and_then(|folder| folder.canonicalize().ok());
    headers.retain(|header| {
        !root
            .as_ref()
            .is_some_and(|root| header.canonicalize().is_ok_and(|real| real.starts_with(root)))
    });
    Ok(Translated {
        compiler: Some(author_of_ptx(&ptx)),
        warnings: Diagnostic::parse_all(&printed.errors),
        headers,
        // Only clang shows the host's constants.
        host: Clang::find().map(|clang| clang::host_pass(&clang, unit, toolkit.as_deref(), &[])),
        ..Translated::of(Product::Assembly(Vendor::Nvidia, ptx))
    })
}
