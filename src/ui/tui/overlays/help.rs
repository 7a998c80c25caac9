//! The keys, and what the signs on the screen mean.

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::text::{Line, Span};

use super::{Overlay, Reply, Room};
use crate::ui::tui::keys::{Action, COMMANDS};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{draw_lines, popup};

const GLOSSARY: &[&str] = &[
    "cost     a request's 32-byte sectors, or its shared-memory wavefronts;",
    "         on AMD's chips its cache lines, or its LDS passes",
    "2.0×     a line's cost over its ideal     1–32  depends on data",
    "↳31      ptxas fuses it into line 31      –     not reached",
    "▼ ▲      the change since the last save   ◆     the other's cursor",
    "floor    the least time that the launch can take on that GPU",
    "saves    what the floor would lose without a row's excess",
    "Sectors are requests to L1, not DRAM traffic: 2× is not half the speed.",
];

#[derive(Default)]
pub struct Help {
    top: usize,
}

impl Overlay for Help {
    fn key(&mut self, _: KeyEvent, action: Option<Action>, _: &Subject) -> Reply {
        let by = match action {
            Some(Action::Line(by)) => by,
            Some(Action::Palette | Action::Search) => return Reply::CloseAndAct(Action::Palette),
            _ => return Reply::Close,
        };
        self.top = self.top.saturating_add_signed(by as isize);
        Reply::Stay
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { keymap, theme, .. }, area) = (scene, room.body);
        let rows = COMMANDS.len().div_ceil(2);
        let length = rows + 1 + GLOSSARY.len();
        let hidden = (length + 2).saturating_sub(area.height.into());
        self.top = hidden.min(self.top);
        let scrolls = if hidden > self.top {
            format!("{} for more · ", keymap.key(Action::Line(1)))
        } else {
            String::new()
        };
        let keys = format!("{scrolls}{} searches · any key closes", keymap.key(Action::Palette));
        let [first, rest] = popup(frame, area, theme, "Keys", &keys, (80, length));
        let entry = |index: usize, key_width: usize| {
            let &(help, commands) = COMMANDS.get(index)?;
            let keys =
                Vec::from_iter(commands.iter().map(|&(.., action)| keymap.key(action))).join(" ");
            Some([
                Span::styled(format!(" {keys:>key_width$} "), theme.ui.focus),
                Span::raw(format!("{help:28}")),
            ])
        };
        let keys = (0..rows).map(|row| {
            Line::from_iter([entry(row, 8), entry(row + rows, 9)].into_iter().flatten().flatten())
        });
        let glossary = GLOSSARY.iter().map(|line| Line::styled(format!(" {line}"), theme.ui.faint));
        draw_lines(
            frame,
            first.union(rest),
            keys.chain([Line::default()]).chain(glossary).skip(self.top),
        );
    }
}
