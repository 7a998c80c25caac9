//! The engine's speed and memory on a naive matrix product, on one core, as the grid grows.
//!
//! Each figure is of a whole `ptxwatch report --all-warps` on ready PTX, start-up included.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const BINARY: &str = env!("CARGO_BIN_EXE_ptxwatch");

const SOURCE: &str = "
template <bool ROW_ON_X> __global__ void gemm(float* C, const float* A, const float* B, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    int row = ROW_ON_X ? x : y, column = ROW_ON_X ? y : x;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += A[row * n + k] * B[k * n + column];
    C[row * n + column] = sum;
}
template __global__ void gemm<false>(float*, const float*, const float*, int);
template __global__ void gemm<true>(float*, const float*, const float*, int);
";

fn peak_kib(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

/// Warp instructions a second, and the most memory held.
fn run(ptx: &Path, kernel: &str, side: u32) -> anyhow::Result<(f64, u64)> {
    let output = tempfile::NamedTempFile::new()?;
    let start = Instant::now();
    let mut child = Command::new(BINARY)
        .env("RAYON_NUM_THREADS", "1")
        .args(["report", "--format=json", "--all-warps", "--block=32,32", "--arg=3=1024"])
        .args([format!("--kernel={kernel}"), format!("--grid={side},{side}")])
        .arg(ptx)
        .stdout(output.reopen()?)
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        peak = peak_kib(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }
    let seconds = start.elapsed().as_secs_f64();
    let report: serde_json::Value = serde_json::from_reader(output)?;
    Ok((report["kernels"][0]["warps"]["instructions"].as_f64().unwrap_or(0.0) / seconds, peak))
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (source, ptx) = (folder.path().join("gemm.cu"), folder.path().join("gemm.ptx"));
    std::fs::write(&source, SOURCE)?;
    let emitted = Command::new(BINARY)
        .args(["emit", "asm"])
        .arg(&source)
        .stderr(Stdio::inherit())
        .output()?;
    std::fs::write(&ptx, emitted.stdout)?;

    println!("kernel        warps   million instructions/s   peak MiB   memory over the smallest");
    for (name, kernel) in [("coalesced", "gemm<false>"), ("row on x", "gemm<true>")] {
        let mut smallest = None;
        for side in [8, 16, 32] {
            let (speed, peak) = run(&ptx, kernel, side)?;
            let growth = peak as f64 / *smallest.get_or_insert(peak) as f64;
            println!(
                "{name:10} {:8} {:24.1} {:10.1} {growth:26.2}",
                side * side * 32,
                speed / 1e6,
                peak as f64 / 1024.0
            );
        }
    }
    Ok(())
}
