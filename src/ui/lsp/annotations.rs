//! What an editor shows without being asked: diagnostics, each line's cost, and kernels' summaries.

use std::collections::BTreeMap;

use lsp_types::{
    CodeLens, Command, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, InlayHint,
    InlayHintLabel, Location, NumberOrString, Position, Range,
};

use super::buffer::uri_of;
use super::document::{Counted, Document};
use crate::base::text::{counted, printable};
use crate::model::{Finding, Total, Unit};

fn diagnostic(range: Range, severity: DiagnosticSeverity, message: &str) -> Diagnostic {
    let (severity, source) = (Some(severity), Some("ptxwatch".to_owned()));
    Diagnostic { range, severity, source, message: printable(message), ..Diagnostic::default() }
}

/// `None` while its line is being edited.
pub fn of_finding(document: &Document, own: &Counted, finding: &Finding) -> Option<Diagnostic> {
    let (buffer, accesses) = (&document.buffer, &own.costs.accesses);
    let here = finding.source.clone().filter(|span| span.file == own.build.file);
    let range = match here.or_else(|| own.span_of(&accesses[*finding.accesses.first()?])) {
        Some(span) => own.range_of(&span, false, buffer)?,
        None => buffer.range(own.home()?, 0..usize::MAX),
    };
    let severity = match finding.is_note {
        true => DiagnosticSeverity::HINT,
        false => DiagnosticSeverity::WARNING,
    };
    let elsewhere = finding.source.iter().filter(|span| span.file != own.build.file);
    let related = elsewhere.filter_map(|span| {
        let start = Position::new(span.line.checked_sub(1)?, 0);
        let location = Location::new(uri_of(&span.file)?, Range::new(start, start));
        Some(DiagnosticRelatedInformation { location, message: "the access is here".to_owned() })
    });
    // The instances of a template have their findings on the same lines.
    let has_twin = document.kernels.iter().filter(|other| other.home() == own.home()).count() > 1;
    let kernel = if has_twin { format!("In {}: ", own.kernel().label()) } else { String::new() };
    Some(Diagnostic {
        code: Some(NumberOrString::String(finding.rule.clone())),
        related_information: Some(Vec::from_iter(related)).filter(|own| !own.is_empty()),
        ..diagnostic(range, severity, &format!("{kernel}{}\nFix: {}", finding.message, finding.fix))
    })
}

/// Of a failed build only the first error is given, since clangd has the rest.
pub fn diagnostics(document: &Document) -> Vec<Diagnostic> {
    let errors = document.errors.iter().map(|error| {
        let is_here = error.span.file == document.path;
        let line = if is_here { error.span.line.saturating_sub(1) } else { 0 };
        let place = if is_here { String::new() } else { format!("{}: ", error.span) };
        let message = format!("No new costs: {place}{}", error.message);
        diagnostic(document.buffer.range(line, 0..usize::MAX), DiagnosticSeverity::ERROR, &message)
    });
    let findings = document.kernels.iter().flat_map(|own| {
        own.costs.findings.iter().filter_map(move |finding| of_finding(document, own, finding))
    });
    errors.chain(findings).collect()
}

/// The floor, its bound, the occupancy and the warnings, as over the screen's panes.
fn summary(own: &Counted) -> String {
    let costs = &own.costs;
    let warnings = costs.findings.iter().filter(|own| !own.is_note).count() as u64;
    let state = match warnings {
        _ if !costs.is_analysed() => "not all analysed".to_owned(),
        0 => "no warning".to_owned(),
        count => counted(count, "warning"),
    };
    printable(&format!("{}: {} · {state}", own.kernel().label(), costs.time.headline()))
}

pub fn lenses(document: &Document) -> Vec<CodeLens> {
    let lens = |own: &Counted| {
        let command = Some(Command::new(summary(own), String::new(), None));
        Some(CodeLens { range: document.buffer.range(own.home()?, 0..0), command, data: None })
    };
    document.kernels.iter().filter_map(lens).collect()
}

/// `32 wavefronts, 32× ideal`, for the mean request of a line.
fn cost_of_line(own: &Counted, total: &Total) -> String {
    let cost = total.unit.after(own.costs.each_request(total).0);
    match total.waste() {
        waste @ 1.05.. => {
            let sign = if total.cost.low == total.cost.high { "" } else { "≥" };
            format!("{cost}, {sign}{waste:.0$}× ideal", usize::from(waste < 9.95))
        }
        _ => cost,
    }
}

/// `with_summaries` is for a client that has no lenses to show them in.
pub fn hints(document: &Document, range: Range, with_summaries: bool) -> Vec<InlayHint> {
    // Of the kernels that share a line, the one with the most waste there is shown.
    let mut worst: BTreeMap<(u32, Unit), (f64, String)> = BTreeMap::new();
    for own in &document.kernels {
        let mut sums: BTreeMap<(u32, Unit), Total> = BTreeMap::new();
        for total in &own.costs.by_instruction {
            let span = own.span_of(&own.costs.accesses[total.accesses[0]]);
            let Some(line) = span.and_then(|span| own.line_of(&span)) else { continue };
            let sum = sums.entry((line, total.unit));
            sum.and_modify(|sum| sum.include(total)).or_insert_with(|| total.clone());
        }
        let guess = if own.costs.time.is_guessed { " (guessed launch)" } else { "" };
        for (key, total) in sums {
            if worst.get(&key).is_none_or(|(waste, _)| *waste < total.waste()) {
                worst.insert(key, (total.waste(), cost_of_line(own, &total) + guess));
            }
        }
    }
    let mut labels: BTreeMap<u32, Vec<String>> = BTreeMap::new();
    for own in document.kernels.iter().filter(|_| with_summaries) {
        own.home().into_iter().for_each(|line| labels.entry(line).or_default().push(summary(own)));
    }
    worst.into_iter().for_each(|((line, _), own)| labels.entry(line).or_default().push(own.1));
    let hint = |(line, parts): (u32, Vec<String>)| InlayHint {
        position: document.buffer.end_of(line),
        label: InlayHintLabel::String(parts.join(" · ")),
        padding_left: Some(true),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_right: None,
        data: None,
    };
    let asked = range.start.line..=range.end.line;
    labels.into_iter().filter(|(line, _)| asked.contains(line)).map(hint).collect()
}
