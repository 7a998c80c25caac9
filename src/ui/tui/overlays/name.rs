//! A kernel's whole name, which for a library's may fill pages.

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::widgets::{Paragraph, Wrap};

use super::{Overlay, Reply, Room};
use crate::base::text::printable;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::popup;

#[derive(Default)]
pub struct Name {
    top: u16,
}

fn whole_name(subject: &Subject) -> String {
    subject.kernel().map(|kernel| printable(&kernel.display_name).to_string()).unwrap_or_default()
}

impl Overlay for Name {
    fn key(&mut self, _: KeyEvent, action: Option<Action>, subject: &Subject) -> Reply {
        match action {
            Some(Action::Line(by)) => _ = self.scroll(by),
            Some(Action::Yank(_)) => return Reply::Copy("the name", whole_name(subject)),
            _ => return Reply::Close,
        }
        Reply::Stay
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (name, width) = (whole_name(scene.subject), room.panes.width.min(120));
        // A line is seldom filled to its end.
        let lines = 1 + name.len() * 5 / 4 / usize::from(width.saturating_sub(2).max(1));
        let [first, rest] =
            popup(frame, room.panes, scene.theme, "Kernel", "y copies it", (width, lines));
        self.top = self.top.min(lines as u16 - 1);
        let text = Paragraph::new(name).wrap(Wrap { trim: true }).scroll((self.top, 0));
        frame.render_widget(text, first.union(rest));
    }

    fn scroll(&mut self, by: i64) -> bool {
        self.top = self.top.saturating_add_signed(by as i16);
        true
    }
}
