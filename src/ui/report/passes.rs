//! The passes that changed some kernels' accesses, as text and as JSON.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::json::source;
use crate::base::diagnostic::Span;
use crate::base::text::{self, printable, printable_json};
use crate::model::{AccessChange, Build, Kernel, Phase, Step, Trace};

fn listed(trace: &Trace, lists_all: bool) -> impl Iterator<Item = &Step> {
    trace.steps.iter().filter(move |own| lists_all || own.changes_of_note().next().is_some())
}

/// `line 4`, `lines 4, 7` or `lib.h:9`.
fn lines<'s>(build: &Build, spans: impl Iterator<Item = &'s Span>) -> String {
    const MOST: usize = 6;
    let all = BTreeSet::from_iter(spans.map(|own| (own.file != build.file, &own.file, own.line)));
    let name = |&(is_other, file, line): &(bool, _, u32)| match is_other {
        true => Span::new(file, line, 0).short().to_string(),
        false => line.to_string(),
    };
    let names = all.iter().take(MOST).map(name).chain((all.len() > MOST).then(|| "…".to_owned()));
    let names = Vec::from_iter(names).join(", ");
    match (all.first(), all.len()) {
        (None, _) => "no line".to_owned(),
        (Some((true, ..)), _) => names,
        (_, 1) => format!("line {names}"),
        _ => format!("lines {names}"),
    }
}

/// A line for each sentence, however many places it is true of.
pub fn told(build: &Build, trace: &Trace, step: &Step) -> Vec<String> {
    let mut alike: Vec<Vec<&AccessChange>> = Vec::new();
    for change in step.changes_of_note() {
        match alike.iter_mut().find(|own| own[0].message == change.message) {
            Some(others) => others.push(change),
            None => alike.push(vec![change]),
        }
    }
    let line = |all: &Vec<&AccessChange>| {
        let places = all.iter().flat_map(|own| &own.places).map(|&own| &trace.places[own]);
        let times =
            if all.len() > 1 { format!(", in {} places", all.len()) } else { String::new() };
        format!("{}: {}{times}", lines(build, places), all[0].message)
    };
    alike.iter().map(line).collect()
}

pub fn text(build: &Build, traces: &[(&Kernel, Trace)], lists_all: bool) -> String {
    let Build { file, arch, compiler, pipeline, .. } = build;
    let mut all = vec![format!("{} · {arch} · {compiler} · {pipeline}", text::name(file))];
    for (kernel, trace) in traces {
        all.extend([String::new(), kernel.title().to_owned()]);
        for step in listed(trace, lists_all) {
            let is_plain = matches!(step.phase, Phase::Input | Phase::Ours | Phase::Assembler);
            let phase = if is_plain { String::new() } else { format!(" · {}", step.phase) };
            all.push(format!("{:>5}  {}{phase}", step.number, step.title()));
            all.extend(told(build, trace, step).iter().map(|own| format!("         {own}")));
        }
        all.extend(listed(trace, lists_all).next().is_none().then(|| {
            "  No pass changed an access. Intrinsics and inline assembly are not followed.".into()
        }));
        all.extend(trace.remarks.first().map(|_| "  Why not? LLVM's remarks:".to_owned()));
        for remark in &trace.remarks {
            all.push(format!(
                "         {}: {}",
                lines(build, remark.source.iter()),
                remark.message
            ));
        }
        all.extend(trace.parting.iter().map(|own| format!("  {}", own.message)));
    }
    printable(&(all.join("\n") + "\n"))
}

pub fn json(traces: &[(&Kernel, Trace)], lists_all: bool) -> String {
    let kernel = |(kernel, trace): &(&Kernel, Trace)| {
        let entry = |step: &Step, change: Option<&AccessChange>| {
            let places = change.iter().flat_map(|own| &own.places);
            json!({
                "number": step.number,
                "name": step.name,
                "phase": step.phase.to_string(),
                "changed": change.map_or(&[][..], |own| &own.aspects),
                "message": change.map_or("", |own| &own.message),
                "source": change.and_then(|own| trace.source_of(own)).map(source),
                "sources": Vec::from_iter(places.map(|&own| source(&trace.places[own]))),
            })
        };
        let of_step = |step: &Step| {
            let own = Vec::from_iter(step.changes_of_note().map(|own| entry(step, Some(own))));
            if own.is_empty() { vec![entry(step, None)] } else { own }
        };
        let remarks = trace
            .remarks
            .iter()
            .map(|own| json!({"source": own.source.as_ref().map(source), "message": own.message}));
        json!({
            "name": kernel.symbol,
            "display_name": kernel.display_name,
            "passes": Value::from_iter(listed(trace, lists_all).flat_map(of_step)),
            "remarks": Value::from_iter(remarks),
            "parting": trace.parting.as_ref().map(|own| {
                json!({"ours": own.passes[0], "theirs": own.passes[1], "message": own.message})
            }),
        })
    };
    let kernels = Value::from_iter(traces.iter().map(kernel));
    let all = json!({"schema": super::json::SCHEMA, "kernels": kernels});
    printable_json(&all.to_string()) + "\n"
}
