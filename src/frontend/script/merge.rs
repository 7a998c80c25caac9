//! Modules of assembly, each with one kernel, joined into one that an assembler takes.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::target::Isa;

pub struct Module<'t> {
    pub text: &'t str,
    pub entry: &'t str,
    pub renamed: String,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Gives the symbols that a module defines names of its own, which `nth` tells from those of
/// others.
fn with_own_names(Module { text, entry, renamed }: &Module<'_>, nth: usize) -> String {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        let function = r"\.(?:func|entry)\s+(?:\([^)]*\)\s*)?([\w$]+)";
        let variable = r"\.(?:global|const|shared)\s[^=;\n]*?([\w$]+)\s*[\[=;]";
        let of_ptx = format!(r"^(?:\.visible |\.weak )?(?:{function}|{variable})");
        pattern(&format!(r"(?m){of_ptx}|^\s*\.type\s+([\w$]+),"))
    });
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"\n]*"|(?:\.L)?[\w$]+"#));
    let defined =
        DEFINITION.captures_iter(text).filter_map(|own| own.iter().skip(1).flatten().next());
    let defined: HashSet<&str> = defined.map(|own| own.as_str()).collect();
    let rename = |found: &Captures<'_>| {
        let word = &found[0];
        let is_label = word.starts_with("$L__info_string") || word.starts_with(".L");
        match word.strip_prefix(entry) {
            Some(rest) if rest.is_empty() || rest.starts_with("_param_") => {
                format!("{renamed}{rest}")
            }
            _ if nth > 0 && (is_label || defined.contains(word)) => format!("{word}_{nth}"),
            _ => word.to_owned(),
        }
    };
    WORD.replace_all(text, rename).into_owned()
}

/// `first` is added to the number of each file.
fn with_own_files(text: &str, first: usize) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)(^\s*\.(?:loc|file)\s+|, inlined_at )(\d+)"));
    let moved = |found: &Captures<'_>| {
        format!("{}{}", &found[1], first + found[2].parse::<usize>().unwrap_or(0))
    };
    NUMBER.replace_all(text, moved).into_owned()
}

pub fn joined(isa: Isa, modules: &[Module<'_>]) -> String {
    // Debug information is of one module. Only its strings are named by the code.
    static DEBUG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^\s*\.section\s+\.debug_(?:abbrev|info|macinfo|ranges|loc)\s*\{[^}]*\}")
    });
    static ONCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?m)^\.(version|target|address_size) .*$|",
            r"^\.extern [^;]*?([\w$]+)\s*(?:\[\]|\([^;()]*\))[^;()]*;"
        ))
    });
    if let [only] = modules {
        return only.text.to_owned();
    }
    let (mut all, mut files, mut declared) = (String::new(), 0, HashMap::new());
    for (nth, module) in modules.iter().enumerate() {
        let mut text = with_own_files(&with_own_names(module, nth), files);
        files += 1 + text.lines().filter(|line| line.trim_start().starts_with(".file")).count();
        if isa == Isa::Ptx {
            let if_new = |found: &Captures<'_>| {
                let name = found.get(1).or(found.get(2)).map_or("", |own| own.as_str());
                let is_first = *declared.entry(name.to_owned()).or_insert(nth) == nth;
                if is_first { found[0].to_owned() } else { String::new() }
            };
            text = ONCE.replace_all(&DEBUG.replace_all(&text, ""), if_new).into_owned();
        }
        all.extend([&text, "\n"]);
    }
    all
}
