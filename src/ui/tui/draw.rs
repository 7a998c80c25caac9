//! Shares the screen among the panes.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::widgets::Block;

use super::app::{App, Drawn, Pane};
use super::overlay::Overlay;
use super::pair::Role;
use super::panes::{bars, code, diff, help, map, popups, problems, table};
use super::theme::Theme;
use crate::base::text;
use crate::ui::syntax::Highlighter;

/// A code pane narrower than this cuts off most instructions.
const COLUMN_WIDTH: u16 = 50;

pub fn draw(frame: &mut Frame<'_>, app: &mut App, theme: &Theme, highlighter: &mut Highlighter) {
    let screen = frame.area();
    frame.render_widget(Block::new().style(theme.ui.text), screen);
    let problems_height = problems::height(app, screen);
    let (is_paired, explains) =
        (!matches!(app.pair.role, Role::Alone), screen.height >= 20 && app.build().is_some());
    let [header, pair, problems_area, body, explanation, footer] = Layout::vertical([
        Length(1),
        Length(is_paired.into()),
        Length(problems_height),
        Fill(1),
        Length(explains.into()),
        Length(1),
    ])
    .areas(screen);
    bars::pair(frame, pair, app, theme);
    bars::explanation(frame, explanation, app, theme);
    bars::header(frame, header, app, theme);
    problems::draw(frame, problems_area, app, theme);

    if !app.panes().contains(&app.focus) {
        app.focus = Pane::Table;
    }
    app.drawn.clear();
    for (pane, area) in arrange(app, body) {
        let rows = match pane {
            Pane::Table => table::draw(frame, area, app, theme),
            Pane::Map => map::draw(frame, area, app, theme),
            _ => code::draw(frame, area, pane, app, theme, highlighter),
        };
        app.drawn.push(Drawn { pane, area, rows });
    }
    bars::footer(frame, footer, app, theme);
    match &mut app.overlay {
        Some(Overlay::Diff(shown)) => {
            diff::draw(frame, body.union(explanation), shown, &app.keymap, theme, highlighter)
        }
        Some(Overlay::Help(top)) => {
            help::draw(frame, body.union(explanation), top, &app.keymap, theme)
        }
        _ => popups::draw(frame, body, app, theme),
    }
    // Any pane may show a name, and a character of no width joins the cell before it.
    for cell in &mut frame.buffer_mut().content {
        if cell.symbol().contains(text::is_command) {
            cell.set_char(cell.symbol().chars().find(|&c| !text::is_command(c)).unwrap_or(' '));
        }
    }
}

/// Where there is no room for a pane, it takes its neighbour's place while it has the focus.
fn arrange(app: &App, area: Rect) -> Vec<(Pane, Rect)> {
    let mut code: Vec<Pane> =
        app.panes().into_iter().filter(|pane| !matches!(pane, Pane::Table | Pane::Map)).collect();
    if app.build().is_none() {
        return code.into_iter().map(|pane| (pane, area)).collect();
    }
    if app.is_zoomed || area.height < 12 {
        return vec![(app.focus, area)];
    }
    let columns = usize::from(area.width / COLUMN_WIDTH);
    for spare in [Pane::Ir, Pane::Source, Pane::Sass].into_iter().filter(|&pane| pane != app.focus)
    {
        if code.len() > columns.max(2) {
            code.retain(|&pane| pane != spare);
        }
    }
    let results = match (columns, app.focus) {
        (2.., _) => vec![Pane::Table, Pane::Map],
        (_, Pane::Map) => vec![Pane::Map],
        _ => vec![Pane::Table],
    };
    let results_height = (area.height * 9 / 25).clamp(8, 20).min(area.height / 2);
    let [top, bottom] = Layout::vertical([Fill(1), Length(results_height)]).areas(area);
    let shares = code.iter().map(|&pane| Fill(if pane == Pane::Asm { 9 } else { 8 }));
    let code_areas =
        if columns >= 2 { Layout::horizontal(shares) } else { Layout::vertical(shares) }.split(top);
    let widths = [Fill(1), Length((area.width * 9 / 20).min(106))];
    let result_areas = Layout::horizontal(&widths[..results.len()]).split(bottom);
    code.into_iter()
        .chain(results)
        .zip(code_areas.iter().chain(result_areas.iter()).copied())
        .collect()
}
