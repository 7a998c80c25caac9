//! Finding AMD's ROCm, of which only the headers are used.

use std::path::PathBuf;

pub const INSTALL_HINT: &str =
    "install ROCm's HIP headers (`apt install libamdhip64-dev`), or set ROCM_PATH to them";

/// `ROCM_PATH`, where it is set, is the only place that is looked at.
pub fn find() -> Option<PathBuf> {
    let set = std::env::var_os("ROCM_PATH").filter(|value| !value.is_empty());
    let roots = set.map_or(vec!["/opt/rocm".into(), "/usr".into()], |root| {
        Vec::from_iter(std::path::absolute(root))
    });
    roots.into_iter().find(|root| root.join("include/hip/hip_runtime.h").is_file())
}
