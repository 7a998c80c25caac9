//! The floor of each busy unit as a bar, which shows what would be the bound next.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::model::{Resource, duration};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::widgets::bar;

const MOST_UNITS: usize = 5;

pub fn draw(frame: &mut Frame<'_>, area: Rect, Scene { subject, theme, .. }: Scene<'_>) {
    let Some(time) = subject.costs().map(|own| &own.time) else { return };
    let mut busy =
        Vec::from_iter(Resource::ALL.into_iter().rev().filter(|&own| time.floors.on(own) > 0.0));
    busy.sort_by(|&a, &b| time.floors.on(b).total_cmp(&time.floors.on(a)));
    let (mut line, cells) = (Line::default(), if area.width >= 160 { 16 } else { 10 });
    for unit in busy.into_iter().take(MOST_UNITS) {
        let style = if unit == time.bound() { theme.ui.fair } else { theme.ui.focus.not_bold() };
        let spans = [
            Span::styled(format!(" {unit} "), theme.ui.faint),
            Span::styled(bar(time.floors.on(unit) / time.floor(), cells), style),
            Span::styled(format!(" {}  ", duration(time.floors.on(unit))), theme.ui.faint),
        ];
        if line.width() + spans.iter().map(Span::width).sum::<usize>() > usize::from(area.width) {
            break;
        }
        line.spans.extend(spans);
    }
    frame.render_widget(line, area);
}
