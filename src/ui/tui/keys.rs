//! The one table of commands. It drives the keyboard, the help, the config file and `docs/keys.md`.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Line(i64),
    Page(i64),
    Edge(i64),
    Sideways(i64),
    Pane(i64),
    Zoom,
    Access(i64),
    ListFindings,
    Advise,
    Unfold,
    /// By its place in [`PANES`].
    TogglePane(usize),
    Palette,
    ToggleOrigins,
    Search,
    Match(i64),
    Kernel(i64),
    PickKernel,
    ShowName,
    Call(i64),
    Compare,
    TogglePipeline,
    ToggleNoise,
    SwitchCompiler,
    Chip(i64),
    Diff,
    Passes,
    Pin,
    OpenEditor,
    Regroup,
    Warp(i64),
    Block(i64),
    Iteration(i64),
    EditLaunch,
    TryData,
    Yank(Clip),
    Save(Report),
    Follow,
    Rebuild,
    Dismiss,
    Help,
    Suspend,
    Quit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clip {
    Line,
    Pane,
    Finding,
    Launch,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Markdown,
    Html,
}

/// Its name in the config file, its keys unless that says otherwise, and what it does.
pub type Command = (&'static str, &'static str, Action);

/// A command that is worth naming now, and a word for it.
pub type Hint = (Action, &'static str);

use Action::*;

/// As the config file names them, in the order of their numbers.
pub const PANES: [&str; 7] = ["source", "ir", "asm", "sass", "memory", "map", "array"];

/// Each is a line of the help. The most useful come first, since a small screen shows only those.
pub const COMMANDS: &[(&str, &[Command])] = &[
    ("search for a command", &[("commands", ":", Palette)]),
    ("the finding and its patch", &[("advice", "enter", Advise)]),
    ("down, up", &[("down", "j ↓", Line(1)), ("up", "k ↑", Line(-1))]),
    ("next, previous pane", &[("next-pane", "tab", Pane(1)), ("previous-pane", "⇧tab", Pane(-1))]),
    (
        "next, previous access",
        &[("next-access", "n", Access(1)), ("previous-access", "N", Access(-1))],
    ),
    (
        "next, previous kernel",
        &[("next-kernel", "]", Kernel(1)), ("previous-kernel", "[", Kernel(-1))],
    ),
    ("unfold an access's copies", &[("unfold", "space", Unfold)]),
    (
        "show or hide source, IR, asm",
        &[("source", "1", TogglePane(0)), ("ir", "2", TogglePane(1)), ("asm", "3", TogglePane(2))],
    ),
    ("show or hide the SASS", &[("sass", "4 s", TogglePane(3))]),
    (
        "show or hide the table, maps",
        &[
            ("memory", "5", TogglePane(4)),
            ("map", "6", TogglePane(5)),
            ("array", "7", TogglePane(6)),
        ],
    ),
    ("pick a kernel", &[("pick-kernel", "p", PickKernel)]),
    ("compare the kernels", &[("compare", "=", Compare)]),
    ("list the findings", &[("findings", "f", ListFindings)]),
    ("open $EDITOR here", &[("edit", "e", OpenEditor)]),
    ("edit the launch", &[("launch", "L", EditLaunch)]),
    ("try indices in a buffer", &[("try-data", "i", TryData)]),
    ("mark the address's origins", &[("origins", "o", ToggleOrigins)]),
    ("into, out of inlined calls", &[("into-call", "}", Call(1)), ("out-of-call", "{", Call(-1))]),
    ("the kernel's whole name", &[("name", "K", ShowName)]),
    ("diff two builds", &[("diff", "d", Diff)]),
    ("the passes of the access", &[("passes", "D", Passes)]),
    ("pin this build", &[("pin", "P", Pin)]),
    ("pipeline, or Triton's IR", &[("pipeline", "v", TogglePipeline)]),
    ("next, previous chip", &[("next-chip", "a", Chip(1)), ("previous-chip", "A", Chip(-1))]),
    ("clang or nvcc", &[("compiler", "c", SwitchCompiler)]),
    ("show or fold directives", &[("directives", "x", ToggleNoise)]),
    ("group the table", &[("group", "t", Regroup)]),
    ("zoom the pane", &[("zoom", "z", Zoom)]),
    ("search the pane", &[("search", "/", Search)]),
    ("next, previous match", &[("next-match", ";", Match(1)), ("previous-match", ",", Match(-1))]),
    ("map: next, previous warp", &[("next-warp", "w", Warp(1)), ("previous-warp", "W", Warp(-1))]),
    (
        "map: next, previous block",
        &[("next-block", "b", Block(1)), ("previous-block", "B", Block(-1))],
    ),
    (
        "next, previous iteration",
        &[("next-iteration", ">", Iteration(1)), ("previous-iteration", "<", Iteration(-1))],
    ),
    (
        "copy the line, the pane",
        &[("copy-line", "y", Yank(Clip::Line)), ("copy-pane", "Y", Yank(Clip::Pane))],
    ),
    ("copy the finding", &[("copy-finding", "F", Yank(Clip::Finding))]),
    ("copy the launch comment", &[("copy-launch", "C", Yank(Clip::Launch))]),
    (
        "save as Markdown, HTML",
        &[("markdown", "M", Save(Report::Markdown)), ("html", "H", Save(Report::Html))],
    ),
    ("follow your partner", &[("follow", "m", Follow)]),
    ("a page down, up", &[("page-down", "pgdn ^d", Page(1)), ("page-up", "pgup ^u", Page(-1))]),
    ("top, bottom", &[("top", "g home", Edge(-1)), ("bottom", "G end", Edge(1))]),
    ("scroll sideways", &[("left", "h ←", Sideways(-1)), ("right", "l →", Sideways(1))]),
    ("rebuild", &[("rebuild", "r", Rebuild)]),
    ("clear search and zoom", &[("dismiss", "esc", Dismiss)]),
    ("help", &[("help", "?", Help)]),
    ("suspend", &[("suspend", "^z", Suspend)]),
    ("quit", &[("quit", "q ^c", Quit)]),
];

/// What config files of 0.1.0 call some commands, and their names now.
const FORMER_NAMES: &[(&str, &str)] =
    &[("next-turn", "next-iteration"), ("previous-turn", "previous-iteration")];

/// As the help shows each, and as a config file may spell it.
#[rustfmt::skip]
const NAMED_KEYS: &[(KeyCode, &str, &str)] = &[
    (KeyCode::Down, "↓", "down"), (KeyCode::Up, "↑", "up"),
    (KeyCode::Left, "←", "left"), (KeyCode::Right, "→", "right"),
    (KeyCode::PageDown, "pgdn", "pagedown"), (KeyCode::PageUp, "pgup", "pageup"),
    (KeyCode::Home, "home", "home"), (KeyCode::End, "end", "end"),
    (KeyCode::Tab, "tab", "tab"), (KeyCode::BackTab, "⇧tab", "shift-tab"),
    (KeyCode::Esc, "esc", "escape"),
    (KeyCode::Enter, "enter", "return"), (KeyCode::Backspace, "backspace", "backspace"),
    (KeyCode::Char(' '), "space", "space"),
];

/// In the order in which the help lists them.
pub struct Keymap(Vec<(String, Action)>);

pub fn commands() -> impl Iterator<Item = &'static Command> {
    COMMANDS.iter().flat_map(|(_, commands)| *commands)
}

impl Default for Keymap {
    fn default() -> Keymap {
        Keymap(
            commands()
                .flat_map(|&(_, keys, action)| {
                    keys.split(' ').map(move |key| (key.to_owned(), action))
                })
                .collect(),
        )
    }
}

impl Keymap {
    /// Gives `key` to a command, or to none.
    pub fn bind(&mut self, key: &str, command: &str) -> Result<(), String> {
        let spelled =
            key.strip_prefix("ctrl-").map_or(key.to_owned(), |letter| format!("^{letter}"));
        let named = NAMED_KEYS
            .iter()
            .find(|(_, shown, typed)| [*shown, *typed].contains(&key))
            .map(|(_, shown, _)| (*shown).to_owned());
        let is_function_key =
            key.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok());
        let is_character = matches!(Vec::from_iter(spelled.chars())[..], [_] | ['^', 'a'..='z']);
        let key = named
            .or((is_character || is_function_key).then_some(spelled))
            .ok_or(format!("`{key}` is no key; write one like `x`, `ctrl-x`, `f5` or `space`"))?;
        let by_name = BTreeMap::from_iter(commands().map(|&(name, _, action)| (name, action)));
        let unknown = || {
            format!(
                "`{command}` is no command; they are none, {}",
                Vec::from_iter(by_name.keys().copied()).join(", ")
            )
        };
        let former = FORMER_NAMES.iter().find(|(former, _)| *former == command);
        let name = former.map_or(command, |(_, name)| name);
        let action = (command != "none")
            .then(|| by_name.get(name).copied().ok_or_else(unknown))
            .transpose()?;
        self.0.retain(|(own, _)| *own != key);
        self.0.splice(..0, action.map(|action| (key, action)));
        Ok(())
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        let named = NAMED_KEYS
            .iter()
            .find(|(code, ..)| *code == key.code)
            .map(|(_, shown, _)| (*shown).to_owned());
        let name = named.or(match key.code {
            KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => {
                Some(format!("^{c}"))
            }
            KeyCode::Char(c) => Some(c.to_string()),
            KeyCode::F(number) => Some(format!("f{number}")),
            _ => None,
        })?;
        self.0.iter().find(|(own, _)| *own == name).map(|&(_, action)| action)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(_, own)| *own == action).map(|(key, _)| key.as_str())
    }

    /// The one key that the screen names for it.
    pub fn key(&self, action: Action) -> &str {
        self.keys(action).next().unwrap_or("(no key)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_command() {
        let row = |(help, commands): &(&str, &[Command])| {
            let list = |of: fn(&Command) -> &str| {
                Vec::from_iter(
                    commands.iter().map(|own| format!("`{}`", of(own).replace(' ', "` `"))),
                )
                .join(" / ")
            };
            format!("| {} | {help} | {} |\n", list(|own| own.1), list(|own| own.0))
        };
        let table: String = COMMANDS.iter().map(row).collect();
        assert!(
            include_str!("../../../docs/keys.md").contains(&table),
            "docs/keys.md should hold:\n{table}"
        );
    }

    #[test]
    fn no_key_has_two_commands() {
        let keys = Keymap::default().0;
        assert_eq!(BTreeMap::from_iter(keys.iter().cloned()).len(), keys.len());
    }
}
