//! A listing of the kernel: its IR, its assembly, or its SASS.

use super::{Canvas, Code, Pane, Placement, Reload, Rows};
use crate::model::{Line, Listing};
use crate::ui::syntax::Grammar;
use crate::ui::tui::document::{Document, Viewport};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::selection::{Selection, Target};
use crate::ui::tui::subject::{CodeLevel, Subject};

pub struct ListingPane {
    code: Code,
    /// Only the SASS is ever closed.
    is_open: bool,
}

impl ListingPane {
    pub fn new(level: CodeLevel) -> ListingPane {
        ListingPane { code: Code::new(level), is_open: level != CodeLevel::Sass }
    }

    fn is_sass(&self) -> bool {
        self.code.level == CodeLevel::Sass
    }

    fn read(&mut self, subject: &Subject) {
        let level = self.code.level;
        let grammar = match level {
            CodeLevel::Ir => Grammar::LLVM,
            CodeLevel::Sass => Grammar::SASS,
            _ => Grammar::of_assembly(subject.isa()),
        };
        // The pane stays while new SASS is on its way, so that a save doesn't move the others.
        let is_waiting = self.is_sass()
            && !subject.isa().is_machine_code()
            && subject.machine().is_none()
            && subject.kernel().is_some();
        let waiting = is_waiting.then(|| Listing::from(vec![Line::new("// assembling…")]));
        self.code.document = match waiting.as_ref().or(subject.listing(level)) {
            Some(listing) if self.is_open => {
                Document::of_listing(grammar, listing, subject.scope(level))
            }
            _ => Document::empty(),
        };
    }

    fn read_sass(&mut self, subject: &Subject, selection: &Selection) {
        self.read(subject);
        self.follow(subject, selection, selection.anchor() == Some(CodeLevel::Sass));
    }
}

fn why_no_sass(subject: &Subject) -> Option<String> {
    match subject.isa() {
        isa if isa.is_machine_code() => Some(format!("{isa} is the machine code already")),
        _ if subject.listing(CodeLevel::Sass).is_some() => None,
        _ => subject.obstacle().map(str::to_owned),
    }
}

impl Pane for ListingPane {
    fn name(&self, subject: &Subject) -> &'static str {
        match self.code.level {
            CodeLevel::Ir if subject.shows_gpu_ir() => "TTGIR",
            CodeLevel::Ir => "LLVM IR",
            CodeLevel::Sass => "SASS",
            _ => subject.isa().name(),
        }
    }

    fn placement(&self) -> Placement {
        match self.code.level {
            CodeLevel::Ir => Placement::Code { share: 8, priority: 0 },
            CodeLevel::Sass => Placement::Code { share: 9, priority: 2 },
            _ => Placement::Code { share: 9, priority: 3 },
        }
    }

    fn viewport(&mut self) -> &mut Viewport {
        &mut self.code.viewport
    }

    fn code(&self) -> Option<&Code> {
        Some(&self.code)
    }

    fn is_closed(&self) -> bool {
        !self.is_open
    }

    fn open(
        &mut self,
        is_open: bool,
        subject: &Subject,
        selection: &Selection,
    ) -> Result<(), String> {
        if !self.is_sass() {
            return Ok(());
        }
        let obstacle = why_no_sass(subject).filter(|_| is_open);
        self.is_open = is_open && obstacle.is_none();
        self.read_sass(subject, selection);
        obstacle.map_or(Ok(()), Err)
    }

    fn load(&mut self, reload: Reload, subject: &Subject, selection: &Selection) {
        match reload {
            Reload::Kernel => self.read(subject),
            Reload::Machine if self.is_sass() => self.read_sass(subject, selection),
            Reload::Noise if !self.is_sass() => {
                let line = self.code.line_at_cursor();
                self.read(subject);
                let row = line.and_then(|line| self.code.document.row_of(line));
                self.code.viewport.go_to(row.unwrap_or(0));
            }
            _ => {}
        }
    }

    fn target<'a>(&'a self, _: &'a Subject) -> Option<Target<'a>> {
        let line = self.code.line_at_cursor();
        Some(line.map_or(Target::Nothing, |line| Target::Line(self.code.level, line)))
    }

    fn follow(&mut self, subject: &Subject, selection: &Selection, is_leader: bool) {
        if !self.is_open {
            return;
        }
        self.code.mark(subject, selection);
        let preferred = selection.access(subject).and_then(|access| match self.code.level {
            CodeLevel::Ir => access.ir_line,
            CodeLevel::Asm => Some(access.asm_line),
            CodeLevel::Sass => access.sass_line,
            CodeLevel::Source => None,
        });
        if !is_leader {
            self.code.reveal_marks(preferred);
        }
    }

    fn draw(&mut self, mut canvas: Canvas<'_, '_>, scene: Scene<'_>) -> Rows {
        let Scene { subject, theme, .. } = scene;
        if self.is_sass() && subject.counted_level() == CodeLevel::Sass {
            let inside = canvas.border(theme, "", "cost/ideal");
            return self.code.draw(canvas, inside, Some(&subject.index().sass), scene);
        } else if self.code.level != CodeLevel::Asm {
            let inside = canvas.border(theme, "", "");
            return self.code.draw(canvas, inside, None, scene);
        }
        let machine = subject.machine().and_then(|machine| machine.as_ref().ok());
        let resources = machine.map_or(String::new(), ToString::to_string);
        let by_nvcc = subject.build().filter(|build| build.is_by_nvcc());
        let no_ir = by_nvcc.map_or(String::new(), |build| format!("{} · ", build.why_no_ir()));
        let legend = match (subject.counted_level(), subject.obstacle()) {
            (CodeLevel::Sass, _) => "cost/ideal of its SASS",
            (_, Some(why)) if why.starts_with("found no") => "no SASS: see `ptxwatch doctor`",
            (_, Some(_)) => "no SASS to count",
            (_, None) => "cost/ideal",
        };
        let inside = canvas.border(theme, &resources, &format!("{no_ir}{legend}"));
        self.code.draw(canvas, inside, Some(&subject.index().asm), scene)
    }
}
