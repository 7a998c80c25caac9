//! The table of accesses, the most excess first.

use ratatui::layout::{Constraint, Layout};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::columns::{COLUMNS, Column, Listed, share_bar};
use super::{Canvas, Pane, Placement, Reply, Rows};
use crate::model::{Access, Agreement, Costs, Total};
use crate::ui::tui::document::{Viewport, around};
use crate::ui::tui::index::Grouping;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::selection::{Selection, Target};
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{
    draw_finding, draw_lines, finding_height, finding_sign, fitted, row_mark,
};

#[derive(Default)]
pub struct TablePane {
    grouping: Grouping,
    viewport: Viewport,
}

impl TablePane {
    fn rows<'s>(&self, subject: &'s Subject) -> &'s [Total] {
        subject.costs().map_or(&[], |costs| subject.index().totals(self.grouping, costs))
    }
}

impl Pane for TablePane {
    fn name(&self, _: &Subject) -> &'static str {
        "Memory"
    }

    fn placement(&self) -> Placement {
        Placement::Results { width: |_| Constraint::Fill(1) }
    }

    fn viewport(&mut self) -> &mut Viewport {
        &mut self.viewport
    }

    fn row_count(&self, subject: &Subject) -> Option<usize> {
        Some(self.rows(subject).len())
    }

    fn target<'a>(&'a self, subject: &'a Subject) -> Option<Target<'a>> {
        Some(Target::Accesses(&self.rows(subject).get(self.viewport.cursor)?.accesses))
    }

    fn follow(&mut self, subject: &Subject, selection: &Selection, is_leader: bool) {
        let row = selection.id().and_then(|id| subject.index().row(id, self.grouping));
        if let Some(row) = row.filter(|_| !is_leader) {
            self.viewport.go_to(row);
        }
    }

    fn act(&mut self, action: Action, _: bool, _: &Subject, _: &mut Selection) -> Option<Reply> {
        (action == Action::Regroup).then(|| {
            self.grouping = Grouping::ALL[around(self.grouping as usize, 1, Grouping::ALL.len())];
            self.viewport.go_to(0);
            Reply::Lead
        })
    }

    fn draw(&mut self, mut canvas: Canvas<'_, '_>, scene: Scene<'_>) -> Rows {
        let (Scene { subject, selection, keymap, theme }, area) = (scene, canvas.area);
        let remark = selection.access(subject).and_then(|access| access.remark());
        let finding = selection.finding(subject).cloned();
        // A small pane has room for only the start of it.
        let whole = finding
            .as_ref()
            .map(|finding| finding_height(finding, area.width))
            .filter(|whole| whole + 7 <= area.height);
        let brief = finding.as_ref().filter(|_| whole.is_none()).map(|finding| {
            format!(
                "{} {}: {}",
                finding_sign(finding.is_note, theme).0,
                finding.rule,
                finding.message
            )
        });
        let differs = |own: &Access| own.agreement() == Some(Agreement::Differs);
        let of_profile = subject.costs().filter(|costs| costs.accesses.iter().any(differs));
        let remark = of_profile.and_then(|costs| costs.beside_profile()).or(remark).or(brief);
        let height = usize::from(area.height)
            .saturating_sub(3 + usize::from(remark.is_some()) + usize::from(whole.unwrap_or(0)));
        let length = self.rows(subject).len();
        self.viewport.fit(height, length);
        let (viewport, listed) = (self.viewport, Listed { subject, grouping: self.grouping });
        let (Some(build), Some(costs)) = (subject.build(), subject.costs()) else {
            let inside = canvas.border(theme, "", "");
            let state = if subject.kernel().is_some() {
                " counting…"
            } else {
                " this file has no kernel"
            };
            draw_lines(canvas.frame, inside, [Line::styled(state, theme.ui.faint)]);
            return Rows::new();
        };
        let other = build.pipeline.other();
        let twin = subject.twin_costs();
        let summary = costs.summary(twin.map(|twin| (other, &**twin))).join(" · ");
        let inside = canvas.border(theme, &summary, &footnote(subject, self.grouping, costs));
        if length == 0 {
            let state = if costs.accesses.is_empty() {
                " no memory instructions"
            } else {
                &format!(
                    " nothing to list for this launch; {} edits it",
                    keymap.key(Action::EditLaunch)
                )
            };
            draw_lines(canvas.frame, inside, [Line::styled(state, theme.ui.faint)]);
            return Rows::new();
        }
        let has_focus = canvas.has_focus;
        let visible = || self.rows(subject).iter().enumerate().skip(viewport.top).take(height);
        let mut columns: Vec<(&Column, Vec<Span<'static>>, usize)> = COLUMNS
            .iter()
            .map(|column| {
                let mut cells = vec![Span::styled(column.heading, theme.ui.faint)];
                cells.extend(
                    visible().map(|(_, total)| (column.cell)(&listed, costs, total, theme)),
                );
                let width = cells.iter().map(|cell| cell.content.width()).max().unwrap_or(0);
                (column, cells, width)
            })
            .filter(|(column, cells, _)| {
                !["was", "measured"].contains(&column.heading)
                    || cells[1..].iter().any(|cell| !cell.content.is_empty())
            })
            .collect();
        while columns.len() > 2
            && columns.iter().map(|(_, _, width)| width + 2).sum::<usize>()
                > usize::from(inside.width)
        {
            let least = (0..columns.len()).min_by_key(|&index| columns[index].0.priority);
            columns.remove(least.unwrap_or(0));
        }
        let line = |nth: usize, (mark, style): (Span<'static>, Style)| {
            let cells = columns.iter().flat_map(|(column, cells, width)| {
                let (cell, padding) =
                    (cells[nth].clone(), Span::raw(" ".repeat(width - cells[nth].content.width())));
                if column.is_number {
                    [padding, cell, Span::raw("  ")]
                } else {
                    [cell, padding, Span::raw("  ")]
                }
            });
            Line::from_iter(std::iter::once(mark).chain(cells)).style(style)
        };
        let rows = visible().enumerate().map(|(nth, (index, total))| {
            let is_linked = total
                .accesses
                .iter()
                .any(|&access| selection.marks().covers(&costs.accesses[access]));
            line(nth + 1, row_mark(theme, has_focus && index == viewport.cursor, is_linked))
        });
        draw_lines(
            canvas.frame,
            inside,
            std::iter::once(line(0, row_mark(theme, false, false))).chain(rows),
        );
        let [above, below] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(whole.unwrap_or(0))])
                .areas(inside);
        if let Some(finding) = &finding {
            draw_finding(canvas.frame, below, finding, theme);
        }
        if let (Some(remark), Some(last)) = (remark, above.rows().next_back()) {
            canvas.frame.render_widget(
                Line::styled(
                    format!(" {}", fitted(&remark, usize::from(last.width).saturating_sub(1))),
                    theme.ui.unsure,
                ),
                last,
            );
        }
        (inside.y + 1..).zip(visible().map(|(index, _)| index)).collect()
    }
}

fn footnote(subject: &Subject, grouping: Grouping, costs: &Costs) -> String {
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
    format!("by {grouping} · {footprint}{}{gap}{progress}", costs.coverage())
}
