//! `ptxwatch report`.

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::diagnostic::Failure;
use crate::inspect::{Compiled, Inspector};
use crate::launch::LaunchFlags;
use crate::measure::{Effort, Watch};
use crate::report::{self, Format, KernelReport};
use crate::request::Request;

pub fn run(request: &Request, format: Format) -> anyhow::Result<()> {
    let (mut inspector, cancel) = (Inspector::default(), Cancel::default());
    let translated = inspector.translate(request, &cancel)?;
    let (compiled, launches) = rayon::join(
        || inspector.compile(request, &translated, request.pipeline(), &cancel),
        || translated.launches(&cancel),
    );
    let compiled = compiled?;
    let twin = compiled
        .build
        .has_twin
        .then(|| inspector.compile(request, &translated, request.pipeline().other(), &cancel))
        .transpose()?;
    inspector.try_remedies(request, &compiled, &cancel);
    super::warn(&compiled.build.warnings);

    let effort = if request.options.all_warps { Effort::AllWarps } else { Effort::Sampled };
    let bar = if effort == Effort::AllWarps { ProgressBar::new(0) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template(
        "{wide_bar} {human_pos} of {human_len} warps, {eta} left",
    )?);
    let costs = |compiled: &Compiled, kernel: usize| {
        let plan =
            compiled.plan(kernel, &compiled.late(kernel, LaunchFlags::default(), &launches))?;
        bar.inc_length(plan.launch.warps());
        Ok::<_, Failure>(compiled.costs(
            kernel,
            &plan,
            effort,
            Watch { cancel: &cancel, progress: &|warps| bar.inc(warps) },
        ))
    };
    let of_kernel = |&kernel: &usize| {
        let twin = twin.as_ref().map(|twin| costs(twin, kernel)).transpose()?;
        let own = costs(&compiled, kernel)?;
        let costs =
            twin.as_ref().map(|twin| compiled.beside_twin(kernel, &own, twin)).unwrap_or(own);
        Ok(KernelReport { kernel: &compiled.build.kernels[kernel], costs, twin })
    };
    let kernels: Vec<Result<_, Failure>> = compiled.selected.par_iter().map(of_kernel).collect();
    bar.finish_and_clear();
    super::print(&report::render(
        format,
        &compiled.build,
        &kernels.into_iter().collect::<Result<Vec<_>, _>>()?,
    ))
}
