//! Inspects files and folders to the end, on all cores, for `report` and `check`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::analysis::measure::Effort;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::progress;
use crate::frontend::Language;
use crate::model::{LaunchFlags, Options, Request, Variant};
use crate::pipeline::{Adviser, Depth, Inspector, Order, Products, Progress};
use crate::ui::report::baseline::Baseline;
use crate::ui::report::{FileReport, KernelReport};

fn is_gpu_code(file: &Path) -> bool {
    Language::of_file(file).is_some_and(|language| (language.is_taken_from_folder)(file))
}

fn files_of(path: &Path) -> Vec<Result<PathBuf, Failure>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let found =
        WalkDir::new(path).sort_by_file_name().into_iter().filter_map(|entry| match entry {
            Ok(entry) => {
                (!entry.path().is_dir() && is_gpu_code(entry.path())).then(|| Ok(entry.into_path()))
            }
            Err(cause) => Some(Err(Failure::of_file(path, cause))),
        });
    Some(Vec::from_iter(found))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| vec![Err(Failure::of_file(path, "this folder holds no GPU code"))])
}

fn progress_bar(is_shown: bool, length: usize, noun: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!(
        "{{wide_bar}} {{human_pos}} of {{human_len}} {noun}, {{eta}} left"
    ));
    let bar = if is_shown { ProgressBar::new(length as u64) } else { ProgressBar::hidden() };
    bar.with_style(style.expect("the template is valid"))
}

/// Names a slow step on a terminal, for as long as it lasts.
fn spinner(is_shown: bool) -> ProgressBar {
    let step = |_: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = out.write_str(progress::current().unwrap_or_default());
    };
    let style = ProgressStyle::with_template("{step}").expect("the template is valid");
    let bar = if is_shown { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    bar.set_style(style.with_key("step", step));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// The files that could be inspected, and whether that is all of them. The rest are complained of.
/// With a `baseline`, each is costed as it was there too.
pub fn run(
    paths: &[PathBuf],
    options: &Options,
    baseline: Option<&Baseline>,
    depth: Depth,
) -> anyhow::Result<(Vec<FileReport>, bool)> {
    super::clear_up_on_signal()?;
    let files = Vec::from_iter(paths.iter().flat_map(|path| files_of(path)));
    let of_files = progress_bar(files.len() > 1, files.len(), "files");
    let of_warps = progress_bar(files.len() == 1 && options.all_warps, 0, "warps");
    let of_steps = spinner(files.len() == 1 && !options.all_warps);
    let inspect_file = |inspector: &mut Inspector, file: Result<PathBuf, Failure>| {
        let report = file.and_then(|file| {
            let (request, cancel) = (Request { file, options: options.clone() }, Cancel::default());
            let (mut report, products) = inspect(inspector, &request, baseline, &of_warps)?;
            let built = (products.main(), &products.launches[..]);
            advise(&mut Adviser::new(inspector, &request, built, depth, &cancel), &mut report);
            Ok(report)
        });
        of_files.inc(1);
        report
    };
    let outcomes: Vec<_> =
        files.into_par_iter().map_init(Inspector::default, inspect_file).collect();
    [of_files, of_warps, of_steps].iter().for_each(ProgressBar::finish_and_clear);
    for outcome in &outcomes {
        match outcome {
            Ok(report) => super::warn(&report.build.warnings),
            Err(failure) => super::complain(&failure.to_string()),
        }
    }
    let is_whole = outcomes.iter().all(Result::is_ok);
    Ok((outcomes.into_iter().flatten().collect(), is_whole))
}

/// In the order of the kernels, so that the budget always reaches the same ones.
pub fn advise(adviser: &mut Adviser<'_>, report: &mut FileReport) {
    for own in &mut report.kernels {
        own.costs = adviser.advise(own.index, &LaunchFlags::default(), &own.costs);
    }
}

pub fn inspect(
    inspector: &mut Inspector,
    request: &Request,
    baseline: Option<&Baseline>,
    bar: &ProgressBar,
) -> Result<(FileReport, Products), Failure> {
    let asked = request.options.pipeline();
    let pipeline = baseline.map_or(asked, |baseline| baseline.pipeline(&request.file, asked));
    let order = Order { variant: Variant::of(pipeline), ..Order::new(request) };
    let products = inspector.run(&order, &Cancel::default())?;
    let compiled = products.main();

    let effort = if request.options.all_warps { Effort::AllWarps } else { Effort::Sampled };
    let show = |progress: Progress| match progress {
        Progress::Planned(warps) => bar.inc_length(warps),
        Progress::Ran { more, .. } => bar.inc(more),
    };
    let with_twin =
        |kernel: usize, flags: LaunchFlags| products.costs(kernel, &flags, effort, &show);
    let of_kernel = |&index: &usize| {
        let (costs, twin) = with_twin(index, LaunchFlags::default())?;
        let kernel = compiled.build.kernels[index].clone();
        let launch = baseline.and_then(|own| own.launch(&compiled.build, &kernel, &costs));
        // The comparison allows for a launch that today's code refuses.
        let as_in_baseline = launch.and_then(|launch| Some(with_twin(index, launch).ok()?.0));
        Ok(KernelReport {
            index,
            kernel,
            costs,
            twin,
            as_in_baseline,
            why_ptx: compiled.why_ptx(index),
        })
    };
    let (counted, listed): (Vec<usize>, Vec<usize>) =
        compiled.selected.iter().partition(|&&index| compiled.build.has_code_of(index));
    let kernels: Vec<Result<_, Failure>> = counted.par_iter().map(of_kernel).collect();
    let report = FileReport {
        build: compiled.build.clone(),
        listed: listed.into_iter().map(|index| compiled.build.kernels[index].clone()).collect(),
        kernels: kernels.into_iter().collect::<Result<_, _>>()?,
    };
    Ok((report, products))
}
