//! Launches that are too large to run whole: how near the sample comes, and what it says when it
//! cannot.

use crate::support::*;

/// The least and the most that the stores of a kernel with this body cost, and its report.
fn stores(body: &str, launch: &str) -> ((f64, f64), serde_json::Value) {
    let source = format!(
        "// ptxwatch: {launch}
        __global__ void k(volatile float* p, int a, int b) {{
          int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          {body}
        }}"
    );
    let kernel = kernel_of("k.cu", &source, &[]);
    assert!(number(&kernel["warps"]["run"]) < number(&kernel["warps"]["total"]));
    (bounds(&kernel, "global store"), kernel)
}

#[test]
fn a_guard_that_cuts_the_grid_anywhere_is_counted_exactly() {
    for (body, launch, floats) in [
        (
            "if (x < a && y < b) p[y * 8752 + x] = 1;",
            "--block 16,16 --grid 547,547 --arg a=8752 --arg b=4000",
            8752 * 4000,
        ),
        (
            "if (x < a && y < b) p[y * 8752 + x] = 1;",
            "--block 16,16 --grid 547,547 --arg a=1208 --arg b=777",
            1208 * 777,
        ),
        (
            "if (x >= a && x < b) p[x] = 1;",
            "--block 256 --grid 100000 --arg a=1000008 --arg b=7654320",
            7654320 - 1000008,
        ),
        (
            "if (blockIdx.z < a) p[x] = 1;",
            "--block 64 --grid 40,40,300 --arg a=113",
            64 * 40 * 40 * 113,
        ),
        (
            "int i = y * gridDim.x * 128 + x; if (i < a) p[i] = 1;",
            "--block 128 --grid 900,900 --arg a=33333336",
            33333336,
        ),
        (
            "for (int i = x; i < a; i += gridDim.x * 256) p[i] = 1;",
            "--block 256 --grid 20000 --arg a=12345680",
            12345680,
        ),
        ("if (y == a) p[x] = 1;", "--block 32,8 --grid 128,128 --arg a=517", 32 * 128),
        ("if (blockIdx.x == 3001) p[x] = 1;", "--block 256 --grid 100000", 256),
        (
            "if (blockIdx.x == a && threadIdx.x < 8) p[x] = 1;",
            "--block 256 --grid 100000 --arg a=0",
            8,
        ),
    ] {
        let sectors = f64::from(floats / 8);
        assert_eq!(stores(body, launch).0, (sectors, sectors), "{body} {launch}");
    }
}

#[test]
fn a_triangle_and_a_growing_loop_are_within_half_a_percent() {
    // Row y has y floats, in ⌈y / 8⌉ sectors.
    let triangle: u32 = (0..8192u32).map(|y| y.div_ceil(8)).sum();
    // Each of the 4 warps of block n stores 4 sectors n times.
    let growing = 16 * (0..20_000).sum::<u32>();
    for (body, launch, sectors) in [
        ("if (x < y) p[y * 8192 + x] = 1;", "--block 16,16 --grid 512,512", triangle),
        (
            "_Pragma(\"unroll 1\") for (int i = 0; i < blockIdx.x; i++) p[x] = 1;",
            "--block 128 --grid 20000",
            growing,
        ),
    ] {
        let ((least, most), _) = stores(body, launch);
        for found in [least, most] {
            assert!(
                (found / f64::from(sectors) - 1.0).abs() < 0.005,
                "{body}: {found} for {sectors}"
            );
        }
    }
}

#[test]
fn scattered_work_is_a_range_that_holds_the_truth() {
    for period in [3u32, 7, 97] {
        let launch = format!("--block 32 --grid 2000000 --arg a={period}");
        let ((least, most), kernel) =
            stores("if (blockIdx.x % a == 1) p[threadIdx.x] = 1;", &launch);
        let sectors = 4.0 * (0..2_000_000).filter(|block| block % period == 1).count() as f64;
        assert!(
            least <= sectors && sectors <= most && most < 2.0 * sectors,
            "{least} {sectors} {most}"
        );
        let row = &kernel["accesses"][0];
        assert_eq!((&row["certainty"], &row["cost"]["low"]), (&"bounded".into(), &4.into()));
        assert!(row["reason"].as_str().unwrap().contains("--all-warps"), "{row}");
        let total = &kernel["totals"][0]["cost"];
        assert!(number(&total["low"]) <= sectors && sectors <= number(&total["high"]));
    }
}

#[test]
fn a_loop_over_new_sectors_stays_within_the_memory_limit() {
    let source = "__global__ void k(volatile char* p, long n) {
      _Pragma(\"unroll 1\") for (long i = 0; i < n; i++) {
        _Pragma(\"unroll\") for (int j = 0; j < 16; j++) p[(i * 32 + threadIdx.x) * 512 + j * 32] \
        = 1;
      }
    }";
    let scratch = Scratch::new();
    let flags = ["--block=32", "--grid=1", "--arg=n=120000"];
    let (ended, peak) =
        with_peak_mib(&mut ptxwatch("report --format json", &scratch.file("k.cu", source), &flags));
    assert!(peak < MOST_MIB, "{peak} MiB");
    let report: serde_json::Value = serde_json::from_slice(&ended.stdout).unwrap();
    let footprint = &report["kernels"][0]["totals"][0]["footprint_per_warp"];
    let sectors = 120_000.0 * 32.0 * 16.0;
    assert!(
        number(&footprint["low"]) <= sectors && number(&footprint["high"]) == sectors,
        "{footprint}"
    );
}
