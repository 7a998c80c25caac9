//! One kernel of a printed module, with all that it needs to be a module of its own.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[@%$!#](?:[-\w$.]+|"[^"\n]*")"#).expect("the pattern is valid"));

/// Each top-level item, without comments.
fn items(module: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut is_in_function = false;
    for line in module.lines().filter(|own| !own.is_empty() && !own.starts_with(';')) {
        match items.last_mut().filter(|_| is_in_function) {
            Some(function) => {
                function.extend([line.split("; preds = ").next().unwrap_or(line).trim_end(), "\n"])
            }
            None => items.push(format!("{line}\n")),
        }
        is_in_function = (is_in_function || line.starts_with("define ")) && line != "}";
    }
    items
}

fn name_of(item: &str) -> Option<&str> {
    let is_function = item.starts_with("define ") || item.starts_with("declare ");
    let mut names = NAME.find_iter(item).map(|own| own.as_str());
    names.find(|own| !is_function || own.starts_with('@'))
}

/// `module` must be as LLVM prints it.
pub fn kernel(module: &str, symbol: &str) -> String {
    let mut items = items(module);
    let kernel = [format!("@{symbol}"), format!("@\"{symbol}\"")];
    // Before LLVM 20 this list says which functions are kernels.
    if let Some(list) = items.iter().position(|own| own.starts_with("!nvvm.annotations ")) {
        let is_of_kernel = |node: &&str| {
            let is_it = |own: &&String| name_of(own) == Some(node);
            let mut names = items.iter().filter(is_it).flat_map(|own| NAME.find_iter(own));
            names.any(|name| kernel.iter().any(|own| own == name.as_str()))
        };
        let nodes = NAME.find_iter(&items[list]).skip(1).map(|own| own.as_str());
        let kept = Vec::from_iter(nodes.filter(is_of_kernel)).join(", ");
        items[list] = match &*kept {
            "" => String::new(),
            nodes => format!("!nvvm.annotations = !{{{nodes}}}\n"),
        };
    }
    let named = items.iter().enumerate().filter_map(|(nth, own)| Some((name_of(own)?, nth)));
    let mut unreached: HashMap<&str, usize> = named.collect();
    let mut is_kept = Vec::from_iter(items.iter().map(|own| own.starts_with("target triple")));
    let mut wanted = Vec::from(kernel);
    wanted.extend(["!llvm.module.flags", "!nvvm.annotations"].map(String::from));
    while let Some(name) = wanted.pop() {
        if let Some(nth) = unreached.remove(&*name) {
            is_kept[nth] = true;
            wanted.extend(NAME.find_iter(&items[nth]).map(|own| own.as_str().to_owned()));
            // A bare `comdat` is that of its own name.
            wanted.extend(name.strip_prefix('@').map(|own| format!("${own}")));
        }
    }
    items.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(own, _)| &**own).collect()
}
