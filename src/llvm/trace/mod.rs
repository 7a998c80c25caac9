//! A kernel after each of LLVM's passes.
//!
//! The C API cannot stop between passes, but LLVM's own options print the module after each. That
//! goes to a file in place of the standard error, and each module in it is parsed again.

mod dumps;
mod machine_ir;
mod recorder;
mod touches;

use std::fs::File;
use std::io::{self, BufReader, Seek};

use super::bindings::{Value, set_options};
use super::job::{Job, Part, Traced, Tracing};
use super::pipeline::{Prepared, prepare};
use super::{passes, tags};
use crate::base::diagnostic::Failure;
use crate::model::Phase;
use recorder::Recorder;

const REMARKS: &str = "-pass-remarks-missed=^(inline|loop-unroll|licm|regalloc)$";

pub fn run(job: &Job, tracing: &Tracing) -> Result<Traced, Failure> {
    match tracing.part {
        Part::Optimizer => of_optimizer(job, tracing),
        Part::Lowering => of_lowering(job, tracing),
    }
}

/// What `work` prints on the standard error.
fn printed_by(
    job: &Job,
    work: impl FnOnce() -> Result<(), Failure>,
) -> Result<BufReader<File>, Failure> {
    let divert = || -> io::Result<_> {
        let (mut file, own) = (tempfile::tempfile()?, rustix::io::dup(io::stderr())?);
        rustix::stdio::dup2_stderr(&file)?;
        let outcome = work();
        rustix::stdio::dup2_stderr(own)?;
        file.rewind()?;
        Ok(outcome.map(|()| BufReader::new(file)))
    };
    let fail = |cause| Failure::of_file(&job.file, format!("cannot keep LLVM's output: {cause}"));
    divert().map_err(fail)?
}

/// The whole module is printed after each pass, so it is made as small as it can be.
fn leave_out(
    job: &Job,
    Prepared { module, machine, .. }: &mut Prepared,
    is_spare: impl Fn(&Value<'_>) -> bool,
) -> Result<(), Failure> {
    module.definitions().filter(is_spare).for_each(Value::internalize);
    machine.run_passes(module, "globaldce").map_err(|cause| Failure::of_file(&job.file, cause))
}

fn of_optimizer(job: &Job, tracing: &Tracing) -> Result<Traced, Failure> {
    // LLVM reads this list once.
    set_options([&*format!("-filter-print-funcs={}", tracing.symbols.join(","))]);
    let is_other = |own: &Value<'_>| own.is_kernel() && !tracing.symbols.contains(&own.name());
    let start = |is_alone: bool| {
        let mut prepared = prepare(job)?;
        if is_alone {
            leave_out(job, &mut prepared, is_other)?;
        }
        Ok::<_, Failure>(prepared)
    };
    let outcome = |is_alone: bool| {
        let mut prepared = start(is_alone)?;
        prepared.optimize(job)?;
        prepared.module.strip_debug_info();
        let own = prepared.module.definitions().filter(|own| tracing.symbols.contains(&own.name()));
        Ok::<_, Failure>(Vec::from_iter(own.map(|own| recorder::unnumbered(&own.text()))))
    };
    let mut prepared = start(false)?;
    // Which functions there are may change what is inlined.
    if prepared.module.definitions().any(|own| is_other(&own)) && outcome(true)? == outcome(false)?
    {
        prepared = start(true)?;
    }
    let mut recorder = Recorder::new(job, tracing, prepared.arch.vendor());
    recorder.take_ir("input", Phase::Input, &prepared.module.print())?;
    set_options(["-print-changed", "-print-before-changed", "-print-module-scope", REMARKS]);
    recorder.read(printed_by(job, || prepared.optimize(job))?, Phase::Optimizer)?;
    recorder.take_unseen(&prepared.module.print())?;
    Ok(recorder.finish())
}

fn of_lowering(job: &Job, tracing: &Tracing) -> Result<Traced, Failure> {
    let mut prepared = prepare(job)?;
    prepared.optimize(job)?;
    leave_out(job, &mut prepared, |own| !tracing.symbols.contains(&own.name()))?;
    let mut recorder = Recorder::new(job, tracing, prepared.arch.vendor());
    recorder.take_ir("input", Phase::Input, &prepared.module.print())?;
    prepared.module.rewrite(passes::uniform_loads::legalize);
    recorder.take_ir("ptxwatch-uniform-loads", Phase::Ours, &prepared.module.print())?;
    prepared.vectorize(job)?;
    recorder.take_ir("ptxwatch-copy-vectorizer", Phase::Ours, &prepared.module.print())?;

    let printed = prepared.print(&job.file);
    let Prepared { module, machine, .. } = &mut prepared;
    tags::locate(module, tags::TAG, &printed.functions);
    recorder.expect_tags(printed.sources);
    set_options(["-print-after-all", "-print-module-scope", REMARKS]);
    let emit = || machine.emit(module).map(drop).map_err(|own| Failure::of_file(&job.file, own));
    recorder.read(printed_by(job, emit)?, Phase::BackEnd)?;
    Ok(recorder.finish())
}
