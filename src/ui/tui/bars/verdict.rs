//! The answer, before anything else is read: is it better, what holds it back, and what is wrong.
//!
//! Each line has several wordings, and the fullest that fits is shown, so that no part is cut off.

use ratatui::text::{Line, Span};

use super::trend;
use crate::base::text::counted;
use crate::model::{Costs, TIE, duration};
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{finding_sign, fitted};

type Spans = Vec<Span<'static>>;

fn width_of(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

fn two_sided(left: Spans, right: Spans, width: usize) -> Line<'static> {
    let gap = width.saturating_sub(width_of(&left) + width_of(&right) + 1);
    Line::from([left, vec![Span::raw(" ".repeat(gap))], right].concat())
}

/// Its whole wording, and a short one.
fn occupancy(subject: &Subject, costs: &Costs) -> [String; 2] {
    let why = match costs.time.occupancy {
        Some(own) => {
            return [format!("occupancy {own}"), format!("occupancy {:.0}%", own.percent)];
        }
        None if costs.registers.is_some() => "needs --shared",
        None if subject.obstacle().is_some_and(|own| own.starts_with("found no")) => "needs ptxas",
        None if subject.machine().is_none() => "…",
        None => "unknown",
    };
    [format!("occupancy {why}"), "occupancy ?".to_owned()]
}

fn floor(
    Scene { subject, theme, .. }: Scene<'_>,
    costs: &Costs,
    width: usize,
) -> Vec<Line<'static>> {
    let (time, change) = (&costs.time, trend::change(subject, theme).unwrap_or_default());
    let (gpu, bound, [whole, short]) = (&time.gpu, time.bound(), occupancy(subject, costs));
    let [guessed, guess] =
        if time.is_guessed { [" for a guessed launch", " (guess)"] } else { ["", ""] };
    let measured = time.measured_seconds.map(|own| format!(" · measured {}", duration(own)));
    let measured = measured.unwrap_or_default();
    let style = if time.is_guessed { theme.ui.fair } else { theme.ui.text };
    let left = |words: &str| {
        let at_least = Span::styled(format!(" {}", time.at_least()), style.bold());
        vec![at_least, Span::raw(fitted(words, usize::MAX))]
    };
    let wordings = [
        (format!(" on {gpu}{guessed}, bound by {bound}{measured} · {whole}"), 0),
        (format!(" on {gpu}{guess}, bound by {bound}{measured} · {whole}"), 1),
        (format!(" on {gpu}{guess}, bound by {bound}{measured} · {short}"), 1),
        (format!("{guess}, bound by {bound}{measured} · {short}"), 1),
        (format!("{guess}, bound by {bound}{measured} · {short}"), 2),
    ];
    let fits = |(words, length): &&(String, usize)| {
        width_of(&left(words)) + width_of(&change[*length]) + 2 <= width
    };
    match wordings.iter().find(fits) {
        Some((words, length)) => vec![two_sided(left(words), change[*length].clone(), width)],
        None => vec![
            two_sided(left(&format!("{guess}{measured}")), change[2].clone(), width),
            Line::raw(fitted(&format!(" by {bound} · {short}"), width)),
        ],
    }
}

/// What the figures rest on, where the table has no border to say that in.
fn caveat(costs: &Costs) -> Option<&'static str> {
    match costs {
        Costs { is_provisional: true, .. } => Some("refining…"),
        Costs { is_cut_short: true, .. } => Some("cut short"),
        _ if !costs.is_analysed() => Some("not all analysed"),
        _ => (costs.warps_run < costs.warps_total).then_some("sampled"),
    }
}

fn finding(scene: Scene<'_>, costs: &Costs, width: usize, is_compact: bool) -> Line<'static> {
    let Scene { keymap, theme, .. } = scene;
    let warnings = costs.findings.iter().filter(|own| !own.is_note).count();
    let counts = [(warnings, "warning"), (costs.findings.len() - warnings, "note")];
    let counts =
        counts.into_iter().filter(|own| own.0 > 0).map(|(count, noun)| counted(count as u64, noun));
    let counts = Vec::from_iter(counts).join(", ");
    let faint = |words: String| Span::styled(words, theme.ui.faint);
    let mut right =
        Vec::from_iter(caveat(costs).filter(|_| is_compact).map(|own| faint(format!("  {own}"))));
    let list = Span::styled(format!("  {}", keymap.key(Action::ListFindings)), theme.ui.focus);
    let Some(top) = costs.top_finding().map(|own| &costs.findings[own]) else {
        right.extend(
            (!counts.is_empty()).then(|| [list, faint(format!(" {counts}"))]).into_iter().flatten(),
        );
        let left = match costs.is_provisional {
            true => faint(" no warning so far".to_owned()),
            false => Span::styled(" ✓ no warning", theme.ui.good),
        };
        return two_sided(vec![left], right, width);
    };
    if costs.findings.len() > 1 && width >= 110 {
        right.extend([list, faint(format!(" {counts}"))]);
    }
    let floor = costs.time.floor();
    let after = top.patch.as_ref().map(|own| costs.time.floors.less(own.saving).most());
    let advice = match after {
        Some(after) if after < floor * (1.0 - TIE) => format!(" patch: ≥ {}", duration(after)),
        Some(_) => " patch".to_owned(),
        None => " advice".to_owned(),
    };
    let key = Span::styled(format!("  {}", keymap.key(Action::Advise)), theme.ui.focus);
    right.splice(
        ..0,
        [key, Span::styled(advice, if after.is_some() { theme.ui.good } else { theme.ui.faint })],
    );

    let (sign, style) = finding_sign(top.is_note, theme);
    let place =
        top.source.as_ref().map_or(String::new(), |span| match span.file == scene.subject.file() {
            true => format!(" at line {}", span.line),
            false => format!(" at {}:{}", span.short().file.display(), span.line),
        });
    let mut left =
        vec![Span::styled(format!(" {sign} {}", top.rule), style), Span::raw(fitted(&place, 40))];
    if width_of(&left) + width_of(&right) >= width {
        right.clear();
    }
    let room = width.saturating_sub(width_of(&left) + width_of(&right) + 1);
    left.extend((room > 20).then(|| Span::raw(fitted(&format!(": {}", top.message), room))));
    two_sided(left, right, width)
}

/// There are as many while the costs are awaited as after, so that the panes stay where they are.
pub fn lines(scene: Scene<'_>, width: u16, is_compact: bool) -> Vec<Line<'static>> {
    let Scene { subject, theme, .. } = scene;
    if let Some(costs) = subject.costs() {
        let mut lines = floor(scene, costs, width.into());
        lines.push(finding(scene, costs, width.into(), is_compact));
        return lines;
    }
    let waiting = subject.stage().map(|stage| {
        let seconds = subject.started().elapsed().as_secs_f64();
        [Line::styled(format!(" ◌ {stage}… {seconds:.1} s"), theme.ui.fair.bold()), Line::default()]
    });
    waiting.into_iter().flatten().collect()
}
