//! What the selected instruction does, and below that the launch or a notice, and some keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::two_sided;
use crate::model::{Provenance, Setting};
use crate::ui::explain::explain;
use crate::ui::tui::keys::{Action, Hint};
use crate::ui::tui::scene::Scene;
use crate::ui::tui::widgets::fitted;

/// Beside the keys that lead to all the others.
const MOST_HINTS: usize = 4;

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

/// The keys that fit the moment, the most useful first. `of_pane` are the focused pane's own.
fn hints(Scene { subject, selection, .. }: Scene<'_>, of_pane: Vec<Hint>) -> Vec<Hint> {
    let (costs, finding) = (subject.costs(), selection.finding(subject));
    let rests_on_data =
        costs.is_some_and(|own| own.accesses.iter().any(|own| !own.rests_on.is_empty()));
    let is_host = !subject.is_guest();
    let first = [
        (subject.is_stale() && is_host, (Action::OpenEditor, "edit the error")),
        (rests_on_data && is_host, (Action::TryData, "try data")),
    ];
    let others = [
        (costs.is_some_and(|own| own.by_expression.len() > 1), (Action::Access(1), "next access")),
        (subject.build().is_some_and(|own| own.kernels.len() > 1), (Action::Kernel(1), "kernel")),
        (
            subject.earlier_costs().is_some() || subject.inspection().rival.is_some(),
            (Action::Diff, "diff"),
        ),
        (finding.is_some() && is_host, (Action::OpenEditor, "edit")),
        (costs.is_some(), (Action::Pane(1), "pane")),
    ];
    let apt = |(is_apt, hint): (bool, Hint)| is_apt.then_some(hint);
    let all =
        first.into_iter().filter_map(apt).chain(of_pane).chain(others.into_iter().filter_map(apt));
    all.take(MOST_HINTS).collect()
}

/// As many of the settings as fit, and then a count of the rest.
fn launch(Scene { subject, keymap, theme, .. }: Scene<'_>, room: usize) -> Vec<Span<'static>> {
    let all = subject.costs().into_iter().flat_map(|costs| &costs.settings);
    let settings = Vec::from_iter(all.filter(|own| own.is_of_note()));
    let is_guess = |own: &Setting| own.provenance == Provenance::Guess;
    let with_first = |count: usize| {
        let (shown, rest) = settings.split_at(count);
        let mut spans = Vec::from_iter(shown.iter().map(|own| {
            let text = fitted(&own.to_string(), usize::MAX);
            if is_guess(own) { Span::styled(text, theme.ui.fair) } else { Span::raw(text) }
        }));
        let (guesses, key) =
            (rest.iter().filter(|own| is_guess(own)).count(), keymap.key(Action::EditLaunch));
        spans.extend(match (rest.len(), guesses) {
            (0, _) => None,
            (all, 0) => Some(Span::styled(format!("{all} more ({key})"), theme.ui.faint)),
            (all, _) if all == guesses => {
                Some(Span::styled(format!("{all} guessed ({key})"), theme.ui.fair))
            }
            (all, _) => {
                Some(Span::styled(format!("{all} more, {guesses} guessed ({key})"), theme.ui.fair))
            }
        });
        Vec::from_iter(spans.into_iter().flat_map(|own| [Span::raw(" · "), own]).skip(1))
    };
    let fits = |spans: &Vec<Span<'_>>| spans.iter().map(Span::width).sum::<usize>() <= room;
    // No screen has room for more than these.
    (0..=settings.len().min(32)).rev().map(with_first).find(fits).unwrap_or_default()
}

pub fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    scene: Scene<'_>,
    notice: Option<&str>,
    of_pane: Vec<Hint>,
) {
    let (Scene { keymap, theme, .. }, width) = (scene, usize::from(area.width));
    let always = [(Action::Palette, "commands"), (Action::Quit, "quit"), (Action::Help, "help")];
    let always = &always[..[0, 96, 110].iter().filter(|&&from| width >= from).count()];
    let hint = |&(action, what): &Hint| {
        [
            Span::styled(format!(" {}", keymap.key(action)), theme.ui.focus),
            Span::styled(format!(" {what} "), theme.ui.faint),
        ]
    };
    let apt = hints(scene, of_pane);
    let keys = |count: usize| Line::from_iter(apt[..count].iter().chain(always).flat_map(hint));
    let left = match notice {
        Some(notice) => vec![Span::styled(fitted(notice, width.saturating_sub(2)), theme.ui.fair)],
        None => {
            let reserved = keys(apt.len().min(if width >= 110 { 2 } else { 1 })).width();
            launch(scene, width.saturating_sub(reserved + 2))
        }
    };
    let left = Line::from([vec![Span::raw(" ")], left].concat());
    let fitting = (0..=apt.len()).rev().map(keys).find(|own| left.width() + own.width() < width);
    two_sided(frame, area, theme, left, fitting.unwrap_or_default());
}
