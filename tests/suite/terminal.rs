//! ptxwatch in a real pseudo-terminal, whose screen a test can read.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    printed: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    modes_before: String,
}

fn size((cols, rows): (u16, u16)) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Terminal {
    pub fn watch(file: &Path, shape: (u16, u16), flags: &[&str]) -> Terminal {
        Terminal::with(file, shape, flags, |_| {})
    }

    pub fn with(
        file: &Path,
        shape: (u16, u16),
        flags: &[&str],
        adjust: impl FnOnce(&mut CommandBuilder),
    ) -> Terminal {
        let pair = native_pty_system().openpty(size(shape)).unwrap();
        let modes_before = format!("{:?}", pair.master.get_termios().unwrap());
        let mut command = CommandBuilder::new(BINARY);
        command.cwd(file.parent().unwrap());
        command.arg(file.file_name().unwrap());
        command.args([&[LLVM_22, CLANG_22], flags].concat());
        environment(false).into_iter().for_each(|(name, value)| command.env(name, value));
        adjust(&mut command);
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, keyboard) =
            (pair.master.try_clone_reader().unwrap(), pair.master.take_writer().unwrap());
        let (sender, printed) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
        });
        Terminal {
            master: pair.master,
            child,
            keyboard,
            printed,
            parser: vt100::Parser::new(shape.1.try_into().unwrap(), shape.0.try_into().unwrap(), 0),
            modes_before,
        }
    }

    pub fn screen(&self) -> String {
        let screen = self.parser.screen();
        screen.rows(0, screen.size().1.get()).map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    /// Waits for a whole frame that passes `test`.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, test: impl Fn(&str) -> bool) -> String {
        let start = Instant::now();
        loop {
            match self.printed.recv_timeout(Duration::from_millis(30)) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(_) if test(&self.screen()) => return self.screen(),
                Err(error) => {
                    let is_alive = error == mpsc::RecvTimeoutError::Timeout;
                    assert!(
                        is_alive && start.elapsed() < PATIENCE,
                        "waited for {what}:\n{}",
                        self.screen()
                    );
                }
            }
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Clicks where `text` starts.
    pub fn click(&mut self, text: &str) {
        let screen = self.wait_for(text);
        let (row, line) = (1..).zip(screen.lines()).find(|(_, line)| line.contains(text)).unwrap();
        let column = line[..line.find(text).unwrap()].chars().count() + 1;
        self.press(&format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m"));
    }

    pub fn resize(&mut self, shape: (u16, u16)) {
        self.parser.screen_mut().set_size(shape.1.try_into().unwrap(), shape.0.try_into().unwrap());
        self.master.resize(size(shape)).unwrap();
    }

    pub fn process(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the program to end well, with the terminal as it found it.
    pub fn expect_clean_exit(mut self) {
        assert!(self.parser.screen().alternate_screen());
        while let Ok(bytes) = self.printed.recv_timeout(PATIENCE) {
            self.parser.process(&bytes);
        }
        assert!(!self.parser.screen().alternate_screen(), "{}", self.screen());
        assert!(self.child.wait().unwrap().success(), "{}", self.screen());
        let screen = self.parser.screen();
        assert!(!screen.hide_cursor());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios().unwrap()), self.modes_before);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
