//! Costs that are true, and still no reason to change the code.

use std::process::Command;

use crate::support::*;
use crate::worth::{ONE_WARP, words};

#[test]
fn waste_that_dram_hides_at_full_size_is_a_warning_only_in_tuning() {
    // A warp reads and writes 128 bytes, which is 25 cycles of an SM's share of an A100's DRAM.
    // A conflict of 8 ways adds 7 cycles of L1, and one of 32 ways adds 31.
    let told = |ways: u32, flags: &[&str]| {
        let source = format!(
            "__global__ __launch_bounds__(256) void k(float* out, const float* in) {{
            __shared__ float s[8192]; int t = threadIdx.x, i = blockIdx.x * 256 + t;
            s[t] = in[i]; __syncthreads(); out[i] = s[t * {ways}]; }}"
        );
        words(&source, flags, "bank-conflict")
    };
    assert!(told(8, &[]).starts_with("note"), "{}", told(8, &[]));
    assert!(told(8, &[]).contains("DRAM once the grid fills the GPU"));
    assert!(told(8, &["--block=256"]).starts_with("warning"));
    assert!(told(32, &[]).starts_with("warning"), "{}", told(32, &[]));
}

#[test]
fn a_library_answers_for_its_own_lines_and_the_user_for_a_functor() {
    let scratch = Scratch::new();
    scratch.file(
        "library.cuh",
        "namespace cub { template <class F> __global__ void each(float* p, float* q, F f) {
            p[32 * threadIdx.x] = 1;
            f(q); } }",
    );
    let source = "#include \"library.cuh\"
        struct Own { __device__ void operator()(float* q) { q[16 * threadIdx.x] = 2; } };
        template __global__ void cub::each(float*, float*, Own);";
    let all = report(&scratch.file("k.cu", source), &ONE_WARP);
    let severity_of = |buffer: &str| {
        let mut findings = items(&all["kernels"][0]["findings"]).iter();
        let found = findings.find(|own| own["message"].as_str().unwrap().contains(buffer));
        found.unwrap()["severity"].clone()
    };
    assert_eq!([severity_of("`p`"), severity_of("`q`")], ["note", "warning"]);
}

#[test]
fn the_state_of_a_generator_is_not_the_users_to_lay_out() {
    for (ty, severity, fix) in
        [("curandStateOwn", "note", "local variable"), ("Body", "warning", "struct of arrays")]
    {
        let source = format!(
            "struct {ty} {{ int word, rest[11]; }};
            __global__ void k({ty}* all) {{ all[threadIdx.x].word = 1; }}"
        );
        let told = words(&source, &ONE_WARP, "uncoalesced");
        assert!(told.starts_with(severity) && told.contains(fix), "{told}");
    }
}

#[test]
fn the_remainder_of_a_wide_loop_is_a_note_where_a_guess_skips_the_loop() {
    let source = "__global__ void k(float* p, int offset) { int i = 4 * threadIdx.x;
        for (; i < offset; i += 128) *(float4*)(p + i) = make_float4(1, 2, 3, i);
        if (offset == 0) p[2 * i] = 5; }";
    let told = words(source, &ONE_WARP, "uncoalesced");
    assert!(told.starts_with("note"), "{told}");
    let given = words(source, &["--block=32", "--grid=1", "--arg=offset=0"], "uncoalesced");
    assert!(given.starts_with("warning"), "{given}");
}

#[test]
fn a_layout_that_was_tried_and_is_slower_is_a_note_to_report_and_check_alike() {
    let source = "__global__ void k(float* p) { __shared__ float s[256]; int t = threadIdx.x;
        s[t] = p[t]; __syncthreads();
        for (int d = 1; d < blockDim.x; d *= 2) { int i = 2 * d * (t + 1) - 1;
            if (i < blockDim.x) s[i] += s[i - d];
            __syncthreads(); s[(t + d) % 256] *= 2; __syncthreads(); }
        p[t] = s[t]; }";
    let (scratch, flags) = (Scratch::new(), [SASS, "--block=256", "--grid=1"]);
    let told = words(source, &flags, "bank-conflict");
    assert!(told.starts_with("note") && told.contains("raises the floor"), "{told}");
    let checked = text(&mut ptxwatch("check", &scratch.file("k.cu", source), &flags));
    assert!(checked.contains("0 warnings"), "{checked}");
}

#[test]
fn bytes_are_called_unused_only_if_nothing_takes_them() {
    let source = |turns: u32| {
        format!(
            "__global__ void k(float* out, const float* in, int turns) {{ float sum = 0;
            int t = threadIdx.x;
            if (t < 16) {{
                _Pragma(\"nounroll\") for (int i = 0; i < turns; i++) sum += in[2 * t + i];
                out[t] = sum; }} }}
            void run(float* p) {{ k<<<1, 256>>>(p, p, {turns}); }}"
        )
    };
    let told = |turns: u32, flags: &[&str]| words(&source(turns), flags, "uncoalesced");
    let tuned = ["--block=256"];
    assert!(told(1, &tuned).contains("Only 4 of every 8 bytes"), "{}", told(1, &tuned));
    assert!(!told(2, &tuned).contains("Only 4") && told(2, &tuned).starts_with("warning"));
    assert!(told(2, &[]).starts_with("note") && told(2, &[]).contains("use the rest"));
}

/// With nvcc installed, and no compiler asked for.
fn unasked(source: &str, id: &str) -> String {
    let scratch = Scratch::new();
    let mut command = Command::new(BINARY);
    command.envs(environment(true)).args(["report", "--format=json"]).args(ONE_WARP);
    said(&json(command.arg(scratch.file("k.cu", source)))["kernels"][0], id).unwrap()
}

#[test]
fn an_array_that_only_clang_leaves_in_memory_is_a_note_whether_or_not_nvcc_takes_the_file() {
    let source = |head: &str| {
        format!(
            "{head}\n__global__ void k(float* p) {{ float sums[length()] = {{}};\n\
            #ifdef __clang__\n#pragma nounroll\n#endif\n\
            for (int i = 0; i < length(); i++) sums[i] += p[32 * i + threadIdx.x];\n\
            for (int i = 0; i < length(); i++) p[32 * i + threadIdx.x] = sums[length() - 1 - i]; }}"
        )
    };
    // nvcc calls a constexpr function of the host only if it is told to.
    let taken = unasked(&source("constexpr int length() { return 8; }"), "local-memory");
    assert!(taken.starts_with("note") && taken.contains("nvcc's doesn't"), "{taken}");
    let head = "#ifdef __clang__\nconstexpr int length() { return 8; }\n#endif";
    let refused = unasked(&source(head), "local-memory");
    assert!(refused.starts_with("note") && refused.contains("could not be had"), "{refused}");
}

#[test]
fn a_tile_of_sums_is_sent_to_registers() {
    let source = "__global__ void k(float* p) { float sums[128];\n#pragma nounroll
        for (int i = 0; i < 128; i++) sums[i] = p[32 * i + threadIdx.x];\n#pragma nounroll
        for (int i = 0; i < 128; i++) p[32 * i + threadIdx.x] = sums[127 - i]; }";
    let told = words(source, &ONE_WARP, "local-memory");
    assert!(told.contains("unroll them all whole") && !told.contains("too large"), "{told}");
}

#[test]
fn the_order_that_mma_leaves_is_not_blamed_on_the_block() {
    let source = r#"__global__ void k(unsigned* p) { unsigned t = threadIdx.x, a = t, b = 0;
        asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%2}, {%2}, {%0,%1};"
            : "+r"(a), "+r"(b) : "r"(t));
        p[t / 4 * 256 + t % 4] = a + b; }"#;
    let told = words(source, &ONE_WARP, "uncoalesced");
    assert!(told.starts_with("note") && told.contains("four lanes to a row"), "{told}");
}

#[test]
fn a_flag_is_not_told_to_be_summed() {
    let source = "__global__ void k(int* flag, const float* p, int n) {
        for (int i = 0; i < n; i++) if (p[32 * i + threadIdx.x] > 0) *flag = 1; }";
    let told = words(source, &["--block=32", "--grid=1", "--arg=n=64"], "repeated-access");
    assert!(told.starts_with("note") && told.contains("must store nothing then"), "{told}");
}

#[test]
fn a_sum_under_a_mask_is_no_flag() {
    let source = "__global__ void k(float* y, const float* a, const int* on, int n) {
        int t = threadIdx.x; if (on[t]) for (int j = 0; j < n; j++) y[t] += a[32 * j + t]; }";
    let told = words(source, &["--block=32", "--grid=1", "--arg=n=64"], "repeated-access");
    assert!(told.starts_with("warning"), "{told}");
}

#[test]
fn one_generic_access_is_a_warning_only_in_tuning() {
    let source = "__global__ void k(float** rows) { rows[0][threadIdx.x] = 1; }";
    assert!(words(source, &[], "generic-address").starts_with("note"));
    assert!(words(source, &ONE_WARP, "generic-address").starts_with("warning"));
}
