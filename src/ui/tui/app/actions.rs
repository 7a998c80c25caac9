//! What keys and the mouse do.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::App;
use crate::base::diagnostic::Span;
use crate::session::Command;
use crate::ui::tui::document::around;
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::comparison::Comparison;
use crate::ui::tui::overlays::diff::Diff;
use crate::ui::tui::overlays::findings::Findings;
use crate::ui::tui::overlays::help::Help;
use crate::ui::tui::overlays::launch::LaunchEditor;
use crate::ui::tui::overlays::name::Name;
use crate::ui::tui::overlays::palette::Palette;
use crate::ui::tui::overlays::passes::Passes;
use crate::ui::tui::overlays::picker::Picker;
use crate::ui::tui::overlays::search::Search;
use crate::ui::tui::overlays::{self, Overlay};
use crate::ui::tui::panes::{self, Reload};
use crate::ui::tui::selection::Moment;
use crate::ui::tui::subject::{CodeLevel, Subject};

const SIDEWAYS_STEP: i64 = 8;
const WHEEL_STEP: i64 = 3;

/// What a key leaves for the event loop to do, since that has the terminal.
pub enum Outcome {
    Redraw,
    Edit(Span),
    Suspend,
    Quit,
}

impl App {
    pub fn key(&mut self, key: KeyEvent) -> Outcome {
        let (before, action) = (self.position(), self.keymap.action(key));
        self.notice = None;
        let is_command = self.overlay.is_none() || key.modifiers.contains(KeyModifiers::CONTROL);
        let is_urgent = |own: &Action| {
            is_command && matches!(own, Action::Quit | Action::Suspend | Action::OpenEditor)
        };
        let place = self.overlay.as_ref().and_then(|own| own.place(&self.subject));
        let command = match self.overlay.take_if(|_| action.filter(is_urgent).is_none()) {
            Some(_) if key.code == KeyCode::Esc => None,
            Some(overlay) => self.key_in_overlay(overlay, key, action),
            None => action,
        };
        match command {
            Some(Action::Quit) => return Outcome::Quit,
            Some(Action::Suspend) => return Outcome::Suspend,
            Some(Action::OpenEditor) if !self.pair.is_guest() => {
                return Outcome::Edit(place.unwrap_or_else(|| self.span_to_edit()));
            }
            _ => command.into_iter().for_each(|action| self.act(action)),
        }
        if command != Some(Action::Follow) {
            self.note_move_from(before);
        }
        Outcome::Redraw
    }

    /// Returns whether the event changed anything.
    pub fn mouse(&mut self, event: MouseEvent) -> bool {
        let wheel = match event.kind {
            MouseEventKind::ScrollDown => Some(WHEEL_STEP),
            MouseEventKind::ScrollUp => Some(-WHEEL_STEP),
            _ => None,
        };
        if self.overlay.as_mut().zip(wheel).is_some_and(|(overlay, by)| overlay.scroll(by)) {
            return true;
        }
        let (before, at) = (self.position(), Position::new(event.column, event.row));
        let Some(drawn) = self.drawn.iter().find(|drawn| drawn.area.contains(at)) else {
            return false;
        };
        let (pane, row) = (drawn.pane, drawn.rows.iter().find(|(y, _)| *y == at.y).copied());
        let viewport = self.panes[pane].viewport();
        match (event.kind, wheel) {
            (_, Some(by)) => viewport.top = viewport.top.saturating_add_signed(by as isize),
            (MouseEventKind::Down(MouseButton::Left), _) if self.overlay.is_some() => {
                self.overlay = None
            }
            (
                MouseEventKind::Down(MouseButton::Left) | MouseEventKind::Drag(MouseButton::Left),
                _,
            ) => {
                self.focus = pane;
                if let Some((_, row)) = row {
                    viewport.cursor = row;
                    self.lead(pane);
                }
            }
            _ => return false,
        }
        self.note_move_from(before);
        true
    }

    /// Returns the command that the overlay has chosen, if any.
    fn key_in_overlay(
        &mut self,
        mut overlay: Box<dyn Overlay>,
        key: KeyEvent,
        action: Option<Action>,
    ) -> Option<Action> {
        use overlays::Reply::*;
        let reply = overlay.key(key, action, &self.subject);
        self.overlay =
            matches!(reply, Stay | Act(_) | Copy(..) | CopyFinding(_)).then_some(overlay);
        match reply {
            Stay | Close => {}
            Act(action) | CloseAndAct(action) => return Some(action),
            Copy(what, text) => self.copy(what, &text),
            CopyFinding(finding) => self.copy_finding(finding),
            CloseAndSelect(access) => self.select(access),
            CloseAndOpenKernel(kernel) => self.switch_kernel(kernel),
            CloseAndSearch(text) => {
                self.search = text;
                self.find_match(0);
            }
            CloseAndLaunch(flags) => {
                let symbol = self.subject.kernel().map(|kernel| kernel.symbol.clone());
                self.outbox.commands.extend(symbol.map(|symbol| Command::Edit(symbol, flags)));
                (self.selection.moment, self.trial) = (Moment::default(), None);
            }
        }
        None
    }

    /// Returns whether some pane took the action.
    fn offer_to_panes(&mut self, action: Action) -> bool {
        let taken = self.panes.iter_mut().enumerate().find_map(|(at, pane)| {
            Some((at, pane.act(action, at == self.focus, &self.subject, &mut self.selection)?))
        });
        match taken {
            None => return false,
            Some((_, panes::Reply::Done)) => {}
            Some((pane, panes::Reply::Lead)) => self.lead(pane),
            Some((_, panes::Reply::Select(access))) => self.select(access),
            Some((_, panes::Reply::Notice(words))) => self.notify(words),
        }
        true
    }

    pub fn act(&mut self, action: Action) {
        if self.offer_to_panes(action) {
            return;
        }
        match action {
            Action::SwitchCompiler
            | Action::Chip(_)
            | Action::EditLaunch
            | Action::TryData
            | Action::Passes
            | Action::Rebuild
            | Action::OpenEditor
                if self.pair.is_guest() =>
            {
                self.notify("a guest only reads; the host can do that")
            }
            Action::Follow => self.toggle_following(),
            Action::Diff => {
                match Diff::new(&self.subject, self.level_of(self.focus) == Some(CodeLevel::Ir)) {
                    Some(diff) => self.open(diff),
                    None => self
                        .notify("there is one build so far: save, or try another chip or compiler"),
                }
                if let Some(Err(failure)) = &self.subject.inspection().rival {
                    self.notify(format!("the other build failed: {failure}"));
                }
            }
            Action::Passes => self.open(Passes::default()),
            Action::Pin => {
                let since = if self.subject.toggle_pin() { "this build" } else { "the last save" };
                self.notify(format!("changes are now measured from {since}"));
            }
            Action::Yank(clip) => self.yank(clip),
            Action::Save(report) => self.save(report),
            Action::ToggleOrigins => {
                self.selection.shows_origins ^= true;
                if self.selection.shows_origins {
                    self.notify("» marks what the selected address is computed by");
                }
            }
            Action::Line(by) => self.move_cursor(by),
            Action::Page(by) => {
                let height = self.panes[self.focus].viewport().height as i64;
                self.move_cursor(by * (height - 1).max(1));
            }
            Action::Edge(by) => self.move_cursor(by * i64::from(i32::MAX)),
            Action::Sideways(by) => {
                let viewport = self.panes[self.focus].viewport();
                viewport.left = viewport.left.saturating_add_signed((by * SIDEWAYS_STEP) as isize);
            }
            Action::Pane(by) => {
                let panes = self.shown_panes();
                let index = panes.iter().position(|&pane| pane == self.focus).unwrap_or(0);
                self.focus = panes[around(index, by, panes.len())];
            }
            Action::Zoom => self.is_zoomed ^= true,
            Action::TogglePane(pane) => self.toggle_pane(pane),
            Action::Palette => self.open(Palette::default()),
            Action::ListFindings | Action::Advise if self.subject.findings().is_empty() => {
                self.notify("this kernel has no findings")
            }
            Action::ListFindings => self.open(Findings::default()),
            Action::Advise => {
                self.open(Findings::advice(self.selection.finding_to_advise_on(&self.subject)))
            }
            Action::Search => self.open(Search::default()),
            Action::Match(by) => self.find_match(by),
            Action::Kernel(by) => {
                let count = self.subject.build().map_or(0, |build| build.kernels.len());
                self.switch_kernel(around(self.subject.kernel_index(), by, count));
            }
            Action::PickKernel => self.open(Picker::new(&self.subject)),
            Action::ShowName => self.open(Name::default()),
            Action::Call(by) => self.step_call(by),
            Action::Compare => self.open(Comparison::default()),
            Action::TogglePipeline => self.toggle_pipeline(),
            Action::ToggleNoise => {
                self.subject.toggle_noise();
                self.reload(Reload::Noise);
            }
            Action::SwitchCompiler if self.has_two_compilers => {
                self.outbox.commands.push(Command::SwitchCompiler)
            }
            Action::SwitchCompiler => self.notify("only a CUDA file has a compiler to switch"),
            Action::Chip(by) => self.step_chip(by),
            Action::EditLaunch if self.subject.kernel().is_some() => {
                self.open(LaunchEditor::new(&self.subject))
            }
            Action::TryData => self.try_data(),
            Action::Rebuild => self.outbox.commands.push(Command::Rebuild),
            Action::Dismiss => (self.search, self.is_zoomed) = (String::new(), false),
            Action::Help => self.open(Help::default()),
            // The rest are a pane's own, or the event loop's.
            _ => {}
        }
    }

    fn open(&mut self, overlay: impl Overlay + 'static) {
        self.overlay = Some(Box::new(overlay));
    }

    /// The place of the first error, or else of the cursor in the user's own text.
    fn span_to_edit(&self) -> Span {
        let source =
            self.pane_of(CodeLevel::Source).filter(|&(pane, _)| self.panes[pane].has_content());
        let code = source.or(self.pane_of(CodeLevel::Asm)).map(|(_, code)| code);
        let file = code.and_then(|code| code.file.as_deref()).unwrap_or(self.subject.file());
        let line = code.and_then(|code| code.line_at_cursor()).unwrap_or(1);
        self.subject.first_error().unwrap_or(Span::new(file, line, 0))
    }

    fn move_cursor(&mut self, by: i64) {
        let pane = &mut self.panes[self.focus];
        let (length, viewport) = (pane.row_count(&self.subject), pane.viewport());
        let Some(length) = length else {
            return viewport.top = viewport.top.saturating_add_signed(by as isize);
        };
        viewport.go_to(
            viewport.cursor.saturating_add_signed(by as isize).min(length.saturating_sub(1)),
        );
        self.selection.stop_seeking();
        self.lead(self.focus);
    }

    /// In the pane that has the focus or, if that has no text, in the assembly.
    fn find_match(&mut self, by: i64) {
        let level = self.level_of(self.focus).unwrap_or(CodeLevel::Asm);
        let Some((pane, code)) = self.pane_of(level) else { return };
        match code.document.find(&self.search, code.viewport.cursor, by) {
            Some(row) => {
                self.focus = pane;
                self.panes[pane].viewport().go_to(row);
                self.lead(pane);
            }
            None if self.search.is_empty() => {
                self.notify(format!("press {} to search", self.keymap.key(Action::Search)))
            }
            None => self.notify(format!("no line of this pane holds “{}”", self.search)),
        }
    }

    fn step_chip(&mut self, by: i64) {
        let Some(build) = self.subject.build() else { return };
        // From the chip last asked for, so that quick presses add up and a failure is passed.
        let from = self.chip.unwrap_or(build.arch).plain();
        let Some(at) = build.chips.iter().position(|&chip| chip == from) else {
            return self.notify("ready assembly is for one chip");
        };
        let chip = build.chips[around(at, by, build.chips.len())];
        self.chip = Some(chip);
        self.notify(format!("building for {chip}"));
        self.outbox.commands.push(Command::SwitchChip(chip));
    }

    /// Stepping out of the kernel itself goes back to each access's own line.
    fn step_call(&mut self, by: i64) {
        let (Some(id), Some(access)) = (self.selection.id(), self.selection.access(&self.subject))
        else {
            return;
        };
        let calls = self.subject.calls_of(access);
        let own = calls.iter().rposition(|span| Some(span) == access.source.as_ref());
        let Some(last) = calls.len().checked_sub(1) else {
            return self.notify("this access is in no inlined call");
        };
        let from = self.subject.depth().or(own).unwrap_or(0).min(last);
        let depth = from.checked_add_signed(by as isize).map(|own| own.min(last));
        self.notify(depth.map_or("each access is at its own line again".to_owned(), |depth| {
            format!(
                "call {depth} of {last}, at {}; the table's lines are of this level",
                calls[depth].short()
            )
        }));
        self.subject.set_depth(depth);
        self.select(id);
    }

    fn toggle_pipeline(&mut self) {
        let Some(build) = self.subject.build() else { return };
        if self.subject.has_gpu_ir() {
            return self.changing_build(Subject::toggle_ir);
        } else if build.ir.is_none() {
            return self.notify(format!("{}, so there is nothing to vectorize", build.why_no_ir()));
        }
        if !build.has_twin {
            self.notify("this file has no copy to vectorize, so both pipelines give this code");
        }
        self.changing_build(|subject| subject.set_pipeline(subject.pipeline().other()));
    }
}
