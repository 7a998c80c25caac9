//! The file, the kernel, and how they were built.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::two_sided;
use crate::base::diagnostic::Level;
use crate::base::progress;
use crate::base::text::counted;
use crate::target::Vendor;
use crate::ui::tui::pair::Role;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::widgets::fitted;

pub fn draw(frame: &mut Frame<'_>, area: Rect, scene: Scene<'_>, role: &Role) {
    let Scene { subject, theme, .. } = scene;
    let is_wide = area.width >= 110;
    let mut right = Vec::new();
    if let Some(build) = subject.build() {
        let serves_both = build.built_with.contains_key("llvm")
            && !build.has_twin
            && subject.vendor() == Vendor::Nvidia;
        let pipeline = if serves_both { subject.pipeline() } else { build.pipeline };
        let compiler = if is_wide {
            &build.compiler
        } else {
            build.compiler.split('.').next().unwrap_or_default()
        };
        let compiler = format!("{} · ", fitted(compiler, 24));
        right.push(Span::styled(format!(" {} · {compiler}", build.arch), theme.ui.faint));
        let code = subject.costs().map_or(build.isa, |costs| costs.isa);
        let code = subject.vendor().pick(format!(" · {code:4}"), String::new());
        right.push(Span::styled(format!("{pipeline}{code}  "), theme.ui.focus));
    }
    let warnings = subject
        .diagnostics()
        .iter()
        .filter(|diagnostic| diagnostic.level == Level::Warning)
        .count() as u64;
    if warnings > 0 {
        right.push(Span::styled(
            if is_wide {
                format!("▲ {}  ", counted(warnings, "warning"))
            } else {
                format!("▲{warnings} ")
            },
            theme.ui.fair,
        ));
    }
    right.push(match (subject.inspection().is_building, subject.is_stale()) {
        _ if matches!(role, Role::Stranded(_)) => Span::styled("✗ detached ", theme.ui.poor),
        (true, _) => Span::styled(
            format!(
                "◌ {} {:.1} s ",
                progress::current().unwrap_or("building"),
                subject.started().elapsed().as_secs_f64()
            ),
            theme.ui.fair,
        ),
        (false, true) => Span::styled("✗ failed ", theme.ui.poor),
        (false, false) => {
            let watching = if is_wide { "watching · " } else { "" };
            Span::styled(
                format!("● {watching}{:>3} ms ", subject.inspection().milliseconds),
                theme.ui.good,
            )
        }
    });
    let right = Line::from(right);

    let badge = if area.width >= 100 { " ptxwatch " } else { "" };
    let room = usize::from(area.width).saturating_sub(badge.len() + right.width() + 1);
    // The whole path where it fits, since a demo's copy has to be found to be edited.
    let path = subject.file().display().to_string();
    let file = fitted(
        &if path.width() * 2 < room {
            path
        } else {
            subject.file().file_name().unwrap_or_default().display().to_string()
        },
        room / 2,
    );
    let mut left = vec![Span::styled(badge, theme.ui.badge), Span::raw(format!(" {file}"))];
    if let (Some(build), Some(kernel)) = (subject.build(), subject.kernel()) {
        let position = if build.kernels.len() > 1 {
            format!(" {}/{}", subject.kernel_index() + 1, build.kernels.len())
        } else {
            String::new()
        };
        let room = room.saturating_sub(file.width() + position.len() + 3);
        let name =
            if kernel.display_name.width() <= room { &kernel.display_name } else { kernel.label() };
        left.extend([
            Span::styled(" › ", theme.ui.faint),
            Span::styled(fitted(name, room), theme.ui.bar.bold()),
            Span::styled(position, theme.ui.faint),
        ]);
    }
    two_sided(frame, area, theme, Line::from(left), right);
}
