//! `ptxwatch demo`.

use include_dir::{Dir, File, include_dir};

use super::watch::{self, Screen};
use crate::request::{Options, Request};

static SAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/samples");

pub type Sample = File<'static>;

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
    let outcome = watch::run(Request { file: file.clone(), options }, screen);
    if std::fs::read(&file).is_ok_and(|now| now != sample.contents()) {
        let _ = folder.keep();
        super::complain(&format!("Your changes are kept in {}", file.display()));
    }
    outcome
}
