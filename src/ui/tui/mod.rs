//! The screen and its event loop. All events come down one channel, and it sleeps while there are
//! none. It only reads an [`Inspection`](crate::model::Inspection).
//!
//! A module imports only from the groups above its own.

mod document;
mod editor;
mod index;
mod keys;
mod pair;
mod terminal;
mod theme;

mod config;
mod subject;
mod widgets;

mod selection;

mod scene;

mod bars;
mod overlays;
mod panes;

mod app;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyEventKind};
use signal_hook::consts::{SIGCONT, SIGTSTP};
use signal_hook::iterator::Signals;

pub use config::Config;

use crate::model::{Change, Request, Update};
use crate::session::share::{Guest, Host, News, Position};
use crate::session::{Command, Session};
use crate::ui::syntax::Highlighter;
use app::{App, Outcome};
use pair::Role;
use terminal::Screen;

/// Costs follow their build by a moment. Waiting this long for them saves a frame without them.
const WAIT_FOR_COSTS: Duration = Duration::from_millis(30);

const TIMER_STEP: Duration = Duration::from_millis(100);
const HANGUP_INTERVAL: Duration = Duration::from_secs(1);

enum Event {
    Terminal(event::Event),
    News(News),
    /// Why there will be no more news.
    Stranded(&'static str),
    Suspend,
    /// After a stop of any kind, when a shell may have had the terminal.
    Resume,
    Stop,
}

/// Where the news comes from, and the commands go.
enum Source {
    Own(Session, Option<Arc<Host>>),
    Shared(Guest),
}

impl Source {
    fn send(&self, command: Command) {
        match (self, command) {
            (Source::Own(session, _), command) => session.send(command),
            (Source::Shared(guest), Command::Ask(query)) => guest.ask(query),
            (Source::Shared(_), _) => {}
        }
    }

    fn moved(&self, position: Position) {
        match self {
            Source::Own(_, host) => host.iter().for_each(|host| host.moved(position)),
            Source::Shared(guest) => guest.moved(position),
        }
    }
}

fn channel() -> anyhow::Result<(Sender<Event>, Receiver<Event>)> {
    let (sender, events) = mpsc::channel();
    let mut signals = Signals::new(crate::base::signals::ENDING.iter().chain(&[SIGTSTP, SIGCONT]))?;
    let (on_signal, on_hangup) = (sender.clone(), sender.clone());
    thread::spawn(move || {
        for signal in signals.forever() {
            match signal {
                // The editor has stopped, and the shell waits for us to stop too.
                SIGTSTP if terminal::is_lent() => terminal::suspend(),
                SIGTSTP => drop(on_signal.send(Event::Suspend)),
                SIGCONT => drop(on_signal.send(Event::Resume)),
                _ => drop(on_signal.send(Event::Stop)),
            }
        }
    });
    // A terminal that closes sends no signal to a program that its shell has disowned.
    thread::spawn(move || {
        while terminal::is_there() {
            thread::sleep(HANGUP_INTERVAL);
        }
        on_hangup.send(Event::Stop)
    });
    Ok((sender, events))
}

pub fn watch(
    request: Request,
    mut config: Config,
    poll: bool,
    host: Option<Host>,
    tip: Option<&str>,
) -> anyhow::Result<()> {
    let ((sender, events), host) = (channel()?, host.map(Arc::new));
    let role = host.as_ref().map_or(Role::Alone, |host| Role::Host(host.path().to_owned()));
    let mut app = App::new(Some(&request), std::mem::take(&mut config.keymap), role);
    app.start_with(&config.panes);
    tip.into_iter().for_each(|tip| app.notify(tip));
    let (on_news, to_guests) = (sender.clone(), host.as_ref().map(Arc::downgrade));
    let hear = move |news: News| drop(on_news.send(Event::News(news)));
    let hear_guest = hear.clone();
    let session = Session::start(request, poll, move |update| {
        to_guests.iter().filter_map(|host| host.upgrade()).for_each(|host| host.publish(&update));
        hear(News::Update(update));
    });
    host.as_ref().map(|host| host.admit(session.reader(), hear_guest)).transpose()?;
    run(app, config, &Source::Own(session, host), sender, &events)
}

pub fn attach(socket: &Path, mut config: Config) -> anyhow::Result<()> {
    let (sender, events) = channel()?;
    let on_news = sender.clone();
    let guest = Guest::join(socket, move |news| {
        drop(on_news.send(news.map_or_else(Event::Stranded, Event::News)))
    })?;
    let mut app = App::new(None, std::mem::take(&mut config.keymap), Role::Guest);
    app.start_with(&config.panes);
    run(app, config, &Source::Shared(guest), sender, &events)
}

/// A terminal that has been closed is no error.
fn run(
    app: App,
    config: Config,
    source: &Source,
    sender: Sender<Event>,
    events: &Receiver<Event>,
) -> anyhow::Result<()> {
    show(app, config, source, sender, events)
        .or_else(|error| if terminal::is_there() { Err(error) } else { Ok(()) })
}

fn show(
    mut app: App,
    mut config: Config,
    source: &Source,
    sender: Sender<Event>,
    events: &Receiver<Event>,
) -> anyhow::Result<()> {
    let theme = config.theme();
    let mut screen = Screen::open()?;
    let read_on = read_terminal(sender);
    let (mut highlighter, mut told) = (Highlighter::default(), None);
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
                screen.draw(|frame| app.draw(frame, &theme, &mut highlighter))?;
                due = app.is_waiting().then(|| now + TIMER_STEP);
            }
            Some(Event::Stop) => return Ok(()),
            Some(Event::Suspend) => due = screen.lend(terminal::suspend).map(|()| Some(now))?,
            Some(Event::Resume) => due = screen.lend(|| Some(now))?,
            Some(Event::Stranded(why)) => {
                app.strand(why);
                due = Some(now);
            }
            Some(Event::News(news)) => {
                let is_prelude = matches!(
                    news,
                    News::Update(Update { change: Change::Started | Change::Built { .. }, .. })
                );
                // A host that has come back has yet to hear where we are.
                told.take_if(|_| matches!(news, News::Watching(_)));
                app.hear(news);
                due = Some(if is_prelude {
                    due.map_or(now + WAIT_FOR_COSTS, |due| due.min(now + WAIT_FOR_COSTS))
                } else {
                    now
                });
            }
            Some(Event::Terminal(event)) => {
                let has_changed = match event {
                    event::Event::Key(key) if key.kind != KeyEventKind::Release => {
                        match app.key(key) {
                            Outcome::Redraw => {}
                            Outcome::Edit(span) => {
                                let opened = screen.lend(|| editor::open(&span))?;
                                opened.unwrap_or_else(|cause| app.notify(cause));
                            }
                            Outcome::Suspend => screen.lend(terminal::suspend)?,
                            Outcome::Quit => return Ok(()),
                        }
                        true
                    }
                    event::Event::Mouse(mouse) => app.mouse(mouse),
                    _ => true,
                };
                due = has_changed.then_some(now).or(due);
                let _ = read_on.send(());
            }
        }
        let outbox = app.take_outbox();
        outbox.commands.into_iter().for_each(|command| source.send(command));
        if told.replace(app.position()) != Some(app.position()) {
            source.moved(app.position());
        }
        outbox.clipboard.map(|text| screen.copy(&text)).transpose()?;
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

/// Shows `news` on a screen in memory, and does all that a guest can do with it.
#[cfg(any(test, fuzzing))]
pub fn rehearse(news: impl Iterator<Item = News>) {
    thread_local! {
        static LOOK: std::cell::RefCell<(theme::Theme, Highlighter)> =
            (theme::Theme::built_in("dark"), Highlighter::default()).into();
    }
    let mut app = App::new(None, keys::Keymap::default(), Role::Guest);
    let Ok(mut terminal) = ratatui::Terminal::new(ratatui::backend::TestBackend::new(120, 30));
    news.for_each(|news| app.hear(news));
    let actions = keys::commands().map(|&(.., action)| action);
    for (nth, action) in
        actions.filter(|action| !matches!(action, keys::Action::Save(_))).enumerate()
    {
        if nth % 8 == 0 {
            LOOK.with_borrow_mut(|(theme, highlighter)| {
                terminal.draw(|frame| app.draw(frame, theme, highlighter)).is_ok()
            });
        }
        app.act(action);
    }
}
