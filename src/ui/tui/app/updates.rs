//! How the screen follows the inspection, and keeps the user's place.

use std::sync::Arc;

use super::App;
use crate::model::{Change, Update};
use crate::session::Command;
use crate::ui::tui::document::Viewport;
use crate::ui::tui::panes::Reload;
use crate::ui::tui::subject::Subject;

/// Whether `now` is there, and is not what `before` was.
fn is_new<T>(before: Option<Arc<T>>, now: Option<&Arc<T>>) -> bool {
    now.is_some_and(|now| before.is_none_or(|old| !Arc::ptr_eq(&old, now)))
}

impl App {
    pub(super) fn take(&mut self, update: Update) {
        let is_failure = matches!(update.change, Change::Failed(..));
        let is_machine = matches!(update.change, Change::Assembled { .. });
        let (was_stale, old_costs) = (self.subject.is_stale(), self.subject.costs().cloned());
        let (old_level, bookmark) =
            (self.subject.counted_level(), self.selection.bookmark(&self.subject));
        let is_costs = matches!(update.change, Change::Costed { .. });
        match update.change {
            Change::Built { .. } => self.changing_build(|subject| subject.apply(update)),
            _ => self.subject.apply(update),
        }
        if is_costs && old_costs.is_some() && old_level != self.subject.counted_level() {
            self.selection.leave_costs(bookmark);
            self.subject.reindex();
        }
        if is_machine {
            self.reload(Reload::Machine);
        }
        if is_failure || was_stale != self.subject.is_stale() {
            self.reload(Reload::Outcome { was_stale });
        }
        if is_new(old_costs, self.subject.costs()) {
            self.find_place();
        }
    }

    /// Makes a change, and keeps the user's place if it brings another build onto the screen.
    pub(super) fn changing_build(&mut self, change: impl FnOnce(&mut Subject)) {
        let (before, bookmark) =
            (self.subject.build().cloned(), self.selection.bookmark(&self.subject));
        change(&mut self.subject);
        let newest = before.as_ref().map(|own| own.newest.clone());
        if let Some(build) = self.subject.build().filter(|&now| is_new(before, Some(now))) {
            if newest.is_some_and(|own| own != build.newest) {
                return self.switch_kernel(0);
            }
            let kernel = self.subject.kernel_in(build);
            self.selection.leave_build(bookmark);
            self.open_kernel(kernel);
        }
    }

    pub(super) fn switch_kernel(&mut self, kernel: usize) {
        for pane in &mut self.panes {
            *pane.viewport() = Viewport::default();
        }
        self.selection.leave_kernel();
        self.open_kernel(kernel);
    }

    fn open_kernel(&mut self, kernel: usize) {
        self.subject.open_kernel(kernel);
        let focus = |symbol: &String| Command::Focus(symbol.clone(), self.subject.pipeline());
        self.outbox.commands.extend(self.subject.kernel().map(|kernel| focus(&kernel.symbol)));
        self.reload(Reload::Kernel);
        self.find_place();
    }

    /// Puts the cursors back after the build or its costs have changed.
    fn find_place(&mut self) {
        self.subject.reindex();
        let Some(costs) = self.subject.costs() else {
            self.selection.unmark();
            return self.show_selection(None);
        };
        let sought = self.selection.take_sought(costs, self.subject.index());
        match (sought, self.selection.anchor().and_then(|level| self.pane_of(level))) {
            (Some(access), _) => self.select(access),
            (None, Some((pane, _))) => self.lead(pane),
            (None, None) => self.show_selection(None),
        }
    }
}
