//! What the selected instruction does, and below that the launch or a notice, and some keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::two_sided;
use crate::model::{Finding, Provenance};
use crate::ui::explain::explain;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::widgets::fitted;

/// The most useful first, since the last are left out when there is no room.
const HINTS: &[(Action, &str)] = &[
    (Action::Help, "help"),
    (Action::Quit, "quit"),
    (Action::OpenEditor, "edit"),
    (Action::ListFindings, "findings"),
    (Action::Pane(1), "pane"),
    (Action::Access(1), "next access"),
    (Action::Diff, "diff"),
    (Action::TogglePipeline, "pipeline"),
    (Action::Chip(1), "chip"),
    (Action::EditLaunch, "launch"),
    (Action::Kernel(1), "kernel"),
    (Action::ToggleOrigins, "origins"),
    (Action::Regroup, "group"),
    (Action::Search, "search"),
];

pub fn explanation(frame: &mut Frame<'_>, area: Rect, scene: Scene<'_>) {
    let Scene { subject, selection, theme, .. } = scene;
    let Some(access) = selection.access(subject) else { return };
    let opcode = Span::styled(
        format!(" {} ", fitted(access.opcode(), usize::from(area.width) / 2)),
        theme.syntax("keyword.memory"),
    );
    let words = fitted(
        &explain(access, subject.costs().map_or(subject.isa(), |costs| costs.isa)),
        usize::from(area.width).saturating_sub(opcode.width() + 1),
    );
    frame.render_widget(Line::from(vec![opcode, Span::styled(words, theme.ui.faint)]), area);
}

pub fn draw(frame: &mut Frame<'_>, area: Rect, scene: Scene<'_>, notice: Option<&str>) {
    let Scene { subject, selection, keymap, theme, .. } = scene;
    let hint = |&(action, what): &(Action, &str)| {
        [
            Span::styled(format!(" {}", keymap.key(action)), theme.ui.focus),
            Span::styled(format!(" {what} "), theme.ui.faint),
        ]
    };
    let room = usize::from(area.width).saturating_sub(Line::from_iter(hint(&HINTS[0])).width() + 1);
    let mut left = vec![Span::raw(" ")];
    let settings = subject.costs().map_or(&[][..], |costs| &costs.settings);
    if let Some(notice) = notice {
        left.push(Span::styled(fitted(notice, room.saturating_sub(2)) + "  ", theme.ui.fair));
    } else {
        let is_shown = selection.finding(subject).is_some_and(Finding::is_fault);
        if let Some(fault) = subject.findings().iter().find(|own| own.is_fault() && !is_shown) {
            let line = fault
                .source
                .as_ref()
                .map_or(String::new(), |span| format!(" at line {}", span.line));
            let words = format!("! {}{line} ({})  ", fault.rule, keymap.key(Action::ListFindings));
            left.push(Span::styled(fitted(&words, room), theme.ui.poor));
        }
        let mut used: usize = left.iter().skip(1).map(Span::width).sum();
        let settings = Vec::from_iter(settings.iter().filter(|own| own.is_of_note()));
        for (index, setting) in settings.iter().enumerate() {
            let text = fitted(&format!("{}{setting}", if index > 0 { " · " } else { "" }), room);
            used += text.width();
            let hidden =
                format!(" · {} more ({})", settings.len() - index, keymap.key(Action::EditLaunch));
            if used + if index + 1 < settings.len() { hidden.width() } else { 0 } > room {
                left.push(Span::styled(hidden, theme.ui.fair));
                break;
            }
            left.push(if setting.provenance == Provenance::Guess {
                Span::styled(text, theme.ui.fair)
            } else {
                Span::raw(text)
            });
        }
    }
    let left = Line::from(left);
    let mut all = HINTS.to_vec();
    if subject
        .costs()
        .is_some_and(|costs| costs.accesses.iter().any(|own| !own.rests_on.is_empty()))
    {
        all.insert(2, (Action::TryData, "try data"));
    }
    let hints = |count: usize| {
        Line::from_iter(all[2.min(count)..count].iter().chain(&all[..2.min(count)]).flat_map(hint))
    };
    let fitting = (1..=all.len())
        .rev()
        .map(hints)
        .find(|hints| left.width() + hints.width() <= usize::from(area.width));
    two_sided(frame, area, theme, left, fitting.unwrap_or_default());
}
