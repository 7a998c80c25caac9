//! The columns of the table of accesses.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::base::text::{figure, grouped};
use crate::model::{Access, Agreement, Costs, Range, Total};
use crate::ui::tui::index::Grouping;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::theme::Theme;
use crate::ui::tui::widgets::fitted;

/// What a row of the table is part of.
pub struct Listed<'a> {
    pub subject: &'a Subject,
    pub grouping: Grouping,
}

pub struct Column {
    pub heading: &'static str,
    pub is_number: bool,
    /// Where there is too little room, the lowest goes first.
    pub priority: u8,
    pub cell: Cell,
}

type Cell = fn(&Listed<'_>, &Costs, &Total, &Theme) -> Span<'static>;

/// The mean over a request. One instruction has its own, which holds whichever requests happen.
fn mean(costs: &Costs, total: &Total, sum: Range, of: fn(&Access) -> Range) -> Range {
    let ranges = total.accesses.iter().map(|&index| of(&costs.accesses[index]));
    match sum.low == sum.high {
        true => sum.divided(total.requests.max(1) as f64),
        false => ranges
            .reduce(|a, b| Range { low: a.low.min(b.low), high: a.high.max(b.high) })
            .unwrap_or_default(),
    }
}

fn verdict(total: &Total, theme: &Theme) -> Style {
    theme.verdict(total.waste(), total.cost.low == total.cost.high)
}

/// The cost of a request in the earlier build, where it was another.
fn was(
    Listed { subject, grouping }: &Listed<'_>,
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
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share * 64.0).ceil() as usize;
    let percent = if share > 0.0 && share < 0.005 {
        "<1".to_owned()
    } else {
        format!("{:.0}", share * 100.0)
    };
    format!("{percent:>3}% {:8}", "█".repeat(eighths / 8) + EIGHTHS[eighths % 8])
}

const fn column(heading: &'static str, is_number: bool, priority: u8, cell: Cell) -> Column {
    Column { heading, is_number, priority, cell }
}

pub const COLUMNS: &[Column] = &[
    column("line", true, 7, |Listed { subject, .. }, costs, total, theme| {
        let place =
            |access: &Access| subject.place_of(access).map(|own| (own.short().file, own.line));
        let line = costs.agreed(total, place).flatten().map(|(file, line)| match subject.depth() {
            Some(_) => format!("{}:{line}", fitted(&file.to_string_lossy(), 20)),
            None => line.to_string(),
        });
        Span::styled(line.unwrap_or_default(), theme.ui.faint)
    }),
    column("instruction", false, 9, |_, costs, total, _| {
        Span::raw(fitted(&costs.label_of(total), 30))
    }),
    column("buffer", false, 6, |_, _, total, theme| {
        Span::styled(fitted(total.buffer.as_deref().unwrap_or(""), 14), theme.syntax("entity"))
    }),
    column("requests", true, 5, |_, costs, total, _| {
        let least: u64 =
            total.accesses.iter().map(|&index| costs.accesses[index].requests_low).sum();
        Span::raw(format!(
            "{}{}{}",
            if least < total.requests { "~" } else { "" },
            grouped(total.requests),
            total.or_more()
        ))
    }),
    column("cost", true, 9, |_, costs, total, theme| {
        Span::styled(
            mean(costs, total, total.cost, |access| access.cost).to_string(),
            verdict(total, theme),
        )
    }),
    column("was", true, 8, was),
    column("measured", true, 9, measured),
    column("ideal", true, 8, |_, costs, total, _| {
        Span::raw(mean(costs, total, total.ideal_range, |access| access.ideal_range).to_string())
    }),
    column("unit", false, 3, |_, _, total, theme| {
        Span::styled(total.unit.to_string(), theme.ui.faint)
    }),
    column("excess", true, 2, |_, _, total, _| {
        Span::raw(total.excess.to_string() + total.or_more())
    }),
    column("distinct/warp", true, 1, |_, _, total, _| {
        Span::raw(total.footprint.map_or(String::new(), |range| range.to_string()))
    }),
    column("share", false, 4, |_, _, total, theme| {
        Span::styled(share_bar(total.share), verdict(total, theme).not_bold())
    }),
];
