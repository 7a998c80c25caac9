//! The user's Python, kept running between saves, since its imports take seconds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::base::cancel::{Cancel, NoAnswer};
use crate::base::text;
use crate::toolchain::python;

/// The line with which the helper says that another kernel has been compiled.
const SIGN_OF_LIFE: &str = "alive";

/// It ends, and ends the script, when its input is closed.
pub struct Interpreter {
    orders: ChildStdin,
    answers: Receiver<String>,
    errors: File,
    /// How many runs have not yet said how they ended.
    unanswered: usize,
    is_alive: bool,
}

impl Interpreter {
    pub fn start(python: &Path) -> io::Result<Interpreter> {
        let errors = tempfile::tempfile()?;
        let mut command = python::helper(python, "serve.py")?.command()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut process = command.process_group(0).spawn()?;
        let (orders, output) =
            process.stdin.take().zip(process.stdout.take()).expect("both were piped");
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.for_each(|line| _ = sender.send(line));
            process.wait()
        });
        Ok(Interpreter { orders, answers, errors, unanswered: 0, is_alive: true })
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    /// Returns the script's exit status. The time limit is for each kernel, not for all.
    pub fn run(&mut self, order: &serde_json::Value, cancel: &Cancel) -> Result<String, String> {
        // One that has died says why on its standard error, which is read below.
        let _ = self.orders.write_all(format!("{order}\n").as_bytes());
        self.unanswered += 1;
        loop {
            match cancel.wait(&self.answers, Duration::ZERO) {
                Ok(line) if line == SIGN_OF_LIFE => {}
                Ok(status) => {
                    self.unanswered -= 1;
                    if self.unanswered == 0 {
                        return Ok(status);
                    }
                }
                Err(NoAnswer::Disconnected) => {
                    self.is_alive = false;
                    let mut said = Vec::new();
                    let _ = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut said));
                    let said = text::decode(&said);
                    return Err(format!(
                        "Python 3.10 or later is needed, and this one ended: {}",
                        said.trim()
                    ));
                }
                Err(cause) => {
                    let _ = self.orders.write_all(b"\n");
                    return Err(format!("the script {cause}"));
                }
            }
        }
    }
}
