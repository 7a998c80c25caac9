//! A finding's patch, as the list of findings shows it.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use crate::base::text::{self, printable};
use crate::model::{Finding, Patch};
use crate::ui::tui::keys::{Action, Clip};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::widgets::{draw_lines, finding_sign, fitted, popup};

pub fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    Scene { subject, keymap, theme, .. }: Scene<'_>,
    (finding, patch): (&Finding, &Patch),
    top: usize,
) {
    let width = area.width.min(120);
    let labelled = |label: String, style: Style, text: &str| {
        Line::from(vec![Span::styled(label, style), Span::raw(printable(text))])
    };
    let (sign, style) = finding_sign(finding.is_note, theme);
    let file = text::name(subject.file());
    let file = shlex::try_quote(&file).unwrap_or_default();
    let mut told = vec![
        labelled(format!("{sign} {}  ", finding.rule), style, &finding.message),
        labelled("tried  ".to_owned(), theme.ui.good, &patch.effect),
    ];
    told.extend(patch.promise.iter().map(|own| Line::styled(printable(own), theme.ui.fair)));
    let how = format!("make this edit and save, or run: ptxwatch fix {file} | git apply");
    told.push(Line::styled(printable(&how), theme.ui.faint));
    let room = usize::from(width).saturating_sub(10).max(1);
    let above = 1 + told.iter().map(|own| own.width().div_ceil(room)).sum::<usize>();
    let size = (width, above + patch.diff.lines().count());
    let keys = format!(
        "{} edits · {} copies it · {} all findings · esc closes",
        keymap.key(Action::OpenEditor),
        keymap.key(Action::Yank(Clip::Line)),
        keymap.key(Action::ListFindings)
    );
    let [first, rest] = popup(frame, area, theme, "Patch", &keys, size);
    let [head, body] = Layout::vertical([Constraint::Length(above as u16), Constraint::Fill(1)])
        .horizontal_margin(1)
        .areas(first.union(rest));
    frame.render_widget(Paragraph::new(told).wrap(Wrap { trim: true }), head);
    let line = |text: &str| {
        let style = match text.as_bytes() {
            [b'@', ..] | [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => {
                theme.ui.faint
            }
            [b'+', ..] => theme.ui.good,
            [b'-', ..] => theme.ui.poor,
            _ => Style::default(),
        };
        Line::styled(fitted(&text.replace('\t', "    "), body.width.into()), style)
    };
    // Where the room is short, it starts just above the first change.
    let hidden = patch.diff.lines().count().saturating_sub(body.height.into());
    let is_change = |own: &str| own.starts_with(['+', '-']);
    let before = patch.diff.lines().skip(2).position(is_change).unwrap_or(0) + 1;
    let lines =
        patch.diff.lines().skip((before.min(hidden) + top) % patch.diff.lines().count().max(1));
    draw_lines(frame, body, lines.map(line));
}
