//! The source, the IR and the assembly, with costs in the gutter.

use std::collections::HashMap;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Rows, draw_lines, findings, fitted, frame_pane, problems, row_mark};
use crate::inspection::{Access, Certainty, Costs};
use crate::text::figure;
use crate::tui::actions::matches;
use crate::tui::app::{App, Pane};
use crate::tui::highlight::Highlighter;
use crate::tui::theme::Theme;

/// More diagnostics than this would push their own line off the screen.
const MOST_ON_A_LINE: usize = 2;

/// By line number.
type Gutter = HashMap<u32, Span<'static>>;

pub fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    pane: Pane,
    app: &mut App,
    theme: &Theme,
    highlighter: &mut Highlighter,
) -> Rows {
    let length = app.documents[pane as usize].rows.len();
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

    let gutter = match (pane, app.costs()) {
        (Pane::Source, Some(costs)) if !is_unlinked => source_gutter(app, costs, theme),
        (Pane::Asm, Some(costs)) => asm_gutter(costs, theme),
        _ => Gutter::new(),
    };
    let gutter_width = gutter
        .values()
        .map(|span| span.content.width() + 1)
        .fold(if matches!(pane, Pane::Ir | Pane::Sass) { 0 } else { 6 }, usize::max);
    let has_numbers = pane == Pane::Source || inside.width >= 60;
    let number_width = document
        .rows
        .iter()
        .map(|row| row.number)
        .max()
        .filter(|_| has_numbers)
        .map_or(0, |last| last.to_string().len());
    let text_width = usize::from(inside.width).saturating_sub(2 + number_width + gutter_width);

    let signs = signs(app, pane, theme);
    let (mut lines, mut rows) = (Vec::new(), Rows::new());
    for (index, row) in
        document.rows.iter().enumerate().skip(viewport.top).take(inside.height.into())
    {
        let is_linked = !is_unlinked && app.marks.0[pane as usize].contains(&row.number);
        let (mark, style) =
            row_mark(theme, app.focus == pane && index == viewport.cursor, is_linked);
        let number =
            if has_numbers { format!("{:>number_width$}", row.number) } else { String::new() };
        let note = gutter.get(&row.number).cloned().unwrap_or_default();
        let padding = " ".repeat(gutter_width - note.content.width());
        let mut spans = vec![
            mark,
            Span::styled(number, theme.ui.faint),
            Span::raw(padding),
            note,
            signs.get(&row.number).filter(|_| !is_unlinked).cloned().unwrap_or(Span::raw(" ")),
        ];

        let mut styles =
            highlighter.styles(theme, document.grammar, &row.text, row.is_in_comment).to_vec();
        for at in matches(&row.text, &app.search) {
            styles[at..at + app.search.len()].fill(theme.ui.found);
        }
        spans.extend(clipped(&row.text, &styles, viewport.left, text_width, theme));
        rows.push((inside.y + lines.len() as u16, index));
        lines.push(Line::from(spans).style(style));

        let is_here = |place: &crate::diagnostic::Place| {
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
fn clipped(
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

/// The sign of each line that has a finding. A warning comes later than a note here, and stays.
fn signs(app: &App, pane: Pane, theme: &Theme) -> Gutter {
    let mut signs = Gutter::new();
    for (finding, costs) in
        app.findings().iter().rev().filter_map(|finding| Some((finding, app.costs()?)))
    {
        let (sign, style) = findings::sign(finding.rule, theme);
        let shown = finding
            .source
            .iter()
            .filter(|place| pane == Pane::Source && Some(&place.file) == app.source_path.as_ref());
        let in_asm = finding
            .accesses
            .iter()
            .filter(|_| pane == Pane::Asm)
            .map(|&index| costs.accesses[index].asm_line);
        signs.extend(
            shown
                .map(|place| place.line)
                .chain(in_asm)
                .map(|line| (line, Span::styled(sign, style))),
        );
    }
    signs
}

/// How many times its ideal each line costs.
fn source_gutter(app: &App, costs: &Costs, theme: &Theme) -> Gutter {
    let mut totals: Vec<_> = costs.by_line.iter().collect();
    totals.sort_by(|a, b| a.waste().total_cmp(&b.waste()));
    let note = |total: &crate::inspection::Total| {
        let place =
            costs.place_of(total).filter(|place| Some(&place.file) == app.source_path.as_ref())?;
        let (waste, is_exact) = (total.waste(), total.cost.low == total.cost.high);
        let digits = usize::from(waste < 9.95);
        let text = format!("{}{waste:.digits$}×", if is_exact { "" } else { "≥" });
        Some((place.line, Span::styled(text, theme.verdict(waste, is_exact))))
    };
    // Of two units on one line, the worse comes later and stays.
    totals.into_iter().filter_map(note).collect()
}

fn asm_gutter(costs: &Costs, theme: &Theme) -> Gutter {
    let mut accesses: Vec<&Access> = costs.accesses.iter().collect();
    accesses.sort_by(|a, b| a.waste().total_cmp(&b.waste()));
    let note = |access: &Access| match (access.fused_into, access.certainty) {
        (Some(line), _) => Span::styled(format!("↳{line}"), theme.ui.faint),
        (None, Certainty::Unreached) => Span::styled("–", theme.ui.faint),
        (None, certainty) => {
            let text = format!("{}/{}", access.cost, figure(access.ideal));
            Span::styled(text, theme.verdict(access.waste(), certainty == Certainty::Exact))
        }
    };
    accesses.into_iter().map(|access| (access.asm_line, note(access))).collect()
}
