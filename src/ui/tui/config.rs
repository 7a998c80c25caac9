//! The user's `config.toml`: a theme, keys and panes.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use terminal_colorsaurus::{QueryOptions, ThemeMode};
use toml::Spanned;

use super::keys::{Keymap, PANES};
use super::theme::{self, Theme};
use crate::base::diagnostic::{Failure, Span};
use crate::base::text;

/// A terminal that cannot say its colour says so at once. This is for one that says nothing.
const LONGEST_WAIT_FOR_COLOUR: Duration = Duration::from_millis(500);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Written {
    theme: Option<Spanned<String>>,
    keys: BTreeMap<String, Spanned<String>>,
    panes: Vec<Spanned<String>>,
}

pub struct Config {
    /// Without one, the terminal's background decides.
    theme: Option<Theme>,
    pub keymap: Keymap,
    /// Those to start with, by their places in [`PANES`]. Without any, the screen's size decides.
    pub panes: Vec<usize>,
}

fn failure(file: &Path, text: &str, byte: Option<usize>, cause: &str) -> Failure {
    let line =
        byte.map_or(0, |byte| text.bytes().take(byte).filter(|&own| own == b'\n').count() + 1);
    Failure::at(Span::new(file, line as u32, 0), cause)
}

fn parse<T: DeserializeOwned>(file: &Path, text: &str) -> Result<T, Failure> {
    toml::from_str(text)
        .map_err(|error| failure(file, text, error.span().map(|span| span.start), error.message()))
}

/// One in the user's folder of themes, else a built-in one, else the file at `path`.
fn theme_named(name: &str, themes: &Path, path: &Path) -> Option<Result<Theme, Failure>> {
    let of_file = |file: &Path| {
        file.is_file()
            .then(|| parse(file, &text::read(file).map_err(|cause| Failure::of_file(file, cause))?))
    };
    let built_in = || {
        theme::BUILT_IN
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, text)| parse(name.as_ref(), text))
    };
    of_file(&themes.join(format!("{name}.toml"))).or_else(built_in).or_else(|| of_file(path))
}

impl Config {
    pub fn load(asked: Option<&str>) -> anyhow::Result<Config> {
        let folder = etcetera::choose_base_strategy()?.config_dir().join("ptxwatch");
        let (file, themes) = (folder.join("config.toml"), folder.join("themes"));
        let text = match text::read(&file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => {
                read.map_err(|cause| Failure::of_file(&file, format!("cannot read it: {cause}")))?
            }
        };
        let written: Written = parse(&file, &text)?;
        let at = |value: &Spanned<String>, cause: &str| {
            failure(&file, &text, Some(value.span().start), cause)
        };
        let mut keymap = Keymap::default();
        for (key, command) in &written.keys {
            keymap.bind(key, command.get_ref()).map_err(|cause| at(command, &cause))?;
        }
        let pane = |name: &Spanned<String>| {
            let cause = format!("`{}` is no pane; they are {}", name.get_ref(), PANES.join(", "));
            PANES.iter().position(|own| own == name.get_ref()).ok_or_else(|| at(name, &cause))
        };
        let panes = written.panes.iter().map(pane).collect::<Result<_, _>>()?;
        let names = Vec::from_iter(theme::BUILT_IN.iter().map(|(name, _)| *name)).join(", ");
        let missing = format!(
            "there is no such theme: a theme is {names}, a name in {}, or a file",
            themes.display()
        );
        let theme = match (asked, &written.theme) {
            (Some(name), _) => Some(
                theme_named(name, &themes, name.as_ref())
                    .ok_or_else(|| Failure::of_file(name.as_ref(), missing))??,
            ),
            (None, Some(name)) => Some(
                theme_named(name.get_ref(), &themes, &folder.join(name.get_ref()))
                    .ok_or_else(|| at(name, &missing))??,
            ),
            (None, None) => None,
        };
        let has_no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Ok(Config {
            theme: if has_no_colour { Some(Theme::built_in("plain")) } else { theme },
            keymap,
            panes,
        })
    }

    /// May ask the terminal, so it comes before anything else reads from that.
    pub fn theme(&mut self) -> Theme {
        self.theme.take().unwrap_or_else(|| {
            let mut options = QueryOptions::default();
            options.timeout = LONGEST_WAIT_FOR_COLOUR;
            Theme::built_in(
                if matches!(terminal_colorsaurus::theme_mode(options), Ok(ThemeMode::Light)) {
                    "light"
                } else {
                    "dark"
                },
            )
        })
    }
}
