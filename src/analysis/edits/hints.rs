//! Statements at the start of a Python function.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::Edit;

/// Puts `statements` before the first of the function whose `def` is at `line`, after its
/// docstring.
pub fn at_start(file: &Path, bytes: &[u8], line: u32, statements: &[String]) -> Option<Edit> {
    static BODY: LazyLock<Regex> = LazyLock::new(|| {
        let comments = r"(?:[ \t]*(?:#[^\n]*)?\r?\n)";
        let head = r"\A(?:#[^\n]*|[^#])*?\)(?:\s*->[^:\n]*)?:[ \t]*(?:#[^\r\n]*)?(\r?\n)";
        let docstring = format!(
            r#"(?:{comments}*[ \t]+r?(?:"{{3}}(?s:.*?)"{{3}}|'{{3}}(?s:.*?)'{{3}}){comments})?"#
        );
        Regex::new(&format!(r"(?-u){head}{docstring}(){comments}*([ \t]+)[^\s#]"))
            .expect("the pattern is valid")
    });
    let before = bytes.split_inclusive(|&byte| byte == b'\n').take((line as usize).checked_sub(1)?);
    let start: usize = before.map(<[u8]>::len).sum();
    let found = BODY.captures(&bytes[start..])?;
    let [end, indent] = [1, 3].map(|nth| String::from_utf8_lossy(&found[nth]));
    let at = start + found.get(2)?.start();
    let text = statements.iter().map(|own| format!("{indent}{own}{end}")).collect();
    Some(Edit { file: file.to_owned(), bytes: at..at, text })
}
