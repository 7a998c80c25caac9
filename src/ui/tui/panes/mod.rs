//! The panes. Each owns its state, and meets the others only through the [`Selection`].

mod code;
mod columns;
mod listing;
mod map;
mod source;
mod table;

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders};

pub use code::Code;

use super::document::Viewport;
use super::keys::{Action, Hint};
use super::scene::Scene;
use super::selection::{Selection, Target};
use super::subject::{CodeLevel, Subject};
use super::theme::Theme;
use super::widgets::fitted;
use crate::model::AccessId;
use crate::ui::syntax::Highlighter;

/// From left to right within each row, and in the order of [`PANES`](super::keys::PANES).
pub fn all() -> Vec<Box<dyn Pane>> {
    vec![
        Box::new(source::SourcePane::default()),
        Box::new(listing::ListingPane::new(CodeLevel::Ir)),
        Box::new(listing::ListingPane::new(CodeLevel::Asm)),
        Box::new(listing::ListingPane::new(CodeLevel::Sass)),
        Box::new(table::TablePane::default()),
        Box::new(map::MapPane::new(map::View::Hardware)),
        Box::new(map::MapPane::new(map::View::Array)),
    ]
}

/// A pane that only shows something needs the first four of these.
pub trait Pane {
    /// For its border, and for telling others where someone is.
    fn name(&self, subject: &Subject) -> &'static str;

    fn placement(&self) -> Placement;

    /// The keys and the mouse move this for it.
    fn viewport(&mut self) -> &mut Viewport;

    fn draw(&mut self, canvas: Canvas<'_, '_>, scene: Scene<'_>) -> Rows;

    /// Its text, if it is a pane of code, which can then be searched and copied.
    fn code(&self) -> Option<&Code> {
        None
    }

    /// The rows that its cursor moves over. `None` if it has no cursor, and scrolls instead.
    fn row_count(&self, _subject: &Subject) -> Option<usize> {
        self.code().map(|code| code.document.row_count())
    }

    fn has_content(&self) -> bool {
        self.code().is_none_or(|code| code.document.row_count() > 0)
    }

    /// A pane that is costly to fill may stay empty until it is opened.
    fn is_closed(&self) -> bool {
        false
    }

    /// The user shows it or hides it. The error says why it cannot be shown.
    fn open(&mut self, _is_open: bool, _: &Subject, _: &Selection) -> Result<(), String> {
        Ok(())
    }

    /// The keys to name while it has the focus.
    fn hints(&self, _subject: &Subject) -> Vec<Hint> {
        Vec::new()
    }

    /// The subject has changed.
    fn load(&mut self, _reload: Reload, _subject: &Subject, _selection: &Selection) {}

    /// What its cursor is on. `None` leaves the selection as it is.
    fn target<'a>(&'a self, _subject: &'a Subject) -> Option<Target<'a>> {
        None
    }

    /// The selection has changed. If this pane's cursor changed it, `is_leader` is set.
    fn follow(&mut self, _subject: &Subject, _selection: &Selection, _is_leader: bool) {}

    /// Every action is offered to every pane first. `None` passes it on.
    fn act(
        &mut self,
        _action: Action,
        _has_focus: bool,
        _subject: &Subject,
        _selection: &mut Selection,
    ) -> Option<Reply> {
        None
    }
}

/// Where a row has too little room, the lowest priority gives way first.
#[derive(Clone, Copy)]
pub enum Placement {
    /// In the upper row, with a share of it.
    Code { share: u16, priority: u8 },
    /// In the lower row, with a width for that of the screen.
    Results { width: fn(u16) -> Constraint, priority: u8 },
}

impl Placement {
    pub fn priority(self) -> u8 {
        let (Placement::Code { priority, .. } | Placement::Results { priority, .. }) = self;
        priority
    }
}

#[derive(Clone, Copy)]
pub enum Reload {
    /// Another kernel, or another build of it.
    Kernel,
    /// Directives are now shown, or folded.
    Noise,
    /// The machine code has come.
    Machine,
    /// A save has failed, or one has succeeded after a failure.
    Outcome { was_stale: bool },
}

/// What a pane asks for once it has taken an action.
pub enum Reply {
    Done,
    /// That the selection follows its cursor.
    Lead,
    Select(AccessId),
    Notice(String),
}

/// For each screen line that shows a row, its `y` and the row's index, so that it can be clicked.
pub type Rows = Vec<(u16, usize)>;

/// Where one pane is drawn, and what the screen knows of that pane.
pub struct Canvas<'a, 'f> {
    pub frame: &'a mut Frame<'f>,
    /// With its border.
    pub area: Rect,
    pub highlighter: &'a mut Highlighter,
    pub name: &'static str,
    /// That which shows and hides it.
    pub key: &'a str,
    /// Whether it has a rule above it, and no box.
    pub is_compact: bool,
    pub has_focus: bool,
    /// Whether it shows the last good build, and not the last save.
    pub is_stale: bool,
    pub search: &'a str,
    /// The lines of it that someone else's cursor is on.
    pub others: Vec<u32>,
}

impl Canvas<'_, '_> {
    fn block(&self) -> Block<'static> {
        let has_neighbour = self.area.x > 0;
        Block::new().borders(match (self.is_compact, has_neighbour) {
            (false, _) => Borders::ALL,
            (true, false) => Borders::TOP,
            (true, true) => Borders::TOP | Borders::LEFT,
        })
    }

    pub fn inside(&self) -> Rect {
        self.block().inner(self.area)
    }

    /// Draws the border, with `detail` after the name and `footnote` below. Returns the inside.
    pub fn border(&mut self, theme: &Theme, detail: &str, footnote: &str) -> Rect {
        let (name, width) = (self.name, usize::from(self.area.width));
        let (name_style, border, kind) = match self.has_focus {
            true => (theme.ui.focus, theme.ui.focus.not_bold(), BorderType::Thick),
            false => (theme.ui.text.bold(), theme.ui.border, BorderType::Rounded),
        };
        let mut title = Line::from(vec![
            Span::styled(format!(" {}", self.key), theme.ui.faint.not_bold()),
            Span::styled(format!(" {name}"), name_style),
            Span::styled(if self.is_stale { " (stale)" } else { "" }, theme.ui.fair),
        ]);
        let room = width.saturating_sub(title.width() + if self.is_compact { 5 } else { 6 });
        let detail = if detail.is_empty() {
            " ".to_owned()
        } else {
            format!(" · {} ", fitted(detail, room))
        };
        title.push_span(Span::styled(detail, theme.ui.text));
        let footnote = Some(footnote).filter(|own| !own.is_empty()).map(|own| {
            let text = format!(" {} ", fitted(own, width.saturating_sub(4)));
            Line::styled(text, theme.ui.faint).right_aligned()
        });
        let block = self.block().border_type(kind).border_style(border);
        let block = match footnote {
            Some(own) if !self.is_compact => block.title_bottom(own),
            Some(own) if title.width() + own.width() + 2 < width => block.title(own),
            _ => block,
        };
        self.frame.render_widget(block.title(title), self.area);
        self.inside()
    }
}
