//! The file's kernels, and the last version of this one, side by side.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::text::{Line, Span};

use super::{Overlay, Reply, Room};
use crate::ui::report::comparison::{self, Version};
use crate::ui::tui::document::around;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{draw_lines, fitted, popup, row_mark};

const LONGEST_NAME: usize = 32;

#[derive(Default)]
pub struct Comparison {
    cursor: usize,
}

/// Sorted, each with its kernel. Only those that have been opened are assembled, so unless all
/// are, their PTX is compared.
fn versions(subject: &Subject) -> Vec<(Version<'_>, usize)> {
    let Some(build) = subject.build() else { return Vec::new() };
    let name = |kernel: usize| fitted(build.kernels[kernel].label(), LONGEST_NAME);
    let own = |kernel: usize| Some((name(kernel), subject.costs_of(build.id, kernel)?, kernel));
    let mut all = Vec::from_iter((0..build.kernels.len()).filter_map(own));
    let (shown, is_pinned) =
        (subject.kernel_index(), subject.inspection().history.pinned.is_some());
    let when = if is_pinned { "pinned" } else { "before" };
    all.extend(
        subject
            .costs_before_change()
            .map(|costs| (format!("{}, {when}", name(shown)), costs, shown)),
    );
    let is_mixed = all.iter().any(|own| own.1.isa != all[0].1.isa);
    let mut all = Vec::from_iter(all.into_iter().map(|(name, costs, kernel)| {
        (Version { name, costs: if is_mixed { costs.of_assembly() } else { costs } }, kernel)
    }));
    all.sort_by_key(|(own, _)| own.rank());
    all
}

impl Overlay for Comparison {
    fn key(&mut self, key: KeyEvent, action: Option<Action>, subject: &Subject) -> Reply {
        let all = versions(subject);
        match (key.code, action) {
            (KeyCode::Enter, _) => {
                all.get(self.cursor).map_or(Reply::Close, |own| Reply::CloseAndOpenKernel(own.1))
            }
            (_, Some(Action::Line(by))) => {
                self.cursor = around(self.cursor, by, all.len());
                Reply::Stay
            }
            _ => Reply::Close,
        }
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { subject, theme, .. }, area) = (scene, room.panes);
        let (lines, notes) =
            comparison::lines(&Vec::from_iter(versions(subject).into_iter().map(|own| own.0)));
        let size = (area.width.min(150), lines.len() + notes.len() + 1);
        let [first, rest] = popup(frame, area, theme, "Compare", "enter opens · esc closes", size);
        let (width, height) =
            (usize::from(rest.width), usize::from(rest.height).saturating_sub(notes.len() + 1));
        let faint =
            |text: &String| Line::styled(fitted(&format!(" {text}"), width), theme.ui.faint);
        let row = |(nth, text): (usize, &String)| {
            let (mark, style) = row_mark(theme, nth == self.cursor, false);
            Line::from(vec![mark, Span::raw(fitted(text, width.saturating_sub(1)))]).style(style)
        };
        let rows = lines
            .iter()
            .skip(1)
            .enumerate()
            .skip((self.cursor + 1).saturating_sub(height))
            .take(height);
        draw_lines(frame, first, lines.first().map(faint));
        draw_lines(
            frame,
            rest,
            rows.map(row).chain([Line::default()]).chain(notes.iter().map(faint)),
        );
    }
}
