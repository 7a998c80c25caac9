//! The macros that a project's build scripts define. The scripts are only read.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;

/// How many folders above the file are looked in.
const LEVELS: usize = 4;

#[derive(Clone, PartialEq)]
pub struct Macro {
    pub name: String,
    /// As `-D` takes it.
    pub definition: String,
    pub script: PathBuf,
}

/// The nearest first.
fn scripts(file: &Path) -> Vec<PathBuf> {
    let file = std::path::absolute(file).unwrap_or_default();
    let mut all = Vec::new();
    for folder in file.ancestors().skip(1).take(LEVELS) {
        let is_script =
            |own: &PathBuf| own.extension() == Some("py".as_ref()) || own.ends_with("Makefile");
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut own = Vec::from_iter(entries.map(|own| own.path()).filter(is_script));
        own.sort();
        all.extend(own);
        if folder.join(".git").exists() {
            break;
        }
    }
    all
}

/// Each `-DNAME`, `-DNAME=4` and `-DNAME={SIZE}`, where the script sets `SIZE` to a number.
fn defined_in(script: &str) -> impl Iterator<Item = (String, String)> {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)["' ]-D([A-Za-z_]\w*)(?:=(\w+)|=\{(\w+)\})?(?:["' ]|$)"#)
            .expect("the pattern is valid")
    });
    FLAG.captures_iter(script).filter_map(|found| {
        let of_variable = |name: &str| {
            let assignment = Regex::new(&format!(r"(?m)^\s*{name} *= *([0-9]+)\s*(?:#|$)")).ok()?;
            Some(assignment.captures(script)?.get(1)?.as_str())
        };
        let value = match found.get(3) {
            Some(variable) => Some(of_variable(variable.as_str())?),
            None => found.get(2).map(|own| own.as_str()),
        };
        let name = found[1].to_owned();
        Some((value.map_or(name.clone(), |value| format!("{name}={value}")), name))
    })
}

/// Those that `code` names and does not define.
pub fn named_in(code: &str, file: &Path) -> Vec<Macro> {
    let has = |pattern: String| Regex::new(&pattern).is_ok_and(|own| own.is_match(code));
    let mut all: Vec<Macro> = Vec::new();
    for script in scripts(file) {
        for (definition, name) in defined_in(&text::read(&script).unwrap_or_default()) {
            if all.iter().all(|own| own.name != name)
                && has(format!(r"\b{name}\b"))
                && !has(format!(r"#\s*define\s+{name}\b"))
            {
                all.push(Macro { name, definition, script: script.clone() });
            }
        }
    }
    all
}
