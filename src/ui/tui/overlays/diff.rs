//! Two builds of a kernel, one over the other, and the choice of which two.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Paragraph, Wrap};

use super::{Overlay, Reply, Room};
use crate::base::text::printable;
use crate::model::{Build, Kernel, Snapshot, Versus};
use crate::ui::diff::{self, Side};
use crate::ui::syntax::Grammar;
use crate::ui::tui::document::{around, shown};
use crate::ui::tui::keys::{Action, Clip};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{clipped, draw_lines, fitted};

/// The lines shown above the change that is gone to.
const CONTEXT: usize = 3;

struct Version {
    label: String,
    build: Arc<Build>,
}

pub struct Diff {
    /// The build that was on the screen is the first.
    versions: Vec<Version>,
    /// The old one and the new one.
    sides: [usize; 2],
    is_ir: bool,
    kernel: Kernel,
    rows: Vec<(Side, String)>,
    top: usize,
    left: usize,
    /// As it was last drawn.
    height: usize,
}

impl Diff {
    /// `None` while there is only one build.
    pub fn new(subject: &Subject, is_ir: bool) -> Option<Diff> {
        let versions = Some(versions(subject)).filter(|all| all.len() > 1)?;
        let (kernel, rows) = (subject.kernel()?.clone(), Vec::new());
        let mut diff =
            Diff { versions, sides: [1, 0], is_ir, kernel, rows, top: 0, left: 0, height: 0 };
        diff.compare();
        Some(diff)
    }

    /// The other build is there to be compared with each save, so those two follow the saves.
    fn follow(&mut self, subject: &Subject) {
        let Some(Ok(rival)) = &subject.inspection().rival else { return };
        let is_new = self.versions.iter().all(|own| !Arc::ptr_eq(&own.build, rival));
        if let Some(now) =
            (is_new && self.wants_trace()).then(|| Diff::new(subject, self.is_ir)).flatten()
        {
            *self = now;
        }
    }

    fn compare(&mut self) {
        let lines = |side: usize| {
            let build = &self.versions[side].build;
            let Some(kernel) = build.counterpart(&self.kernel).map(|index| &build.kernels[index])
            else {
                return Vec::new();
            };
            let (listing, ranges) = if self.is_ir {
                (build.ir.as_ref(), &kernel.ir_lines)
            } else {
                (Some(&build.asm), &kernel.asm_lines)
            };
            listing
                .into_iter()
                .flat_map(|listing| listing.within(ranges))
                .map(|(_, line)| shown(&line.tidy()))
                .collect()
        };
        let texts: [Vec<String>; 2] = self.sides.map(lines);
        let [old, new] =
            texts.each_ref().map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
        self.rows = diff::lines(&old, &new, self.is_ir)
            .into_iter()
            .map(|(side, line)| (side, line.to_owned()))
            .collect();
        let first = self.changes().next();
        self.top = first.unwrap_or(0);
    }

    /// Where to scroll to for each run of changed lines.
    fn changes(&self) -> impl DoubleEndedIterator<Item = usize> {
        let starts_run = |&row: &usize| {
            self.rows[row].0 != Side::Both && (row == 0 || self.rows[row - 1].0 == Side::Both)
        };
        (0..self.rows.len()).filter(starts_run).map(|row| row.saturating_sub(CONTEXT))
    }

    fn sign(side: Side) -> char {
        [' ', '-', '+'][side as usize]
    }
}

/// The one that is shown, then what it is most likely to be compared with.
fn versions(subject: &Subject) -> Vec<Version> {
    let (Some(shown), history) = (subject.build(), &subject.inspection().history) else {
        return Vec::new();
    };
    let earlier = history.saves.iter().rev().zip(1..).map(|(save, age): (_, u32)| {
        (save, if age == 1 { "previous".to_owned() } else { format!("{age} builds ago") })
    });
    let saves = [(&subject.inspection().current, "this save".to_owned())]
        .into_iter()
        .chain(history.pinned.iter().map(|save| (save, "pinned".to_owned())))
        .chain(earlier);
    let of_save = |(save, when): (&Snapshot, String)| {
        let version = |build: &Arc<Build>| Version {
            label: format!("{when} · {} · {} · {}", build.arch, build.compiler, build.pipeline),
            build: build.clone(),
        };
        Vec::from_iter(save.builds.iter().map(version))
    };
    let mut versions = Vec::from_iter(saves.flat_map(of_save));
    versions
        .sort_by_key(|version| version.build.pipeline != shown.pipeline && version.build.has_twin);
    if let Some(Ok(build)) = &subject.inspection().rival {
        let Versus { llvm, passes } = &build.variant.versus;
        let version = build.built_with.get("llvm").filter(|_| llvm.is_some());
        let own = [
            version.map(|own| format!("LLVM {own}")),
            passes.as_ref().map(|own| format!("passes {own}")),
        ];
        let own = Vec::from_iter(own.into_iter().flatten()).join(" · ");
        let label = format!("the other build · {own} · {} · {}", build.arch, build.pipeline);
        versions.insert(1, Version { label, build: build.clone() });
    }
    versions
}

impl Overlay for Diff {
    fn key(&mut self, key: KeyEvent, action: Option<Action>, _: &Subject) -> Reply {
        match (key.code, action) {
            (KeyCode::Char(digit @ ('1' | '2')), _) => {
                let side = &mut self.sides[usize::from(digit == '2')];
                *side = around(*side, 1, self.versions.len());
                self.compare();
            }
            (_, Some(Action::Pane(_))) => {
                self.is_ir ^= true;
                self.compare();
            }
            (_, Some(Action::Line(by))) => _ = self.scroll(by),
            (_, Some(Action::Page(by))) => _ = self.scroll(by * self.height as i64),
            (_, Some(Action::Edge(by))) => {
                self.top = if by < 0 { 0 } else { self.rows.len().saturating_sub(self.height) }
            }
            (_, Some(Action::Sideways(by))) => {
                self.left = self.left.saturating_add_signed(8 * by as isize)
            }
            (_, Some(Action::Access(by))) => {
                let top = self.top;
                let next = if by > 0 {
                    self.changes().find(|&row| row > top)
                } else {
                    self.changes().rfind(|&row| row < top)
                };
                self.top = next.unwrap_or(top);
            }
            (_, Some(Action::Yank(Clip::Pane | Clip::Line))) => {
                let row = |(side, line): &(Side, String)| format!("{}{line}\n", Diff::sign(*side));
                return Reply::Copy("the diff", self.rows.iter().map(row).collect());
            }
            (_, Some(Action::Diff | Action::Quit)) => return Reply::Close,
            _ => {}
        }
        Reply::Stay
    }

    fn wants_trace(&self) -> bool {
        let other = self.sides[usize::from(self.sides[0] == 0)];
        self.sides.contains(&0) && self.versions[other].build.variant.versus != Versus::default()
    }

    fn scroll(&mut self, by: i64) -> bool {
        self.top =
            self.top.saturating_add_signed(by as isize).min(self.rows.len().saturating_sub(1));
        true
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { subject, keymap, theme, .. }, Room { body: area, highlighter, .. }) =
            (scene, room);
        self.follow(subject);
        let [old, new] = self.sides.map(|side| &self.versions[side]);
        let count = |side: Side| self.rows.iter().filter(|(own, _)| *own == side).count();
        let outcome = match (count(Side::Old), count(Side::New)) {
            (0, 0) => "no change but for numbering".to_owned(),
            (removed, added) => format!("-{removed} +{added} lines"),
        };
        let what = if self.is_ir { "LLVM IR" } else { new.build.isa.name() };
        let keys = format!(
            " 1 2 choose builds · {} IR or assembly · {} next change · esc closes ",
            keymap.key(Action::Pane(1)),
            keymap.key(Action::Access(1))
        );
        let block = Block::bordered()
            .border_type(BorderType::Thick)
            .border_style(theme.ui.focus.not_bold())
            .style(theme.ui.text);
        let title = Line::from(vec![
            Span::styled(" Diff", theme.ui.focus),
            Span::styled(format!(" · {what} · {outcome} "), theme.ui.text),
        ]);
        let block =
            block.title(title).title_bottom(Line::styled(keys, theme.ui.faint).right_aligned());
        let mut inside = block.inner(area);
        frame.render_widget(Clear, area);
        frame.render_widget(block, area);
        if self.wants_trace() && !subject.is_guest() {
            let words = match subject.trace() {
                Some(Ok(trace)) => trace.parting.iter().map(|own| &*own.message).collect(),
                Some(Err(failure)) => failure.to_string(),
                None => "Looking for the pass at which the accesses part…".to_owned(),
            };
            let rows = 1 + words.len() as u16 / inside.width.saturating_sub(10).max(1);
            let [rest, below] =
                Layout::vertical([Constraint::Fill(1), Constraint::Length(rows)]).areas(inside);
            let told = Paragraph::new(printable(&words)).wrap(Wrap { trim: true });
            frame.render_widget(told.style(theme.ui.bar), below);
            inside = rest;
        }

        let width = usize::from(inside.width);
        let styles = [Style::new(), theme.ui.poor, theme.ui.good.bold()];
        let heads = [(Side::Old, old), (Side::New, new)].map(|(side, version)| {
            let lack = if self.is_ir && version.build.ir.is_none() {
                " (has no IR)"
            } else if version.build.counterpart(&self.kernel).is_none() {
                " (lacks this kernel)"
            } else {
                ""
            };
            let label = fitted(&format!("{}{lack}", version.label), width.saturating_sub(7));
            let key = Span::styled(format!(" {} ", side as usize), theme.ui.focus);
            Line::from(vec![
                Span::styled(format!(" {}", Diff::sign(side)), styles[side as usize]),
                key,
                Span::raw(label),
            ])
            .style(theme.ui.bar)
        });
        let height = usize::from(inside.height).saturating_sub(heads.len());
        let row = |(side, text): &(Side, String)| {
            let isa = if *side == Side::Old { old } else { new }.build.isa;
            let grammar = if self.is_ir { Grammar::LLVM } else { Grammar::of_assembly(isa) };
            let colours = match side {
                Side::Old => vec![theme.ui.poor.not_bold(); text.len()],
                _ => theme.styles(highlighter.tokens(grammar, text, false)),
            };
            let sign = Span::styled(format!(" {} ", Diff::sign(*side)), styles[*side as usize]);
            let line = Line::from_iter([sign].into_iter().chain(clipped(
                text,
                &colours,
                self.left,
                width.saturating_sub(3),
                theme,
            )));
            line.style([Style::new().dim(), Style::new(), theme.ui.linked][*side as usize])
        };
        draw_lines(
            frame,
            inside,
            heads.into_iter().chain(self.rows.iter().skip(self.top).take(height).map(row)),
        );
        self.height = height;
    }
}
