//! A warning is worth a change of the code, and its fix is the one that fits the pattern.

use crate::support::*;

pub const ONE_WARP: [&str; 2] = ["--block=32", "--grid=1"];

pub fn words(source: &str, flags: &[&str], id: &str) -> String {
    said(&kernel_of("k.cu", source, flags), id).unwrap_or_else(|| panic!("no {id} in {source}"))
}

#[test]
fn a_loop_of_swaps_is_told_the_instruction_that_does_its_work() {
    let looped = |update: &str| {
        let source = format!(
            "__global__ void k(int* p, float* in) {{ float x = in[threadIdx.x]; int old = *p, seen;
            do {{ seen = old; float v = __int_as_float(seen);
                old = atomicCAS(p, seen, __float_as_int({update})); }} while (old != seen); }}"
        );
        words(&source, &ONE_WARP, "cas-loop")
    };
    for (update, severity, fix) in [
        ("v + x", "warning", "`atomicAdd`"),
        ("fmaxf(v, x)", "warning", "sign bit"),
        ("v * x", "note", "No instruction"),
    ] {
        let told = looped(update);
        assert!(told.starts_with(severity) && told.contains(fix), "{told}");
    }
}

#[test]
fn a_shared_float_sum_is_a_warning_only_where_lanes_meet() {
    for (index, severity) in [("threadIdx.x", "note"), ("threadIdx.x / 4", "warning")] {
        let source = format!(
            "__global__ void k(float* p) {{ __shared__ float s[32];
            atomicAdd(&s[{index}], p[0]); __syncthreads(); p[threadIdx.x] = s[0]; }}"
        );
        assert!(words(&source, &ONE_WARP, "cas-loop").starts_with(severity), "{index}");
    }
}

#[test]
fn what_runs_once_beside_a_long_loop_is_a_note() {
    // Each iteration is at least one instruction, so 100,000 are over 50 times either toll.
    let source = "__global__ void k(float** rows, float* sum, int n) { float x = threadIdx.x;
        for (int i = 0; i < n; i++) x = x * x + 1;
        rows[0][threadIdx.x] = x; atomicAdd(sum, x); }";
    for id in ["generic-address", "atomic-contention"] {
        let told = |n: &str| words(source, &["--block=32", "--grid=1", n], id);
        assert!(told("--arg=n=1").starts_with("warning"), "{id}");
        let rare = told("--arg=n=100000");
        assert!(rare.starts_with("note") && rare.contains("small part"), "{rare}");
    }
}

#[test]
fn printing_and_delays_are_not_worth_a_warning() {
    let printing = "#include <cstdio>
        __global__ void k(int* p) { printf(\"%d\\n\", p[32 * threadIdx.x]); }";
    let told = words(printing, &ONE_WARP, "uncoalesced");
    assert!(told.starts_with("note") && told.contains("`printf`"), "{told}");
    for (update, severity) in
        [("= a[t]", "note"), ("+= a[t]", "warning"), ("= a[t + i]", "warning")]
    {
        let source = format!(
            "__global__ void k(float* c, float* a) {{ int t = threadIdx.x;
            for (int i = 0; i < 500; i++) c[t] {update} * a[t + 32]; }}"
        );
        assert!(words(&source, &ONE_WARP, "repeated-access").starts_with(severity), "{update}");
    }
}

#[test]
fn a_reduction_is_told_to_keep_its_lanes_together_and_a_scan_is_not() {
    let told = |result: &str| {
        let source = format!(
            "__global__ void k(float* p) {{ __shared__ float s[256]; int t = threadIdx.x;
            s[t] = p[t]; __syncthreads();
            for (int d = 1; d < blockDim.x; d *= 2) {{ int i = 2 * d * t;
                if (i < blockDim.x) s[i] += s[i + d];
                __syncthreads(); }}
            p[t] = s[{result}]; }}"
        );
        words(&source, &["--block=256", "--grid=1"], "bank-conflict")
    };
    assert!(told("0").contains("`t` and `t + s`"), "{}", told("0"));
    assert!(!told("t").contains("reduction"));
}

#[test]
fn a_transpose_is_told_to_use_a_tile_and_a_copy_to_swap_its_indices() {
    let told = |from: &str| {
        let source = format!(
            "__global__ void k(float* out, float* in, float* edge) {{
            int x = threadIdx.x, y = threadIdx.y; out[x * 64 + y] = in[{from}];
            if (y == 0) edge[x] = 0; }}"
        );
        words(&source, &["--block=32,32", "--grid=1"], "uncoalesced")
    };
    assert!(told("y * 64 + x").contains("would only move the cost"), "{}", told("y * 64 + x"));
    assert!(told("x * 64 + y").contains("Swap x and y"));
}

#[test]
fn a_block_is_guessed_to_fill_tiles_whose_loads_the_compiler_merges() {
    let source = "__global__ void k(float* p) { __shared__ float a[16][16], b[16][16];
        int x = threadIdx.x, y = threadIdx.y;
        a[y][x] = p[y * 16 + x]; b[y][x] = p[256 + y * 16 + x]; __syncthreads();
        p[y * 16 + x] = *(x == 15 ? &b[y][x] : &a[y][x + 1]); }";
    assert_eq!(kernel_of("k.cu", source, &[])["launch"]["block"], serde_json::json!([16, 16, 1]));
}

#[test]
fn padding_that_causes_a_conflict_is_to_be_removed() {
    let source = "__global__ void k(float* p) { __shared__ float s[16][17];
        int x = threadIdx.x, y = threadIdx.y;
        s[y][x] = p[y * 16 + x]; __syncthreads(); p[y * 16 + x] = s[15 - y][x]; }";
    let told = words(source, &["--block=16,16", "--grid=1"], "bank-conflict");
    assert!(told.contains("rows of 16 elements, not 17"), "{told}");
}

#[test]
fn a_large_local_array_is_not_sent_to_registers() {
    for (length, fix) in [(8, "comparing its index"), (400, "too large for registers")] {
        let source = format!(
            "__global__ void k(int* p) {{ int a[{length}];
            for (int i = 0; i < {length}; i++) a[i] = i * p[0];
            a[p[1]]++;
            p[threadIdx.x] = a[p[2]]; }}"
        );
        let told = words(&source, &ONE_WARP, "local-memory");
        assert!(told.contains(fix) && told.contains("line 3 indexes"), "{told}");
    }
}

#[test]
fn a_store_after_a_loop_of_unknown_length_and_a_toy_launch_are_notes() {
    let store = "out[32 * threadIdx.x] = x;";
    let summed = format!(
        "__global__ void k(float* out, float* in, int* n) {{ float x = 0;
        for (int i = 0; i < n[0]; i++) x += in[32 * i + threadIdx.x];\n{store} }}"
    );
    assert!(words(&summed, &ONE_WARP, "uncoalesced").starts_with("note"));
    for (blocks, severity) in [(1, "note"), (100_000, "warning")] {
        let source = format!(
            "__global__ void k(float* out, float x) {{ out += 1024 * blockIdx.x; \
            out[4 * threadIdx.x] = x; }}
            void run(float* out) {{ k<<<{blocks}, 32>>>(out, 1); }}"
        );
        assert!(words(&source, &[], "uncoalesced").starts_with(severity), "{blocks}");
    }
}

#[test]
fn an_exchange_is_no_sum_to_shuffle() {
    let source = "__global__ void k(int* lock, int* out) {
        out[threadIdx.x] = atomicExch(lock, threadIdx.x); }";
    let kernel = kernel_of("k.cu", source, &["--block=256", "--grid=1024"]);
    let words = said(&kernel, "atomic-contention").unwrap();
    assert!(words.starts_with("note") && !words.contains("shfl"), "{words}");
}

#[test]
fn x_and_y_are_not_swapped_where_the_rest_of_the_kernel_would_suffer() {
    let told = |row: u32, guard: &str| {
        let source = format!(
            "__global__ void k(float* out, const float* in) {{ __shared__ float s[32][{row}];
            int x = threadIdx.x, y = threadIdx.y;
            s[y][x] = in[x * 32 + y]; __syncthreads();
            if ({guard}) {{
                float sum = 0;
                _Pragma(\"nounroll\") for (int k = 0; k < 64; k++) sum += s[k & 31][x];
                out[x * 32 + y] = sum; }} }}"
        );
        words(&source, &["--block=32,32", "--grid=1"], "uncoalesced")
    };
    assert!(told(33, "true").contains("Swap x and y"), "{}", told(33, "true"));
    for told in [told(33, "y == 0"), told(32, "true")] {
        assert!(told.contains("don't swap x and y throughout"), "{told}");
    }
}

#[test]
fn four_lanes_have_nothing_to_coalesce() {
    let source = "__global__ void k(float* p) { p[threadIdx.x * 64] = 1; }";
    for (block, severity) in [("--block=4", "note"), ("--block=8", "warning")] {
        assert!(words(source, &[block, "--grid=1"], "uncoalesced").starts_with(severity));
    }
}

#[test]
fn a_split_copy_beside_a_long_loop_is_a_note() {
    let source = "__global__ void k(float4* to, const float4* from, float* p, int n) {
        to[threadIdx.x] = from[threadIdx.x];
        for (int i = 0; i < n; i++) p[i * 32 + threadIdx.x] += 1; }";
    for (n, severity) in [("--arg=n=1", "warning"), ("--arg=n=1000", "note")] {
        let told = words(source, &["--block=32", "--grid=1", "--compiler=clang", n], "split-copy");
        assert!(told.starts_with(severity), "{told}");
    }
}

#[test]
fn static_shared_memory_is_refused_where_ptxas_refuses_it() {
    for (floats, arch, is_refused) in
        [(12288, "sm_80", false), (12289, "sm_80", true), (12289, "sm_90a", false)]
    {
        // The other kernel's array takes none of this one's room.
        let source = format!(
            "__shared__ float s[{floats}], t[12000];
            __device__ __noinline__ float of_t(int i) {{ return t[i]; }}
            __global__ void k(float* p) {{
                s[threadIdx.x] = *p; __syncthreads(); *p = s[threadIdx.x * 3]; }}
            __global__ void other(float* p) {{ t[threadIdx.x] = *p; *p = of_t(threadIdx.y); }}"
        );
        let (scratch, flags) = (Scratch::new(), ["--block=32", "--kernel=k", "--arch", arch]);
        let told = said(&kernel_of("k.cu", &source, &flags), "cannot-launch");
        assert_eq!(told.is_some_and(|own| own.contains("Use 4 bytes fewer")), is_refused);
        let built = report(&scratch.file("k.cu", source), &[&flags[..], &[NVCC]].concat());
        assert_eq!(built["kernels"][0]["costs_from"] == "ptx", is_refused);
    }
}

#[test]
fn a_reduction_in_global_memory_is_told_the_same_as_one_in_shared() {
    let source = "__global__ void k(int* p, int* sum) { int t = threadIdx.x;
        for (int d = 1; d < blockDim.x; d *= 2) { int i = 2 * d * t;
            if (i < blockDim.x) p[i] += p[i + d];
            __syncthreads(); }
        if (t == 0) *sum = p[0]; }";
    let told = words(source, &["--block=256", "--grid=1"], "uncoalesced");
    assert!(told.starts_with("warning") && told.contains("`t` and `t + s`"), "{told}");
}

#[test]
fn only_an_xor_of_the_source_is_taken_for_a_swizzle() {
    for (side, stored, loaded, is_swizzled) in [
        (16, "s[y][x]", "s[t % blockDim.y][t / blockDim.y]", false),
        (32, "s[y][x ^ (y & 7)]", "s[x][y ^ (x & 7)]", true),
        (32, "s[y][MIXED(x, y)]", "s[x][MIXED(y, x)]", true),
    ] {
        let head =
            if loaded.contains("MIXED") { "#define MIXED(c, r) \\\n(c ^ (r & 7))" } else { "" };
        let source = format!(
            "{head}\n__global__ void k(float* p) {{ __shared__ float s[{side}][{side}];
            unsigned x = threadIdx.x, y = threadIdx.y, t = y * blockDim.x + x;
            {stored} = p[t]; __syncthreads();
            p[t] = {loaded}; }}"
        );
        let block = format!("--block={side},{side}");
        let told = words(&source, &[SASS, &block, "--grid=1"], "bank-conflict");
        assert_eq!(told.contains("Its swizzle"), is_swizzled, "{told}");
    }
}

#[test]
fn a_threads_share_and_a_pixels_channels_are_guessed_small() {
    let guess = |ty: &str, name: &str| {
        let source = format!(
            "__global__ void k({ty}* p, int {name}) {{ int at = threadIdx.x * {name};
            for (int c = 0; c < {name}; c++) p[at + c] += 1; }}"
        );
        let kernel = kernel_of("k.cu", &source, &[]);
        kernel["arguments"][0]["value"].as_str().unwrap().parse::<u32>().unwrap()
    };
    assert!(every(["coarseFactor", "items_per_thread"], |name| guess("float", name) <= 8));
    assert!(guess("char", "channels") <= 4);
    assert!(guess("float", "channels") > 4);
}

#[test]
fn a_misaligned_atomic_is_not_told_to_be_narrower() {
    let source = "__global__ void k(char* p) { atomicOr((unsigned*)(p + threadIdx.x), 1); }";
    let told = words(source, &ONE_WARP, "misaligned-address");
    assert!(told.contains("shift the value") && !told.contains("narrower"), "{told}");
}

#[test]
fn a_race_within_one_turn_says_why_its_iterations_differ() {
    // The first warp sits out the first turn, and in the second reads what the other writes.
    let source = "__global__ void k(int* p) { __shared__ int s[128]; int t = threadIdx.x;
        s[t] = p[t]; s[t + 64] = 1; __syncthreads();
        for (int d = 64; d >= 32; d /= 2) { if (d == 32 || t >= 32) s[t] += s[t + d];
            __syncthreads(); }
        p[t] = s[t]; }";
    let told = words(source, &["--block=64", "--grid=1"], "shared-race");
    assert!(told.contains("counts only the iterations in which it gets there"), "{told}");
}
