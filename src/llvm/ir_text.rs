//! A light scan of IR text for the lines that functions and instructions are on.
//!
//! The C API tells no positions, so an `.ll` file gets its own lines written into it as debug
//! locations before it is parsed. They survive LLVM's upgrading of old intrinsics.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// Above any metadata number in real IR.
const SCOPE: &str = "!2000000000";

/// Lines count from 1.
pub struct FunctionText {
    pub first_line: u32,
    /// The line with the opening brace.
    body_line: u32,
    pub last_line: u32,
    /// The first and the last line of each instruction.
    pub instructions: Vec<(u32, u32)>,
}

/// The line without its comment.
fn code(line: &str) -> &str {
    let mut quoted = false;
    let starts_comment = |c: char| {
        quoted ^= c == '"';
        c == ';' && !quoted
    };
    line[..line.find(starts_comment).unwrap_or(line.len())].trim_end()
}

pub fn scan(text: &str) -> Vec<FunctionText> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let label = r#"(?:(?:[-\w$.]+|"[^"]*"):\s*)?"#;
        let result = r#"%(?:[-\w$.]+|"[^"]*")\s*="#;
        let bare = "store|br|ret|switch|indirectbr|invoke|callbr|resume|unreachable|fence|\
                    call|tail|musttail|notail|load|atomicrmw|cmpxchg";
        Regex::new(
            &format!(r"(?-u)^\s*{label}(?:{result}|(?:{bare})(?:\s|,|$))")
                .replace("[^\"]", "(?u:[^\"])"),
        )
        .expect("the pattern is valid")
    });
    let mut functions = Vec::new();
    let mut open: Option<FunctionText> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let line = code(line).trim_start();
        if line.starts_with("define ") {
            let instructions = Vec::new();
            open =
                Some(FunctionText { first_line: number, body_line: 0, last_line: 0, instructions });
        }
        let Some(function) = &mut open else { continue };
        if function.body_line == 0 {
            function.body_line = if line.ends_with('{') { number } else { 0 };
        } else if line == "}" {
            function.last_line = number;
            functions.extend(open.take());
        } else if START.is_match(line) {
            function.instructions.push((number, number));
        } else if let Some((_, last)) = function.instructions.last_mut() {
            let is_apart = line.is_empty() || line.ends_with(':') || line.starts_with("#dbg_");
            if !is_apart && !line.starts_with("uselistorder") {
                *last = number;
            }
        }
    }
    functions
}

/// The first line at which brackets are open deeper than `most`.
pub fn line_nested_past(text: &str, most: usize) -> Option<u32> {
    let mut depth = 0usize;
    let mut goes_past = |byte: u8| {
        depth = (depth + usize::from(b"([{<".contains(&byte)))
            .saturating_sub(usize::from(b")]}>".contains(&byte)));
        depth > most
    };
    (1..)
        .zip(text.lines())
        .find(|(_, line)| code(line).split('"').step_by(2).flat_map(str::bytes).any(&mut goes_past))
        .map(|(number, _)| number)
}

/// The text with each instruction's own line as its debug location.
pub fn with_own_lines(head: &str, text: &str, functions: &[FunctionText]) -> String {
    let mut instructions = functions.iter().flat_map(|f| &f.instructions).peekable();
    let mut marked = String::with_capacity(text.len() * 2) + head;
    for (number, line) in (1..).zip(text.lines()) {
        match instructions.next_if(|(_, last)| *last == number) {
            // Of two `!dbg` on one instruction the parser keeps the later.
            Some((first, _)) => {
                writeln!(marked, "{}, !dbg !DILocation(line: {first}, scope: {SCOPE})", code(line))
            }
            // LLVM's parser takes memory for each line.
            None if code(line).trim().is_empty() => Ok(()),
            None => writeln!(marked, "{line}"),
        }
        .expect("writing to a string cannot fail");
    }
    marked + SCOPE + " = distinct !DISubprogram(name: \"\", type: !DISubroutineType(types: !{}))\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_are_found_across_lines_labels_and_comments() {
        let text = "define void @f(\n  i32 %x) {\nstore: ; a label\n  switch i32 %x, label %a [\n\
                    i32 0, label %a\n ]\n\na: %\"y;é\" = add i32 %x, 1 ; sum\n  ret void\n}\n";
        let functions = scan(text);
        assert_eq!(functions[0].instructions, [(4, 6), (8, 8), (9, 9)]);
        assert_eq!((functions[0].first_line, functions[0].last_line), (1, 10));
    }
}
