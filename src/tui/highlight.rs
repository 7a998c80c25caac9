//! Syntax highlighting, a line at a time, with the grammars in `grammars/`.

use std::collections::HashMap;
use std::path::Path;

use ratatui::style::Style;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

use super::theme::Theme;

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
            Some(extension) if extension == "ll" => Grammar::Llvm,
            Some(extension) if extension == "ptx" => Grammar::Ptx,
            Some(extension) if extension == "s" => Grammar::Amdgcn,
            Some(extension) if extension == "spv" || extension == "spvasm" => Grammar::Spirv,
            Some(extension) if extension == "py" => Grammar::Python,
            _ => Grammar::Cuda,
        }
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

#[derive(Default)]
pub struct Highlighter {
    grammars: HashMap<Grammar, SyntaxSet>,
    lines: HashMap<(Grammar, String), Vec<Style>>,
}

impl Highlighter {
    /// The style of each byte of a line, which may start inside a `/* */` comment.
    pub fn styles(
        &mut self,
        theme: &Theme,
        grammar: Grammar,
        line: &str,
        is_in_comment: bool,
    ) -> &[Style] {
        if self.lines.len() > MOST_REMEMBERED {
            self.lines.clear();
        }
        let opening = if is_in_comment { "/*" } else { "" };
        let set = self.grammars.entry(grammar).or_insert_with(|| grammar.load());
        let styles = self.lines.entry((grammar, format!("{opening}{line}"))).or_insert_with_key(
            |(_, text)| {
                let changes =
                    ParseState::new(&set.syntaxes()[0]).parse_line(text, set).unwrap_or_default();
                let (mut scopes, mut styles) = (ScopeStack::new(), Vec::with_capacity(text.len()));
                for (region, change) in ScopeRegionIterator::new(&changes, text) {
                    let innermost = scopes.apply(change).ok().and(scopes.as_slice().last());
                    let style =
                        innermost.map_or(Style::new(), |scope| theme.syntax(&scope.build_string()));
                    styles.resize(styles.len() + region.len(), style);
                }
                styles
            },
        );
        &styles[opening.len()..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_grammar_tells_memory_words_from_comments() {
        let theme = Theme::named("dark").unwrap();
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
            let styles = Highlighter::default().styles(&theme, grammar, line, false).to_vec();
            assert_eq!(styles[line.find(word).unwrap()], theme.syntax(scope), "{line}");
            assert_eq!(styles[line.len() - 1], theme.syntax("comment"), "{line}");
        }
    }
}
