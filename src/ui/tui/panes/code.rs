//! The source, the IR and the assembly, with costs in the gutter.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Rows, draw_lines, findings, fitted, frame_pane, problems, row_mark};
use crate::ui::tui::index::Gutter;

use crate::ui::syntax::Highlighter;
use crate::ui::tui::actions::matches;
use crate::ui::tui::app::{App, Pane};
use crate::ui::tui::theme::Theme;

/// More diagnostics than this would push their own line off the screen.
const MOST_ON_A_LINE: usize = 2;

pub fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    pane: Pane,
    app: &mut App,
    theme: &Theme,
    highlighter: &mut Highlighter,
) -> Rows {
    let length = app.documents[pane as usize].row_count();
    app.viewport(pane).fit(usize::from(area.height).saturating_sub(2), length);
    let (app, viewport) = (&*app, app.viewports[pane as usize]);
    let document = &app.documents[pane as usize];
    let is_unlinked = pane == Pane::Source && app.is_stale();
    let resources = app.machine().map_or(String::new(), |machine| {
        machine.as_ref().map_or(String::new(), |machine| machine.to_string())
    });
    let no_ir = app
        .build()
        .filter(|build| build.is_by_nvcc())
        .map_or(String::new(), |build| format!("{} · ", build.why_no_ir()));
    let (detail, legend) = match pane {
        Pane::Source => (
            app.source_path
                .iter()
                .filter_map(|path| path.file_name())
                .map(|name| name.display().to_string())
                .collect(),
            String::new(),
        ),
        Pane::Asm => (resources, format!("{no_ir}cost/ideal")),
        _ => (String::new(), String::new()),
    };
    let inside = frame_pane(frame, area, app, theme, pane, &detail, &legend);

    let none = Gutter::default();
    let gutter = match pane {
        Pane::Source if !is_unlinked => {
            app.source_path.as_ref().and_then(|path| app.index.sources.get(path)).unwrap_or(&none)
        }
        Pane::Asm => &app.index.asm,
        _ => &none,
    };
    let gutter_width =
        if matches!(pane, Pane::Ir | Pane::Sass) { 0 } else { gutter.width.max(5) + 1 };
    let has_numbers = pane == Pane::Source || inside.width >= 60;
    let number_width = if has_numbers { document.number_width } else { 0 };
    let text_width = usize::from(inside.width).saturating_sub(2 + number_width + gutter_width);

    let (origins, others) = (&app.origins().0[pane as usize], app.lines_of_others(pane));
    let (mut lines, mut rows) = (Vec::new(), Rows::new());
    let visible = document.lines_from(viewport.top).take(inside.height.into());
    for (index, row) in (viewport.top..).zip(visible.map(|line| document.row(line))) {
        let is_linked = !is_unlinked && app.marks.0[pane as usize].contains(&row.number);
        let (has_cursor, is_origin) = (
            app.focus == pane && index == viewport.cursor,
            !is_unlinked && origins.contains(&row.number),
        );
        let (mut mark, style) = row_mark(theme, has_cursor, is_linked || is_origin);
        if is_origin && !has_cursor && !is_linked {
            mark = Span::styled("»", theme.ui.fair);
        }
        let sign = match gutter.signs.get(&row.number) {
            _ if others.contains(&row.number) => ("◆", theme.ui.unsure),
            Some(&is_note) => findings::sign(is_note, theme),
            None => (" ", Style::new()),
        };
        let number =
            if has_numbers { format!("{:>number_width$}", row.number) } else { String::new() };
        let note = gutter.notes.get(&row.number).map_or(Span::default(), |note| {
            Span::styled(
                &note.text,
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
        for at in matches(&row.text, &app.search) {
            styles[at..at + app.search.len()].fill(theme.ui.found);
        }
        spans.extend(clipped(&row.text, &styles, viewport.left, text_width, theme));
        rows.push((inside.y + lines.len() as u16, index));
        lines.push(Line::from(spans).style(style));

        let is_here = |place: &crate::base::diagnostic::Place| {
            place.line == row.number && Some(&place.file) == app.source_path.as_ref()
        };
        for diagnostic in app
            .diagnostics()
            .iter()
            .filter(|d| pane == Pane::Source && is_here(&d.place))
            .take(MOST_ON_A_LINE)
        {
            let message = format!("▲ {}: {}", diagnostic.level, diagnostic.message);
            let column = (diagnostic.place.column as usize).saturating_sub(1 + viewport.left);
            let indent = (2 + number_width + gutter_width + column)
                .min(usize::from(inside.width).saturating_sub(message.width()));
            let text = " ".repeat(indent) + &fitted(&message, inside.width.into());
            lines.push(Line::styled(text, problems::style(theme, diagnostic.level)));
        }
    }
    draw_lines(frame, inside, lines);
    if app.is_stale() && pane != Pane::Source {
        frame.buffer_mut().set_style(inside, Style::new().dim());
    }
    rows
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
