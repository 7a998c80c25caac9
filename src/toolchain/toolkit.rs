//! Finding NVIDIA's CUDA toolkit.

use std::env;
use std::path::{Path, PathBuf};

use super::search;

pub const INSTALL_HINT: &str = "install NVIDIA's toolkit (`pip install nvidia-cuda-nvcc \
    nvidia-cuda-cccl nvidia-cuda-nvdisasm`), or set CUDA_PATH to one";

/// Where pip puts NVIDIA's wheels, below a Python installation.
const WHEELS: &str = "lib/python3*/*-packages/nvidia/cu[0-9]*";

#[derive(Clone)]
pub struct Toolkit {
    pub root: PathBuf,
}

/// The paths below `folder` that match, the last in order first.
fn below(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    let mut paths: Vec<PathBuf> = glob::glob(&pattern).into_iter().flatten().flatten().collect();
    paths.reverse();
    paths
}

fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.to_owned())
}

impl Toolkit {
    /// `CUDA_PATH`, where it is set, is the only place that is looked at.
    pub fn find() -> Option<Toolkit> {
        let variable =
            |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(root) = variable("CUDA_PATH") {
            return Toolkit::at(std::path::absolute(root).ok()?);
        }
        let nvcc = search::find("nvcc").and_then(|nvcc| prefix_of(&nvcc.canonicalize().ok()?));
        let usual = [variable("CUDA_HOME"), nvcc, variable("CONDA_PREFIX")].into_iter().flatten();
        let system = ["usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "usr/lib/cuda"];
        let system = system.into_iter().flat_map(|pattern| below("/".as_ref(), pattern));

        let home = env::home_dir().unwrap_or_default();
        let python = search::find("python3").and_then(|python| prefix_of(&python));
        let pythons =
            [variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), python, Some(home.join(".local"))];
        let pythons = pythons
            .into_iter()
            .flatten()
            .chain(["/usr/local".into()])
            .chain(below(&home, ".pyenv/versions/*"));
        let libraries = search::folders("PYTHONPATH");
        let wheels = libraries.into_iter().flat_map(|folder| below(&folder, "nvidia/cu[0-9]*"));
        let wheels = wheels.chain(pythons.flat_map(|prefix| below(&prefix, WHEELS)));
        // A relative root would be in the current folder, which may be a stranger's.
        usual.chain(system).chain(wheels).filter(|root| root.is_absolute()).find_map(Toolkit::at)
    }

    /// A folder with only the runtime's headers, as PyTorch's wheels bring, is no toolkit.
    fn at(root: PathBuf) -> Option<Toolkit> {
        root.join("bin/ptxas").is_file().then_some(Toolkit { root })
    }

    /// One of the toolkit's programs, or else one on `PATH`.
    pub fn program(name: &str) -> Option<PathBuf> {
        let own = Toolkit::find().map(|toolkit| toolkit.root.join("bin").join(name));
        own.filter(|path| path.is_file()).or_else(|| search::find(name))
    }

    /// The folder of the runtime's headers.
    pub fn headers(&self) -> Option<PathBuf> {
        let folders = ["include", "targets/*/include"]
            .into_iter()
            .flat_map(|pattern| below(&self.root, pattern));
        folders.into_iter().find(|folder| folder.join("cuda_runtime.h").is_file())
    }

    pub fn libdevice(&self) -> Option<PathBuf> {
        below(&self.root, "nvvm/libdevice/libdevice.*.bc").into_iter().next()
    }
}
