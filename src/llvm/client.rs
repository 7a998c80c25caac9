//! The parent's side of the worker: starting it, keeping it warm, and outliving it.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf, absolute};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;

use super::job::{Cut, Errand, Job, Lowered, Traced, Tracing};
use crate::base::cancel::{Cancel, NoAnswer};
use crate::base::diagnostic::{Failure, Span};
use crate::base::{limits, text};
use crate::toolchain::{Invocation, Tool};

/// A job this short is cheaper to finish than to kill, since killing costs the warm worker.
const GRACE: Duration = Duration::from_millis(150);

/// The hidden command that runs [`super::serve`].
pub const WORKER_COMMAND: &str = "llvm-worker";

#[derive(Default)]
pub struct Lowerer {
    worker: Option<Worker>,
}

impl Lowerer {
    /// Starts the worker if need be, so that LLVM loads while the front end runs.
    pub fn warm(&mut self, library: &Path) -> io::Result<()> {
        let is_usable = |worker: &mut Worker| {
            worker.library == library
                && worker.built_at == built_at(library)
                && matches!(worker.process.try_wait(), Ok(None))
        };
        if !self.worker.as_mut().is_some_and(is_usable) {
            self.worker = Some(Worker::start(library)?);
        }
        Ok(())
    }

    pub fn lower(
        &mut self,
        library: &Path,
        job: &Job,
        cancel: &Cancel,
    ) -> Result<Lowered, Failure> {
        let mut lowered: Lowered = self.ask(library, job, Errand::Lower, cancel)?;
        respell(&job.file, lowered.ir_sources.iter_mut().flatten());
        Ok(lowered)
    }

    pub fn trace(
        library: &Path,
        job: &Job,
        tracing: Tracing,
        cancel: &Cancel,
    ) -> Result<Traced, Failure> {
        let mut traced: Traced =
            Lowerer::default().ask(library, job, Errand::Trace(tracing), cancel)?;
        respell(&job.file, traced.trace.places.iter_mut());
        Ok(traced)
    }

    /// The module with some cuts made, and how many of that kind there were to make.
    pub fn cut(
        &mut self,
        library: &Path,
        job: &Job,
        (cut, range): (Cut, Range<usize>),
        cancel: &Cancel,
    ) -> Result<(String, usize), Failure> {
        self.ask(library, job, Errand::Cut(cut, range), cancel)
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        library: &Path,
        job: &Job,
        errand: Errand,
        cancel: &Cancel,
    ) -> Result<T, Failure> {
        let fail = |cause: &dyn std::fmt::Display| {
            Failure::of_file(&job.file, format!("the LLVM worker failed: {cause}"))
        };
        if job.file.to_str().is_none() {
            let renamed = Job { file: spelled(&job.file), ..job.clone() };
            return self.ask(library, &renamed, errand, cancel);
        }
        self.warm(library).map_err(|cause| fail(&cause))?;
        let mut worker = self.worker.take().expect("it has just been started");
        // A worker that has died says why on its standard error, which is read below.
        let _ = worker.send(job, &errand);
        match cancel.wait(&worker.answers, GRACE) {
            Ok(answer) => {
                let answer = serde_json::from_str(&answer).map_err(|cause| fail(&cause))?;
                self.worker = Some(worker);
                answer
            }
            Err(NoAnswer::Disconnected) => Err(explain_death(job, &worker.last_words())),
            Err(cause) => Err(Failure::of_file(&job.file, format!("LLVM {cause}"))),
        }
    }
}

/// JSON holds only UTF-8, and so do the names that come back from debug information.
fn spelled(file: &Path) -> PathBuf {
    PathBuf::from(&*file.to_string_lossy())
}

fn respell<'s>(file: &Path, spans: impl Iterator<Item = &'s mut Span>) {
    if file.to_str().is_none() {
        let names = [spelled(&absolute(file).unwrap_or_default()), spelled(file)];
        spans.filter(|own| names.contains(&own.file)).for_each(|own| own.file = file.to_owned());
    }
}

/// A developer's own library is built anew under the same name.
fn built_at(library: &Path) -> Option<SystemTime> {
    library.metadata().ok()?.modified().ok()
}

fn explain_death(job: &Job, last_words: &str) -> Failure {
    if ["out of memory", "bad_alloc", "memory allocation of", "Allocation failed"]
        .iter()
        .any(|words| last_words.contains(words))
    {
        return Failure::of_file(
            &job.file,
            format!(
                "LLVM ran past the limit of {} MiB of memory, which {} sets",
                limits::worker_memory_mib(),
                limits::MEMORY_VARIABLE
            ),
        );
    }
    let causes = last_words.lines().rev().filter_map(|line| {
        line.strip_prefix("LLVM ERROR: ").or_else(|| Some(line.split_once("error: ")?.1))
    });
    let Some(cause) = causes.into_iter().next() else {
        return Failure::of_file(&job.file, format!("LLVM crashed: {}", last_words.trim()));
    };
    if cause.contains("non-compute shaders") {
        return Failure::of_file(
            &job.file,
            "it holds a graphics shader, and ptxwatch reads compute kernels",
        );
    }
    // The place before this is one of our tags.
    let cause = cause.find("in function ").map_or(cause, |start| &cause[start..]);
    let intrinsic = cause.split_once("intrinsic %").map_or("", |(_, name)| name.trim());
    let span = Span::new(&job.file, job.line_holding(intrinsic), 0);
    Failure::at(span, format!("LLVM stopped: {cause}"))
}

struct Worker {
    library: PathBuf,
    built_at: Option<SystemTime>,
    process: Child,
    jobs: ChildStdin,
    answers: Receiver<String>,
    errors: Option<JoinHandle<Vec<u8>>>,
}

impl Worker {
    fn start(library: &Path) -> io::Result<Worker> {
        let built_at = built_at(library);
        let mut process = Invocation::new(Tool::Helper, std::env::current_exe()?)
            .args([WORKER_COMMAND.as_ref(), "--".as_ref(), library.as_os_str()])
            .command()?
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let (Some(jobs), Some(output), Some(mut error_output)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            unreachable!("all three were piped")
        };
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let errors = thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = error_output.read_to_end(&mut bytes);
            bytes
        });
        Ok(Worker {
            library: library.to_owned(),
            built_at,
            process,
            jobs,
            answers,
            errors: Some(errors),
        })
    }

    fn send(&mut self, job: &Job, errand: &Errand) -> io::Result<()> {
        let mut jobs = BufWriter::with_capacity(1 << 16, &mut self.jobs);
        serde_json::to_writer(&mut jobs, &(job, errand))?;
        writeln!(jobs)?;
        jobs.flush()
    }

    /// What a dead worker printed, then how it ended.
    fn last_words(mut self) -> String {
        let printed = self.errors.take().and_then(|reader| reader.join().ok()).unwrap_or_default();
        let ending = self.process.wait().map(|status| status.to_string()).unwrap_or_default();
        format!("{}{ending}", text::decode(&printed))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
