//! The screen: event to action to state to drawing.
//!
//! It only reads an [`Inspection`](crate::inspection::Inspection). All events come down one channel,
//! and it sleeps while there are none.

mod actions;
mod app;
mod document;
mod draw;
mod editor;
mod highlight;
mod keys;
mod links;
mod overlay;
mod panes;
mod terminal;
mod theme;

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyEventKind, KeyModifiers};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

pub use theme::Theme;

use crate::inspection::{Change, Update};
use crate::request::Request;
use crate::session::Session;
use app::App;
use highlight::Highlighter;
use keys::Action;
use terminal::Screen;

/// Costs follow their build by a moment. Waiting this long for them saves a frame without them.
const WAIT_FOR_COSTS: Duration = Duration::from_millis(30);

const TIMER_STEP: Duration = Duration::from_millis(100);

enum Event {
    Terminal(event::Event),
    Update(Update),
    Stop,
}

pub fn run(request: Request, theme: Theme, poll: bool) -> anyhow::Result<()> {
    let (sender, events) = mpsc::channel();
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let (on_signal, on_update) = (sender.clone(), sender.clone());
    thread::spawn(move || signals.forever().for_each(|_| drop(on_signal.send(Event::Stop))));

    let mut app = App::new(&request);
    let session =
        Session::start(request, poll, move |update| drop(on_update.send(Event::Update(update))))?;
    let mut screen = Screen::open()?;
    let read_on = read_terminal(sender);
    let mut highlighter = Highlighter::default();
    // When the next frame is due, if anything has changed since the last.
    let mut due = Some(Instant::now());
    loop {
        let event = match due {
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
            None => events.recv().ok(),
        };
        let now = Instant::now();
        match event {
            None => {
                screen.0.draw(|frame| draw::draw(frame, &mut app, &theme, &mut highlighter))?;
                due = app.inspection.is_building.then(|| now + TIMER_STEP);
            }
            Some(Event::Stop) => return Ok(()),
            Some(Event::Update(update)) => {
                let is_prelude = matches!(update.change, Change::Started | Change::Built { .. });
                app.take(update);
                due = Some(if is_prelude {
                    due.map_or(now + WAIT_FOR_COSTS, |due| due.min(now + WAIT_FOR_COSTS))
                } else {
                    now
                });
            }
            Some(Event::Terminal(event)) => {
                match handle(&mut app, &mut screen, event)? {
                    ControlFlow::Break(()) => return Ok(()),
                    ControlFlow::Continue(has_changed) => due = has_changed.then_some(now).or(due),
                }
                let _ = read_on.send(());
            }
        }
        app.ask();
        app.commands.drain(..).for_each(|command| session.send(command));
    }
}

/// Reads one event each time it is told to, so that it takes no keys from a program we lend to.
fn read_terminal(events: Sender<Event>) -> Sender<()> {
    let (read_on, told) = mpsc::channel();
    thread::spawn(move || {
        while events.send(event::read().map_or(Event::Stop, Event::Terminal)).is_ok()
            && told.recv().is_ok()
        {}
    });
    read_on
}

/// Goes on with whether the screen must be drawn again.
fn handle(
    app: &mut App,
    screen: &mut Screen,
    event: event::Event,
) -> anyhow::Result<ControlFlow<(), bool>> {
    let key = match event {
        event::Event::Key(key) if key.kind != KeyEventKind::Release => key,
        event::Event::Mouse(mouse) => return Ok(ControlFlow::Continue(app.mouse(mouse))),
        _ => return Ok(ControlFlow::Continue(true)),
    };
    app.notice = None;
    let is_command = app.overlay.is_none() || key.modifiers.contains(KeyModifiers::CONTROL);
    match keys::action(key).filter(|_| is_command) {
        Some(Action::Quit) => return Ok(ControlFlow::Break(())),
        Some(Action::OpenEditor) => {
            app.notice = screen.lend(|| editor::open(&app.place_to_edit()))?.err()
        }
        Some(Action::Suspend) => screen.lend(|| signal_hook::low_level::raise(SIGTSTP))??,
        action => match app.overlay.take() {
            Some(overlay) => app.key_in_overlay(overlay, key),
            None => action.into_iter().for_each(|action| app.act(action)),
        },
    }
    Ok(ControlFlow::Continue(true))
}
