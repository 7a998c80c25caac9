//! Timing other programs, and ours.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

pub const BINARY: &str = env!("CARGO_BIN_EXE_ptxwatch");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn output(command: &mut Command) -> anyhow::Result<String> {
    let ended = command.output().with_context(|| format!("{command:?}; run scripts/bench"))?;
    ensure!(ended.status.success(), "{command:?}: {}", String::from_utf8_lossy(&ended.stderr));
    Ok(String::from_utf8(ended.stdout)?)
}

pub fn seconds(command: &mut Command) -> anyhow::Result<f64> {
    let start = Instant::now();
    output(command).map(|_| start.elapsed().as_secs_f64())
}

/// The medians of two things, measured in turn so that a slow spell of the machine falls on both.
pub fn side_by_side(
    rounds: u32,
    mut round: impl FnMut(u32) -> anyhow::Result<[f64; 2]>,
) -> anyhow::Result<[f64; 2]> {
    let pairs = (0..rounds).map(&mut round).collect::<anyhow::Result<Vec<_>>>()?;
    Ok([0, 1].map(|side| {
        let mut figures = Vec::from_iter(pairs.iter().map(|pair| pair[side]));
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    }))
}

/// A figure of `/proc/PID/status`, in KiB.
pub fn status(process: u32, name: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once(name)?.1.split_whitespace().next()?.parse().ok()
}

/// The process, and those that it started.
pub fn family(process: u32) -> Vec<u32> {
    let threads =
        std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children = String::from_iter(
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()),
    );
    [process]
        .into_iter()
        .chain(children.split_whitespace().filter_map(|child| child.parse().ok()))
        .collect()
}

pub struct Run {
    pub seconds: f64,
    /// Of the whole family.
    pub peak_kib: u64,
}

pub fn measured(command: &mut Command) -> anyhow::Result<Run> {
    let start = Instant::now();
    let (mut child, mut peak_kib) =
        (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?, 0);
    while child.try_wait()?.is_none() {
        peak_kib = family(child.id())
            .into_iter()
            .filter_map(|process| status(process, "VmHWM:"))
            .sum::<u64>()
            .max(peak_kib);
        std::thread::sleep(Duration::from_millis(2));
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(Run { seconds: start.elapsed().as_secs_f64(), peak_kib })
}
