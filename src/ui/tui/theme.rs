//! Colours, from the files in `themes/`.

use std::collections::BTreeMap;

use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Deserializer};

use crate::ui::picture::Tone;
use crate::ui::syntax::Token;

pub const BUILT_IN: &[(&str, &str)] = &[
    ("dark", include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    ("colorblind", include_str!("../../../themes/colorblind.toml")),
    ("ansi", include_str!("../../../themes/ansi.toml")),
    ("plain", include_str!("../../../themes/plain.toml")),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    #[serde(rename = "interface")]
    pub ui: Interface,
    /// By scope. The longest one that matches wins.
    syntax: BTreeMap<String, Written>,
}

#[derive(Deserialize)]
struct Written(#[serde(deserialize_with = "style")] Style);

macro_rules! interface {
    ($($name:ident),*) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Interface {
            $(#[serde(deserialize_with = "style")] pub $name: Style,)*
        }
    };
}
interface!(text, faint, border, focus, bar, badge, cursor, linked, found, good, fair, poor, unsure);

fn style<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Style, D::Error> {
    let written = String::deserialize(deserializer)?;
    let colour = |word: &str| {
        word.parse::<Color>()
            .map_err(|_| serde::de::Error::custom(format!("`{word}` is no colour")))
    };
    let (mut style, mut words) = (Style::new(), written.split_whitespace());
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().unwrap_or_default())?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

impl Theme {
    pub fn built_in(name: &str) -> Theme {
        let written = BUILT_IN
            .iter()
            .find(|(own, _)| *own == name)
            .and_then(|(_, text)| toml::from_str(text).ok());
        written.expect("the built-in themes are valid")
    }

    pub fn syntax(&self, scope: &str) -> Style {
        let mut scopes =
            std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once('.')?.0));
        scopes.find_map(|scope| self.syntax.get(scope)).map_or(Style::new(), |written| written.0)
    }

    /// The style of each byte of a line.
    pub fn styles(&self, tokens: &[Token]) -> Vec<Style> {
        tokens
            .iter()
            .flat_map(|(bytes, scope)| std::iter::repeat_n(self.syntax(scope), bytes.len()))
            .collect()
    }

    pub fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Faint => self.ui.faint,
            Tone::Idle => self.ui.border,
            Tone::Good => self.ui.good,
            Tone::Poor => self.ui.poor.not_bold(),
            Tone::Guess => self.ui.fair,
        }
    }

    /// For a cost that is certainly `waste` times its ideal.
    pub fn verdict(&self, waste: f64, is_exact: bool) -> Style {
        match waste {
            2.0.. => self.ui.poor,
            1.05.. => self.ui.fair,
            _ if is_exact => self.ui.good,
            _ => self.ui.unsure,
        }
    }
}
