//! What keys and the mouse do to the state.

use std::ops::Range;

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::app::{App, Grouping, Pane};
use super::keys::Action;
use super::overlay::Overlay;
use crate::session::Command;
use crate::target::Vendor;

const SIDEWAYS_STEP: i64 = 8;
const WHEEL_STEP: i64 = 3;

/// `index` moved by `by` in a ring of `length`.
pub fn around(index: usize, by: i64, length: usize) -> usize {
    (index as i64 + by).rem_euclid(length.max(1) as i64) as usize
}

/// Where `needle` is in `text`. Case counts only if the needle has a capital.
pub fn matches(text: &str, needle: &str) -> Vec<usize> {
    let folded = if needle.chars().any(char::is_uppercase) {
        text.to_owned()
    } else {
        text.to_ascii_lowercase()
    };
    folded.match_indices(needle).map(|(at, _)| at).filter(|_| !needle.is_empty()).collect()
}

impl App {
    pub fn act(&mut self, action: Action) {
        match action {
            Action::SwitchCompiler
            | Action::Chip(_)
            | Action::EditLaunch
            | Action::Rebuild
            | Action::OpenEditor
                if self.pair.is_guest() =>
            {
                self.notice = Some("a guest only reads; the host can do that".to_owned())
            }
            Action::Follow => self.toggle_following(),
            Action::Diff => self.open_diff(),
            Action::Pin => self.toggle_pin(),
            Action::Yank(clip) => self.yank(clip),
            Action::Save(report) => self.save(report),
            Action::ToggleOrigins => {
                self.shows_origins ^= true;
                self.notice = self
                    .shows_origins
                    .then(|| "» marks what the selected address is computed by".to_owned());
            }
            Action::Line(by) => self.move_cursor(by),
            Action::Page(by) => self
                .move_cursor(by * (self.viewports[self.focus as usize].height as i64 - 1).max(1)),
            Action::Edge(by) => self.move_cursor(by * i64::from(i32::MAX)),
            Action::Sideways(by) if self.focus == Pane::Map => self.act(Action::Warp(by)),
            Action::Sideways(by) => {
                let viewport = self.viewport(self.focus);
                viewport.left = viewport.left.saturating_add_signed((by * SIDEWAYS_STEP) as isize);
            }
            Action::Pane(by) => {
                let panes = self.panes();
                let index = panes.iter().position(|&pane| pane == self.focus).unwrap_or(0);
                self.focus = panes[around(index, by, panes.len())];
            }
            Action::Zoom => self.is_zoomed ^= true,
            Action::Access(by) => self.step_access(by),
            Action::ListFindings if self.findings().is_empty() => {
                self.notice = Some("this kernel has no findings".to_owned())
            }
            Action::ListFindings => self.overlay = Some(Overlay::Findings(0)),
            Action::Search => self.overlay = Some(Overlay::search()),
            Action::Match(by) => self.find_match(by),
            Action::Kernel(by) => {
                let count = self.build().map_or(0, |build| build.kernels.len());
                self.switch_kernel(around(self.kernel, by, count));
            }
            Action::PickKernel => self.overlay = Some(Overlay::picker(self.kernel)),
            Action::TogglePipeline => self.toggle_pipeline(),
            Action::ToggleNoise => self.toggle_noise(),
            Action::ToggleSass => self.toggle_sass(),
            Action::SwitchCompiler if self.is_cuda => self.commands.push(Command::SwitchCompiler),
            Action::SwitchCompiler => {
                self.notice = Some("only a CUDA file has a compiler to switch".to_owned())
            }
            Action::Chip(by) => self.step_chip(by),
            Action::Regroup => {
                let all =
                    [Grouping::Instruction, Grouping::Expression, Grouping::Line, Grouping::Buffer];
                self.grouping = all[around(self.grouping as usize, 1, all.len())];
                self.viewport(Pane::Table).go_to(0);
                self.link_from(Pane::Table);
            }
            Action::Warp(by) => self.step_warp(by),
            Action::Block(by) => {
                let warps = self.costs().map_or(0, |costs| {
                    costs.block.iter().product::<u32>().div_ceil(costs.hardware.lanes)
                });
                self.step_warp(by * i64::from(warps));
            }
            Action::Turn(by) => {
                if let Some((query, Some(detail))) = &self.inspection.answer {
                    let turn =
                        self.moment.1.filter(|&turn| turn < detail.turns).unwrap_or(detail.turn);
                    self.moment = (
                        Some(query.warp),
                        Some(around(turn as usize, by, detail.turns as usize) as u64),
                    );
                }
            }
            Action::EditLaunch => {
                self.overlay = self.current_kernel().map(|_| Overlay::launch(self))
            }
            Action::Rebuild => self.commands.push(Command::Rebuild),
            Action::Dismiss => (self.search, self.is_zoomed) = (String::new(), false),
            Action::Help => self.overlay = Some(Overlay::Help(0)),
            // These need the terminal, so the event loop does them.
            Action::OpenEditor | Action::Suspend | Action::Quit => {}
        }
    }

    /// Returns whether the event changed anything.
    pub fn mouse(&mut self, event: MouseEvent) -> bool {
        if let (Some(Overlay::Diff(diff)), MouseEventKind::ScrollDown | MouseEventKind::ScrollUp) =
            (&mut self.overlay, event.kind)
        {
            diff.scroll(if event.kind == MouseEventKind::ScrollDown {
                WHEEL_STEP
            } else {
                -WHEEL_STEP
            });
            return true;
        }
        let position = Position::new(event.column, event.row);
        let Some(drawn) = self.drawn.iter().find(|drawn| drawn.area.contains(position)) else {
            return false;
        };
        let (pane, row) =
            (drawn.pane, drawn.rows.iter().find(|(y, _)| *y == event.row).map(|&(_, row)| row));
        let viewport = self.viewport(pane);
        match event.kind {
            MouseEventKind::ScrollDown => viewport.top += WHEEL_STEP as usize,
            MouseEventKind::ScrollUp => {
                viewport.top = viewport.top.saturating_sub(WHEEL_STEP as usize)
            }
            MouseEventKind::Down(MouseButton::Left) if self.overlay.is_some() => {
                self.overlay = None
            }
            MouseEventKind::Down(MouseButton::Left) | MouseEventKind::Drag(MouseButton::Left) => {
                self.focus = pane;
                if let Some(row) = row {
                    self.viewport(pane).cursor = row;
                    self.link_from(pane);
                }
            }
            _ => return false,
        }
        true
    }

    fn move_cursor(&mut self, by: i64) {
        let pane = self.focus;
        let length = self
            .documents
            .get(pane as usize)
            .map_or(self.table_rows().len(), |document| document.row_count());
        let viewport = self.viewport(pane);
        if pane == Pane::Map {
            viewport.top = viewport.top.saturating_add_signed(by as isize);
            return;
        }
        viewport.go_to(
            viewport.cursor.saturating_add_signed(by as isize).min(length.saturating_sub(1)),
        );
        self.seek = None;
        self.link_from(pane);
    }

    /// In the table's order, which is the worst first.
    fn step_access(&mut self, by: i64) {
        let Some(costs) = self.costs() else { return };
        let ranked = &costs.by_instruction;
        let next = self
            .selected
            .and_then(|access| self.rank(access))
            .map_or(0, |at| around(at, by, ranked.len()));
        if let Some(access) = ranked.get(next).map(|total| total.accesses[0]) {
            self.select_access(access);
        }
    }

    fn step_warp(&mut self, by: i64) {
        if let (Some(query), Some(costs)) = (self.query(), self.costs()) {
            self.moment.0 =
                Some(around(query.warp as usize, by, costs.warps_total as usize) as u64);
        }
    }

    /// Goes to the next row that holds the search text; with `by` 0, the cursor's own row counts.
    pub fn find_match(&mut self, by: i64) {
        let pane =
            if (self.focus as usize) < self.documents.len() { self.focus } else { Pane::Asm };
        let (document, cursor) =
            (&self.documents[pane as usize], self.viewports[pane as usize].cursor);
        let found = |rows: Range<usize>| {
            let lines = rows.clone().zip(document.lines_from(rows.start));
            let holds_it = |&(_, line): &(usize, (u32, &str))| {
                !line.1.is_empty() && !matches(&document.row(line).text, &self.search).is_empty()
            };
            lines.filter(holds_it).map(|(row, _)| row)
        };
        let split = cursor + usize::from(by > 0);
        let (before, after) = (0..split, split..document.row_count());
        let next = match by {
            ..0 => found(before).last().or_else(|| found(after).last()),
            _ => found(after).next().or_else(|| found(before).next()),
        };
        match next {
            Some(row) => {
                self.focus = pane;
                self.viewport(pane).go_to(row);
                self.link_from(pane);
            }
            None if self.search.is_empty() => {
                self.notice = Some(format!("press {} to search", self.keymap.key(Action::Search)))
            }
            None => self.notice = Some(format!("no line of this pane holds “{}”", self.search)),
        }
    }

    fn toggle_pin(&mut self) {
        let inspection = &mut self.inspection;
        inspection.history.pinned = inspection
            .history
            .pinned
            .is_none()
            .then(|| inspection.current.clone())
            .filter(|save| !save.builds.is_empty());
        let since =
            if inspection.history.pinned.is_some() { "this build" } else { "the last save" };
        self.notice = Some(format!("changes are now measured from {since}"));
        self.reindex();
    }

    fn step_chip(&mut self, by: i64) {
        let Some(build) = self.build().cloned() else { return };
        // From the chip that was last asked for, so that quick presses add up and a failure is passed.
        let from = self.chip.unwrap_or(build.arch).plain();
        match build.chips.iter().position(|&chip| chip == from) {
            Some(at) => {
                let chip = build.chips[around(at, by, build.chips.len())];
                (self.chip, self.notice) = (Some(chip), Some(format!("building for {chip}")));
                self.commands.push(Command::SwitchChip(chip));
            }
            None => self.notice = Some("ready assembly is for one chip".to_owned()),
        }
    }

    fn toggle_pipeline(&mut self) {
        let Some(build) = self.build() else { return };
        if build.ir.is_none() {
            self.notice = Some(format!("{}, so there is nothing to vectorize", build.why_no_ir()));
            return;
        }
        self.notice = (!build.has_twin).then(|| {
            "this file has no copy to vectorize, so both pipelines give this code".to_owned()
        });
        self.changing_build(|app| app.pipeline = app.pipeline.other());
    }

    fn toggle_sass(&mut self) {
        self.notice = match self.machine() {
            _ if self.vendor() == Vendor::Amd => {
                Some("AMDGCN is the machine code already".to_owned())
            }
            Some(Err(failure)) => failure.0.first().map(|diagnostic| diagnostic.message.clone()),
            Some(Ok(machine)) if machine.sass.is_none() => {
                Some("found no nvdisasm; `ptxwatch doctor` says how to install it".to_owned())
            }
            _ => None,
        };
        self.shows_sass = !self.shows_sass && self.notice.is_none();
        self.load_sass();
    }

    fn toggle_noise(&mut self) {
        let cursors = [Pane::Ir, Pane::Asm].map(|pane| (pane, self.line_at_cursor(pane)));
        self.shows_noise ^= true;
        self.load_listings();
        for (pane, number) in cursors {
            let row = number.and_then(|number| self.documents[pane as usize].row_of(number));
            self.viewport(pane).go_to(row.unwrap_or(0));
        }
    }
}
