//! The passes that changed the kernel, the diff of each, and the selected access's history.

use std::sync::Arc;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph, Wrap};

use super::{Overlay, Reply, Room};
use crate::base::diagnostic;
use crate::base::text::{counted, printable};
use crate::model::{Access, Direction, Lineage, Phase, Remark, Space, Step, Trace};
use crate::ui::diff::{self, Side};
use crate::ui::report::passes::told;
use crate::ui::syntax::{Grammar, Highlighter};
use crate::ui::tui::document::shown;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::theme::Theme;
use crate::ui::tui::widgets::{clipped, draw_lines, fitted, row_mark};

struct Row {
    side: Side,
    text: String,
    /// Whether it is the selected access.
    is_marked: bool,
}

#[derive(Default)]
pub struct Passes {
    /// That of an earlier save stays until the next one is ready.
    trace: Option<Arc<Trace>>,
    /// The place of the selected access.
    source: Option<diagnostic::Span>,
    kind: Option<(Direction, Space)>,
    step: usize,
    /// Empty until the step is drawn.
    rows: Vec<Row>,
    top: usize,
    left: usize,
    height: usize,
}

fn frame_of<'a>(title: impl Into<Line<'a>>, theme: &Theme) -> Block<'a> {
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(theme.ui.border);
    block.style(theme.ui.text).title(title.into().style(theme.ui.focus))
}

impl Passes {
    fn lineage<'t>(&self, trace: &'t Trace) -> Lineage<'t> {
        let access = self.source.as_ref().zip(self.kind);
        access
            .map(|(span, (direction, space))| trace.lineage(span, direction, space))
            .unwrap_or_default()
    }

    fn go_to(&mut self, step: usize) {
        (self.step, self.rows) = (step, Vec::new());
    }

    /// A new save keeps the pass, and another access goes to the last pass that changed it.
    fn follow(&mut self, trace: &Arc<Trace>, access: Option<&Access>) {
        let old = self.trace.replace(trace.clone());
        let now = (
            access.and_then(|own| own.source.clone()),
            access.map(|own| (own.direction, own.space)),
        );
        let has_moved = (self.source.take(), self.kind) != now;
        (self.source, self.kind) = now;
        let is_new = old.as_ref().is_none_or(|own| !Arc::ptr_eq(own, trace));
        let same_pass = old.filter(|_| is_new).and_then(|old| {
            let name = &old.steps.get(self.step)?.name;
            let earlier = old.steps[..self.step].iter().filter(|own| own.name == *name).count();
            let alike = (0..trace.steps.len()).filter(|&own| trace.steps[own].name == *name);
            alike.take(earlier + 1).last()
        });
        if is_new || has_moved {
            let last = self.lineage(trace).changes.last().map(|(step, _)| *step);
            let nearest = self.step.min(trace.steps.len().saturating_sub(1));
            self.go_to(same_pass.or(last).unwrap_or(nearest));
        }
    }

    /// A step of another form than the one before it, as machine code is, has no diff.
    fn compare(&mut self, trace: &Trace, lineage: &Lineage<'_>) {
        let (step, form) = (&trace.steps[self.step], |own: &Step| {
            (own.phase >= Phase::Machine).then_some(own.phase)
        });
        let before = self.step.checked_sub(1).map(|own| &trace.steps[own]);
        let sides = [before.filter(|own| form(own) == form(step)).unwrap_or(step), step];
        let [old, new] = sides.map(|own| Vec::from_iter(own.text.lines()));
        let mut numbers = [0; 2];
        let row = |(side, text): (Side, &str)| {
            let of = usize::from(side != Side::Old);
            let mut here = sides[of].touches.iter().filter(|own| own.line == numbers[of]);
            let is_marked = here.any(|own| lineage.holds(own));
            numbers[0] += usize::from(side != Side::New);
            numbers[1] += usize::from(side != Side::Old);
            Row { side, text: shown(text), is_marked }
        };
        self.rows = diff::lines(&old, &new, true).into_iter().map(row).collect();
        let first = |test: fn(&Row) -> bool| self.rows.iter().position(test);
        let aim = first(|own| own.is_marked && own.side != Side::Both)
            .or(first(|own| own.is_marked))
            .or(first(|own| own.side != Side::Both));
        let last_top = self.rows.len().saturating_sub(self.height);
        self.top = aim.unwrap_or(0).saturating_sub(self.height / 3).min(last_top);
    }

    fn draw_list(
        &self,
        frame: &mut Frame<'_>,
        area: Rect,
        trace: &Trace,
        lineage: &Lineage<'_>,
        theme: &Theme,
    ) {
        let legend = Line::styled(" ● this access ○ other ", theme.ui.faint.not_bold());
        let block =
            frame_of(format!(" Passes · {} ", trace.steps.len() - 1), theme).title_bottom(legend);
        let inside = block.inner(area);
        frame.render_widget(block, area);
        let (mut lines, mut cursor) = (Vec::new(), 0);
        for (nth, step) in trace.steps.iter().enumerate() {
            if nth > 0 && trace.steps[nth - 1].phase != step.phase && step.phase != Phase::Assembler
            {
                lines.push(Line::styled(
                    format!("        {}", step.phase.to_string().to_uppercase()),
                    theme.ui.faint,
                ));
            }
            let (sign, style) = match step.changes_of_note().next() {
                _ if lineage.changes.iter().any(|own| own.0 == nth) => ("●", theme.ui.fair.bold()),
                Some(_) => ("○", Style::new()),
                None => (" ", theme.ui.faint),
            };
            cursor = if nth == self.step { lines.len() } else { cursor };
            let (mark, row) = row_mark(theme, nth == self.step, false);
            let name = fitted(&step.name, usize::from(inside.width).saturating_sub(8));
            let number = Span::styled(format!("{:>4} ", step.number), theme.ui.faint);
            lines.push(
                Line::from(vec![mark, number, Span::styled(format!("{sign} {name}"), style)])
                    .style(row),
            );
        }
        let height = usize::from(inside.height);
        let top = cursor.saturating_sub(height / 2).min(lines.len().saturating_sub(height));
        draw_lines(frame, inside, lines.into_iter().skip(top));
    }

    fn draw_diff(
        &self,
        frame: &mut Frame<'_>,
        area: Rect,
        step: &Step,
        highlighter: &mut Highlighter,
        theme: &Theme,
    ) {
        let width = usize::from(area.width).saturating_sub(3);
        let grammar = match step.phase {
            Phase::Assembler => Grammar::of_assembly(crate::target::Isa::Sass),
            _ => Grammar::LLVM,
        };
        let line = |Row { side, text, is_marked }: &Row| {
            let (sign, colours) = match side {
                Side::Old => {
                    (Span::styled("- ", theme.ui.poor), vec![theme.ui.poor.not_bold(); text.len()])
                }
                _ => (
                    Span::styled(
                        if *side == Side::New { "+ " } else { "  " },
                        theme.ui.good.bold(),
                    ),
                    theme.styles(highlighter.tokens(grammar, text, false)),
                ),
            };
            let (mark, style) = row_mark(theme, false, *is_marked);
            let code = clipped(text, &colours, self.left, width, theme);
            let is_faint = *side == Side::Both && !is_marked;
            Line::from_iter([mark, sign].into_iter().chain(code)).style(if is_faint {
                style.dim()
            } else {
                style
            })
        };
        draw_lines(frame, area, self.rows.iter().skip(self.top).take(area.height.into()).map(line));
    }

    /// The access's changes, then what this pass did to others, then LLVM's remarks.
    fn history(
        &self,
        trace: &Trace,
        lineage: &Lineage<'_>,
        Scene { subject, theme, .. }: Scene<'_>,
        width: usize,
    ) -> Vec<Line<'static>> {
        let line = |sign: &'static str, head: String, said: &str, style: Style| {
            let said = fitted(said, width.saturating_sub(head.chars().count() + 4));
            Line::from(vec![
                Span::styled(sign, theme.ui.focus),
                Span::styled(format!(" {head}  "), style),
                Span::raw(said),
            ])
        };
        let mut lines = Vec::from_iter(lineage.changes.iter().map(|&(nth, change)| {
            let (step, sign) = (&trace.steps[nth], if nth == self.step { "▶" } else { " " });
            line(
                sign,
                format!("{:>4} {}", step.number, step.title()),
                &change.message,
                theme.ui.fair,
            )
        }));
        if lines.is_empty() && self.source.is_some() {
            lines.push(Line::styled(
                "  No pass changed it. Intrinsics and inline assembly are not followed.",
                theme.ui.faint,
            ));
        }
        if let Some(build) =
            subject.build().filter(|_| lineage.changes.iter().all(|own| own.0 != self.step))
        {
            let others = told(build, trace, &trace.steps[self.step]);
            lines.extend(
                others
                    .iter()
                    .take(2)
                    .map(|own| line("○", "this pass".to_owned(), own, theme.ui.faint)),
            );
        }
        let distance = |own: &&Remark| {
            let both =
                own.source.as_ref().zip(self.source.as_ref()).filter(|(a, b)| a.file == b.file);
            both.map_or(u32::MAX, |(a, b)| a.line.abs_diff(b.line))
        };
        let mut remarks = Vec::from_iter(&trace.remarks);
        remarks.sort_by_key(distance);
        lines.extend(remarks.into_iter().take(3).map(|own| {
            let place =
                own.source.as_ref().map_or(String::new(), |own| format!(" {}", own.short()));
            line("?", format!("why not{place}"), &own.message, theme.ui.unsure)
        }));
        lines
    }
}

impl Overlay for Passes {
    fn key(&mut self, _: KeyEvent, action: Option<Action>, _: &Subject) -> Reply {
        let (Some(trace), Some(action)) = (self.trace.clone(), action) else {
            return if action == Some(Action::Quit) { Reply::Close } else { Reply::Stay };
        };
        let (last, now) = (trace.steps.len() - 1, self.step);
        match action {
            Action::Line(by) => self.go_to(now.saturating_add_signed(by as isize).min(last)),
            Action::Edge(by) => self.go_to(if by < 0 { 0 } else { last }),
            Action::Pane(by) => {
                let mut own = self.lineage(&trace).changes.into_iter().map(|(step, _)| step);
                let next =
                    if by > 0 { own.find(|&own| own > now) } else { own.rfind(|&own| own < now) };
                self.go_to(next.unwrap_or(now));
            }
            Action::Page(by) => _ = self.scroll(by * self.height as i64 / 2),
            Action::Sideways(by) => self.left = self.left.saturating_add_signed(8 * by as isize),
            Action::Yank(_) => {
                let row =
                    |own: &Row| format!("{}{}\n", [' ', '-', '+'][own.side as usize], own.text);
                return Reply::Copy("the pass's diff", self.rows.iter().map(row).collect());
            }
            Action::Access(_) | Action::Kernel(_) | Action::TogglePipeline | Action::Chip(_) => {
                return Reply::Act(action);
            }
            Action::Passes | Action::Quit => return Reply::Close,
            _ => {}
        }
        Reply::Stay
    }

    fn scroll(&mut self, by: i64) -> bool {
        self.top =
            self.top.saturating_add_signed(by as isize).min(self.rows.len().saturating_sub(1));
        true
    }

    fn wants_trace(&self) -> bool {
        true
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { subject, selection, keymap, theme }, area) = (scene, room.body);
        frame.render_widget(Clear, area);
        let waiting = match subject.trace() {
            Some(Ok(trace)) => {
                self.follow(trace, selection.access(subject));
                None
            }
            Some(Err(failure)) => Some(failure.to_string()),
            None => self.trace.is_none().then(|| "Following the kernel through LLVM…".to_owned()),
        };
        let Some(trace) =
            self.trace.clone().filter(|own| waiting.is_none() && !own.steps.is_empty())
        else {
            let words =
                Paragraph::new(printable(&waiting.unwrap_or_default())).wrap(Wrap { trim: true });
            let block = frame_of(" Passes ", theme).padding(Padding::uniform(1));
            return frame.render_widget(words.block(block), area);
        };
        let lineage = self.lineage(&trace);
        let history =
            self.history(&trace, &lineage, scene, usize::from(area.width).saturating_sub(2));
        let below =
            (history.len().max(lineage.changes.len() + 2) as u16 + 2).min(area.height * 2 / 5);
        let [top, bottom] = Layout::vertical([Fill(1), Length(below)]).areas(area);
        let [list, code] =
            Layout::horizontal([Length((area.width / 3).min(40)), Fill(1)]).areas(top);
        self.height = code.height.saturating_sub(2).into();
        if self.rows.is_empty() {
            self.compare(&trace, &lineage);
        }
        self.draw_list(frame, list, &trace, &lineage, theme);

        let step = &trace.steps[self.step];
        let count = |side: Side| self.rows.iter().filter(|own| own.side == side).count();
        let outcome = match (count(Side::Old), count(Side::New)) {
            _ if subject.trace().is_none() => "of an earlier build".to_owned(),
            (0, 0) => counted(self.rows.len() as u64, "line"),
            (removed, added) => format!("-{removed} +{added}"),
        };
        let block = frame_of(format!(" {} · {outcome} ", step.title()), theme);
        let inside = block.inner(code);
        frame.render_widget(block, code);
        self.draw_diff(frame, inside, step, room.highlighter, theme);

        let access = selection.access(subject).zip(self.source.as_ref());
        let title = access.map_or(" No access is selected ".to_owned(), |(own, source)| {
            format!(" History of {} · {} ", crate::model::opcode(&own.text), source.short())
        });
        let [down, up, own, next] =
            [Action::Line(1), Action::Line(-1), Action::Pane(1), Action::Access(1)]
                .map(|own| keymap.key(own));
        let keys =
            format!(" {down} {up} pass · {own} its next change · {next} next access · esc closes ");
        let block =
            frame_of(title, theme).title_bottom(Line::styled(keys, theme.ui.faint).right_aligned());
        let inside = block.inner(bottom);
        frame.render_widget(block, bottom);
        let reached = lineage.changes.iter().filter(|own| own.0 <= self.step).count();
        let hidden = history.len().saturating_sub(inside.height.into());
        draw_lines(frame, inside, history.into_iter().skip(hidden.min(reached.saturating_sub(1))));
    }
}
