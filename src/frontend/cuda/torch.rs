//! The flags that PyTorch gives an extension, for a file that includes its headers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::text;
use crate::model::Request;
use crate::toolchain::{process, python};

const HEADERS: [&str; 5] = ["torch/", "ATen/", "c10/", "pybind11/", "THC/"];
/// PyTorch defines these, and many projects undefine them again.
const STRICT_HALVES: [&str; 4] = [
    "__CUDA_NO_HALF_OPERATORS__",
    "__CUDA_NO_HALF_CONVERSIONS__",
    "__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "__CUDA_NO_HALF2_OPERATORS__",
];

#[derive(Clone, Deserialize)]
pub struct Torch {
    own: Vec<PathBuf>,
    /// Those of cuBLAS and its kin, which come with it.
    pub libraries: Vec<PathBuf>,
    #[serde(skip)]
    pub has_strict_halves: bool,
}

pub fn has_header(name: &str) -> bool {
    name == "Python.h" || HEADERS.iter().any(|start| name.starts_with(start))
}

/// Whether a script that may build `file` names the macros, which it does only to undefine them.
fn loosens_halves(file: &Path) -> bool {
    let beside = std::fs::read_dir(file.with_file_name(".")).into_iter().flatten().flatten();
    let above = file.ancestors().skip(1).map(|folder| folder.join("setup.py"));
    let mut scripts = beside
        .map(|own| own.path())
        .chain(above)
        .filter(|own| own.extension() == Some("py".as_ref()));
    scripts.any(|own| text::read(&own).is_ok_and(|text| text.contains(STRICT_HALVES[0])))
}

impl Torch {
    /// `header` is the one that the file lacks.
    pub fn find(request: &Request, header: &str, cancel: &Cancel) -> Result<Torch, Failure> {
        let file = &request.file;
        let fail = |cause: &dyn std::fmt::Display| {
            Failure::of_file(file, format!("`{header}` comes with PyTorch, and {cause}"))
        };
        let python = python::find(request.options.python.as_deref()).map_err(|own| fail(&own))?;
        let mut command = python::helper(&python, "folders.py").map_err(|own| fail(&own))?;
        // Python may load code from the current folder, and nobody has said that this one is
        // trusted.
        command.current_dir("/");
        let printed = process::run(&command, file, cancel)?.output;
        let found: Option<Torch> = serde_json::from_str(&printed).map_err(|own| fail(&own))?;
        let torch = found.ok_or_else(|| {
            fail(&format!(
                "{} has none: `pip install torch`, or name another with --python",
                python.display()
            ))
        })?;
        let file = std::path::absolute(file).unwrap_or_default();
        Ok(Torch { has_strict_halves: !loosens_halves(&file), ..torch })
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.own.iter().chain(&self.libraries)
    }

    pub fn flags(&self) -> Vec<OsString> {
        let folders = self.own.iter().flat_map(|folder| ["-isystem".into(), folder.into()]);
        let strict = STRICT_HALVES.into_iter().filter(|_| self.has_strict_halves);
        let macros = ["TORCH_EXTENSION_NAME=extension", "TORCH_API_INCLUDE_EXTENSION_H"];
        folders
            .chain(macros.into_iter().chain(strict).flat_map(|own| ["-D".into(), own.into()]))
            .collect()
    }
}
