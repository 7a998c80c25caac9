//! The list of a kernel's findings.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::text::{Line, Span};

use super::{Overlay, Reply, Room};
use crate::base::{diagnostic, text};
use crate::model::Finding;
use crate::ui::tui::document::around;
use crate::ui::tui::keys::{Action, Clip};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{
    draw_finding, draw_lines, finding_height, finding_sign, fitted, popup, row_mark,
};

#[derive(Default)]
pub struct Findings {
    cursor: usize,
    /// The first line that is shown of the patch, while that is open.
    patch_top: Option<usize>,
}

impl Findings {
    /// On one finding, with its patch open if it has one.
    pub fn advice(finding: usize) -> Findings {
        Findings { cursor: finding, patch_top: Some(0) }
    }
}

impl Overlay for Findings {
    fn key(&mut self, key: KeyEvent, action: Option<Action>, subject: &Subject) -> Reply {
        let chosen = subject.findings().get(self.cursor);
        let patch = chosen.and_then(|finding| finding.patch.as_ref());
        if let Some((top, patch)) = self.patch_top.as_mut().zip(patch) {
            match (key.code, action) {
                (_, Some(Action::Yank(_))) => return Reply::Copy("the patch", patch.diff.clone()),
                (_, Some(Action::Line(by))) => *top = around(*top, by, patch.diff.lines().count()),
                (_, Some(Action::OpenEditor)) => return Reply::CloseAndAct(Action::OpenEditor),
                (KeyCode::Char('p'), _) | (_, Some(Action::ListFindings)) => self.patch_top = None,
                _ => return Reply::Close,
            }
            return Reply::Stay;
        }
        match (key.code, action) {
            (KeyCode::Char('p'), _) => {
                self.patch_top = patch.map(|_| 0);
                Reply::Stay
            }
            (_, Some(Action::OpenEditor)) => Reply::CloseAndAct(Action::OpenEditor),
            (KeyCode::Enter, _) => {
                let access = chosen.and_then(|finding| finding.accesses.first().copied());
                access.map_or(Reply::Close, Reply::CloseAndSelect)
            }
            (_, Some(Action::Yank(Clip::Line | Clip::Finding))) => {
                Reply::CopyFinding(chosen.cloned())
            }
            (_, Some(Action::Line(by))) => {
                self.cursor = around(self.cursor, by, subject.findings().len());
                self.patch_top = None;
                Reply::Stay
            }
            _ => Reply::Close,
        }
    }

    fn place(&self, subject: &Subject) -> Option<diagnostic::Span> {
        let finding = subject.findings().get(self.cursor)?;
        let patch = finding.patch.as_ref().filter(|_| self.patch_top.is_some());
        let Some(edit) = patch.and_then(|own| own.edits.first()) else {
            return finding.source.clone();
        };
        let bytes = text::read_bytes(&edit.file).ok().filter(|_| !subject.is_guest())?;
        let line = bytes.iter().take(edit.bytes.start).filter(|&&own| own == b'\n').count() + 1;
        Some(diagnostic::Span::new(&edit.file, line as u32, 0))
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { subject, theme, .. }, area, cursor) = (scene, room.panes, self.cursor);
        let (findings, width) = (subject.findings(), area.width.min(120));
        let Some(chosen) = findings.get(cursor).or(findings.last()) else { return };
        if let Some((top, patch)) = self.patch_top.zip(chosen.patch.as_ref()) {
            return super::patch::draw(frame, area, scene, (chosen, patch), top);
        }
        let keys = match chosen.patch {
            Some(_) => "p shows the patch · enter goes there · esc closes",
            None => "enter goes there · esc closes",
        };
        let below =
            findings.iter().map(|finding| finding_height(finding, width)).max().unwrap_or(0);
        let [first, rest] = popup(
            frame,
            area,
            theme,
            "Findings",
            keys,
            (width, findings.len() + usize::from(below)),
        );
        let [rows, detail] = Layout::vertical([Constraint::Fill(1), Constraint::Length(below)])
            .areas(first.union(rest));
        let row = |(index, finding): (usize, &Finding)| {
            let ((mark, style), (sign, severity)) =
                (row_mark(theme, index == cursor, false), finding_sign(finding.is_note, theme));
            let line = finding.source.as_ref().map_or(String::new(), |span| span.line.to_string());
            let message = fitted(&finding.message, usize::from(rows.width).saturating_sub(28));
            Line::from(vec![
                mark,
                Span::styled(format!("{line:>4} "), theme.ui.faint),
                Span::styled(format!("{sign} {:19}", finding.rule), severity),
                Span::raw(message),
            ])
            .style(style)
        };
        draw_lines(
            frame,
            rows,
            findings
                .iter()
                .enumerate()
                .skip((cursor + 1).saturating_sub(rows.height.into()))
                .map(row),
        );
        draw_finding(frame, detail, chosen, theme);
    }
}
