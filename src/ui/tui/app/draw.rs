//! Shares the screen among the bars and the panes.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Layout;
use ratatui::widgets::Block;

use super::{App, Drawn, layout};
use crate::base::text;
use crate::ui::syntax::Highlighter;
use crate::ui::tui::bars;
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::Room;
use crate::ui::tui::pair::Role;
use crate::ui::tui::panes::Canvas;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::CodeLevel;
use crate::ui::tui::theme::Theme;
use crate::ui::tui::widgets::draw_lines;

impl App {
    pub fn draw(&mut self, frame: &mut Frame<'_>, theme: &Theme, highlighter: &mut Highlighter) {
        if !self.shown_panes().contains(&self.focus) {
            self.focus = self.home();
        }
        let (screen, subject, role) = (frame.area(), &self.subject, &self.pair.role);
        let scene = Scene { subject, selection: &self.selection, keymap: &self.keymap, theme };
        frame.render_widget(Block::new().style(theme.ui.text), screen);
        let is_compact = layout::is_compact(screen);
        let has_floors = screen.height >= 36 && subject.build().is_some();
        let lines = bars::verdict::lines(scene, screen.width, is_compact);
        let [header, pair, verdict, floors, problems, panes, explanation, footer] =
            Layout::vertical([
                Length((screen.height >= 8).into()),
                Length((!matches!(role, Role::Alone) && screen.height >= 8).into()),
                Length(lines.len() as u16),
                Length(has_floors.into()),
                Length(bars::problems::height(subject, screen)),
                Fill(1),
                Length((!is_compact && subject.build().is_some()).into()),
                Length((screen.height >= 5).into()),
            ])
            .areas(screen);
        bars::header::draw(frame, header, scene, role);
        bars::pair::draw(frame, pair, scene, &self.pair, &self.whereabouts());
        draw_lines(frame, verdict, lines);
        bars::floors::draw(frame, floors, scene);
        bars::problems::draw(frame, problems, subject, theme);
        bars::footer::explanation(frame, explanation, scene);
        let hints = self.panes[self.focus].hints(subject);
        bars::footer::draw(frame, footer, scene, self.notice.as_deref(), hints);

        self.drawn.clear();
        for (pane, area) in self.arrange(panes) {
            let canvas = Canvas {
                frame,
                area,
                highlighter,
                name: self.panes[pane].name(subject),
                key: self.keymap.keys(Action::TogglePane(pane)).next().unwrap_or_default(),
                is_compact,
                has_focus: pane == self.focus,
                is_stale: subject.is_stale() && self.level_of(pane) != Some(CodeLevel::Source),
                search: &self.search,
                others: self.lines_of_others(pane),
            };
            self.drawn.push(Drawn { pane, area, rows: self.panes[pane].draw(canvas, scene) });
        }
        if let Some(overlay) = &mut self.overlay {
            overlay.draw(
                frame,
                Room { panes, body: panes.union(explanation), footer, highlighter },
                scene,
            );
        }
        // Any pane may show a name, and a character of no width joins the cell before it.
        for cell in &mut frame.buffer_mut().content {
            if cell.symbol().contains(text::is_command) {
                cell.set_char(cell.symbol().chars().find(|&c| !text::is_command(c)).unwrap_or(' '));
            }
        }
    }
}
