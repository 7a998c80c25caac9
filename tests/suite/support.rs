//! Running ptxwatch and the tools that it is compared with.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ptxwatch");

/// Stock output is asserted for this LLVM and this clang, whatever Rust ships.
pub const LLVM_22: &str = "--llvm=libLLVM.so.22.1";
pub const CLANG_22: &str = "--compiler=clang-22";
pub const NVCC: &str = "--compiler=nvcc";
pub const SASS: &str = "--costs=sass";
const BINARIES: &str = "cubin fatbin o a so ncu-rep";

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        project(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

/// The samples that any chip can run.
pub fn portable_samples() -> impl Iterator<Item = PathBuf> {
    files_in("samples").into_iter().filter(|sample| !sample.ends_with("hopper.cu"))
}

pub fn is_cuda(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "cu")
}

pub fn toolkit() -> PathBuf {
    let root = project(".tools/cuda/nvidia/cu13");
    assert!(root.join("bin/nvcc").is_file(), "NVIDIA's compiler is missing: run scripts/test");
    root
}

/// The flag for the interpreter that has PyTorch and Triton.
pub fn python() -> String {
    let python = project(".tools/python/bin/python3");
    assert!(python.is_file(), "the tests' Python is missing: run scripts/test");
    format!("--python={}", python.display())
}

/// What keeps a run apart from the machine's own toolkit and cache.
pub fn environment(with_toolkit: bool) -> [(&'static str, PathBuf); 4] {
    let cuda = if with_toolkit { toolkit() } else { "/no/toolkit".into() };
    [
        ("CUDA_PATH", cuda),
        ("XDG_CONFIG_HOME", "/no/config".into()),
        ("ROCM_PATH", "/no/rocm".into()),
        ("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR").into()),
    ]
}

/// ptxwatch, with a toolkit only if the file or the flags ask for one.
pub fn ptxwatch(command: &str, file: &Path, flags: &[&str]) -> Command {
    let needs_toolkit = command.contains("sass")
        || file.extension().is_some_and(|own| BINARIES.split(' ').any(|name| own == name))
        || flags.iter().any(|flag| [NVCC, SASS, "--headers=toolkit"].contains(flag));
    let mut ptxwatch = Command::new(BINARY);
    ptxwatch
        .envs(environment(needs_toolkit))
        .args(command.split_whitespace())
        .arg(file)
        .args([LLVM_22, CLANG_22])
        .args(flags);
    ptxwatch
}

pub fn output(command: &mut Command) -> Vec<u8> {
    let ended =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/test"));
    assert!(
        ended.status.success(),
        "{command:?}: {}\n{}",
        ended.status,
        String::from_utf8_lossy(&ended.stderr)
    );
    ended.stdout
}

pub fn text(command: &mut Command) -> String {
    String::from_utf8(output(command)).unwrap()
}

/// What a run that must be refused says.
pub fn refusal(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert_eq!(ended.status.code(), Some(2), "{command:?}: {said}");
    said
}

pub fn emit(stage: &str, file: &Path, flags: &[&str]) -> String {
    text(&mut ptxwatch(&format!("emit {stage}"), file, flags))
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_slice(&output(command)).unwrap()
}

pub fn report(file: &Path, flags: &[&str]) -> Value {
    json(&mut ptxwatch("report --format json", file, flags))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// `Iterator::all`, but false where there is nothing to test.
pub fn every<T>(items: impl IntoIterator<Item = T>, holds: impl FnMut(T) -> bool) -> bool {
    let mut items = items.into_iter().peekable();
    items.peek().is_some() && items.all(holds)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn accesses(report: &Value) -> impl Iterator<Item = &Value> {
    items(&report["kernels"]).iter().flat_map(|kernel| items(&kernel["accesses"]))
}

/// What some accesses cost over their launch, at the most.
pub fn total<'a>(accesses: impl IntoIterator<Item = &'a Value>) -> f64 {
    accesses
        .into_iter()
        .map(|access| number(&access["requests"]) * number(&access["cost"]["high"]))
        .sum()
}

/// The opcodes of the instructions that touch memory, parameters aside.
pub fn memory_opcodes(ptx: &str) -> Vec<&str> {
    let opcodes =
        ptx.lines().filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('@')));
    let touches_memory = |opcode: &&str| {
        ["ld.", "ldu.", "st.", "atom.", "red."].iter().any(|start| opcode.starts_with(start))
    };
    opcodes.filter(touches_memory).filter(|opcode| !opcode.contains(".param")).collect()
}

/// A folder of files that lasts as long as a test.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.0.path().join(name.as_ref())
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// A shell script. Another process writes it, since a file that this one had open might be too
    /// busy to run.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        output(
            Command::new("install")
                .arg(self.file("script", format!("#!/bin/sh\n{script}\n")))
                .arg(self.path(name)),
        );
        self.path(name)
    }

    /// The cubin that ptxas makes of `ptx`.
    pub fn assemble(&self, ptx: &str, arch: &str) -> PathBuf {
        let (input, cubin) = (self.file("assembled.ptx", ptx), self.path("assembled.cubin"));
        output(
            Command::new(toolkit().join("bin/ptxas"))
                .args(["-lineinfo", "-arch", arch, "-o"])
                .arg(&cubin)
                .arg(input),
        );
        cubin
    }
}

pub fn sample(name: &str) -> String {
    std::fs::read_to_string(project("samples").join(name)).unwrap()
}

/// Runs `main` of IR that was made for a GPU on the host, and returns what it printed.
pub fn run_on_host(gpu_ir: &str, main: &str) -> String {
    let target = regex::Regex::new(r"(?m)^target .*|ptx_kernel | addrspace\([0-9]\)").unwrap();
    let scratch = Scratch::new();
    text(Command::new("lli-22").arg(scratch.file(
        "host.ll",
        target.replace_all(gpu_ir, "").replace("addrspacecast", "bitcast") + main,
    )))
}

/// A script for a clang that never ends.
pub const HANGING: &str = "[ \"$1\" = -dumpversion ] && echo 22.0.0 || exec sleep 600";

pub fn signal(process: u32, signal: Signal) {
    kill_process(Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}

/// What no input below the stated limits may make a process take.
pub const MOST_MIB: u64 = 512;

pub fn children_of(process: u32) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten();
    let lists: String = threads
        .filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("children")).ok())
        .collect();
    lists.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().unwrap())).collect()
}

/// The most memory that a running ptxwatch, or its worker, has had so far. Compilers are not ours.
pub fn peak_mib(process: u32) -> u64 {
    let of = |process: u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.starts_with("Name:\tptxwatch\n").then_some(())?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    let children = children_of(process).into_iter().map(|child| child.as_raw_pid() as u32);
    children.chain([process]).filter_map(of).max().unwrap_or(0).div_ceil(1024)
}

/// Runs ptxwatch to its end, and returns its [`peak_mib`] too.
pub fn with_peak_mib(command: &mut Command) -> (Output, u64) {
    let piped = std::process::Stdio::piped;
    let child = command.stdout(piped()).stderr(piped()).spawn().unwrap();
    let (process, mut peak) = (child.id(), 0);
    let running = std::thread::spawn(|| child.wait_with_output().unwrap());
    while !running.is_finished() {
        peak = peak.max(peak_mib(process));
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(peak > 0, "{command:?} ended before it could be measured");
    (running.join().unwrap(), peak)
}

pub fn has_ended(process: &Pid) -> bool {
    std::fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default().is_empty()
}

/// The first kernel of a file that is written for the occasion.
pub fn kernel_of(name: &str, source: &str, flags: &[&str]) -> Value {
    report(&Scratch::new().file(name, source), flags)["kernels"][0].take()
}

/// A kernel's accesses of one kind, such as `global load`.
pub fn rows<'k>(kernel: &'k Value, kind: &str) -> Vec<&'k Value> {
    let (space, op) = kind.split_once(' ').unwrap();
    items(&kernel["accesses"])
        .iter()
        .filter(|row| row["space"] == space && row["op"] == op)
        .collect()
}

/// The least and the most that those accesses cost over the launch.
pub fn bounds(kernel: &Value, kind: &str) -> (f64, f64) {
    let least = |row: &&Value| number(&row["requests_low"]) * number(&row["cost"]["low"]);
    let rows = rows(kernel, kind);
    (rows.iter().map(least).sum::<f64>().round(), total(rows).round())
}

/// The message and the fix of a kernel's first finding of this id.
pub fn said(kernel: &Value, id: &str) -> Option<String> {
    let finding = items(&kernel["findings"]).iter().find(|finding| finding["id"] == id)?;
    let [severity, message, fix] = ["severity", "message", "fix"].map(|own| finding[own].as_str());
    Some(format!("{}: {} {}", severity?, message?, fix?))
}

/// What those accesses cost over the launch, which must not be a range.
#[track_caller]
pub fn exact(kernel: &Value, kind: &str) -> f64 {
    assert!(every(rows(kernel, kind), |row| row["certainty"] != "bounded"), "{kernel:#}");
    bounds(kernel, kind).1
}

/// The ways in which a CUDA kernel's own code is made and counted: PTX, SASS, and two of AMDGCN.
pub const BUILDS: [&[&str]; 4] = [&[], &[NVCC], &["--arch=gfx942"], &["--arch=gfx1100"]];

/// The kernel with its machine code's accesses in place of its PTX's, if it has both.
pub fn as_counted(mut kernel: Value) -> Value {
    if !kernel["machine"].is_null() {
        kernel["accesses"] = kernel["machine"]["accesses"].take();
    }
    kernel
}

/// The names of a file's kernels that have a finding of this id.
pub fn kernels_with(report: &Value, id: &str) -> Vec<String> {
    let kernels = items(&report["kernels"]).iter().filter(|kernel| said(kernel, id).is_some());
    kernels.map(bare_name).collect()
}

pub fn bare_name(kernel: &Value) -> String {
    kernel["display_name"].as_str().unwrap().split('(').next().unwrap().to_owned()
}

pub fn kernel_named(report: &Value, name: &str) -> Value {
    items(&report["kernels"]).iter().find(|own| bare_name(own) == name).unwrap().clone()
}

/// A `.npy` file of version 1, by its published format.
pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    let padded = format!("{header:117}\n");
    [b"\x93NUMPY\x01\x00\x76\x00", padded.as_bytes(), data].concat()
}
