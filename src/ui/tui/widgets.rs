//! The pieces that panes, overlays and bars are drawn from. No meaning is carried by colour alone.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Clear, Padding, Paragraph, Wrap};
use tui_input::Input;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::theme::Theme;
use crate::base::diagnostic::Level;
use crate::base::text::printable;
use crate::model::Finding;

/// `text` as one harmless line of at most `width` cells.
pub fn fitted(text: &str, width: usize) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    if text.width() <= width {
        return text;
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// As long as `share` of so many cells, and never empty unless that is 0.
pub fn bar(share: f64, cells: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.clamp(0.0, 1.0) * 8.0 * cells as f64).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// The sign at the left of a row, and the row's style.
pub fn row_mark(theme: &Theme, has_cursor: bool, is_linked: bool) -> (Span<'static>, Style) {
    match (has_cursor, is_linked) {
        (true, _) => (Span::styled("▶", theme.ui.focus), theme.ui.cursor),
        (false, true) => (Span::styled("▌", theme.ui.focus), theme.ui.linked),
        (false, false) => (Span::raw(" "), Style::new()),
    }
}

/// Draws `lines` downwards from the top of `area`, each styled across the whole width.
pub fn draw_lines<'a>(
    frame: &mut Frame<'_>,
    area: Rect,
    lines: impl IntoIterator<Item = Line<'a>>,
) {
    for (row, line) in area.rows().zip(lines) {
        frame.render_widget(line, row);
    }
}

/// The part of `text` from column `left` that fits in `width`, with an ellipsis where it goes on.
pub fn clipped(
    text: &str,
    styles: &[Style],
    left: usize,
    width: usize,
    theme: &Theme,
) -> Vec<Span<'static>> {
    let goes_on = text.width() > left + width;
    let end = (left + width).saturating_sub(usize::from(goes_on));
    let (mut spans, mut column) = (Vec::<Span<'static>>::new(), 0);
    for (at, c) in text.char_indices() {
        column += c.width().unwrap_or(0);
        match spans.last_mut() {
            _ if column <= left || column > end => {}
            Some(last) if last.style == styles[at] => last.content.to_mut().push(c),
            _ => spans.push(Span::styled(c.to_string(), styles[at])),
        }
    }
    spans.extend(goes_on.then(|| Span::styled("…", theme.ui.faint)));
    spans
}

/// Returns the first line inside a box in the middle of `area`, and the rest.
pub fn popup(
    frame: &mut Frame<'_>,
    area: Rect,
    theme: &Theme,
    title: &str,
    keys: &str,
    (width, height): (u16, usize),
) -> [Rect; 2] {
    let area =
        area.centered(Constraint::Length(width), Constraint::Length(height.min(1000) as u16 + 2));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(theme.ui.focus)
        .style(theme.ui.bar);
    let block = block
        .title(format!(" {title} "))
        .title_bottom(Line::styled(format!(" {keys} "), theme.ui.faint.not_bold()).right_aligned());
    let inside = block.inner(area);
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inside)
}

/// A line being typed, with the terminal's cursor in it.
pub fn prompt(frame: &mut Frame<'_>, area: Rect, label: &str, input: &Input, theme: &Theme) {
    let room = usize::from(area.width).saturating_sub(label.width() + 1);
    let scroll = input.visual_scroll(room);
    let shown: String = input.value().chars().skip(scroll).collect();
    frame.render_widget(
        Line::from(vec![Span::styled(label, theme.ui.focus), Span::raw(fitted(&shown, room + 1))]),
        area,
    );
    frame.set_cursor_position((
        area.x + (label.width() + input.visual_cursor().saturating_sub(scroll)) as u16,
        area.y,
    ));
}

pub fn level_style(theme: &Theme, level: Level) -> Style {
    match level {
        Level::Error => theme.ui.poor,
        Level::Warning => theme.ui.fair,
        Level::Note => theme.ui.faint,
    }
}

/// A warning's sign, or a note's, and its style.
pub fn finding_sign(is_note: bool, theme: &Theme) -> (&'static str, Style) {
    if is_note { ("·", theme.ui.faint) } else { ("!", theme.ui.poor) }
}

/// About how many lines `draw_finding` takes at this width.
pub fn finding_height(finding: &Finding, width: u16) -> u16 {
    let width = usize::from(width).saturating_sub(8).max(1);
    (1 + (finding.message.width() + 20).div_ceil(width) + (finding.fix.width() + 5).div_ceil(width))
        as u16
}

pub fn draw_finding(frame: &mut Frame<'_>, area: Rect, finding: &Finding, theme: &Theme) {
    let (sign, style) = finding_sign(finding.is_note, theme);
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
