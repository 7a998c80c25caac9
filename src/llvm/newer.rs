//! What to say of IR that a newer LLVM wrote, and of an LLVM that is newer than any we have tried.

use std::sync::LazyLock;

use regex::Regex;

use super::bindings;
use super::job::Job;
use crate::base::diagnostic::{Diagnostic, Failure, Level};
use crate::toolchain::libraries::VERSIONS;

/// Syntax, and the version that brought it.
const SYNTAX: &[(&str, u32)] = &[
    (r"\bsamesign\b", 20),
    (r"\b(?:captures\(|dead_on_return\b|errnomem\b)", 21),
    (r"\b(?:nocreateundeforpoison|ptrtoaddr|target_mem\d?)\b", 22),
    (r"\bdenormal_fpenv\(|\bf0x[0-9A-F]+\b|\s[-+](?:inf|qnan)\b", 23),
];

pub fn untried() -> Option<String> {
    let [major, ..] = bindings::version();
    (major > *VERSIONS.end()).then(|| format!("ptxwatch has not been tried with LLVM {major}"))
}

/// The least version that the text, or the parser's complaint of it, points to.
fn version_needed(text: &str, error: &Diagnostic) -> Option<u32> {
    static WRITER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:clang version |Producer: 'LLVM ?)([0-9]+)").expect("the pattern is valid")
    });
    let line = text.lines().nth((error.span.line as usize).wrapping_sub(1)).unwrap_or_default();
    let is_used = |pattern: &str| Regex::new(pattern).is_ok_and(|own| own.is_match(line));
    let of_syntax = SYNTAX.iter().filter(|(pattern, _)| is_used(pattern)).map(|(_, since)| *since);
    let stated = [&*error.message, text].map(|own| WRITER.captures(own)?[1].parse().ok());
    of_syntax.chain(stated.into_iter().flatten()).max()
}

pub fn explain(job: &Job, mut failure: Failure) -> Failure {
    let ([ours, ..], text) = (bindings::version(), job.text());
    let Some(error) = failure.0.iter_mut().find(|own| own.level == Level::Error) else {
        return failure;
    };
    let install = |major: u32| {
        format!("install libllvm{major} (conda-forge, apt.llvm.org) and name it with --llvm")
    };
    match version_needed(text, error).filter(|&needed| needed > ours) {
        Some(needed) => {
            error.message += &format!(
                ". A newer LLVM wrote this IR, {needed} or later, and this is {ours}: {}",
                install(needed)
            )
        }
        None if text.contains("producer: \"triton\"") => {
            let newest = *VERSIONS.end();
            let other = if ours < newest { format!("{}, or ", install(newest)) } else { "".into() };
            error.message += &format!(
                ". Triton writes its IR with an LLVM of its own, which may be newer than this \
                 {ours}: {other}open the assembly beside this file"
            )
        }
        None => {}
    }
    failure
}
