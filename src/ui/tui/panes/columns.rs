//! The columns of the table of accesses.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::base::text::{figure, grouped};
use crate::model::{Access, AccessId, Agreement, Costs, Load, TIE, Total};
use crate::ui::tui::index::{Cells, Grouping};
use crate::ui::tui::subject::Subject;
use crate::ui::tui::theme::Theme;
use crate::ui::tui::widgets::{bar, finding_sign, fitted};

const LONGEST_NAME: usize = 44;
/// A row of more accesses takes too long to add up for each frame.
const MOST_ADDED_UP: usize = 100;
/// The heading of the column that gives way to the others by being cut.
pub const NAME: &str = "access";

/// Whether a row's instructions can be listed below it.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Single,
    Closed,
    Open,
    /// It is one of those.
    Inside,
}

/// What a row of the table is part of.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub subject: &'a Subject,
    pub grouping: Grouping,
    pub fold: Fold,
}

pub struct Column {
    pub heading: &'static str,
    pub is_number: bool,
    /// Where there is too little room, the lowest goes first.
    pub priority: u8,
    cell: Cell,
}

type Cell = fn(&Listed<'_>, &Costs, &Total, &Theme) -> Span<'static>;

/// One for each of [`COLUMNS`].
pub fn cells(listed: &Listed<'_>, costs: &Costs, total: &Total, theme: &Theme) -> Cells {
    let fresh = || COLUMNS.iter().map(|own| (own.cell)(listed, costs, total, theme)).collect();
    if total.accesses.len() <= MOST_ADDED_UP {
        return fresh();
    }
    let name = (listed.grouping, total.accesses[0], listed.fold == Fold::Open);
    listed.subject.index().long_rows.borrow_mut().entry(name).or_insert_with(fresh).clone()
}

fn verdict(total: &Total, theme: &Theme) -> Style {
    theme.verdict(total.waste(), total.cost.low == total.cost.high)
}

/// The cost of a request in the earlier build, where it was another.
fn was(
    Listed { subject, grouping, .. }: &Listed<'_>,
    costs: &Costs,
    total: &Total,
    theme: &Theme,
) -> Span<'static> {
    let (first, is_alone) =
        (total.accesses[0], total.accesses.len() == 1 || *grouping == Grouping::Expression);
    let now = costs.accesses[first].cost;
    match subject
        .index()
        .entries
        .get(first)
        .filter(|_| is_alone && subject.earlier_costs().is_some())
        .map(|entry| entry.was)
    {
        Some(None) => Span::styled("new", theme.ui.faint),
        Some(Some(was)) if was.to_string() != now.to_string() => match was.high > now.high {
            true => Span::styled(was.to_string(), theme.ui.good),
            false => Span::styled(was.to_string(), theme.ui.poor),
        },
        _ => Span::default(),
    }
}

/// What a profile has for a request. The sign is that of the totals over the launch.
fn measured(_: &Listed<'_>, costs: &Costs, total: &Total, theme: &Theme) -> Span<'static> {
    let accesses = || total.accesses.iter().map(|&id| &costs.accesses[id]);
    let cost: Option<u64> = accesses().map(|own| Some(own.measured?.cost)).sum();
    let worst = accesses().filter_map(Access::agreement).max_by_key(|&own| own as u8);
    let Some((cost, agreement)) = cost.zip(worst) else { return Span::default() };
    // Nsight counts the requests in which no lane is enabled too, and we don't.
    let (requests, style) = match agreement {
        Agreement::Equal => (total.requests, theme.ui.good),
        other => (
            accesses().filter_map(|own| Some(own.measured?.requests)).sum(),
            if other == Agreement::Within { theme.ui.unsure } else { theme.ui.poor },
        ),
    };
    let count = match agreement == Agreement::Differs && requests != total.requests {
        true => format!(" ×{}", grouped(requests)),
        false => String::new(),
    };
    let each = figure(cost as f64 / requests.max(1) as f64);
    Span::styled(format!("{} {each}{count}", agreement.sign()), style)
}

pub fn share_bar(share: f64) -> String {
    let percent = if share > 0.0 && share < 0.005 {
        "<1".to_owned()
    } else {
        format!("{:.0}", share * 100.0)
    };
    format!("{percent:>3}% {:8}", bar(share, 8))
}

/// A store keeps its `=`, which may be all that tells it from a load.
pub fn shortened(cell: &str, width: usize) -> String {
    match cell.strip_suffix(" =").filter(|_| width > 2) {
        Some(target) => fitted(target, width - 2) + " =",
        None => fitted(cell, width),
    }
}

/// The source's words. A row that has none, or is one of several copies, is named by its code.
fn name(listed: &Listed<'_>, costs: &Costs, total: &Total, theme: &Theme) -> Span<'static> {
    let first = &costs.accesses[total.accesses[0]];
    match (listed.fold, expression(listed, costs, total)) {
        (Fold::Inside, _) => {
            Span::styled(format!("  {}", fitted(first.text.trim(), LONGEST_NAME)), theme.ui.faint)
        }
        (_, Some(words)) => Span::raw(shortened(words, LONGEST_NAME)),
        (_, None) => Span::raw(fitted(&opcode(costs, total), LONGEST_NAME)),
    }
}

fn expression<'s>(listed: &Listed<'s>, costs: &Costs, total: &Total) -> Option<&'s str> {
    let is_one = matches!(listed.grouping, Grouping::Expression | Grouping::Instruction);
    listed.subject.expression(&costs.accesses[total.accesses[0]]).filter(|_| is_one)
}

/// Without the count, which has a column of its own.
fn opcode(costs: &Costs, total: &Total) -> String {
    costs.agreed(total, Access::opcode).map_or_else(|| costs.label_of(total), str::to_owned)
}

/// The sign of the worst finding of its accesses.
fn sign(listed: &Listed<'_>, costs: &Costs, total: &Total, theme: &Theme) -> Span<'static> {
    let of = |&id: &AccessId| listed.subject.index().entries.get(id)?.finding;
    let finding =
        total.accesses.iter().filter_map(of).min().and_then(|own| costs.findings.get(own));
    finding.map_or(Span::default(), |own| {
        let (sign, style) = finding_sign(own.is_note, theme);
        Span::styled(sign, style)
    })
}

/// The share of the floor on time that is there only for its excess.
fn saving(_: &Listed<'_>, costs: &Costs, total: &Total, theme: &Theme) -> Span<'static> {
    let waste: Load = total.accesses.iter().map(|&own| costs.accesses[own].wasted).sum();
    let share = costs.time.gain(waste) / costs.time.floor();
    let text =
        if share >= TIE { format!("{:.0}%", (100.0 * share).floor()) } else { String::new() };
    Span::styled(text, theme.ui.fair)
}

const fn column(heading: &'static str, is_number: bool, priority: u8, cell: Cell) -> Column {
    Column { heading, is_number, priority, cell }
}

pub const COLUMNS: &[Column] = &[
    column("", false, 9, sign),
    column("line", true, 8, |Listed { subject, .. }, costs, total, theme| {
        let place =
            |access: &Access| subject.place_of(access).map(|own| (own.short().file, own.line));
        let line = costs.agreed(total, place).flatten().map(|(file, line)| match subject.depth() {
            Some(_) => format!("{}:{line}", fitted(&file.to_string_lossy(), 20)),
            None => line.to_string(),
        });
        Span::styled(line.unwrap_or_default(), theme.ui.faint)
    }),
    column(NAME, false, 10, name),
    column("", true, 9, |listed, _, total, theme| {
        let sign = match listed.fold {
            Fold::Closed => "▸",
            Fold::Open => "▾",
            Fold::Single | Fold::Inside => return Span::default(),
        };
        Span::styled(format!("×{}{sign}", total.accesses.len()), theme.ui.faint)
    }),
    column("instruction", false, 5, |listed, costs, total, theme| {
        let is_unnamed = listed.fold != Fold::Inside && expression(listed, costs, total).is_some();
        let text = if is_unnamed { fitted(&opcode(costs, total), 24) } else { String::new() };
        Span::styled(text, theme.syntax("keyword.instruction"))
    }),
    column("buffer", false, 6, |listed, costs, total, theme| {
        let words = expression(listed, costs, total).unwrap_or_default();
        let name = total.buffer.as_deref().filter(|own| !words.starts_with(&format!("{own}[")));
        Span::styled(fitted(name.unwrap_or(""), 14), theme.syntax("entity"))
    }),
    column("requests", true, 2, |_, costs, total, _| {
        let each = total.accesses.iter().map(|&index| costs.accesses[index].requests_low);
        let least = each.fold(0, u64::saturating_add);
        Span::raw(format!(
            "{}{}{}",
            if least < total.requests { "~" } else { "" },
            grouped(total.requests),
            total.or_more()
        ))
    }),
    column("cost", true, 10, |_, costs, total, theme| {
        Span::styled(costs.each_request(total).0.to_string(), verdict(total, theme))
    }),
    column("was", true, 7, was),
    column("measured", true, 9, measured),
    column("ideal", true, 9, |_, costs, total, _| {
        Span::raw(costs.each_request(total).1.to_string())
    }),
    column("unit", false, 4, |_, _, total, theme| {
        Span::styled(total.unit.to_string(), theme.ui.faint)
    }),
    column("excess", true, 1, |_, _, total, _| {
        Span::raw(total.excess.to_string() + total.or_more())
    }),
    column("distinct/warp", true, 0, |_, _, total, _| {
        Span::raw(total.footprint.map_or(String::new(), |range| range.to_string()))
    }),
    column("saves", true, 7, saving),
    column("share", false, 3, |_, _, total, theme| {
        Span::styled(share_bar(total.share), verdict(total, theme).not_bold())
    }),
];
