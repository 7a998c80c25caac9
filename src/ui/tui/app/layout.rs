//! Which panes are on the screen, and where.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::App;
use crate::ui::tui::panes::Placement;

/// A code pane narrower than this cuts off most instructions.
const CODE_WIDTH: u16 = 40;
/// On a narrower screen the code panes are one above the other.
const SIDE_BY_SIDE: u16 = 100;
/// The widths of screen from which there is room for a second pane of results, and for a third.
const RESULTS_FROM: [u16; 2] = [76, 190];

/// What the user has said of a pane.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Choice {
    Hidden,
    /// It is shown where there is room.
    #[default]
    Fitting,
    Shown,
}

/// Whether panes have a rule above them in place of a box.
pub fn is_compact(screen: Rect) -> bool {
    screen.width < 120 || screen.height < 30
}

impl App {
    /// Shows just these panes, if any are named.
    pub fn start_with(&mut self, chosen: &[usize]) {
        for pane in (0..self.panes.len()).filter(|_| !chosen.is_empty()) {
            self.choices[pane] = Choice::Hidden;
            if chosen.contains(&pane) {
                self.open_pane(pane);
            }
        }
    }

    /// Those that the focus goes round, whether or not there is room for all at once.
    pub(super) fn shown_panes(&self) -> Vec<usize> {
        let available = (0..self.panes.len()).filter(|&own| self.panes[own].has_content());
        let wanted = available.clone().filter(|&own| self.choices[own] != Choice::Hidden);
        // All that were chosen may be of code that this file doesn't have.
        Some(Vec::from_iter(wanted)).filter(|own| !own.is_empty()).unwrap_or(available.collect())
    }

    /// The pane that has the focus unless another is given it.
    pub(super) fn home(&self) -> usize {
        let is_code = |&own: &usize| self.panes[own].code().is_some();
        self.shown_panes().into_iter().min_by_key(is_code).unwrap_or(0)
    }

    fn open_pane(&mut self, pane: usize) {
        match self.panes[pane].open(true, &self.subject, &self.selection) {
            Ok(()) => self.choices[pane] = Choice::Shown,
            Err(why) => self.notify(why),
        }
    }

    pub(super) fn toggle_pane(&mut self, pane: usize) {
        let is_wanted = self.choices[pane] == Choice::Shown && !self.panes[pane].is_closed();
        let is_drawn = !self.is_zoomed && self.drawn.iter().any(|own| own.pane == pane);
        self.is_zoomed = false;
        if !is_wanted && (!is_drawn || self.choices[pane] == Choice::Hidden) {
            self.open_pane(pane);
            if self.notice.is_none() && !self.panes[pane].has_content() {
                self.choices[pane] = Choice::Fitting;
                self.notify(format!("this file has no {}", self.panes[pane].name(&self.subject)));
            }
        } else if self.shown_panes() == [pane] {
            self.notify("this is the last pane");
        } else {
            self.choices[pane] = Choice::Hidden;
            let _ = self.panes[pane].open(false, &self.subject, &self.selection);
        }
    }

    /// Takes panes out of a row until `most` are left, but none that the user has asked for. One
    /// that has the focus takes a neighbour's place.
    fn thin(&self, row: &mut Vec<(usize, Placement)>, most: usize) {
        while row.len() > most {
            let is_spare = |own: usize| self.choices[own] != Choice::Shown && own != self.focus;
            let spare = (0..row.len()).filter(|&at| is_spare(row[at].0));
            let Some(at) = spare.min_by_key(|&at| row[at].1.priority()) else { break };
            row.remove(at);
        }
    }

    pub(super) fn arrange(&self, area: Rect) -> Vec<(usize, Rect)> {
        let all = self.shown_panes().into_iter().map(|own| (own, self.panes[own].placement()));
        let (mut code, mut results): (Vec<_>, Vec<_>) =
            all.partition(|(_, own)| matches!(own, Placement::Code { .. }));
        if self.subject.build().is_none() {
            return code.into_iter().map(|(pane, _)| (pane, area)).collect();
        } else if self.is_zoomed || area.height < 12 {
            return vec![(self.focus, area)];
        }
        let is_stacked = area.width < SIDE_BY_SIDE;
        self.thin(&mut code, usize::from(area.width / CODE_WIDTH).max(2));
        self.thin(&mut results, 1 + RESULTS_FROM.iter().filter(|&&own| area.width >= own).count());
        let below = match (code.is_empty(), results.is_empty()) {
            (true, _) => area.height,
            (_, true) => 0,
            _ => (area.height * 2 / 5).clamp(8, 24).min(area.height / 2),
        };
        let [top, bottom] = Layout::vertical([Fill(1), Length(below)]).areas(area);
        let is_alone = results.len() == 1;
        let size = |(_, own): &(usize, Placement)| match *own {
            Placement::Code { share, .. } if is_stacked => Fill(share * share),
            Placement::Code { share, .. } => Fill(share),
            Placement::Results { .. } if is_alone => Fill(1),
            Placement::Results { width, .. } => width(area.width),
        };
        let (upper, mut lower) = (code.iter().map(size), Vec::from_iter(results.iter().map(size)));
        if !lower.contains(&Fill(1)) {
            lower.fill(Fill(1));
        }
        let upper = if is_stacked { Layout::vertical(upper) } else { Layout::horizontal(upper) };
        let areas = [upper.split(top), Layout::horizontal(lower).split(bottom)].concat();
        code.iter().chain(&results).map(|own| own.0).zip(areas).collect()
    }
}
