//! Every command, to be found by a few letters and run.

use crossterm::event::{Event, KeyCode, KeyEvent};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::Frame;
use ratatui::text::{Line, Span};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::{Overlay, Reply, Room};
use crate::ui::tui::document::around;
use crate::ui::tui::keys::{Action, COMMANDS, Command, commands};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{draw_lines, popup, prompt, row_mark};

#[derive(Default)]
pub struct Palette {
    input: Input,
    cursor: usize,
}

impl Palette {
    /// Each with its line of the help. A match in the name ranks above one in that line.
    fn matching(&self) -> Vec<(&'static str, &'static Command)> {
        let pattern =
            Pattern::parse(self.input.value(), CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::default();
        let mut score =
            |text: &str| pattern.score(Utf32Str::new(text, &mut Vec::new()), &mut matcher);
        let all = COMMANDS.iter().flat_map(|&(help, own)| own.iter().map(move |own| (help, own)));
        let mut scored = Vec::from_iter(all.filter_map(|(help, command)| {
            let overall = score(&format!("{} {help}", command.0))?;
            Some(((command.0 == self.input.value(), overall, score(command.0)), (help, command)))
        }));
        scored.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
        scored.into_iter().map(|(_, own)| own).collect()
    }
}

impl Overlay for Palette {
    fn key(&mut self, key: KeyEvent, _: Option<Action>, _: &Subject) -> Reply {
        let matching = self.matching();
        self.cursor = match key.code {
            KeyCode::Enter => {
                let chosen = matching.get(self.cursor);
                return chosen.map_or(Reply::Close, |(_, own)| Reply::CloseAndAct(own.2));
            }
            KeyCode::Down | KeyCode::Tab => around(self.cursor, 1, matching.len()),
            KeyCode::Up | KeyCode::BackTab => around(self.cursor, -1, matching.len()),
            _ => {
                self.input.handle_event(&Event::Key(key));
                0
            }
        };
        Reply::Stay
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { keymap, theme, .. }, matching) = (scene, self.matching());
        let title = format!("Commands · {} of {}", matching.len(), commands().count());
        let keys = "type to search · enter runs · esc closes";
        let [first, rest] = popup(frame, room.body, theme, &title, keys, (66, 20));
        let row = |(nth, &(help, &(name, _, action))): (usize, &(&str, &Command))| {
            let (mark, style) = row_mark(theme, nth == self.cursor, false);
            let key = keymap.keys(action).next().unwrap_or_default();
            Line::from(vec![
                mark,
                Span::styled(format!("{key:>6}  "), theme.ui.focus),
                Span::raw(format!("{name:21}")),
                Span::styled(help.to_owned(), theme.ui.faint),
            ])
            .style(style)
        };
        let top = (self.cursor + 1).saturating_sub(rest.height.into());
        draw_lines(frame, rest, matching.iter().enumerate().skip(top).map(row));
        prompt(frame, first, " : ", &self.input, theme);
    }
}
