//! Syntax highlighting, a line at a time, with the grammars in `grammars/`.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use include_dir::{Dir, File, include_dir};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

use crate::frontend::Language;
use crate::target::Isa;

/// Far more lines than a screen shows, and far fewer than a day's saves bring.
const MOST_REMEMBERED: usize = 8192;

static GRAMMARS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/grammars");

/// The name of a file in `grammars/`, without its extension.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Grammar(&'static str);

impl Grammar {
    pub const CUDA: Grammar = Grammar("cuda");
    pub const LLVM: Grammar = Grammar("llvm");
    pub const SASS: Grammar = Grammar("sass");

    /// Lines may also link to headers, which are no input themselves.
    pub fn of_file(path: &Path) -> Grammar {
        Language::of_file(path).map_or(Grammar::CUDA, |language| Grammar(language.grammar))
    }

    pub fn of_assembly(isa: Isa) -> Grammar {
        match isa {
            Isa::Ptx => Grammar("ptx"),
            Isa::Sass => Grammar::SASS,
            Isa::Amdgcn => Grammar("amdgcn"),
        }
    }

    /// Whether a `/* */` comment is open after `line`, given whether one was before it.
    pub fn leaves_comment_open(self, line: &str, was_open: bool) -> bool {
        let code = if was_open { line } else { line.split("//").next().unwrap_or(line) };
        self == Grammar::CUDA
            && (code.rfind("/*") > code.rfind("*/") || was_open && !code.contains("*/"))
    }

    fn load(self) -> SyntaxSet {
        let file = GRAMMARS.get_file(format!("{}.sublime-syntax", self.0));
        let text = file.and_then(File::contents_utf8).expect("every grammar has its file");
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
    fn every_language_has_its_grammar() {
        for language in crate::frontend::LANGUAGES {
            assert_eq!(Grammar(language.grammar).load().syntaxes().len(), 1);
        }
    }

    #[test]
    fn each_grammar_tells_memory_words_from_comments() {
        let cases = [
            (Grammar("ptx"), "@%p1 ld.global.b32 %r1, [%rd1]; // ld", "ld", "keyword.memory"),
            (
                Grammar("amdgcn"),
                "global_load_dword v3, v[3:4], off ; load",
                "global_load",
                "keyword.memory",
            ),
            (
                Grammar("spirv"),
                "%x = OpLoad %int %p Aligned 4 ; OpLoad",
                "OpLoad",
                "keyword.memory",
            ),
            (Grammar::SASS, "@P0 LDG.E.128 R4, [R2.64] // LDG", "LDG", "keyword.memory"),
            (Grammar::LLVM, "%load = load i32, ptr %p ; load", "load i", "keyword.memory"),
            (Grammar::CUDA, "__shared__ float s[4]; // __shared__", "__shared__", "storage.space"),
            (Grammar("python"), "x = tl.load(p) # tl.load", "tl.load", "keyword.memory"),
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
