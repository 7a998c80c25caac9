//! Running a compiler so that a newer save, or the time limit, can stop it.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::Invocation;
use crate::base::cancel::{Cancel, NoAnswer};
use crate::base::diagnostic::Failure;
use crate::base::text;

/// What has to be cleared if the program ends with no time to unwind.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn listed<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every compiler and removes every scratch folder. No more can be made after it.
pub fn clear_up() {
    let (groups, folders) = (listed(&GROUPS), listed(&FOLDERS));
    groups.iter().for_each(|&group| _ = kill_process_group(group, Signal::KILL));
    folders.iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
    std::mem::forget((groups, folders));
}

/// What a program that succeeded printed.
pub struct Printed {
    pub output: String,
    pub errors: String,
}

pub(super) fn group_of(child: &Child) -> Pid {
    Pid::from_child(child)
}

/// In a group of its own, so that the programs it starts end with it.
pub(super) fn spawn(command: &mut Command) -> io::Result<Child> {
    let mut groups = listed(&GROUPS);
    let child = command.process_group(0).spawn()?;
    groups.push(group_of(&child));
    Ok(child)
}

pub(super) fn reap(child: Child) -> io::Result<Output> {
    let (group, ended) = (group_of(&child), child.wait_with_output());
    listed(&GROUPS).retain(|&own| own != group);
    ended
}

fn failure(invocation: &Invocation, file: &Path, cause: &dyn std::fmt::Display) -> Failure {
    Failure::of_file(file, format!("{} {cause}", invocation.program().display()))
}

/// A failure is reported against `file`.
pub fn run(invocation: &Invocation, file: &Path, cancel: &Cancel) -> Result<Printed, Failure> {
    let cannot_run = |cause| failure(invocation, file, &format!("cannot be run: {cause}"));
    let mut command = invocation.command().map_err(cannot_run)?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = spawn(&mut command).map_err(cannot_run)?;
    let (group, (sender, ended)) = (group_of(&child), mpsc::channel());
    thread::spawn(move || sender.send(reap(child)));
    conclude(invocation, file, group, cancel.wait(&ended, Duration::ZERO))
}

pub(super) fn conclude(
    invocation: &Invocation,
    file: &Path,
    group: Pid,
    ended: Result<io::Result<Output>, NoAnswer>,
) -> Result<Printed, Failure> {
    let fail = |cause: &dyn std::fmt::Display| failure(invocation, file, cause);
    let ended = ended.map_err(|cause| {
        let _ = kill_process_group(group, Signal::KILL);
        fail(&cause)
    })?;
    let ended = ended.map_err(|cause| fail(&cause))?;
    let (output, errors) = (text::decode(&ended.stdout), text::decode(&ended.stderr));
    match ended.status.success() {
        true => Ok(Printed { output, errors }),
        false if errors.trim().is_empty() => {
            Err(fail(&format!("failed with {} {}", ended.status, output.trim())))
        }
        false => Err(Failure::from_output(file, &errors)),
    }
}

pub fn scratch(file: &Path) -> Result<TempDir, Failure> {
    let mut folders = listed(&FOLDERS);
    let made = TempDir::with_prefix("ptxwatch-").map_err(|cause| {
        Failure::of_file(file, format!("cannot make a temporary folder: {cause}"))
    })?;
    folders.retain(|folder| folder.exists());
    folders.push(made.path().to_owned());
    Ok(made)
}

/// The prerequisites in a Makefile fragment that `-MMD` wrote.
pub fn prerequisites(fragment: &Path) -> Vec<PathBuf> {
    let rule = text::read(fragment)
        .unwrap_or_default()
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let paths = rule.split_once(": ").map_or("", |(_, paths)| paths);
    paths.split_whitespace().map(|path| path.replace('\0', " ").into()).collect()
}
