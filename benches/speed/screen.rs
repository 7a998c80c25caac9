//! ptxwatch in a pseudo-terminal of 200 by 50, timed to the moment that its text arrives.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Context;
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};

use crate::runs::{BINARY, family, project};

pub struct Screen {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    printed: Receiver<(Instant, Vec<u8>)>,
    parser: vt100::Parser,
    file: PathBuf,
}

impl Screen {
    pub fn watch(file: &Path, text: &str) -> anyhow::Result<Screen> {
        Screen::with(file, text, &[])
    }

    pub fn with(file: &Path, text: &str, flags: &[String]) -> anyhow::Result<Screen> {
        let mut command = CommandBuilder::new(BINARY);
        command.args(flags);
        Screen::start(command, file, text)
    }

    pub fn with_toolkit(file: &Path, text: &str) -> anyhow::Result<Screen> {
        let mut command = CommandBuilder::new(BINARY);
        command.env("CUDA_PATH", project(crate::TOOLKIT).join(".."));
        Screen::start(command, file, text)
    }

    fn start(mut command: CommandBuilder, file: &Path, text: &str) -> anyhow::Result<Screen> {
        std::fs::write(file, text)?;
        let pair =
            native_pty_system().openpty(PtySize { rows: 50, cols: 200, ..PtySize::default() })?;
        command.args([file.as_os_str(), "--theme=dark".as_ref()]);
        let folder = file.with_file_name("");
        ["TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"]
            .into_iter()
            .for_each(|name| command.env(name, &folder));
        let (child, mut reader) =
            (pair.slave.spawn_command(command)?, pair.master.try_clone_reader()?);
        let (sender, printed) = mpsc::channel();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send((Instant::now(), buffer[..count].to_vec()));
            }
        });
        let parser = vt100::Parser::new(50.try_into()?, 200.try_into()?, 0);
        let mut screen = Screen {
            child,
            keyboard: pair.master.take_writer()?,
            printed,
            parser,
            file: file.to_owned(),
        };
        screen.wait_until(|_, footer| footer.contains("block "))?;
        screen.settle();
        Ok(screen)
    }

    /// `holds` is given the first line of the screen and the last.
    fn wait_until(&mut self, holds: impl Fn(&str, &str) -> bool) -> anyhow::Result<Instant> {
        loop {
            let (arrival, bytes) = self
                .printed
                .recv_timeout(Duration::from_secs(120))
                .with_context(|| self.parser.screen().contents())?;
            self.parser.process(&bytes);
            let shown = self.parser.screen().contents();
            let ends = shown.lines().next().zip(shown.lines().last());
            if ends.is_some_and(|(header, footer)| holds(header, footer)) {
                return Ok(arrival);
            }
        }
    }

    pub fn family(&self) -> Vec<u32> {
        family(self.child.process_id().unwrap_or(0))
    }

    /// The clock ticks that it and its children have used.
    pub fn ticks(&self) -> u64 {
        let of_process = |process: u32| {
            let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
            stat.rsplit_once(") ")?
                .1
                .split(' ')
                .skip(11)
                .take(4)
                .map(|ticks| ticks.parse::<u64>().ok())
                .sum::<Option<u64>>()
        };
        self.family().into_iter().filter_map(of_process).sum()
    }

    /// Waits for all its work in the background to end. Two LLVM workers and a clang may stay.
    pub fn settle(&mut self) {
        let mut before = None;
        while before.replace(self.ticks()) != Some(self.ticks()) || self.family().len() > 4 {
            std::thread::sleep(Duration::from_millis(150));
        }
        self.printed.try_iter().for_each(|(_, bytes)| self.parser.process(&bytes));
    }

    /// Saves `text`, which launches blocks of `threads`. The footer shows that only with the new
    /// costs.
    pub fn save(&mut self, text: &str, threads: u32) -> anyhow::Result<f64> {
        self.save_until(text, |_, footer| footer.contains(&format!("block {threads} ")))
    }

    pub fn save_until(
        &mut self,
        text: &str,
        holds: impl Fn(&str, &str) -> bool,
    ) -> anyhow::Result<f64> {
        let draft = self.file.with_extension("draft");
        std::fs::write(&draft, text)?;
        let start = Instant::now();
        std::fs::rename(draft, &self.file)?;
        Ok((self.wait_until(holds)? - start).as_secs_f64())
    }

    /// To the first bytes of the frame, which is written only once it is whole.
    pub fn press(&mut self, key: &str) -> anyhow::Result<f64> {
        let start = Instant::now();
        self.keyboard.write_all(key.as_bytes())?;
        let (arrival, bytes) = self.printed.recv_timeout(Duration::from_secs(120))?;
        self.parser.process(&bytes);
        self.settle();
        Ok((arrival - start).as_secs_f64())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.keyboard.write_all(b"q");
        let _ = self.child.wait();
    }
}
