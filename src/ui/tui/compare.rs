//! The state of the diff: which builds there are to compare, and which two are chosen.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use super::actions::around;
use super::app::App;
use super::document::shown;
use super::keys::{Action, Clip};
use super::overlay::Overlay;
use crate::model::{Build, Kernel, Snapshot};
use crate::ui::diff::{self, Side};

/// The lines shown above the change that is gone to.
const CONTEXT: usize = 3;

#[derive(Clone)]
pub struct Version {
    pub label: String,
    pub build: Arc<Build>,
}

pub struct Diff {
    /// The build that was on the screen is the first.
    pub versions: Vec<Version>,
    /// The old one and the new one.
    pub sides: [usize; 2],
    pub is_ir: bool,
    pub kernel: Kernel,
    pub rows: Vec<(Side, String)>,
    pub top: usize,
    pub left: usize,
    /// As it was last drawn.
    pub height: usize,
}

impl Diff {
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

    pub fn scroll(&mut self, by: i64) {
        self.top =
            self.top.saturating_add_signed(by as isize).min(self.rows.len().saturating_sub(1));
    }

    pub fn sign(side: Side) -> char {
        [' ', '-', '+'][side as usize]
    }
}

impl App {
    /// The one that is shown, then what it is most likely to be compared with.
    fn versions(&self) -> Vec<Version> {
        let (Some(shown), history) = (self.build(), &self.inspection.history) else {
            return Vec::new();
        };
        let earlier = history.saves.iter().rev().zip(1..).map(|(save, age): (_, u32)| {
            (save, if age == 1 { "previous".to_owned() } else { format!("{age} builds ago") })
        });
        let saves = [(&self.inspection.current, "this save".to_owned())]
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
        versions.sort_by_key(|version| {
            version.build.pipeline != shown.pipeline && version.build.has_twin
        });
        versions
    }

    pub fn open_diff(&mut self) {
        match (self.versions(), self.current_kernel().cloned()) {
            (versions, Some(kernel)) if versions.len() > 1 => {
                let is_ir = self.focus == super::app::Pane::Ir;
                let mut diff = Diff {
                    versions,
                    sides: [1, 0],
                    is_ir,
                    kernel,
                    rows: Vec::new(),
                    top: 0,
                    left: 0,
                    height: 0,
                };
                diff.compare();
                self.overlay = Some(Overlay::Diff(diff));
            }
            _ => {
                self.notice = Some(
                    "there is one build so far: save, or try another chip or compiler".to_owned(),
                )
            }
        }
    }

    /// Returns whether the diff stays open.
    pub fn key_in_diff(&mut self, diff: &mut Diff, key: KeyEvent) -> bool {
        match (key.code, self.keymap.action(key)) {
            (KeyCode::Char(digit @ ('1' | '2')), _) => {
                let side = &mut diff.sides[usize::from(digit == '2')];
                *side = around(*side, 1, diff.versions.len());
                diff.compare();
            }
            (_, Some(Action::Pane(_))) => {
                diff.is_ir ^= true;
                diff.compare();
            }
            (_, Some(Action::Line(by))) => diff.scroll(by),
            (_, Some(Action::Page(by))) => diff.scroll(by * diff.height as i64),
            (_, Some(Action::Edge(by))) => {
                diff.top = if by < 0 { 0 } else { diff.rows.len().saturating_sub(diff.height) }
            }
            (_, Some(Action::Sideways(by))) => {
                diff.left = diff.left.saturating_add_signed(8 * by as isize)
            }
            (_, Some(Action::Access(by))) => {
                let top = diff.top;
                let next = if by > 0 {
                    diff.changes().find(|&row| row > top)
                } else {
                    diff.changes().rfind(|&row| row < top)
                };
                diff.top = next.unwrap_or(top);
            }
            (_, Some(Action::Yank(Clip::Pane | Clip::Line))) => {
                self.copy(
                    "the diff",
                    diff.rows
                        .iter()
                        .map(|(side, line)| format!("{}{line}\n", Diff::sign(*side)))
                        .collect(),
                );
            }
            (_, Some(Action::Diff | Action::Quit)) => return false,
            _ => {}
        }
        true
    }
}
