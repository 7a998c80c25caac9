//! Long loops, whose iterations the engine may count without running them, against an oracle that
//! runs every one.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::*;

const KERNELS: usize = 30;
const THREADS: u32 = 64;
const WORDS: u32 = 4096;

/// In C and in Rust, of the thread `t`, the iteration `k` and a number `c`.
type Formula<T> = (&'static str, fn(u32, u32, u32) -> T);

/// Some move by a steady step, some for a while only, and some never.
const INDICES: [Formula<u32>; 14] = [
    ("t + k * c", |t, k, c| t + k * c),
    ("t * c + k", |t, k, c| t * c + k),
    ("t * k", |t, k, _| t * k),
    ("t * c + (k & 1) * 17", |t, k, c| t * c + (k & 1) * 17),
    ("t + k % 3 * c", |t, k, c| t + k % 3 * c),
    ("(t + k) / c", |t, k, c| (t + k) / c),
    ("(t * c + k) % 500", |t, k, c| (t * c + k) % 500),
    ("(t * c) ^ k", |t, k, c| (t * c) ^ k),
    ("t + k * k", |t, k, _| t + k * k),
    ("min(t * c + k, 400u)", |t, k, c| (t * c + k).min(400)),
    ("t * (k < 50 * c ? 1 : 32)", |t, k, c| t * if k < 50 * c { 1 } else { 32 }),
    ("t * c + (k >> 6)", |t, k, c| t * c + (k >> 6)),
    ("(unsigned char)(t * c + k)", |t, k, c| (t * c + k) & 255),
    ("(t + k * 9000001 * c) >> 8", |t, k, c| t.wrapping_add(k.wrapping_mul(9_000_001 * c)) >> 8),
];

const GUARDS: [Formula<bool>; 6] = [
    ("true", |_, _, _| true),
    ("t + k < 40 * c", |t, k, c| t + k < 40 * c),
    ("k != 31 * c", |_, k, c| k != 31 * c),
    ("k % 64 < c", |_, k, c| k % 64 < c),
    ("(t + k) & 1", |t, k, _| (t + k) & 1 == 1),
    ("int(k - 20 * c) > int(t)", |t, k, c| k as i32 - 20 * c as i32 > t as i32),
];

struct Kernel {
    index: Formula<u32>,
    guard: Formula<bool>,
    c: u32,
    /// A thread's loop is so many iterations longer than that of the one before.
    slant: u32,
    n: u32,
}

impl Kernel {
    fn random(rng: &mut Rng) -> Kernel {
        Kernel {
            index: INDICES[rng.usize(..INDICES.len())],
            guard: GUARDS[rng.usize(..GUARDS.len() + 3).saturating_sub(3)],
            c: rng.u32(1..34),
            slant: rng.u32(..5).saturating_sub(2),
            n: rng.u32(300..1500),
        }
    }

    fn source(&self, name: &str) -> String {
        let Kernel { index: (index, _), guard: (guard, _), c, slant, n } = self;
        format!(
            "// ptxwatch({name}): --block {THREADS} --grid 1 --arg n={n}\n\
             __global__ void {name}(volatile int* p, unsigned n) {{\n\
             __shared__ volatile int s[{WORDS}]; const unsigned t = threadIdx.x, c = {c};\n\
             _Pragma(\"unroll 1\") for (unsigned k = 0; k < n + t * {slant}; k++) if ({guard}) {{\n\
             unsigned i = {index}; int unused = s[i % {WORDS}]; p[i] = 0;\n}} }}\n"
        )
    }

    /// The granules of global memory, and the wavefronts of shared memory on 32 banks.
    fn run(&self, lanes: u32, granule: u32) -> (f64, f64) {
        let (mut granules, mut wavefronts) = (0, 0);
        for first in (0..THREADS).step_by(lanes as usize) {
            for k in 0..self.n + THREADS * self.slant {
                let takes_part =
                    |&t: &u32| k < self.n + t * self.slant && self.guard.1(t, k, self.c);
                let all = (first..first + lanes).filter(takes_part);
                let indices = Vec::from_iter(all.map(|t| self.index.1(t, k, self.c)));
                granules += BTreeSet::from_iter(indices.iter().map(|i| i / (granule / 4))).len();
                let words = BTreeSet::from_iter(indices.iter().map(|i| i % WORDS));
                let in_bank = |bank: u32| words.iter().filter(|&word| word % 32 == bank).count();
                wavefronts += (0..32).map(in_bank).max().unwrap();
            }
        }
        (granules as f64, wavefronts as f64)
    }
}

#[test]
fn a_long_loop_costs_what_running_all_of_it_does() {
    let chips = [(32, 32), (32, 32), (64, 128), (32, 128)];
    for (seed, (flags, (lanes, granule))) in (0..).zip(BUILDS.into_iter().zip(chips)) {
        let mut rng = Rng::with_seed(seed);
        let kernels = Vec::from_iter((0..KERNELS).map(|_| Kernel::random(&mut rng)));
        let texts = kernels.iter().enumerate().map(|(nth, own)| own.source(&format!("k{nth}")));
        let scratch = Scratch::new();
        let file = scratch.file("loops.cu", String::from_iter(texts));
        let report = report(&file, &[flags, &super::UNADVISED].concat());
        for (nth, kernel) in kernels.iter().enumerate() {
            let found = as_counted(kernel_named(&report, &format!("k{nth}")));
            let (granules, wavefronts) = kernel.run(lanes, granule);
            let context = format!("{flags:?}\n{}", kernel.source("k"));
            assert_eq!(bounds(&found, "global store"), (granules, granules), "{context}");
            if granule == 32 {
                assert_eq!(bounds(&found, "shared load"), (wavefronts, wavefronts), "{context}");
            }
        }
    }
}

#[test]
fn a_loop_far_past_every_budget_is_counted_whole() {
    let source = "__global__ void k(float* out, const float* a, const float* b, long n) {
        float sum = 0;
        for (long k = 0; k < n; k++) sum += a[k] * b[k * 65 + threadIdx.x];
        out[threadIdx.x] = sum;
    }";
    // A row of `b` starts 4 bytes further into its granule than the last, and so mostly takes one
    // more than it would fill. On AMD, `a` is read by scalar loads, which are counted apart.
    let n = 96_000_000.0;
    let each_iteration = [1.0 + 4.875, 1.0 + 4.875, 2.968_75, 2.0 * 1.968_75];
    for (flags, each) in BUILDS.into_iter().zip(each_iteration) {
        let threads = if flags.iter().any(|own| own.contains("gfx")) { 64 } else { 32 };
        let launch = [&format!("--block={threads}"), "--grid=1", "--arg=n=96000000"];
        let kernel = as_counted(kernel_of("k.cu", source, &[flags, &launch].concat()));
        let loads = exact(&kernel, "global load");
        assert_eq!(loads, n * each, "{flags:?}");
        assert_eq!(said(&kernel, "not-analysed"), None);
    }
}

#[test]
fn loops_that_end_in_another_place_for_each_lane_are_counted_whole_in_every_warp() {
    let source = "__global__ void k(float* out, const float* a, int n) {
        float sum = 0;
        _Pragma(\"unroll 1\") for (int k = 0; k < n + threadIdx.x; k++)
            sum += a[k * 32 + threadIdx.x];
        out[blockIdx.x * 32 + threadIdx.x] = sum;
    }";
    let kernel = kernel_of("k.cu", source, &["--block=32", "--grid=64", "--arg=n=2000000"]);
    // In the last 31 iterations, the lanes of one sector after another drop out.
    let each_warp = 4.0 * 2e6 + (7.0 + 15.0 + 23.0 + 31.0);
    assert_eq!(exact(&kernel, "global load"), 64.0 * each_warp);
}

#[test]
fn a_long_loop_hides_neither_its_reuse_nor_what_follows_it() {
    let source = "__global__ void k(float* out, const volatile float* a, int n) {
        float sum = 0;
        int t = blockIdx.x * 256 + threadIdx.x;
        _Pragma(\"unroll 1\") for (int r = 0; r < n; r++)
            _Pragma(\"unroll 1\") for (int k = 0; k < 100; k++) sum += a[k * 4194304 + t];
        asm(\"st.global.v2.f32 [%0], {%1, %1};\" :: \"l\"(out + 1 + 2 * t), \"f\"(sum));
    }";
    let kernel = kernel_of("k.cu", source, &["--block=256", "--grid=216", "--arg=n=10000"]);
    let bytes = |name: &str| number(&kernel["summary"][name]) / (216.0 * 256.0);
    assert!((bytes("bytes_read") - 400.0).abs() < 4.0, "{}", kernel["summary"]);
    assert!((bytes("bytes_written") - 8.0).abs() < 0.5, "{}", kernel["summary"]);
    assert!(said(&kernel, "misaligned-address").is_some());

    let source = "__global__ void k(float* out, const float* a, int n) {
        for (int k = 0; k < n; k++) out[threadIdx.x] += a[k * 32 + threadIdx.x];
    }";
    let kernel = kernel_of("k.cu", source, &["--block=32", "--grid=1", "--arg=n=4000000"]);
    assert!(said(&kernel, "repeated-access").is_some());
}
