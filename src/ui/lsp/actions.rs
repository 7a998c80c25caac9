//! Checked patches as code actions.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use lsp_types::{Range, TextEdit};
use serde_json::{Map, Value, json};
use similar::DiffTag;

use super::annotations;
use super::buffer::{Buffer, differences, lines_of, uri_of};
use super::document::{Counted, Document};
use crate::base::text::{self, printable};
use crate::model::Patch;
use crate::pipeline::applied;

/// Whole lines are replaced, so the file's own encoding and line ends don't matter.
fn edits(buffer: &Buffer, new: &[String]) -> Vec<TextEdit> {
    let all = differences(&buffer.lines, new).into_iter().map(|own| own.as_tag_tuple());
    let edit = |(tag, from, to): (DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)| {
        let (start, text) = (buffer.position(from.start as u32, 0), new[to].join(buffer.line_end));
        let (end, text) = match tag {
            DiffTag::Equal => return None,
            DiffTag::Replace => (buffer.end_of(from.end as u32 - 1), text),
            DiffTag::Insert => (start, text + buffer.line_end),
            DiffTag::Delete => (buffer.position(from.end as u32, 0), text),
        };
        Some(TextEdit::new(Range::new(start, end), text))
    };
    all.filter_map(edit).collect()
}

/// `None` if the editor has changes to the file that the patch was not checked with.
fn of_file(file: &Path, patch: &Patch, open: Option<&Buffer>, main: &Buffer) -> Option<Value> {
    let old = text::read_bytes(file).ok()?;
    let saved = Buffer::new(uri_of(file)?, 0, &text::decode(&old), main.units);
    let buffer = open.unwrap_or(&saved);
    let new = lines_of(&text::decode(&applied(&old, file, &patch.edits)?));
    let document = json!({"uri": buffer.uri, "version": open.map(|own| own.version)});
    let edits = edits(buffer, &new);
    let loses_letters = edits.iter().any(|own| own.new_text.contains(char::REPLACEMENT_CHARACTER));
    (buffer.holds(&text::decode(&old)) && !loses_letters)
        .then(|| json!({"textDocument": document, "edits": edits}))
}

fn workspace_edit(
    patch: &Patch,
    main: &Document,
    documents: &HashMap<PathBuf, Document>,
    is_versioned: bool,
) -> Option<Value> {
    let files = BTreeSet::from_iter(patch.edits.iter().map(|own| &own.file));
    let change = |file: &PathBuf| {
        let real = file.canonicalize().ok()?;
        let is_it = |own: &&Document| own.path.canonicalize().is_ok_and(|own| own == real);
        let open = [main].into_iter().chain(documents.values()).find(is_it);
        of_file(file, patch, open.map(|own| &own.buffer), &main.buffer)
    };
    let changes = files.into_iter().map(change).collect::<Option<Vec<Value>>>()?;
    if is_versioned {
        return Some(json!({"documentChanges": changes}));
    }
    let by_uri = changes
        .iter()
        .map(|own| Some((own["textDocument"]["uri"].as_str()?.to_owned(), own["edits"].clone())));
    Some(json!({"changes": by_uri.collect::<Option<Map<_, _>>>()?}))
}

pub fn at(
    document: &Document,
    range: Range,
    documents: &HashMap<PathBuf, Document>,
    is_versioned: bool,
) -> Vec<Value> {
    let is_fresh = |own: &&Counted| document.is_current(own) && own.is_of(&document.buffer);
    let findings = (document.kernels.iter().filter(is_fresh))
        .flat_map(|own| own.costs.findings.iter().map(move |finding| (own, finding)));
    let actions = findings.filter_map(|(own, finding)| {
        let (patch, diagnostic) =
            (finding.patch.as_ref()?, annotations::of_finding(document, own, finding)?);
        (range.start.line..=range.end.line).contains(&diagnostic.range.start.line).then_some(())?;
        let promise = String::from_iter(patch.promise.iter().map(|own| format!(". {own}")));
        Some(json!({
            "title": printable(&format!("Fix {}: {}{promise}", finding.rule, patch.effect)),
            "kind": lsp_types::CodeActionKind::QUICKFIX,
            "diagnostics": [diagnostic],
            "isPreferred": patch.promise.is_none(),
            "edit": workspace_edit(patch, document, documents, is_versioned)?,
        }))
    });
    actions.collect()
}
