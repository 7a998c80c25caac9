//! Findings: the one for the selected access, and the list of all.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph, Wrap};
use unicode_width::UnicodeWidthStr;

use super::popups::popup;
use super::{draw_lines, fitted, row_mark};
use crate::base::text::printable;
use crate::model::Finding;
use crate::ui::tui::app::App;
use crate::ui::tui::theme::Theme;

/// A warning's sign, or a note's, and its style.
pub fn sign(is_note: bool, theme: &Theme) -> (&'static str, Style) {
    if is_note { ("·", theme.ui.faint) } else { ("!", theme.ui.poor) }
}

/// About how many lines `explain` takes at this width.
pub fn height(finding: &Finding, width: u16) -> u16 {
    let width = usize::from(width).saturating_sub(8).max(1);
    (1 + (finding.message.width() + 20).div_ceil(width) + (finding.fix.width() + 5).div_ceil(width))
        as u16
}

pub fn explain(frame: &mut Frame<'_>, area: Rect, finding: &Finding, theme: &Theme) {
    let (sign, style) = sign(finding.is_note, theme);
    let lines = vec![
        Line::from(vec![
            Span::styled(format!("{sign} {}  ", finding.rule), style),
            Span::raw(printable(&finding.message)),
        ]),
        Line::from(vec![Span::styled("fix  ", theme.ui.good), Span::raw(printable(&finding.fix))]),
    ];
    let rule = Block::new()
        .borders(Borders::TOP)
        .border_style(theme.ui.border)
        .padding(Padding::horizontal(1));
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: true }).block(rule), area);
}

pub fn list(frame: &mut Frame<'_>, area: Rect, app: &App, theme: &Theme, cursor: usize) {
    let (findings, width) = (app.findings(), area.width.min(120));
    let Some(chosen) = findings.get(cursor).or(findings.last()) else { return };
    let below = findings.iter().map(|finding| height(finding, width)).max().unwrap_or(0);
    let [first, rest] = popup(
        frame,
        area,
        theme,
        "Findings",
        "enter goes there · esc closes",
        (width, findings.len() + usize::from(below)),
    );
    let [rows, detail] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(below)]).areas(first.union(rest));
    let row = |(index, finding): (usize, &Finding)| {
        let ((mark, style), (sign, severity)) =
            (row_mark(theme, index == cursor, false), sign(finding.is_note, theme));
        let line = finding.source.as_ref().map_or(String::new(), |place| place.line.to_string());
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
        findings.iter().enumerate().skip((cursor + 1).saturating_sub(rows.height.into())).map(row),
    );
    explain(frame, detail, chosen, theme);
}
