//! The source lines of IR that another compiler printed, which our LLVM may be too old to parse.
//!
//! Each function gives the lines that are no noise, with their chains of calls, innermost first.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::diagnostic::Span;

/// Longer than any real chain. It also ends one that runs in a circle.
const LONGEST_CHAIN: usize = 64;

/// The definitions of the form `!4 = …` or `#loc4 = …`.
fn definitions<'t>(text: &'t str, start: &str) -> HashMap<&'t str, &'t str> {
    text.lines()
        .filter(|line| line.starts_with(start))
        .filter_map(|own| own.split_once(" = "))
        .collect()
}

fn field<'t>(node: &'t str, name: &str) -> Option<&'t str> {
    let rest = node.split_once(&format!("{name}: "))?.1;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([',', ')']).next(),
    }
}

pub fn of_llvm(text: &str) -> Vec<(u32, Vec<Span>)> {
    let nodes = definitions(text, "!");
    let linked = |node: &str, name: &str| nodes.get(field(node, name)?).copied();
    let span = |node: &str| {
        let file = linked(node, "file").or_else(|| linked(linked(node, "scope")?, "file"))?;
        let number = |name: &str| field(node, name).and_then(|own| own.parse().ok()).unwrap_or(0);
        let path = Path::new(field(file, "directory")?).join(field(file, "filename")?);
        Some(Span::new(path, number("line"), number("column")))
    };
    let is_noise = |line: &str| {
        line.is_empty()
            || ["!", ";", "attributes", "declare", "source_", "target "]
                .iter()
                .any(|own| line.starts_with(own))
    };
    let chain = |line: &str| {
        let name = line.rsplit_once("!dbg ").and_then(|(_, rest)| rest.split([' ', ',']).next());
        let first = name.and_then(|name| nodes.get(name).copied());
        let chain = std::iter::successors(first, |node| linked(node, "inlinedAt"));
        chain.take(LONGEST_CHAIN).filter_map(span).collect()
    };
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| !is_noise(line))
        .map(|(nth, line)| (nth, chain(line)))
        .collect()
}

fn expand(place: &str, places: &HashMap<&str, &str>, depth: usize, chain: &mut Vec<Span>) {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""([^"]*)":(\d+):(\d+)|#loc\d*"#).expect("the pattern is valid")
    });
    for found in PART.captures_iter(place).filter(|_| depth < LONGEST_CHAIN) {
        let number = |nth: usize| found[nth].parse().unwrap_or(0);
        match places.get(&found[0]) {
            Some(named) if chain.len() < LONGEST_CHAIN => expand(named, places, depth + 1, chain),
            _ => chain
                .extend(found.get(1).map(|file| Span::new(file.as_str(), number(2), number(3)))),
        }
    }
}

pub fn of_mlir(text: &str) -> Vec<(u32, Vec<Span>)> {
    let places = definitions(text, "#loc");
    let chain = |line: &str| {
        let mut chain = Vec::new();
        expand(line.rsplit_once(" loc(").map_or("", |own| own.1), &places, 0, &mut chain);
        chain
    };
    let code =
        (1..).zip(text.lines()).filter(|(_, own)| !own.is_empty() && !own.starts_with("#loc"));
    code.map(|(nth, line)| (nth, chain(line))).collect()
}

/// As a line is shown.
pub fn without_places(line: &str) -> String {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r",? !dbg !\d+| loc\((?:[^()]|\([^()]*\))*\)").expect("the pattern is valid")
    });
    PLACE.replace_all(line, "").into_owned()
}
