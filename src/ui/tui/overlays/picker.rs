//! The kernels of the file with their floors and their excess, to choose from by a few letters.

use crossterm::event::{Event, KeyCode, KeyEvent};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::Frame;
use ratatui::text::{Line, Span};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;
use unicode_width::UnicodeWidthStr;

use super::{Overlay, Reply, Room};
use crate::ui::tui::document::around;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{draw_lines, fitted, popup, prompt, row_mark};

pub struct Picker {
    input: Input,
    /// An index into the kernels that match.
    cursor: usize,
}

impl Picker {
    pub fn new(subject: &Subject) -> Picker {
        Picker { input: Input::default(), cursor: subject.kernel_index() }
    }

    /// The kernels whose names hold the typed letters in order, the best match first.
    fn matching(&self, subject: &Subject) -> Vec<usize> {
        let (pattern, mut matcher) = (
            Pattern::parse(self.input.value(), CaseMatching::Smart, Normalization::Smart),
            Matcher::default(),
        );
        let kernels = subject.build().into_iter().flat_map(|build| &build.kernels).enumerate();
        let mut scored: Vec<_> = kernels
            .filter_map(|(index, kernel)| {
                Some((
                    index,
                    pattern
                        .score(Utf32Str::new(&kernel.short_name, &mut Vec::new()), &mut matcher)?,
                ))
            })
            .collect();
        scored.sort_by_key(|&(_, score)| std::cmp::Reverse(score));
        scored.into_iter().map(|(index, _)| index).collect()
    }
}

impl Overlay for Picker {
    fn key(&mut self, key: KeyEvent, _: Option<Action>, subject: &Subject) -> Reply {
        let matching = self.matching(subject);
        self.cursor = match key.code {
            KeyCode::Enter => {
                let chosen = matching.get(self.cursor).copied();
                return chosen.map_or(Reply::Close, Reply::CloseAndOpenKernel);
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
        let (Scene { subject, theme, .. }, area, cursor) = (scene, room.panes, self.cursor);
        let Some(build) = subject.build() else { return };
        let matching = self.matching(subject);
        let title = format!("Kernels · {} of {}", matching.len(), build.kernels.len());
        let size = (area.width.min(120), build.kernels.len() + 1);
        let [first, rest] = popup(
            frame,
            area,
            theme,
            &title,
            "floor · excess a warp · enter opens · esc closes",
            size,
        );
        let top = (cursor + 1).saturating_sub(rest.height.into());
        let row = |(position, &kernel): (usize, &usize)| {
            let excess = subject.costs_of(build.id, kernel).map_or(
                Span::styled(
                    if build.kernels[kernel].is_only_listed { "" } else { "… " },
                    theme.ui.faint,
                ),
                |costs| {
                    let wasteful = costs.by_unit.iter().filter(|total| total.excess.high > 0.0);
                    let parts: Vec<String> = wasteful
                        .map(|total| format!("{} {}", costs.per_warp(total.excess), total.unit))
                        .collect();
                    let waste = costs.by_unit.iter().map(|total| total.waste()).fold(0.0, f64::max);
                    // Only the kernels that have been opened are assembled.
                    let is_behind = subject.costs().is_some_and(|shown| shown.isa != costs.isa);
                    let text =
                        if parts.is_empty() { "none".to_owned() } else { parts.join(" · ") };
                    let time = &costs.time;
                    let guess = if time.is_guessed { "?" } else { "" };
                    let text = format!("{}{guess} by {} · {text}", time.at_least(), time.bound());
                    Span::styled(
                        if is_behind { format!("{text} in {} ", costs.isa) } else { text + " " },
                        theme.verdict(
                            waste,
                            costs.by_unit.iter().all(|total| total.cost.low == total.cost.high),
                        ),
                    )
                },
            );
            let room = usize::from(rest.width).saturating_sub(excess.width() + 3);
            let name = fitted(build.kernels[kernel].title(), room);
            let (mark, style) = row_mark(theme, position == cursor, false);
            let padding = " ".repeat(room - name.width() + 1);
            Line::from(vec![mark, Span::raw(format!(" {name}{padding}")), excess]).style(style)
        };
        draw_lines(frame, rest, matching.iter().enumerate().skip(top).map(row));
        prompt(frame, first, " › ", &self.input, theme);
    }
}
