//! A clang that is started before it is needed.
//!
//! Loading its libraries takes about half of a compile with precompiled headers. So it is started
//! with only `@/dev/stdin`, and waits there for the rest of its command line.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::process::{self, Printed};
use super::{Invocation, Tool};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;

const POLL_INTERVAL: Duration = Duration::from_micros(250);

pub struct Standby {
    program: PathBuf,
    /// It is taken by the thread that waits for it.
    child: Option<Child>,
    errors: File,
}

impl Standby {
    /// Not for a script that wraps clang, which may read its arguments itself.
    pub fn start(program: &Path) -> Option<Standby> {
        let mut magic = [0; 4];
        File::open(program).ok()?.read_exact(&mut magic).ok()?;
        (magic == object::elf::ELFMAG).then_some(())?;
        let mut command =
            Invocation::new(Tool::Clang, program).verbatim(["@/dev/stdin"]).command().ok()?;
        // With huge pages it has far fewer faults as it reads the precompiled headers.
        command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        let errors = tempfile::tempfile().ok()?;
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(errors.try_clone().ok()?);
        let child = Some(process::spawn(&mut command).ok()?);
        Some(Standby { program: program.to_owned(), child, errors })
    }

    /// As [`process::run`], for a command that writes the new file `output`. clang gives it that
    /// name last of all and only if all is well, which is some milliseconds before it has ended.
    pub fn run(
        mut self,
        invocation: &Invocation,
        output: &Path,
        file: &Path,
        cancel: &Cancel,
    ) -> Result<Printed, Failure> {
        let is_fit = invocation.program() == self.program && !output.exists();
        let words = invocation.as_options_file().filter(|_| is_fit);
        let tell = |child: &mut Child| {
            let told = words.and_then(|words| child.stdin.take()?.write_all(&words).ok());
            told.is_some()
        };
        let Some(mut child) = self.child.take_if(tell) else {
            return process::run(invocation, file, cancel);
        };
        let (group, output, (sender, ended)) =
            (process::group_of(&child), output.to_owned(), mpsc::channel());
        thread::spawn(move || {
            while matches!(child.try_wait(), Ok(None)) && !output.exists() {
                thread::sleep(POLL_INTERVAL);
            }
            let status = if output.exists() { Ok(ExitStatus::default()) } else { child.wait() };
            let _ = sender.send(status);
            process::reap(child)
        });
        let read = |status: io::Result<ExitStatus>| {
            let mut stderr = Vec::new();
            self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut stderr))?;
            Ok(std::process::Output { status: status?, stdout: Vec::new(), stderr })
        };
        process::conclude(invocation, file, group, cancel.wait(&ended, Duration::ZERO).map(read))
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = process::reap(child);
        }
    }
}
