//! Who else is looking, and where.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::ui::tui::keys::Action;
use crate::ui::tui::pair::{Pair, Role};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::widgets::fitted;

pub fn draw(frame: &mut Frame<'_>, area: Rect, scene: Scene<'_>, pair: &Pair, others: &[String]) {
    let Scene { keymap, theme, .. } = scene;
    let (others, follow) = (others.join(" · "), keymap.key(Action::Follow));
    let (badge, style, words) = match &pair.role {
        Role::Alone => return,
        Role::Host(socket) if others.is_empty() => (
            " sharing ",
            theme.ui.faint,
            format!("no guest yet: ptxwatch attach {}", socket.display()),
        ),
        Role::Host(_) | Role::Guest if pair.leader.is_some() => {
            let whom = pair.leader.filter(|_| pair.others.len() > 1 && !pair.is_guest());
            let whom = whom.map_or(String::new(), |own| format!("guest {own} · "));
            (" following ", theme.ui.unsure, format!("{whom}◆ {others} · move to look around"))
        }
        Role::Host(_) => (" sharing ", theme.ui.unsure, format!("◆ {others} · {follow} follows")),
        Role::Guest => (" guest ", theme.ui.unsure, format!("◆ {others} · {follow} follows")),
        Role::Stranded(why) => {
            (" guest ", theme.ui.poor, format!("{why} · this is the last that it showed"))
        }
    };
    let words = fitted(&format!(" {words}"), usize::from(area.width).saturating_sub(badge.len()));
    frame.render_widget(
        Line::from(vec![Span::styled(badge, theme.ui.badge), Span::styled(words, style)])
            .style(theme.ui.bar),
        area,
    );
}
