//! Taking over the terminal, and giving it back however the program ends.

use std::io::{self, BufWriter, IsTerminal, Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};
use rustix::process::{getpgrp, getsid};
use signal_hook::consts::SIGSTOP;

/// ratatui's own drop reports a closed terminal on that terminal, and so panics.
pub struct Screen(ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>);

static IS_LENT: AtomicBool = AtomicBool::new(false);

pub fn is_lent() -> bool {
    IS_LENT.load(Ordering::Relaxed)
}

/// A terminal that has been closed answers no question about itself.
pub fn is_there() -> bool {
    stdout().is_terminal()
}

/// Stops until a shell lets us go on. With no shell's job control above us, none ever would.
pub fn suspend() {
    if getsid(None) != Ok(getpgrp()) {
        let _ = signal_hook::low_level::raise(SIGSTOP);
    }
}

fn take_over() -> io::Result<Terminal<CrosstermBackend<BufWriter<Stdout>>>> {
    enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, EnableMouseCapture, Clear(ClearType::All))?;
    Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stdout())))
}

/// Errors are dropped, since a terminal that has gone needs no restoring.
fn give_back() {
    let _ = execute!(stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
    let _ = disable_raw_mode();
}

impl Screen {
    pub fn open() -> io::Result<Screen> {
        let report = std::panic::take_hook();
        // A panic on any thread leaves the screen without its data, so it ends the program.
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            crate::toolchain::process::clear_up();
            std::process::exit(101);
        }));
        take_over().map(ManuallyDrop::new).map(Screen).inspect_err(|_| give_back())
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        self.0.draw(draw).map(drop)
    }

    /// By OSC 52, which also works over ssh.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.0.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Runs `other` with the terminal as the shell left it.
    pub fn lend<T>(&mut self, other: impl FnOnce() -> T) -> io::Result<T> {
        self.0.show_cursor()?;
        give_back();
        IS_LENT.store(true, Ordering::Relaxed);
        let result = other();
        IS_LENT.store(false, Ordering::Relaxed);
        *self.0 = take_over()?;
        Ok(result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
