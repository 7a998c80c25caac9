//! Costs that are true, and still no reason to change the code.

use crate::support::*;

fn words(source: &str, flags: &[&str], id: &str) -> String {
    said(&kernel_of("k.cu", source, flags), id).unwrap_or_else(|| panic!("no {id} in {source}"))
}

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
    let all = report(&scratch.file("k.cu", source), &["--block=32", "--grid=1"]);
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
        let told = words(&source, &["--block=32", "--grid=1"], "uncoalesced");
        assert!(told.starts_with(severity) && told.contains(fix), "{told}");
    }
}

#[test]
fn the_remainder_of_a_wide_loop_is_a_note_where_a_guess_skips_the_loop() {
    let source = "__global__ void k(float* p, int offset) { int i = 4 * threadIdx.x;
        for (; i < offset; i += 128) *(float4*)(p + i) = make_float4(1, 2, 3, i);
        if (offset == 0) p[2 * i] = 5; }";
    let told = words(source, &["--block=32", "--grid=1"], "uncoalesced");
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
