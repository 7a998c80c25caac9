//! The engine on one core, on a naive and a tiled matrix product, beside the binary of 0.1.0.
//!
//! Each figure is of a whole `ptxwatch report --all-warps` on ready PTX, start-up included.

use std::path::Path;
use std::process::Command;

use crate::runs::{BINARY, Run, measured, output, project, side_by_side};
use crate::{print, sample};

const RELEASED: &str = ".tools/ptxwatch-0.1.0/bin/ptxwatch";
const NAIVE: &str = "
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

/// With no toolkit, both count the PTX.
fn run(binary: &Path, ptx: &Path, kernel: &str, side: u32) -> anyhow::Result<Run> {
    let mut report = Command::new(binary);
    report.env("RAYON_NUM_THREADS", "1").env("CUDA_PATH", "/no/toolkit");
    report.args(["report", "--all-warps", "--block=32,32", "--arg=3=1024"]);
    measured(report.args([format!("--kernel={kernel}"), format!("--grid={side},{side}")]).arg(ptx))
}

pub fn table(folder: &Path) -> anyhow::Result<()> {
    let (source, ptx) = (folder.join("gemm.cu"), folder.join("gemm.ptx"));
    let tiled = sample("matmul.cu")?;
    // A branch on the block's index has every block searched for races.
    let guarded = tiled.replace("matmul(", "guarded(").replace("    C[", "    if (row < n) C[");
    std::fs::write(&source, [NAIVE, &tiled, &guarded].concat())?;
    std::fs::write(&ptx, output(Command::new(BINARY).args(["emit", "asm"]).arg(&source))?)?;

    let (ours, released) = (Path::new(BINARY), project(RELEASED));
    for (name, kernel) in [
        ("naive", "gemm<false>"),
        ("naive, row on x", "gemm<true>"),
        ("tiled", "matmul"),
        ("tiled, guarded", "guarded"),
    ] {
        let seconds = |binary: &Path| run(binary, &ptx, kernel, 16).map(|own| own.seconds);
        let times = side_by_side(5, |_| Ok([seconds(ours)?, seconds(&released)?]))?;
        print(&format!("engine, 8,192 warps, {name}"), "0.1.0", times, "ms", 1e3);
    }
    let peak = |side: u32| run(ours, &ptx, "gemm<true>", side).map(|own| own.peak_kib as f64);
    print("engine's memory, 32,768 warps", "2,048", [peak(32)?, peak(8)?], "MiB", 1.0 / 1024.0);
    Ok(())
}
