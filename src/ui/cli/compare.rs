//! `ptxwatch compare`.

use std::path::{Path, PathBuf};

use super::{Status, survey};
use crate::base::diagnostic::Failure;
use crate::base::text::{name, printable};
use crate::model::Options;
use crate::pipeline::Depth;
use crate::toolchain::git;
use crate::ui::report::comparison::{self, Version};
use crate::ui::report::notes_on_ptx;

/// `HEAD~1:k.cu`, unless a file has that very name.
fn at_revision(path: &Path) -> Option<(&str, &Path)> {
    let (revision, file) = path.to_str().filter(|_| !path.exists())?.split_once(':')?;
    Some((revision, Path::new(file))).filter(|_| !revision.is_empty())
}

pub fn run(paths: &[PathBuf], options: &Options) -> anyhow::Result<Status> {
    let folder = tempfile::TempDir::with_prefix("ptxwatch-")?;
    let (mut options, mut files) = (options.clone(), Vec::new());
    for (nth, path) in paths.iter().enumerate() {
        files.push(match at_revision(path) {
            Some((revision, file)) => {
                // A header that git doesn't have is taken as it is today.
                options.includes.push(file.with_file_name("."));
                let copy = git::check_out(revision, file, &folder.path().join(nth.to_string()));
                copy.map_err(|cause| Failure::of_file(path, cause))?
            }
            None => path.clone(),
        });
    }
    let (reports, is_whole) = survey::run(&files, &options, None, Depth::Severities)?;
    let mut versions = Vec::new();
    for report in &reports {
        let file = &report.build.file;
        let written = files.iter().position(|own| own == file).map_or(file, |nth| &paths[nth]);
        let prefix =
            if reports.len() > 1 { format!("{} › ", name(written)) } else { String::new() };
        for own in &report.kernels {
            versions.push(Version {
                name: format!("{prefix}{}", own.kernel.label()),
                costs: &own.costs,
            });
        }
        report.why_only_listed().iter().for_each(|why| super::complain(why));
    }
    versions.sort_by_key(Version::rank);
    if !versions.is_empty() {
        let (lines, notes) = comparison::lines(&versions);
        let all = [lines, vec![String::new()], notes, notes_on_ptx(&reports)].concat();
        super::print(&printable(&(all.join("\n") + "\n")))?;
    }
    anyhow::ensure!(!versions.is_empty() || !is_whole, "there is no kernel to compare");
    Ok(if is_whole { Status::Done } else { Status::BadInput })
}
