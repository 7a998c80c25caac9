//! One kernel of a printed module, with all that it needs to be a module of its own.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[@%$!#](?:[-\w$.]+|"[^"\n]*")"#).expect("the pattern is valid"));

/// The lines of a top-level item, each with its number.
type Item<'t> = Vec<(u32, &'t str)>;

fn items(module: &str) -> Vec<Item<'_>> {
    let mut items: Vec<Item<'_>> = Vec::new();
    let mut is_in_function = false;
    let is_code = |(_, line): &(u32, &str)| !line.is_empty() && !line.starts_with(';');
    for (number, line) in (1..).zip(module.lines()).filter(is_code) {
        match items.last_mut().filter(|_| is_in_function) {
            Some(function) => function.push((number, line)),
            None => items.push(vec![(number, line)]),
        }
        is_in_function = (is_in_function || line.starts_with("define ")) && line != "}";
    }
    items
}

/// Without comments.
fn code<'t>(item: &Item<'t>) -> impl Iterator<Item = &'t str> {
    item.iter().map(|(_, line)| line.split("; preds = ").next().unwrap_or(line).trim_end())
}

fn name_of(item: &str) -> Option<&str> {
    let is_function = item.starts_with("define ") || item.starts_with("declare ");
    let mut names = NAME.find_iter(item).map(|own| own.as_str());
    names.find(|own| !is_function || own.starts_with('@'))
}

/// `module` must be as LLVM prints it.
pub fn kernel(module: &str, symbol: &str) -> String {
    kernel_and_lines(module, symbol).0
}

/// With the line of `module` that each of its own was.
pub fn kernel_and_lines(module: &str, symbol: &str) -> (String, Vec<u32>) {
    let only_own: String;
    let mut items = items(module);
    let kernel = [format!("@{symbol}"), format!("@\"{symbol}\"")];
    // Before LLVM 20 this list says which functions are kernels.
    if let Some(list) = items.iter().position(|own| own[0].1.starts_with("!nvvm.annotations ")) {
        let names_kernel = |line: &&str| {
            NAME.find_iter(line).any(|name| kernel.iter().any(|own| own == name.as_str()))
        };
        let nodes = items.iter().map(|own| own[0].1).filter(|own| own.starts_with('!'));
        let of_kernel = Vec::from_iter(nodes.filter(names_kernel).filter_map(name_of));
        let listed = NAME.find_iter(items[list][0].1).skip(1).map(|own| own.as_str());
        match &*Vec::from_iter(listed.filter(|own| of_kernel.contains(own))).join(", ") {
            "" => drop(items.remove(list)),
            nodes => {
                only_own = format!("!nvvm.annotations = !{{{nodes}}}");
                items[list][0].1 = &only_own;
            }
        }
    }
    let named = items.iter().enumerate().filter_map(|(nth, own)| Some((name_of(own[0].1)?, nth)));
    let mut unreached: HashMap<&str, usize> = named.collect();
    let mut is_kept = Vec::from_iter(items.iter().map(|own| own[0].1.starts_with("target triple")));
    let mut wanted = Vec::from(kernel);
    wanted.extend(["!llvm.module.flags", "!nvvm.annotations"].map(String::from));
    while let Some(name) = wanted.pop() {
        if let Some(nth) = unreached.remove(&*name) {
            is_kept[nth] = true;
            let names = code(&items[nth]).flat_map(|line| NAME.find_iter(line));
            wanted.extend(names.map(|own| own.as_str().to_owned()));
            // A bare `comdat` is that of its own name.
            wanted.extend(name.strip_prefix('@').map(|own| format!("${own}")));
        }
    }
    let kept = items.iter().zip(is_kept).filter_map(|(own, is_kept)| is_kept.then_some(own));
    let text = kept.clone().flat_map(code).flat_map(|line| [line, "\n"]).collect();
    (text, kept.flatten().map(|own| own.0).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_kernel_keeps_what_it_names_and_knows_its_old_lines() {
        let module = "@used = global i32 0\n@spare = global i32 0\n\n; Function Attrs: none\n\
            define void @other() {\n  ret void\n}\n\ndefine void @k() {\n  br label %next\n\n\
            next:   ; preds = %0\n  store i32 1, ptr @used\n  ret void\n}\n\
            !nvvm.annotations = !{!0, !1}\n!0 = !{ptr @other, !\"kernel\", i32 1}\n\
            !1 = !{ptr @k, !\"kernel\", i32 1}\n";
        let (text, lines) = super::kernel_and_lines(module, "k");
        assert_eq!(lines, [1, 9, 10, 12, 13, 14, 15, 16, 18]);
        assert_eq!(text.lines().count(), lines.len());
        assert!(text.contains("\nnext:\n") && text.contains("\n!nvvm.annotations = !{!1}\n"));
    }
}
