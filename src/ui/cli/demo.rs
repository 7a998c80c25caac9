//! `ptxwatch demo`.

use include_dir::{Dir, File, include_dir};

use super::watch::{self, Screen};
use crate::model::{Options, Request};

static SAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/samples");

pub type Sample = File<'static>;

pub const MENU: &str = "Samples:
  copy       a struct copy that LLVM splits, as IR; needs no clang
  bodies     the same copy, as CUDA
  transpose  a bank conflict to fix
  reduce     two reductions, one with bank conflicts
  particles  an array of structs beside a struct of arrays
  matmul     loads that ptxas fuses
  lights     accesses that passes merge, widen and remove
  gather     costs that depend on data
  sparse     a sparse product, with its matrix given
  race       a missing barrier, and a read past a tile
  hopper     warps that copy with TMA and multiply with wgmma
  scatter    HIP: an atomic that is a loop on one chip";

/// By its file name, with or without the extension.
pub fn sample(name: &str) -> Result<Sample, String> {
    let is_named = |file: &&Sample| {
        file.path().as_os_str() == name || file.path().file_stem().is_some_and(|stem| stem == name)
    };
    SAMPLES.files().find(is_named).cloned().ok_or_else(|| {
        let names: Vec<String> =
            SAMPLES.files().map(|file| file.path().display().to_string()).collect();
        format!("the samples are {}", names.join(", "))
    })
}

pub fn run(sample: &Sample, screen: &Screen, options: Options) -> anyhow::Result<super::Status> {
    let folder = tempfile::TempDir::with_prefix("ptxwatch-demo-")?;
    let file = folder.path().join(sample.path());
    std::fs::write(&file, sample.contents())?;
    let next = if sample.path().starts_with("copy.ll") {
        "Next, a bank conflict: ptxwatch demo transpose"
    } else {
        "More samples: ptxwatch demo -h"
    };
    let outcome = watch::run(Request { file: file.clone(), options }, screen, Some(next));
    if std::fs::read(&file).is_ok_and(|now| now != sample.contents()) {
        let _ = folder.keep();
        super::complain(&format!("Your changes are kept in {}", file.display()));
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_menu_has_every_sample() {
        let names = MENU.lines().skip(1).filter_map(|line| line.split_whitespace().next());
        assert_eq!(names.flat_map(sample).count(), SAMPLES.files().count());
    }
}
