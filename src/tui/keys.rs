//! The one table of keys. It drives the keyboard, the help and `docs/keys.md`.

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
    Search,
    Match(i64),
    Kernel(i64),
    PickKernel,
    TogglePipeline,
    ToggleNoise,
    ToggleSass,
    SwitchCompiler,
    Chip(i64),
    OpenEditor,
    Regroup,
    Warp(i64),
    Block(i64),
    Turn(i64),
    EditLaunch,
    Rebuild,
    Dismiss,
    Help,
    Suspend,
    Quit,
}

/// A line of the help, with its keys.
pub struct Binding {
    pub keys: &'static [(&'static str, Action)],
    pub help: &'static str,
}

const fn bind(help: &'static str, keys: &'static [(&'static str, Action)]) -> Binding {
    Binding { keys, help }
}

use Action::*;

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = &[
    bind("down, up", &[("j", Line(1)), ("k", Line(-1)), ("↓", Line(1)), ("↑", Line(-1))]),
    bind("a page down, up", &[("pgdn", Page(1)), ("pgup", Page(-1)), ("^d", Page(1)), ("^u", Page(-1))]),
    bind("top, bottom", &[("g", Edge(-1)), ("G", Edge(1)), ("home", Edge(-1)), ("end", Edge(1))]),
    bind("scroll sideways", &[("h", Sideways(-1)), ("l", Sideways(1)), ("←", Sideways(-1)), ("→", Sideways(1))]),
    bind("next, previous pane", &[("tab", Pane(1)), ("⇧tab", Pane(-1))]),
    bind("zoom the pane", &[("z", Zoom)]),
    bind("next, previous access", &[("n", Access(1)), ("N", Access(-1))]),
    bind("list the findings", &[("f", ListFindings)]),
    bind("search the pane", &[("/", Search)]),
    bind("next, previous match", &[(";", Match(1)), (",", Match(-1))]),
    bind("next, previous kernel", &[("]", Kernel(1)), ("[", Kernel(-1))]),
    bind("pick a kernel", &[("p", PickKernel)]),
    bind("stock or vectorized", &[("v", TogglePipeline)]),
    bind("next, previous chip", &[("a", Chip(1)), ("A", Chip(-1))]),
    bind("clang or nvcc", &[("c", SwitchCompiler)]),
    bind("show or hide the SASS", &[("s", ToggleSass)]),
    bind("show or fold directives", &[("x", ToggleNoise)]),
    bind("group the table", &[("t", Regroup)]),
    bind("map: next, previous warp", &[("w", Warp(1)), ("W", Warp(-1))]),
    bind("map: next, previous block", &[("b", Block(1)), ("B", Block(-1))]),
    bind("map: next, previous turn", &[(">", Turn(1)), ("<", Turn(-1))]),
    bind("edit the launch", &[("L", EditLaunch)]),
    bind("open $EDITOR here", &[("e", OpenEditor)]),
    bind("rebuild", &[("r", Rebuild)]),
    bind("clear search and zoom", &[("esc", Dismiss)]),
    bind("help", &[("?", Help)]),
    bind("suspend", &[("^z", Suspend)]),
    bind("quit", &[("q", Quit), ("^c", Quit)]),
];

impl Binding {
    pub fn names(&self) -> String {
        self.keys.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" ")
    }
}

pub fn action(key: KeyEvent) -> Option<Action> {
    let name = match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("^{c}"),
        KeyCode::Char(c) => c.to_string(),
        code => match code {
            KeyCode::Down => "↓",
            KeyCode::Up => "↑",
            KeyCode::Left => "←",
            KeyCode::Right => "→",
            KeyCode::PageDown => "pgdn",
            KeyCode::PageUp => "pgup",
            KeyCode::Home => "home",
            KeyCode::End => "end",
            KeyCode::Tab => "tab",
            KeyCode::BackTab => "⇧tab",
            KeyCode::Esc => "esc",
            _ => return None,
        }
        .to_owned(),
    };
    BINDINGS
        .iter()
        .flat_map(|binding| binding.keys)
        .find(|(own, _)| *own == name)
        .map(|&(_, action)| action)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_key() {
        let row = |binding: &Binding| {
            format!("| `{}` | {} |\n", binding.names().replace(' ', "` `"), binding.help)
        };
        let table: String = BINDINGS.iter().map(row).collect();
        assert!(
            include_str!("../../docs/keys.md").contains(&table),
            "docs/keys.md should hold:\n{table}"
        );
    }
}
