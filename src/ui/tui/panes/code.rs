//! What the panes of code share: a document, a cursor, marked lines, and costs in the gutter.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Rows};
use crate::base::diagnostic::Diagnostic;
use crate::ui::tui::document::{Document, Viewport, matches};
use crate::ui::tui::index::Gutter;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::selection::Selection;
use crate::ui::tui::subject::{CodeLevel, Subject};
use crate::ui::tui::widgets::{clipped, draw_lines, finding_sign, fitted, level_style, row_mark};

/// More diagnostics than this would push their own line off the screen.
const MOST_ON_A_LINE: usize = 2;
/// A narrower pane has no room for its code's whole indentation.
const NARROW: u16 = 64;

pub struct Code {
    pub level: CodeLevel,
    /// The source file that it shows.
    pub file: Option<PathBuf>,
    pub document: Document,
    pub viewport: Viewport,
    marked: BTreeSet<u32>,
}

impl Code {
    pub(super) fn new(level: CodeLevel) -> Code {
        let (document, viewport) = (Document::empty(), Viewport::default());
        Code { level, file: None, document, viewport, marked: BTreeSet::new() }
    }

    pub fn line_at_cursor(&self) -> Option<u32> {
        self.document.number_of(self.viewport.cursor)
    }

    pub(super) fn mark(&mut self, subject: &Subject, selection: &Selection) {
        self.marked = selection.marks().lines(subject, self.level, self.file.as_deref());
    }

    /// Brings the marked lines into view, with the cursor on `preferred` or else on the first.
    pub(super) fn reveal_marks(&mut self, preferred: Option<u32>) {
        let row = |number: Option<&u32>| self.document.row_of(*number?);
        let ends = [row(self.marked.first()), row(self.marked.last())];
        let Some(cursor) = row(preferred.as_ref()).or(ends[0]) else { return };
        let [first, last] = ends.map(|end| end.unwrap_or(cursor));
        self.viewport.cursor = cursor;
        self.viewport.reveal = Some((cursor.min(first), cursor.max(last)));
    }

    /// Draws it `inside` its border. With no `gutter`, no room is left for one.
    pub(super) fn draw(
        &mut self,
        canvas: Canvas<'_, '_>,
        inside: Rect,
        gutter: Option<&Gutter>,
        scene: Scene<'_>,
    ) -> Rows {
        let Scene { subject, selection, theme, .. } = scene;
        let Canvas { frame, highlighter, has_focus, search, others, .. } = canvas;
        self.viewport.fit(inside.height.into(), self.document.row_count());
        let (document, viewport, is_source) =
            (&self.document, self.viewport, self.level == CodeLevel::Source);
        // The text of a failed save is not the text that the old links are into.
        let is_unlinked = is_source && subject.is_stale();
        let gutter_width = gutter.map_or(0, |gutter| gutter.width.max(4) + 1);
        let has_numbers = is_source || inside.width >= 60;
        let number_width = if has_numbers { document.number_width } else { 0 };
        let text_width = usize::from(inside.width).saturating_sub(2 + number_width + gutter_width);

        let is_narrow = inside.width < NARROW;
        let fitted_row = |line: (u32, &str)| {
            let mut row = document.row(line);
            let indent = row.text.len() - row.text.trim_start_matches(' ').len();
            let cut = match (is_narrow, is_source) {
                (false, _) => 0,
                (true, true) => indent - indent.div_ceil(4),
                (true, false) => indent.saturating_sub(gutter.is_some().into()),
            };
            row.text.drain(..cut);
            (row, cut)
        };

        let origins = selection.origins(subject).lines(subject, self.level, self.file.as_deref());
        let (mut lines, mut rows) = (Vec::new(), Rows::new());
        let visible = document.lines_from(viewport.top).take(inside.height.into());
        for (index, (row, cut)) in (viewport.top..).zip(visible.map(fitted_row)) {
            let is_linked = !is_unlinked && self.marked.contains(&row.number);
            let (has_cursor, is_origin) = (
                has_focus && index == viewport.cursor,
                !is_unlinked && origins.contains(&row.number),
            );
            let (mut mark, style) = row_mark(theme, has_cursor, is_linked || is_origin);
            if is_origin && !has_cursor && !is_linked {
                mark = Span::styled("»", theme.ui.fair);
            }
            let sign = match gutter.and_then(|gutter| gutter.signs.get(&row.number)) {
                _ if others.contains(&row.number) => ("◆", theme.ui.unsure),
                Some(&is_note) => finding_sign(is_note, theme),
                None => (" ", Style::new()),
            };
            let number =
                if has_numbers { format!("{:>number_width$}", row.number) } else { String::new() };
            let note = gutter.and_then(|gutter| gutter.notes.get(&row.number));
            let note = note.map_or(Span::default(), |note| {
                let names_unseen_line = !has_numbers && note.text.starts_with('↳');
                Span::styled(
                    if names_unseen_line { "↳" } else { &note.text },
                    note.verdict
                        .map_or(theme.ui.faint, |(waste, is_exact)| theme.verdict(waste, is_exact)),
                )
            });
            let padding = " ".repeat(gutter_width - note.content.width());
            let mut spans = vec![
                mark,
                Span::styled(number, theme.ui.faint),
                Span::raw(padding),
                note,
                Span::styled(sign.0, sign.1),
            ];

            let mut styles =
                theme.styles(highlighter.tokens(document.grammar, &row.text, row.is_in_comment));
            for at in matches(&row.text, search) {
                styles[at..at + search.len()].fill(theme.ui.found);
            }
            spans.extend(clipped(&row.text, &styles, viewport.left, text_width, theme));
            rows.push((inside.y + lines.len() as u16, index));
            lines.push(Line::from(spans).style(style));

            let is_here = |Diagnostic { span, .. }: &&Diagnostic| {
                span.line == row.number && Some(&span.file) == self.file.as_ref()
            };
            for diagnostic in subject.diagnostics().iter().filter(is_here).take(MOST_ON_A_LINE) {
                let message = format!("▲ {}: {}", diagnostic.level, diagnostic.message);
                let column =
                    (diagnostic.span.column as usize).saturating_sub(1 + viewport.left + cut);
                let indent = (2 + number_width + gutter_width + column)
                    .min(usize::from(inside.width).saturating_sub(message.width()));
                let text = " ".repeat(indent) + &fitted(&message, inside.width.into());
                lines.push(Line::styled(text, level_style(theme, diagnostic.level)));
            }
        }
        draw_lines(frame, inside, lines);
        if subject.is_stale() && !is_source {
            frame.buffer_mut().set_style(inside, Style::new().dim());
        }
        rows
    }
}
