//! The table of accesses, the most excess first. An expression's unrolled copies are one row.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::columns::{COLUMNS, Column, Fold, Listed, NAME, cells, share_bar, shortened};
use super::{Canvas, Pane, Placement, Reload, Reply, Rows};
use crate::model::{Access, AccessId, Agreement, Costs, Total};
use crate::ui::tui::document::{Viewport, around};
use crate::ui::tui::index::Grouping;
use crate::ui::tui::keys::{Action, Hint};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::selection::{Selection, Target};
use crate::ui::tui::subject::Subject;
use crate::ui::tui::theme::Theme;
use crate::ui::tui::widgets::{draw_finding, draw_lines, finding_height, fitted, row_mark};

/// The names are cut to this before any other column is dropped.
const SHORTEST_NAME: usize = 32;
/// The width of the title without its sums. If they don't all fit, it has that of the selection.
const TITLE_MARGIN: usize = 15;

#[derive(Default)]
pub struct TablePane {
    grouping: Grouping,
    viewport: Viewport,
    /// An access of the one row that is unfolded.
    unfolded: Option<AccessId>,
}

/// The rows as they are listed. None is made until it is asked for, since there may be very many.
struct Listing<'s> {
    subject: &'s Subject,
    groups: &'s [Total],
    /// The group that is unfolded, and its accesses.
    open: Option<(usize, &'s [AccessId])>,
}

impl<'s> Listing<'s> {
    fn len(&self) -> usize {
        self.groups.len() + self.open.map_or(0, |(_, inside)| inside.len())
    }

    fn row(&self, row: usize) -> Option<(&'s Total, Fold)> {
        let group = match self.open {
            Some((at, _)) if row == at => return Some((&self.groups[at], Fold::Open)),
            Some((at, inside)) if row > at + inside.len() => row - inside.len(),
            Some((at, inside)) if row > at => {
                let rank = self.subject.index().rank(inside[row - at - 1])?;
                return Some((self.subject.costs()?.by_instruction.get(rank)?, Fold::Inside));
            }
            _ => row,
        };
        let total = self.groups.get(group)?;
        Some((total, if total.accesses.len() > 1 { Fold::Closed } else { Fold::Single }))
    }

    fn row_of(&self, access: AccessId, grouping: Grouping) -> Option<usize> {
        let group = self.subject.index().row(access, grouping)?;
        Some(match self.open {
            Some((at, inside)) if group == at => {
                at + inside.iter().position(|&own| own == access).map_or(0, |nth| nth + 1)
            }
            Some((at, inside)) if group > at => group + inside.len(),
            _ => group,
        })
    }
}

impl TablePane {
    fn listing<'s>(&self, subject: &'s Subject) -> Listing<'s> {
        let index = subject.index();
        let groups = subject.costs().map_or(&[][..], |costs| index.totals(self.grouping, costs));
        let at = self.unfolded.and_then(|own| index.row(own, self.grouping));
        let open = at.and_then(|at| Some((at, &groups.get(at)?.accesses[..])));
        Listing { subject, groups, open: open.filter(|(_, inside)| inside.len() > 1) }
    }

    /// Unfolds the cursor's row, or folds the one that it is in.
    fn fold(&mut self, subject: &Subject) -> Option<Reply> {
        let (total, fold) = self.listing(subject).row(self.viewport.cursor)?;
        if fold == Fold::Single {
            return Some(Reply::Notice("this row is one instruction".to_owned()));
        }
        let row = subject.index().row(total.accesses[0], self.grouping)?;
        self.unfolded = (fold == Fold::Closed).then_some(total.accesses[0]);
        self.viewport.go_to(row);
        self.viewport.top = self.unfolded.map_or(self.viewport.top, |_| row);
        Some(Reply::Lead)
    }

    /// To the worst access of the row `by` rows on. An unfolded row is passed for those inside it.
    fn step(&self, by: i64, subject: &Subject, selection: &Selection) -> Option<AccessId> {
        let listing = self.listing(subject);
        let from = selection.id().and_then(|own| listing.row_of(own, self.grouping));
        let row = from.map_or(0, |own| around(own, by, listing.len()));
        let is_open = listing.open.is_some_and(|(at, _)| at == row);
        let (total, _) = listing.row(if is_open { around(row, by, listing.len()) } else { row })?;
        total.accesses.iter().copied().min_by_key(|&own| subject.index().rank(own))
    }
}

impl Pane for TablePane {
    fn name(&self, _: &Subject) -> &'static str {
        "Memory"
    }

    fn placement(&self) -> Placement {
        Placement::Results { width: |_| Constraint::Fill(1), priority: 2 }
    }

    fn viewport(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn row_count(&self, subject: &Subject) -> Option<usize> {
        Some(self.listing(subject).len())
    }

    fn hints(&self, subject: &Subject) -> Vec<Hint> {
        match self.listing(subject).row(self.viewport.cursor) {
            Some((_, Fold::Closed)) => vec![(Action::Unfold, "unfold")],
            Some((_, Fold::Open | Fold::Inside)) => vec![(Action::Unfold, "fold")],
            _ => Vec::new(),
        }
    }

    fn load(&mut self, reload: Reload, _: &Subject, _: &Selection) {
        self.unfolded.take_if(|_| matches!(reload, Reload::Kernel | Reload::Machine));
    }

    fn target<'a>(&'a self, subject: &'a Subject) -> Option<Target<'a>> {
        Some(Target::Accesses(&self.listing(subject).row(self.viewport.cursor)?.0.accesses))
    }

    fn follow(&mut self, subject: &Subject, selection: &Selection, is_leader: bool) {
        let row = selection.id().and_then(|id| self.listing(subject).row_of(id, self.grouping));
        if let Some(row) = row.filter(|_| !is_leader) {
            self.viewport.go_to(row);
        }
    }

    fn act(
        &mut self,
        action: Action,
        _: bool,
        subject: &Subject,
        selection: &mut Selection,
    ) -> Option<Reply> {
        match action {
            Action::Regroup => {
                let next = around(self.grouping as usize, 1, Grouping::ALL.len());
                (self.grouping, self.unfolded) = (Grouping::ALL[next], None);
                self.viewport.go_to(0);
                Some(Reply::Lead)
            }
            Action::Unfold => self.fold(subject),
            Action::Access(by) => self.step(by, subject, selection).map(Reply::Select),
            _ => None,
        }
    }

    fn draw(&mut self, mut canvas: Canvas<'_, '_>, scene: Scene<'_>) -> Rows {
        let (Scene { subject, selection, keymap, theme }, inside) = (scene, canvas.inside());
        let listing = self.listing(subject);
        let (Some(build), Some(costs)) = (subject.build(), subject.costs()) else {
            let state = if subject.kernel().is_some() { "" } else { " this file has no kernel" };
            canvas.border(theme, "", "");
            draw_lines(canvas.frame, inside, [Line::styled(state, theme.ui.faint)]);
            return Rows::new();
        };
        let twin = subject.twin_costs().map(|twin| (build.pipeline.other(), &**twin));
        let footnote = footnote(subject, self.grouping, costs, canvas.area.width.into());
        let mut sums = costs.summary(twin);
        if sums.join(" · ").chars().count() + TITLE_MARGIN > usize::from(canvas.area.width) {
            let unit = selection.access(subject).map(|own| own.unit);
            let nth = costs.by_unit.iter().position(|own| Some(own.unit) == unit);
            sums = Vec::from_iter(sums.into_iter().nth(nth.unwrap_or(0)));
        }
        canvas.border(theme, &sums.join(" · "), &footnote);
        if listing.len() == 0 {
            let state = match costs.accesses.is_empty() {
                true => " no memory instructions".to_owned(),
                false => format!(
                    " nothing to list for this launch; {} edits it",
                    keymap.key(Action::EditLaunch)
                ),
            };
            draw_lines(canvas.frame, inside, [Line::styled(state, theme.ui.faint)]);
            return Rows::new();
        }
        let area = draw_remarks(&mut canvas, inside, listing.len(), costs, scene);
        self.viewport.fit(usize::from(area.height).saturating_sub(1), listing.len());
        let Viewport { top, height, cursor, .. } = self.viewport;
        let visible = Vec::from_iter((top..top + height).map_while(|row| listing.row(row)));
        let listed = |fold: Fold| Listed { subject, grouping: self.grouping, fold };
        let rows = Vec::from_iter(visible.iter().map(|&(total, fold)| (listed(fold), total)));
        let marks = (top..).zip(&visible).map(|(row, (total, _))| {
            let covers = |&access: &AccessId| selection.marks().covers(&costs.accesses[access]);
            row_mark(theme, canvas.has_focus && row == cursor, total.accesses.iter().any(covers))
        });
        let marks = Vec::from_iter([row_mark(theme, false, false)].into_iter().chain(marks));
        draw_lines(canvas.frame, area, lines(&rows, marks, costs, area.width.into(), theme));
        (area.y + 1..).zip(top..top + visible.len()).collect()
    }
}

/// The selected access's finding where it fits below the rows, and the reason for its range.
/// Returns what is left for the rows.
fn draw_remarks(
    canvas: &mut Canvas<'_, '_>,
    inside: Rect,
    rows: usize,
    costs: &Costs,
    Scene { subject, selection, theme, .. }: Scene<'_>,
) -> Rect {
    let differs = costs.accesses.iter().any(|own| own.agreement() == Some(Agreement::Differs));
    let remark = differs.then(|| costs.beside_profile()).flatten();
    let remark = remark.or(selection.access(subject).and_then(Access::remark));
    let needed = 1 + rows.min(4) as u16 + u16::from(remark.is_some());
    let finding =
        selection.finding(subject).map(|own| (own, finding_height(own, inside.width + 2)));
    let finding = finding.filter(|(_, height)| height + needed <= inside.height);
    let heights = [remark.is_some().into(), finding.map_or(0, |own| own.1)].map(Constraint::Length);
    let [above, middle, below] =
        Layout::vertical([Constraint::Fill(1), heights[0], heights[1]]).areas(inside);
    let remark = remark.map(|own| fitted(&format!(" {own}"), inside.width.into()));
    draw_lines(canvas.frame, middle, remark.map(|own| Line::styled(own, theme.ui.unsure)));
    finding.into_iter().for_each(|(own, _)| draw_finding(canvas.frame, below, own, theme));
    above
}

/// The heading and the rows, in as many columns as fit. One that is empty is left out.
fn lines(
    rows: &[(Listed<'_>, &Total)],
    marks: Vec<(Span<'static>, Style)>,
    costs: &Costs,
    width: usize,
    theme: &Theme,
) -> Vec<Line<'static>> {
    let gap = if width < 70 { 1 } else { 2 };
    let rows =
        Vec::from_iter(rows.iter().map(|(listed, total)| cells(listed, costs, total, theme)));
    let column = |(nth, column): (usize, &'static Column)| {
        let cells = rows.iter().map(|row| row[nth].clone());
        let cells =
            Vec::from_iter([Span::styled(column.heading, theme.ui.faint)].into_iter().chain(cells));
        let width = cells.iter().map(Span::width).max().unwrap_or(0);
        cells[1..].iter().any(|own| own.width() > 0).then_some((column, cells, width))
    };
    let mut columns = Vec::from_iter(COLUMNS.iter().enumerate().filter_map(column));
    let needed = |columns: &[(&Column, Vec<Span<'_>>, usize)], name: usize| {
        let of = |&(own, _, width): &(&Column, _, usize)| {
            if own.heading == NAME { width.min(name) } else { width }
        };
        1 + columns.iter().map(|own| of(own) + gap).sum::<usize>()
    };
    while columns.len() > 2 && needed(&columns, SHORTEST_NAME.min(width / 3)) > width {
        columns.remove((0..columns.len()).min_by_key(|&own| columns[own].0.priority).unwrap_or(0));
    }
    let for_name = width.saturating_sub(needed(&columns, 0));
    let line = |(nth, (mark, style)): (usize, (Span<'static>, Style))| {
        let cells = columns.iter().flat_map(|(column, cells, width)| {
            let width = if column.heading == NAME { for_name.min(*width) } else { *width };
            let cell = Span::styled(shortened(&cells[nth].content, width), cells[nth].style);
            let padding = width.saturating_sub(cell.width());
            let (before, after) =
                if column.is_number { (padding, gap) } else { (0, padding + gap) };
            [Span::raw(" ".repeat(before)), cell, Span::raw(" ".repeat(after))]
        });
        Line::from_iter(std::iter::once(mark).chain(cells)).style(style)
    };
    marks.into_iter().enumerate().map(line).collect()
}

fn footnote(subject: &Subject, grouping: Grouping, costs: &Costs, width: usize) -> String {
    let grouping = grouping.name();
    let footprint = costs.by_unit.iter().find_map(|total| Some((total.footprint?, total.unit)));
    let footprint = footprint.map_or(String::new(), |(range, unit)| {
        format!("{range} distinct {unit} a {} · ", costs.warp())
    });
    let progress = match subject.inspection().progress {
        Some((done, total)) => format!(" · all warps {}", share_bar(done as f64 / total as f64)),
        None if costs.is_provisional => " · refining…".to_owned(),
        None => String::new(),
    };
    let gap = if costs.is_analysed() || costs.is_cut_short { "" } else { " · not all analysed" };
    let whole = format!("by {grouping} · {footprint}{}{gap}{progress}", costs.coverage());
    if whole.chars().count() + 4 <= width { whole } else { whole.replacen(&footprint, "", 1) }
}
