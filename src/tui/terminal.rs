//! Taking over the terminal, and giving it back however the program ends.

use std::io::{self, BufWriter, Stdout, stdout};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableMouseCapture, EnableMouseCapture};
use crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

pub struct Screen(pub Terminal<CrosstermBackend<BufWriter<Stdout>>>);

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
            crate::tools::process::clear_up();
            std::process::exit(101);
        }));
        take_over().map(Screen).inspect_err(|_| give_back())
    }

    /// By OSC 52, which also works over ssh.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.0.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Runs `other` with the terminal as the shell left it.
    pub fn lend<T>(&mut self, other: impl FnOnce() -> T) -> io::Result<T> {
        self.0.show_cursor()?;
        give_back();
        let result = other();
        self.0 = take_over()?;
        Ok(result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}
