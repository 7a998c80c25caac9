//! Syntax highlighting, a line at a time, with the grammars in `grammars/`.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

use crate::target::Vendor;

/// Far more lines than a screen shows, and far fewer than a day's saves bring.
const MOST_REMEMBERED: usize = 8192;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grammar {
    Ptx,
    Amdgcn,
    Spirv,
    Sass,
    Llvm,
    Cuda,
    Python,
}

impl Grammar {
    pub fn of_file(path: &Path) -> Grammar {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "ll" || extension == "llir" => Grammar::Llvm,
            Some(extension) if extension == "ptx" => Grammar::Ptx,
            Some(extension) if extension == "s" => Grammar::Amdgcn,
            Some(extension) if extension == "spv" || extension == "spvasm" => Grammar::Spirv,
            Some(extension) if extension == "py" => Grammar::Python,
            _ => Grammar::Cuda,
        }
    }

    pub fn of_assembly(vendor: Vendor) -> Grammar {
        vendor.pick(Grammar::Ptx, Grammar::Amdgcn)
    }

    /// Whether a `/* */` comment is open after `line`, given whether one was before it.
    pub fn leaves_comment_open(self, line: &str, was_open: bool) -> bool {
        let code = if was_open { line } else { line.split("//").next().unwrap_or(line) };
        self == Grammar::Cuda
            && (code.rfind("/*") > code.rfind("*/") || was_open && !code.contains("*/"))
    }

    fn load(self) -> SyntaxSet {
        let text = match self {
            Grammar::Ptx => include_str!("../../grammars/ptx.sublime-syntax"),
            Grammar::Amdgcn => include_str!("../../grammars/amdgcn.sublime-syntax"),
            Grammar::Spirv => include_str!("../../grammars/spirv.sublime-syntax"),
            Grammar::Sass => include_str!("../../grammars/sass.sublime-syntax"),
            Grammar::Llvm => include_str!("../../grammars/llvm.sublime-syntax"),
            Grammar::Cuda => include_str!("../../grammars/cuda.sublime-syntax"),
            Grammar::Python => include_str!("../../grammars/python.sublime-syntax"),
        };
        let mut builder = SyntaxSetBuilder::new();
        builder.add(
            SyntaxDefinition::load_from_str(text, true, None).expect("the grammars are valid"),
        );
        builder.build()
    }
}

/// A run of bytes, and its innermost scope.
pub type Token = (Range<usize>, String);

#[derive(Default)]
pub struct Highlighter {
    grammars: HashMap<Grammar, SyntaxSet>,
    lines: HashMap<(Grammar, bool, String), Vec<Token>>,
}

impl Highlighter {
    /// The tokens that cover a line, which may start inside a `/* */` comment.
    pub fn tokens(&mut self, grammar: Grammar, line: &str, is_in_comment: bool) -> &[Token] {
        if self.lines.len() > MOST_REMEMBERED {
            self.lines.clear();
        }
        let set = self.grammars.entry(grammar).or_insert_with(|| grammar.load());
        self.lines.entry((grammar, is_in_comment, line.to_owned())).or_insert_with(|| {
            let opening = if is_in_comment { "/*" } else { "" };
            let text = format!("{opening}{line}");
            let changes =
                ParseState::new(&set.syntaxes()[0]).parse_line(&text, set).unwrap_or_default();
            let (mut scopes, mut end) = (ScopeStack::new(), 0);
            let token = |(region, change): (&str, _)| {
                let innermost = scopes.apply(change).ok().and(scopes.as_slice().last());
                let start: usize = end;
                end = start + region.len();
                let bytes = start.saturating_sub(opening.len())..end.saturating_sub(opening.len());
                (bytes, innermost.map_or(String::new(), |scope| scope.build_string()))
            };
            ScopeRegionIterator::new(&changes, &text)
                .map(token)
                .filter(|(bytes, _)| !bytes.is_empty())
                .collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_grammar_tells_memory_words_from_comments() {
        let cases = [
            (Grammar::Ptx, "@%p1 ld.global.b32 %r1, [%rd1]; // ld", "ld", "keyword.memory"),
            (
                Grammar::Amdgcn,
                "global_load_dword v3, v[3:4], off ; load",
                "global_load",
                "keyword.memory",
            ),
            (Grammar::Spirv, "%x = OpLoad %int %p Aligned 4 ; OpLoad", "OpLoad", "keyword.memory"),
            (Grammar::Sass, "@P0 LDG.E.128 R4, [R2.64] // LDG", "LDG", "keyword.memory"),
            (Grammar::Llvm, "%load = load i32, ptr %p ; load", "load i", "keyword.memory"),
            (Grammar::Cuda, "__shared__ float s[4]; // __shared__", "__shared__", "storage.space"),
            (Grammar::Python, "x = tl.load(p) # tl.load", "tl.load", "keyword.memory"),
        ];
        for (grammar, line, word, scope) in cases {
            let tokens = Highlighter::default().tokens(grammar, line, false).to_vec();
            let scope_at =
                |at: usize| &tokens.iter().find(|(bytes, _)| bytes.contains(&at)).unwrap().1;
            assert_eq!(
                [scope_at(line.find(word).unwrap()), scope_at(line.len() - 1)],
                [scope, "comment"],
                "{line}"
            );
        }
    }
}
