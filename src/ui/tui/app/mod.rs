//! The screen as a whole: news, keys and the mouse go in, and frames and an [`Outbox`] come out.

mod actions;
mod draw;
mod following;
mod layout;
mod output;
mod trying;
mod updates;

use ratatui::layout::Rect;

use super::keys::Keymap;
use super::overlays::Overlay;
use super::pair::{Pair, Role};
use super::panes::{self, Code, Pane, Reload, Rows};
use super::selection::Selection;
use super::subject::{CodeLevel, Subject};
use crate::frontend::{Kind, Language};
use crate::model::{AccessId, Query, Request, Stamp};
use crate::session::Command;
use crate::target::Arch;

pub use actions::Outcome;

pub struct App {
    subject: Subject,
    selection: Selection,
    panes: Vec<Box<dyn Pane>>,
    choices: Vec<layout::Choice>,
    /// An index into `panes`.
    focus: usize,
    is_zoomed: bool,
    drawn: Vec<Drawn>,
    overlay: Option<Box<dyn Overlay>>,
    search: String,
    /// Shown until the next key.
    notice: Option<String>,
    keymap: Keymap,
    pair: Pair,
    has_two_compilers: bool,
    /// The chip that the user stepped to.
    chip: Option<Arch>,
    trial: Option<trying::Trial>,
    asked: Option<(Stamp, Query)>,
    is_tracing: bool,
    outbox: Outbox,
}

/// Where a pane was last drawn.
struct Drawn {
    pane: usize,
    area: Rect,
    rows: Rows,
}

/// What the event loop is to hand on.
#[derive(Default)]
pub struct Outbox {
    pub commands: Vec<Command>,
    pub clipboard: Option<String>,
}

impl App {
    /// A guest has no request.
    pub fn new(request: Option<&Request>, keymap: Keymap, role: Role) -> App {
        let (panes, language) = (panes::all(), request.and_then(|own| Language::of(own).ok()));
        let mut app = App {
            subject: Subject::new(request),
            selection: Selection::default(),
            choices: vec![layout::Choice::default(); panes.len()],
            focus: 0,
            panes,
            is_zoomed: false,
            drawn: Vec::new(),
            overlay: None,
            search: String::new(),
            notice: None,
            keymap,
            pair: Pair::new(role),
            has_two_compilers: language.is_some_and(|language| language.kind == Kind::Cuda),
            chip: None,
            trial: None,
            asked: None,
            is_tracing: false,
            outbox: Outbox::default(),
        };
        app.focus = app.home();
        app.reload(Reload::Kernel);
        app
    }

    /// Shows `words` until the next key.
    pub fn notify(&mut self, words: impl Into<String>) {
        self.notice = Some(words.into());
    }

    /// Whether the screen shows a clock.
    pub fn is_waiting(&self) -> bool {
        let is_stranded = matches!(self.pair.role, Role::Stranded(_));
        self.subject.inspection().is_building || (self.subject.stage().is_some() && !is_stranded)
    }

    /// With a query for what the map should show, unless that has been asked.
    pub fn take_outbox(&mut self) -> Outbox {
        let stamp = self.subject.inspection().stamp();
        let wanted = self.selection.query(&self.subject).map(|query| (stamp, query));
        if std::mem::replace(&mut self.asked, wanted) != wanted {
            self.outbox.commands.extend(wanted.map(|(_, query)| Command::Ask(query)));
        }
        let wants_trace = self.overlay.as_ref().is_some_and(|own| own.wants_trace());
        if std::mem::replace(&mut self.is_tracing, wants_trace) != wants_trace {
            self.outbox.commands.push(Command::Trace(wants_trace));
        }
        std::mem::take(&mut self.outbox)
    }

    fn level_of(&self, pane: usize) -> Option<CodeLevel> {
        self.panes[pane].code().map(|code| code.level)
    }

    fn pane_of(&self, level: CodeLevel) -> Option<(usize, &Code)> {
        let mut codes =
            self.panes.iter().enumerate().filter_map(|(at, own)| Some((at, own.code()?)));
        codes.find(|(_, code)| code.level == level)
    }

    fn reload(&mut self, reload: Reload) {
        for pane in &mut self.panes {
            pane.load(reload, &self.subject, &self.selection);
        }
    }

    /// Makes the selection follow the cursor of `pane`, and the other panes the selection.
    fn lead(&mut self, pane: usize) {
        self.selection.anchor_at(self.level_of(pane));
        let target =
            self.panes[pane].target(&self.subject).filter(|_| self.subject.build().is_some());
        if let Some(target) = target {
            self.selection.point_at(&self.subject, &target);
            self.show_selection(Some(pane));
        }
    }

    fn select(&mut self, access: AccessId) {
        // An access that the table doesn't list is held by its line of the assembly.
        let is_listed = self.subject.index().rank(access).is_some();
        let is_in_asm = !is_listed || self.level_of(self.focus) == Some(CodeLevel::Asm);
        if self.selection.choose(&self.subject, access, is_in_asm.then_some(CodeLevel::Asm)) {
            self.show_selection(None);
        }
    }

    fn show_selection(&mut self, leader: Option<usize>) {
        for (at, pane) in self.panes.iter_mut().enumerate() {
            pane.follow(&self.subject, &self.selection, Some(at) == leader);
        }
    }
}
