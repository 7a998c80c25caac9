//! The user's own text: the file that the selected code came from, or that has an error.

use std::path::{Path, PathBuf};

use super::{Canvas, Code, Pane, Placement, Reload, Rows};
use crate::ui::tui::document::{Document, Viewport};
use crate::ui::tui::index::Gutter;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::selection::{Selection, Target};
use crate::ui::tui::subject::{CodeLevel, Subject};

pub struct SourcePane(Code);

impl Default for SourcePane {
    fn default() -> Self {
        SourcePane(Code::new(CodeLevel::Source))
    }
}

impl SourcePane {
    fn open(&mut self, subject: &Subject, file: PathBuf) {
        let source = subject.source(&file).cloned().or_else(|| subject.header(&file));
        self.0.document = source.as_ref().map_or(Document::empty(), Document::of_source);
        self.0.file = Some(file);
    }

    fn open_kernel(&mut self, subject: &Subject, selection: &Selection) {
        let in_use = self.0.file.take().filter(|_| selection.anchor() == Some(CodeLevel::Source));
        let home = subject.kernel().and_then(|kernel| kernel.source.as_ref());
        let file = in_use.or(home.map(|span| span.file.clone()));
        self.open(subject, file.unwrap_or(subject.file().to_owned()));
        if let Some(home) = home.filter(|_| selection.is_at_start()) {
            self.0.viewport.go_to((home.line as usize).saturating_sub(1));
        }
    }

    /// A failure takes the pane to its first error. The cursor stays, to be come back to.
    fn show_problem(&mut self, subject: &Subject, was_stale: bool) {
        if let Some(span) = subject.first_error().filter(|_| subject.is_stale()) {
            self.open(subject, span.file);
            let row = span.line as usize - 1;
            self.0.viewport.reveal = Some((row, row + 1));
        } else if was_stale {
            self.0.viewport.go_to(self.0.viewport.cursor);
        }
    }
}

impl Pane for SourcePane {
    fn name(&self, _: &Subject) -> &'static str {
        "Source"
    }

    fn placement(&self) -> Placement {
        Placement::Code { share: 11, priority: 4 }
    }

    fn viewport(&mut self) -> &mut Viewport {
        &mut self.0.viewport
    }

    fn code(&self) -> Option<&Code> {
        Some(&self.0)
    }

    fn load(&mut self, reload: Reload, subject: &Subject, selection: &Selection) {
        match reload {
            Reload::Kernel if !subject.is_stale() => self.open_kernel(subject, selection),
            Reload::Outcome { was_stale } => self.show_problem(subject, was_stale),
            _ => {}
        }
    }

    fn target<'a>(&'a self, subject: &'a Subject) -> Option<Target<'a>> {
        let span = self.0.file.as_ref().zip(self.0.line_at_cursor());
        let target = span.map_or(Target::Nothing, |(file, line)| Target::SourceLine(file, line));
        (!subject.is_stale()).then_some(target)
    }

    fn follow(&mut self, subject: &Subject, selection: &Selection, is_leader: bool) {
        let (moves, source) = (!is_leader && !subject.is_stale(), selection.source(subject));
        if let Some(span) = source.filter(|own| moves && Some(&own.file) != self.0.file.as_ref()) {
            self.open(subject, span.file.clone());
        }
        self.0.mark(subject, selection);
        if moves {
            self.0.reveal_marks(source.map(|span| span.line));
        }
    }

    fn draw(&mut self, mut canvas: Canvas<'_, '_>, scene: Scene<'_>) -> Rows {
        let (subject, file, blank) = (scene.subject, self.0.file.as_deref(), Gutter::default());
        let name = file.and_then(Path::file_name).unwrap_or_default().display().to_string();
        let gutter =
            file.filter(|_| !subject.is_stale()).and_then(|own| subject.index().sources.get(own));
        let inside = canvas.border(scene.theme, &name, "");
        self.0.draw(canvas, inside, Some(gutter.unwrap_or(&blank)), scene)
    }
}
