//! The launch editor: the flags as one line, over a form with every argument, its type and where
//! its value came from.

use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::text::{Line, Span};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::{Overlay, Reply, Room};
use crate::model::{LaunchFlags, Provenance, Setting};
use crate::pipeline::flags::parse_launch;
use crate::ui::tui::document::around;
use crate::ui::tui::keys::Action;
use crate::ui::tui::scene::Scene;
use crate::ui::tui::subject::Subject;
use crate::ui::tui::widgets::{draw_lines, fitted, popup, prompt};

pub struct LaunchEditor {
    input: Input,
    error: Option<String>,
    /// The row whose value the cursor was last put at.
    chosen: Option<usize>,
}

struct Row {
    name: String,
    ty: String,
    value: String,
    origin: String,
    is_guess: bool,
    /// What stands before its value in the line.
    flag: String,
}

impl Row {
    fn of(setting: &Setting, ty: &str) -> Row {
        Row {
            name: setting.label().to_owned(),
            ty: ty.to_owned(),
            value: setting.value.clone(),
            origin: setting.provenance.to_string(),
            is_guess: setting.provenance == Provenance::Guess,
            flag: match (setting.is_argument, setting.is_data) {
                (true, _) => format!("--arg {}=", setting.name),
                (_, true) => format!("--data {}=", setting.name),
                _ => format!("--{} ", setting.name),
            },
        }
    }
}

/// The grid and the block, then each argument in order, whether or not it has a value.
fn rows(subject: &Subject) -> Vec<Row> {
    let Some((kernel, costs)) = subject.kernel().zip(subject.costs()) else { return Vec::new() };
    let mut places = Vec::new();
    for (nth, name) in kernel.parameters.iter().enumerate() {
        let members = kernel.members.iter().filter(|own| own.parameter == nth);
        let before = places.len();
        places.extend(members.map(|own| (kernel.name_of(own), own.ty.as_str())));
        let is_whole = places.len() == before && !name.is_empty();
        places.extend(
            is_whole.then(|| (name.clone(), kernel.types.get(nth).map_or("", String::as_str))),
        );
    }
    let has_place = |own: &&Setting| {
        places.iter().any(|(name, _)| own.label() == name && (own.is_argument || own.is_data))
    };
    let (placed, others): (Vec<&Setting>, Vec<&Setting>) =
        costs.settings.iter().partition(has_place);
    let mut all = Vec::from_iter(others.into_iter().map(|own| Row::of(own, "")));
    for (name, ty) in places {
        let before = all.len();
        all.extend(placed.iter().filter(|own| own.label() == name).map(|own| Row::of(own, ty)));
        let is_buffer = ty.contains('*') || ty.starts_with("ptr");
        all.extend((all.len() == before).then(|| Row {
            ty: ty.to_owned(),
            value: String::new(),
            origin: if is_buffer { "a buffer" } else { "no address rests on it" }.to_owned(),
            is_guess: false,
            flag: format!("--arg {name}="),
            name,
        }));
    }
    all
}

impl LaunchEditor {
    pub fn new(subject: &Subject) -> LaunchEditor {
        let line = subject.costs().map(|costs| costs.launch_as_flags()).unwrap_or_default();
        LaunchEditor { input: Input::new(line), error: None, chosen: None }
    }

    /// Puts the cursor after the value of the next row, whose flag is added if the line lacks it.
    fn step(&mut self, by: i64, rows: &[Row]) {
        let mut line = self.input.value().to_owned();
        // A flag that was added, and given no value, goes again.
        if let Some(left) = self.chosen.and_then(|own| rows.get(own)) {
            line = line.strip_suffix(&format!(" {}", left.flag)).unwrap_or(&line).to_owned();
        }
        let nth = self.chosen.map_or(0, |own| around(own, by, rows.len().max(1)));
        let Some(Row { flag, .. }) = rows.get(nth) else { return };
        let quoted = flag.replacen(' ', " '", 1);
        let start = line.find(flag).or(line.find(&quoted)).unwrap_or_else(|| {
            line += &format!(" {flag}");
            line.len() - flag.len()
        });
        let end =
            line[start + flag.len()..].find(' ').map_or(line.len(), |at| start + flag.len() + at);
        let cursor = line[..end].chars().count();
        (self.input, self.chosen) = (Input::new(line).with_cursor(cursor), Some(nth));
    }
}

/// In the line that was offered, only what was changed counts as typed, so the rest still follows
/// the file, and a guess stays one. A line that was typed anew counts whole.
fn typed(line: &str, subject: &Subject) -> Result<LaunchFlags, String> {
    let mut flags = parse_launch(line)?;
    if let Some(build) = subject.build().filter(|_| subject.kernel().is_some()) {
        build.check_arguments(&flags, &[subject.kernel_index()])?;
    }
    let settings = subject.costs().into_iter().flat_map(|costs| &costs.settings);
    let is_line_edited = settings.clone().all(|setting| line.contains(&setting.name));
    for setting in
        settings.filter(|setting| is_line_edited && setting.provenance != Provenance::Keys)
    {
        let unchanged = parse_launch(&setting.as_flag()).unwrap_or_default();
        flags.block.take_if(|block| Some(*block) == unchanged.block);
        flags.grid.take_if(|grid| Some(*grid) == unchanged.grid);
        flags.shared.take_if(|bytes| Some(*bytes) == unchanged.shared);
        flags.arguments.retain(|argument| !unchanged.arguments.contains(argument));
        flags.data.retain(|data| !unchanged.data.contains(data));
    }
    Ok(flags)
}

impl Overlay for LaunchEditor {
    fn key(&mut self, key: KeyEvent, _: Option<Action>, subject: &Subject) -> Reply {
        if let KeyCode::Up | KeyCode::Down = key.code {
            self.step(if key.code == KeyCode::Up { -1 } else { 1 }, &rows(subject));
            return Reply::Stay;
        } else if key.code != KeyCode::Enter {
            self.input.handle_event(&Event::Key(key));
            return Reply::Stay;
        }
        typed(self.input.value(), subject).map_or_else(
            |cause| {
                self.error = Some(cause);
                Reply::Stay
            },
            Reply::CloseAndLaunch,
        )
    }

    fn draw(&mut self, frame: &mut Frame<'_>, room: Room<'_>, scene: Scene<'_>) {
        let (Scene { subject, theme, .. }, area) = (scene, room.panes);
        let rows = rows(subject);
        let notes = subject.costs().into_iter().flat_map(|costs| {
            [costs.time.details()]
                .into_iter()
                .chain(costs.about_tables())
                .chain(costs.checks.iter().map(ToString::to_string))
        });
        let notes = Vec::from_iter(notes);
        let size = (area.width.min(100), rows.len() + notes.len() + 4);
        let [first, rest] = popup(
            frame,
            area,
            theme,
            "Launch",
            "↑↓ go to a value · enter applies · an empty line resets · esc closes",
            size,
        );
        let width = usize::from(rest.width);
        let widest = |cell: fn(&Row) -> &String| {
            rows.iter().map(|own| cell(own).len()).max().unwrap_or(0).min(32)
        };
        let [names, types, values] =
            [widest(|own| &own.name), widest(|own| &own.ty), widest(|own| &own.value)];
        let row = |(nth, own): (usize, &Row)| {
            let mark = if self.chosen == Some(nth) { '›' } else { ' ' };
            let (name, ty, value) =
                (fitted(&own.name, names), fitted(&own.ty, types), fitted(&own.value, values));
            let cells = format!(" {mark} {name:names$}  {ty:types$}  {value:values$}  ");
            let style = if own.is_guess { theme.ui.fair } else { theme.ui.faint };
            Line::from(vec![
                Span::raw(fitted(&cells, width)),
                Span::styled(fitted(&own.origin, width), style),
            ])
        };
        let hidden = (self.chosen.unwrap_or(0) + 2).saturating_sub(rest.height.into());
        let error = Line::styled(
            fitted(&format!("   {}", self.error.as_deref().unwrap_or_default()), width),
            theme.ui.poor,
        );
        let alignment = Line::styled(
            "   Buffers are taken as 256-byte aligned; --arg POINTER=BYTES moves one.",
            theme.ui.faint,
        );
        let note =
            |words: &String| Line::styled(fitted(&format!("   {words}"), width), theme.ui.faint);
        draw_lines(
            frame,
            rest,
            [error]
                .into_iter()
                .chain(rows.iter().enumerate().skip(hidden).map(row))
                .chain([Line::default(), alignment])
                .chain(notes.iter().map(note)),
        );
        prompt(frame, first, " › ", &self.input, theme);
    }
}
