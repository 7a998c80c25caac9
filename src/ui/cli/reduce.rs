//! `ptxwatch reduce`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use signal_hook::consts::SIGINT;

use super::survey;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::text::{counted, printable_code};
use crate::model::Request;
use crate::pipeline::{Inspector, Reducer};

pub fn run(request: &Request, rule: &str) -> anyhow::Result<()> {
    let (cancel, has_result) = (Cancel::default(), Arc::new(AtomicBool::new(false)));
    let (to_stop, may_stop) = (cancel.clone(), has_result.clone());
    // The first Ctrl-C keeps what has been reached, and a second ends the program as ever.
    super::clear_up_on_signal_unless(move |signal| {
        let is_kept = signal == SIGINT && may_stop.swap(false, Ordering::Relaxed);
        is_kept.then(|| to_stop.set()).is_some()
    })?;
    let mut inspector = Inspector::default();
    let (report, products) =
        survey::inspect(&mut inspector, request, None, &ProgressBar::hidden())?;
    super::warn(&report.build.warnings);
    let findings = report
        .kernels
        .iter()
        .flat_map(|own| own.costs.findings.iter().map(move |finding| (own, finding)));
    let first =
        findings.clone().filter(|(_, own)| own.rule == rule).min_by_key(|(_, own)| own.is_note);
    let Some((own, _)) = first else {
        let others = Vec::from_iter(BTreeSet::from_iter(findings.map(|(_, own)| &*own.rule)));
        let others = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
        let cause = format!("no kernel has the finding `{rule}`; the file has {others}");
        return Err(Failure::of_file(&request.file, cause).into());
    };

    let mut reducer =
        Reducer::new(&mut inspector, (&products, own.index, &own.costs), rule, &cancel)?;
    has_result.store(true, Ordering::Relaxed);
    let lines = counted(reducer.as_test().lines().count() as u64, "line");
    super::complain(&format!(
        "Reducing {}, from {lines}. Ctrl-C prints the best so far.",
        own.kernel.label()
    ));
    let bar = ProgressBar::new_spinner();
    reducer
        .run(&|tries, lines| bar.set_message(format!("{lines} lines of IR after {tries} tries")));
    bar.finish_and_clear();
    let test = reducer.as_test();
    let outcome = if cancel.is_set() { "Stopped at" } else { "Reduced to" };
    super::complain(&format!("{outcome} {}.", counted(test.lines().count() as u64, "line")));
    super::print(&printable_code(&test))
}
