//! PTX text to words, strings and punctuation, without comments.

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    pub line: u32,
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || "_$%.".contains(c))
}

/// An opcode keeps its modifiers, but `.reg.b32` is two directives.
fn word_length(text: &[u8]) -> usize {
    let is_decimal =
        text[0].is_ascii_digit() && !text.get(1).is_some_and(|c| b"xXfFdD".contains(c));
    let mut length = 1;
    loop {
        length += match text[length..] {
            [b':', b':', ..] => 2,
            [b'.', ..] if text[0] != b'.' => 1,
            [b'e' | b'E', b'+' | b'-', ..] if is_decimal => 2,
            [c, ..] if c.is_ascii_alphanumeric() || c == b'_' || c == b'$' => 1,
            _ => return length,
        };
    }
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let (mut rest, mut line) = (text, 1);
    while let Some(first) = rest.chars().next() {
        let line_end = || rest.find('\n').unwrap_or(rest.len());
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (line_end(), false),
            '/' if rest.starts_with("/*") => {
                (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false)
            }
            '"' => (rest[1..line_end()].find('"').map_or(line_end(), |end| end + 2), true),
            _ if is_word(rest) => (word_length(rest.as_bytes()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        let (taken, after) = rest.split_at(length);
        if is_token {
            tokens.push(Token { text: taken, line });
        } else {
            line += taken.bytes().filter(|&byte| byte == b'\n').count() as u32;
        }
        rest = after;
    }
    tokens
}
