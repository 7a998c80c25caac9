//! What takes the keyboard for a while. Each has a file, and owns its state.

pub mod comparison;
pub mod diff;
pub mod findings;
pub mod help;
pub mod launch;
pub mod name;
pub mod palette;
pub mod passes;
mod patch;
pub mod picker;
pub mod search;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::keys::Action;
use super::scene::Scene;
use super::subject::Subject;
use crate::base::diagnostic::Span;
use crate::model::{AccessId, Finding, LaunchFlags};
use crate::ui::syntax::Highlighter;

pub trait Overlay {
    /// `action` is what the key stands for elsewhere. Escape closes an overlay without asking it.
    fn key(&mut self, key: KeyEvent, action: Option<Action>, subject: &Subject) -> Reply;

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>);

    /// Returns whether the wheel is for it, and not for the pane below.
    fn scroll(&mut self, _by: i64) -> bool {
        false
    }

    /// Where an editor is to be opened, if not at the source's cursor.
    fn place(&self, _: &Subject) -> Option<Span> {
        None
    }

    /// Whether the session is to follow the kernel through the passes.
    fn wants_trace(&self) -> bool {
        false
    }
}

/// Where an overlay may draw.
pub struct Room<'a> {
    pub panes: Rect,
    /// The panes and the line below them.
    pub body: Rect,
    pub footer: Rect,
    pub highlighter: &'a mut Highlighter,
}

/// What an overlay asks for after a key. It stays open unless that is said.
pub enum Reply {
    Stay,
    /// For the panes below.
    Act(Action),
    Copy(&'static str, String),
    CopyFinding(Option<Finding>),
    Close,
    CloseAndAct(Action),
    CloseAndSelect(AccessId),
    CloseAndOpenKernel(usize),
    CloseAndSearch(String),
    CloseAndLaunch(LaunchFlags),
}
