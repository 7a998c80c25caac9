//! Colours, from the files in `themes/`.

use std::collections::BTreeMap;
use std::path::Path;

use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Deserializer};

use crate::diagnostic::{Failure, Place};
use crate::text;

const BUILT_IN: &[(&str, &str)] = &[
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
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
    /// A built-in theme, or else the file at that path.
    pub fn named(name: &str) -> Result<Theme, Failure> {
        let file = Path::new(name);
        let built_in =
            BUILT_IN.iter().find(|(own, _)| *own == name).map(|(_, text)| (*text).to_owned());
        let written = built_in.map_or_else(|| text::read(file), Ok).map_err(|cause| {
            Failure::of_file(
                file,
                format!("a theme is dark, light or a file, and this cannot be read: {cause}"),
            )
        })?;
        toml::from_str(&written).map_err(|error| {
            let line =
                error.span().map_or(0, |span| written[..span.start].matches('\n').count() + 1);
            Failure::at(Place::new(file, line as u32, 0), error.message())
        })
    }

    pub fn syntax(&self, scope: &str) -> Style {
        let mut scopes =
            std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once('.')?.0));
        scopes.find_map(|scope| self.syntax.get(scope)).map_or(Style::new(), |written| written.0)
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
