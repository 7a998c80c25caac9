//! How the floor on time has changed from save to save.

use ratatui::text::Span;

use crate::base::text::figure;
use crate::model::{Resource, TIE, Time, duration};
use crate::ui::tui::subject::Subject;
use crate::ui::tui::theme::Theme;

fn has_moved(now: f64, before: f64) -> bool {
    (now - before).abs() > TIE * now.max(before)
}

/// `▼ was ≥ 9.4 ms, by L1 and shared`, and then ever shorter ways to say it. A floor that stays may
/// hide a change below it.
fn verdicts(now: &Time, before: &Time, since: &str, theme: &Theme) -> [Span<'static>; 3] {
    if has_moved(now.floor(), before.floor()) {
        let (sign, why, style) = match now.floor() < before.floor() {
            true => ("▼", format!("by {}", before.bound()), theme.ui.good.bold()),
            false => ("▲", format!("raised by {}", now.bound()), theme.ui.poor),
        };
        let was = format!("{sign} was {}{since}", before.at_least());
        let percent = 100.0 * (now.floor() - before.floor()).abs() / before.floor().max(1e-12);
        let words = [format!("{was}, {why}"), was, format!("{sign}{}%", figure(percent.round()))];
        return words.map(|own| Span::styled(own, style));
    }
    let change = |&own: &Resource| (now.floors.on(own) - before.floors.on(own)).abs();
    let moved = Resource::ALL
        .into_iter()
        .filter(|&own| has_moved(now.floors.on(own), before.floors.on(own)));
    let below = moved.max_by(|a, b| change(a).total_cmp(&change(b))).map_or(String::new(), |own| {
        format!(", {own} {} → {}", duration(before.floors.on(own)), duration(now.floors.on(own)))
    });
    [format!("= same floor{since}{below}"), format!("= same floor{since}"), "=".to_owned()]
        .map(|own| Span::styled(own, theme.ui.faint))
}

/// In three lengths, the longest first. `None` until there is a build to compare with.
pub fn change(subject: &Subject, theme: &Theme) -> Option<[Vec<Span<'static>>; 3]> {
    let (build, now, before) = (subject.build()?, subject.costs()?, subject.costs_before_change()?);
    let history = &subject.inspection().history;
    if now.time.gpu != before.time.gpu {
        let words = ["pinned on another GPU", "other GPU", ""];
        return history
            .pinned
            .as_ref()
            .map(|_| words.map(|own| vec![Span::styled(own, theme.ui.faint)]));
    } else if now.is_cut_short && now.is_provisional {
        return None;
    }
    let since = if history.pinned.is_some() { " at the pin" } else { "" };
    let saves = history.saves.iter().filter(|save| save.is_like(build));
    let saves = saves.filter_map(|save| save.costs_like(build, subject.kernel_index(), now.isa));
    let floors = Vec::from_iter(saves.chain([now]).map(|costs| costs.time.floor()));
    let highest = floors.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let bars = floors
        .iter()
        .filter_map(|own| "▁▂▃▄▅▆▇█".chars().nth((own / highest * 7.0).round() as usize));
    let bars = String::from_iter([' '].into_iter().chain(bars).filter(|_| floors.len() > 1));
    let [long, short, shortest] = verdicts(&now.time, &before.time, since, theme);
    Some([vec![long, Span::styled(bars, theme.ui.focus.not_bold())], vec![short], vec![shortest]])
}
