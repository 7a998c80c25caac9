//! The lines above and below the panes. They have no state, and take no keys.

pub mod floors;
pub mod footer;
pub mod header;
pub mod pair;
pub mod problems;
mod trend;
pub mod verdict;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::theme::Theme;

fn two_sided(frame: &mut Frame<'_>, area: Rect, theme: &Theme, left: Line<'_>, right: Line<'_>) {
    frame.render_widget(left.style(theme.ui.bar), area);
    frame.render_widget(right.right_aligned(), area);
}
