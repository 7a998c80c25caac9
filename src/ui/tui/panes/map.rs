//! One request, as the hardware sees it or in its array's rows and columns.

use ratatui::Frame;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Pane, Placement, Reply, Rows};
use crate::base::text::{grouped, printable};
use crate::model::{Access, Detail, Space};
use crate::ui::picture::{self, Picture, Size, Tone};
use crate::ui::tui::document::{Viewport, around};
use crate::ui::tui::keys::{Action, Hint};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::selection::{Moment, Selection};
use crate::ui::tui::subject::Subject;
use crate::ui::tui::theme::Theme;
use crate::ui::tui::widgets::{draw_lines, fitted};

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// Sectors or banks.
    Hardware,
    Array,
}

pub struct MapPane {
    view: View,
    viewport: Viewport,
}

impl MapPane {
    pub fn new(view: View) -> MapPane {
        MapPane { view, viewport: Viewport::default() }
    }
}

/// The moment `by` warps on, going round the launch.
fn step_warp(subject: &Subject, selection: &Selection, by: i64) -> Option<Moment> {
    let (warp, total) = (selection.query(subject)?.warp, subject.costs()?.warps_total);
    Some(Moment {
        warp: Some(around(warp as usize, by, total as usize) as u64),
        ..selection.moment
    })
}

fn step_block(subject: &Subject, selection: &Selection, by: i64) -> Option<Moment> {
    let costs = subject.costs()?;
    let warps = costs.block.iter().product::<u32>().div_ceil(costs.hardware.lanes);
    step_warp(subject, selection, by * i64::from(warps))
}

fn step_iteration(subject: &Subject, selection: &Selection, by: i64) -> Option<Moment> {
    let (query, Some(detail)) = subject.inspection().answer.as_ref()? else { return None };
    let now = selection
        .moment
        .iteration
        .filter(|&own| own < detail.iterations)
        .unwrap_or(detail.iteration);
    let next = around(now as usize, by, detail.iterations as usize) as u64;
    Some(Moment { warp: Some(query.warp), iteration: Some(next) })
}

impl Pane for MapPane {
    fn name(&self, _: &Subject) -> &'static str {
        if self.view == View::Array { "Array" } else { "Map" }
    }

    fn placement(&self) -> Placement {
        // These leave a bank one column, two or three.
        let of_map = |screen: u16| match screen {
            ..100 => Constraint::Length(37),
            100..120 => Constraint::Length(46),
            120..160 => Constraint::Length(50),
            160..236 => Constraint::Length(70),
            _ => Constraint::Length(102),
        };
        let of_array = |screen: u16| Constraint::Length((screen / 5).max(39));
        match self.view {
            View::Hardware => Placement::Results { width: of_map, priority: 1 },
            View::Array => Placement::Results { width: of_array, priority: 0 },
        }
    }

    fn viewport(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn hints(&self, _: &Subject) -> Vec<Hint> {
        vec![(Action::Warp(1), "warp"), (Action::Iteration(1), "iteration"), (Action::Zoom, "zoom")]
    }

    fn act(
        &mut self,
        action: Action,
        has_focus: bool,
        subject: &Subject,
        selection: &mut Selection,
    ) -> Option<Reply> {
        let moment = match action {
            Action::Warp(by) => step_warp(subject, selection, by),
            Action::Sideways(by) if has_focus => step_warp(subject, selection, by),
            Action::Block(by) => step_block(subject, selection, by),
            Action::Iteration(by) => step_iteration(subject, selection, by),
            _ => return None,
        };
        selection.moment = moment.unwrap_or(selection.moment);
        Some(Reply::Done)
    }

    fn draw(&mut self, mut canvas: Canvas<'_, '_>, scene: Scene<'_>) -> Rows {
        let (Scene { subject, theme, .. }, inside) = (scene, canvas.inside());
        let (access, detail) = match shown(scene) {
            Ok(found) => found,
            Err(words) => {
                canvas.border(theme, "", "");
                explain(
                    canvas.frame,
                    inside,
                    if self.view == View::Array { "" } else { &words },
                    theme,
                );
                return Rows::new();
            }
        };
        let (width, height) = (usize::from(inside.width), usize::from(inside.height));
        let (title, summary, picture) = match self.view {
            View::Hardware => (
                picture::moment(detail, subject.vendor().warp()),
                Some(summary(access, detail, width, theme)),
                picture::map(detail, Size { width, height: height.saturating_sub(1) }),
            ),
            View::Array => (String::new(), None, picture::array(detail, Size { width, height })),
        };
        canvas.border(theme, &title, picture.as_ref().map_or("", |own| own.legend));
        let Some(Picture { rows, .. }) = picture else {
            let rest = Rect { y: inside.y + 1, ..inside }.intersection(inside);
            draw_lines(canvas.frame, inside, summary);
            explain(canvas.frame, rest, &why_blank(access, self.view), theme);
            return Rows::new();
        };
        let span = |(text, tone): (String, Tone)| Span::styled(text, theme.tone(tone));
        let rows = rows.into_iter().map(|row| Line::from_iter(row.into_iter().map(span)));
        draw_lines(canvas.frame, inside, summary.into_iter().chain(rows));
        Rows::new()
    }
}

/// The request to draw, or what to say in its place.
fn shown(scene: Scene<'_>) -> Result<(&Access, &Detail), String> {
    let Scene { subject, selection, keymap, .. } = scene;
    let answer =
        subject.inspection().answer.as_ref().filter(|_| selection.query(subject).is_some());
    match (selection.access(subject), answer) {
        (Some(access), Some((_, Some(detail)))) => Ok((access, detail)),
        (None, _) if subject.costs().is_none() => Err(String::new()),
        (None, _) => Err(format!(
            "Move to a memory instruction to see what it touches. {} goes to the next.",
            keymap.key(Action::Access(1))
        )),
        (_, Some((query, _))) => Err(format!(
            "{} {} makes no request here. {} and {} go to others.",
            subject.vendor().pick("Warp", "Wave"),
            grouped(query.warp),
            keymap.key(Action::Warp(1)),
            keymap.key(Action::Block(1))
        )),
        (Some(access), None) => Err(access.remark().unwrap_or_default()),
    }
}

fn why_blank(access: &Access, view: View) -> String {
    let why = match (view, access.space) {
        (View::Array, Space::Local) => "each lane has local memory of its own".to_owned(),
        (View::Array, _) if access.buffers.is_empty() => "its array is not known".to_owned(),
        _ => access.remark().unwrap_or("it moves a whole tile".to_owned()),
    };
    format!("There is nothing to draw: {why}.")
}

fn explain(frame: &mut Frame<'_>, area: Rect, words: &str, theme: &Theme) {
    let paragraph =
        Paragraph::new(printable(words)).style(theme.ui.faint).wrap(Wrap { trim: true });
    frame.render_widget(paragraph, area.inner(Margin::new(1, 0)));
}

/// With as many of the facts as fit whole.
fn summary(access: &Access, detail: &Detail, width: usize, theme: &Theme) -> Line<'static> {
    let (cost, facts) = picture::facts(access, detail);
    let style = theme
        .verdict(detail.cost.low / detail.ideal.high.max(1.0), detail.cost.low == detail.cost.high);
    let mut line = Line::from(Span::styled(format!(" {cost}"), style));
    for fact in facts {
        let fact = fitted(&format!(" · {fact}"), usize::MAX);
        let short = fact.replace("lane ", "");
        line.extend(
            [fact, short]
                .into_iter()
                .find(|own| line.width() + own.width() <= width)
                .map(Span::raw),
        );
    }
    line
}
