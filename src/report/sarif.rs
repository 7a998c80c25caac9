//! SARIF 2.1.0.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::Verdict;

/// Relative where it can be, since code scanning resolves paths from the repository's root.
fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let within = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    let path: PathBuf =
        within.unwrap_or(path).components().filter(|part| *part != Component::CurDir).collect();
    format!(
        "{}{}",
        if path.is_absolute() { "file://" } else { "" },
        percent_encode(path.as_os_str().as_bytes(), ESCAPED)
    )
}

fn result(Verdict { id, severity, place, kernel, message, fix }: &Verdict) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri(&place.file)}});
    for (key, number) in [("startLine", place.line), ("startColumn", place.column)]
        .into_iter()
        .take_while(|&(_, number)| number > 0)
    {
        location["region"][key] = number.into();
    }
    // In SARIF's messages brackets make links, and braces stand for arguments.
    let text = format!("{message} {fix}")
        .trim_end()
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({
        "ruleId": id,
        "level": severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location, "logicalLocations": [{"fullyQualifiedName": kernel, "kind": "function"}]}],
    })
}

pub fn render(verdicts: &[Verdict]) -> String {
    let rules = BTreeSet::from_iter(verdicts.iter().map(|verdict| (&verdict.id, verdict.severity)));
    let rules = Vec::from_iter(
        rules
            .into_iter()
            .map(|(id, level)| json!({"id": id, "defaultConfiguration": {"level": level}})),
    );
    let driver = json!({"name": "ptxwatch", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": Vec::from_iter(verdicts.iter().map(result))}],
    });
    format!("{log:#}\n")
}
