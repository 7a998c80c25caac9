//! The words of the source that an access stands for.
//!
//! A compiler gives only a column: that of a load's first word or of its field, or of a store's
//! `=`. The rest is found by a light reading, which is safe since it is only shown.

use std::ops::Range;

use crate::base::diagnostic::Span;
use crate::frontend::{Kind, Language};

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The bytes from a bracket to its partner, with `bytes` read in either direction.
fn bracketed(bytes: impl Iterator<Item = u8>, opening: &[u8], closing: &[u8]) -> Option<usize> {
    let mut depth = 0;
    bytes.into_iter().position(|own| {
        depth += i32::from(opening.contains(&own)) - i32::from(closing.contains(&own));
        depth == 0
    })
}

/// Where the name, with its subscripts, calls and fields, that ends at `end` starts.
fn start_of(line: &[u8], mut end: usize) -> usize {
    loop {
        let back = line[..end].iter().rev().copied();
        end -= match line[..end] {
            [.., b'-', b'>'] | [.., b':', b':'] => 2,
            [.., last] if is_word(last) || last == b'.' => 1,
            [.., b']' | b')'] => bracketed(back, b"])", b"[(").map_or(end, |own| own + 1),
            [.., b'>'] if line.get(end) == Some(&b'(') => {
                bracketed(back, b">", b"<").map_or(end, |own| own + 1)
            }
            _ => return end,
        };
    }
}

/// Where the one that starts at `start` ends. One that goes on in the next line ends with this.
fn end_of(line: &[u8], mut start: usize) -> usize {
    start += line[start..].iter().take_while(|own| b"*&".contains(own)).count();
    loop {
        let rest = &line[start..];
        let of_template = bracketed(rest.iter().copied(), b"<", b">")
            .filter(|&own| own > 0 && rest.get(own + 1) == Some(&b'('));
        start += match rest {
            [b'-', b'>', ..] | [b':', b':', ..] => 2,
            [first, ..] if is_word(*first) || *first == b'.' => 1,
            [b'[' | b'(', ..] => {
                bracketed(rest.iter().copied(), b"[(", b"])").map_or(rest.len(), |own| own + 1)
            }
            [b'<', ..] if of_template.is_some() => of_template.unwrap_or(0) + 1,
            _ => return start,
        };
    }
}

/// Both halves of a struct's copy have the column of its `=`.
fn in_c(line: &str, column: usize, is_load: bool) -> Option<Range<usize>> {
    let (bytes, rest) = (line.as_bytes(), line.get(column..)?);
    let operator = rest.bytes().take_while(|own| b"+-*/%&|^<>".contains(own)).count();
    let is_step = ["++", "--"].iter().any(|own| rest.starts_with(own));
    let follows = !rest[operator..].starts_with(|c: char| c.is_alphabetic() || c == '_');
    if rest[operator..].starts_with('=') || (is_step && follows) {
        let start = start_of(bytes, line[..column].trim_end().len());
        let stars = bytes[..start].iter().rev().take_while(|own| **own == b'*').count();
        let start = start.max(line.len() - line.trim_start().len()).min(column);
        let is_copied = is_load && operator == 0;
        let value = line.len() - rest[1..].trim_start().len();
        return Some(match is_copied {
            true => value..end_of(bytes, value),
            false => start - stars..column + operator + usize::from(!is_step),
        });
    }
    let start = if is_step { column + 2 } else { column };
    let is_field = matches!(bytes[..start], [.., b'.'] | [.., b'-', b'>']);
    Some(if is_field { start_of(bytes, start) } else { column }..end_of(bytes, start))
}

/// A column of Python's may be that of any argument, so the call around it is taken.
fn in_python(line: &str, column: usize) -> Option<Range<usize>> {
    let calls =
        ["load(", "store(", "atomic", "dot("].iter().flat_map(|own| line.match_indices(own));
    let calls = calls.map(|(at, _)| start_of(line.as_bytes(), at)..end_of(line.as_bytes(), at));
    let around = calls.min_by_key(|own| (!own.contains(&column), own.len()));
    around.or(Some(line.len() - line.trim_start().len()..line.trim_end().len()))
}

/// The bytes of `line` that the access at `span` is written with, if it is in a source language.
pub fn extent(line: &str, span: &Span, is_load: bool) -> Option<Range<usize>> {
    let column = (span.column as usize).checked_sub(1);
    let range = match Language::of_file(&span.file).map(|own| own.kind) {
        Some(Kind::Script) => in_python(line, column.unwrap_or(0)),
        None | Some(Kind::Cuda | Kind::Preprocessed) => in_c(line, column?, is_load),
        Some(_) => None,
    };
    range.filter(|own| line.get(own.clone()).is_some_and(|own| own.bytes().any(is_word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `§` is where the compiler's column is.
    fn found(file: &str, marked: &str) -> Option<String> {
        let is_load = marked.ends_with("// load");
        let (line, column) = (marked.replace('§', ""), marked.find('§').unwrap() as u32 + 1);
        extent(&line, &Span::new(file, 1, column), is_load).map(|own| line[own].to_owned())
    }

    #[test]
    fn an_access_is_named_by_its_own_words() {
        for (line, words) in [
            ("sum += §a[y][k] * b[k][x];", "a[y][k]"),
            ("if (i<n) out[(a + b) * n] §= t[x];", "out[(a + b) * n] ="),
            ("  c->d[i].x §+= 1;", "c->d[i].x +="),
            ("v = 2*p[é].§mass<3;", "p[é].mass"),
            ("x = §*reinterpret_cast<float4*>(&a[i]);", "*reinterpret_cast<float4*>(&a[i])"),
            ("reinterpret_cast<int4*>(a)[0] §= v;", "reinterpret_cast<int4*>(a)[0] ="),
            ("*p §= 1;", "*p ="),
            ("dst[i] §= src[i]; // load", "src[i]"),
            ("      &c[i])[0] §= v;", "&c[i])[0] ="),
            ("bins[v]§++;", "bins[v]++"),
            ("§++bins[v];", "++bins[v]"),
            ("§atomicAdd(&h[i],", "atomicAdd(&h[i],"),
        ] {
            assert_eq!(found("k.cu", line).as_deref(), Some(words));
        }
        let python = "    a = tl.load(§p + i, mask=m) * 2";
        assert_eq!(found("k.py", python).as_deref(), Some("tl.load(p + i, mask=m)"));
        assert_eq!([found("k.ll", "§load i32"), found("k.cu", "x§")], [None, None]);
    }
}
