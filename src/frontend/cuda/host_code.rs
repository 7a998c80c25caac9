//! Leaves out a declaration that only the host needs. Every other byte keeps its place.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m-u){text}")).expect("the pattern is valid")
}

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
}

/// With no comments, literals or directives, and the places of the directives.
fn bare(bytes: &[u8]) -> (Vec<u8>, Vec<Range<usize>>) {
    static INERT: LazyLock<Regex> = LazyLock::new(|| {
        let directive = r"(^[ \t]*#(?:\\\r?\n|/\*(?s:.*?)\*/|[^\n])*)";
        let literals = r#"R"\((?s:.*?)\)"|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"#;
        pattern(&format!(r"{directive}|//[^\n]*|/\*(?s:.*?)\*/|{literals}"))
    });
    let (mut code, mut directives) = (bytes.to_vec(), Vec::new());
    for found in INERT.captures_iter(bytes) {
        blank(&mut code[found.get_match().range()]);
        directives.extend(found.get(1).map(|own| own.range()));
    }
    (code, directives)
}

/// Those at the top of the file and of its namespaces.
fn declarations(code: &[u8]) -> Vec<Range<usize>> {
    static SCOPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A\s*(?:(?:inline\s+)?namespace\b[\w:\s]*|extern\s*)\z"));
    static FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\)[\w\s&:<>*,-]*\z"));
    static GOES_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A\s*(?:[;,{]|catch\b)"));
    let (mut all, mut start, mut depth, mut is_function) = (Vec::new(), 0, 0, false);
    for (at, byte) in code.iter().enumerate() {
        match (byte, depth) {
            (b'{', 0) if SCOPE.is_match(&code[start..at]) => start = at + 1,
            (b'}', 0) => start = at + 1,
            (b'{' | b'(', _) => {
                is_function |= (*byte, depth) == (b'{', 0) && FUNCTION.is_match(&code[start..at]);
                depth += 1;
            }
            (b'}' | b')', 1..) => depth -= 1,
            _ => {}
        }
        let ends_function = *byte == b'}' && is_function && !GOES_ON.is_match(&code[at + 1..]);
        if depth == 0 && start <= at && (*byte == b';' || ends_function) {
            all.push(start..at + 1);
            (start, is_function) = (at + 1, false);
        }
    }
    all
}

/// What is between a declaration's outermost braces.
fn body(code: &[u8], declaration: &Range<usize>) -> Option<Range<usize>> {
    let first = declaration.clone().find(|&at| code[at] == b'{')?;
    Some(first + 1..declaration.clone().rfind(|&at| code[at] == b'}').filter(|&at| at > first)?)
}

/// Blanks the declaration that holds this place, unless the device may need it. Returns whether
/// there is no code there now.
pub fn leave_out(bytes: &mut [u8], line: u32, column: u32) -> bool {
    static DEVICE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(?:__(?:global|device|constant|shared)__|threadIdx|blockIdx)\b")
    });
    static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A\s*(?:struct|class)\b[^(]*\z"));
    static MACRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:__\w+|[A-Z_]{2,})\s+[\w~]"));
    let before =
        bytes.split_inclusive(|&byte| byte == b'\n').take((line as usize).saturating_sub(1));
    let at = before.map(<[u8]>::len).sum::<usize>() + (column as usize).saturating_sub(1);
    let (code, directives) = bare(bytes);
    if directives.iter().any(|own| own.contains(&at)) {
        return false;
    } else if code.get(at).is_some_and(u8::is_ascii_whitespace) && bytes[at] == code[at] {
        return true;
    }
    let holder = declarations(&code).into_iter().find(|own| own.contains(&at));
    let is_of_host = |own: &Range<usize>| !DEVICE.is_match(&code[own.clone()]);
    // A class that the device uses keeps its members, and one of the host's loses only its body.
    let member_body = |class: &Range<usize>| {
        let inside =
            body(&code, class).filter(|own| CLASS.is_match(&code[class.start..own.start]))?;
        let members = declarations(&code[inside.clone()]).into_iter();
        let mut members = members.map(|own| own.start + inside.start..own.end + inside.start);
        let member = members.find(|own| own.contains(&at)).filter(is_of_host)?;
        let head = &code[member.start..body(&code, &member)?.start];
        // A macro may stand for `__device__`.
        body(&code, &member).filter(|own| own.contains(&at) && !MACRO.is_match(head))
    };
    let Some(holder) =
        holder.and_then(|own| if is_of_host(&own) { Some(own) } else { member_body(&own) })
    else {
        return false;
    };
    let first = holder.start
        + code[holder.clone()].iter().take_while(|own| own.is_ascii_whitespace()).count();
    let whole = bytes.to_vec();
    blank(&mut bytes[first..holder.end]);
    for directive in directives {
        bytes[directive.clone()].copy_from_slice(&whole[directive]);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_declaration_goes_and_never_one_for_the_device() {
        let text = "namespace n {\nint a[] = {1};\nvoid f() { g(\"}\");\n#define X }\n}\n\
            struct S { int m() { return 0; } } s;\n__global__ void k() {}\n}\n";
        let left = |line: u32| {
            let mut bytes = text.as_bytes().to_vec();
            let words =
                leave_out(&mut bytes, line, 1).then(|| String::from_utf8(bytes).unwrap())?;
            assert_eq!((words.len(), words.lines().count()), (text.len(), 8));
            let lines = (1..).zip(words.lines()).filter(|(_, own)| own.trim().is_empty());
            Some(Vec::from_iter(lines.map(|(nth, _)| nth)))
        };
        assert_eq!([2, 3, 6, 7].map(left), [Some(vec![2]), Some(vec![3, 5]), Some(vec![6]), None]);
    }
}
