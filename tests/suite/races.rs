//! `shared-race`: each that is certain, and no other.

use crate::support::*;

#[test]
fn only_the_certain_races_are_raised() {
    let (file, scratch) = (project("tests/blocks/races.cu"), Scratch::new());
    let cubin = scratch.assemble(&emit("ptx", &file, &[NVCC]), "sm_80");
    let of_cubin = report(&cubin, &["--block=128", "--grid=2", "--arg=2=4"]);
    for (nth, report) in
        BUILDS.iter().map(|flags| report(&file, flags)).chain([of_cubin]).enumerate()
    {
        let mut racy = Vec::from_iter(items(&report["kernels"]).iter().map(bare_name));
        racy.retain(|name| name.starts_with("racy"));
        assert_eq!(racy.len(), 7);
        assert_eq!(kernels_with(&report, "shared-race"), racy, "build {nth}");
        assert_eq!(kernels_with(&report, "out-of-bounds"), [""; 0], "build {nth}");
    }
}

#[test]
fn a_race_names_both_lines_and_both_threads_and_fails_the_check() {
    let source = "__global__ void k(float* out, const float* in) {
        __shared__ float tile[4][8];
        if (threadIdx.y == 1 && threadIdx.x == 5) tile[2][3] = in[0];
        if (threadIdx.y == 0 && threadIdx.x == 9) out[0] = *(volatile float*)&tile[2][3]; }";
    let file = Scratch::new();
    let file = file.file("k.cu", source);
    let launch = ["--block=32,2", "--grid=1"];
    let words = said(&report(&file, &launch)["kernels"][0], "shared-race").unwrap();
    let expected = "warning: In block (0,0,0), thread (5,1,0) writes `tile[2][3]` at line 3, \
        and thread (9,0,0) reads it at line 4.";
    assert!(words.starts_with(expected), "{words}");
    assert_eq!(ptxwatch("check", &file, &launch).output().unwrap().status.code(), Some(1));
    output(ptxwatch("check", &file, &launch).arg("--allow=shared-race"));
}

#[test]
fn a_report_says_what_was_not_checked() {
    let file = project("tests/blocks/races.cu");
    let of = |flags: &[&str]| text(&mut ptxwatch("report", &file, flags));
    assert!(of(&["--kernel=within_a_warp"]).contains("races and bounds checked in 2 blocks\n"));
    assert!(
        of(&["--kernel=under_a_guess"])
            .contains("not where they rest on unknown data or on a guess (guessed)")
    );
    assert!(of(&["--kernel=under_a_guess", "--arg=guessed=2"]).contains("shared-race"));

    let scratch = Scratch::new();
    let unlaunched = scratch.file("k.cu", sample("race.cu").replace("--block 128 ", ""));
    let said = text(&mut ptxwatch("report", &unlaunched, &[]));
    assert!(
        said.contains("not checked; the block is a guess") && !said.contains("shared-race"),
        "{said}"
    );
}

#[test]
fn one_block_stands_for_all_only_if_its_index_reaches_nothing_but_global_addresses() {
    let of = |index: &str, flags: &[&str]| {
        let source = format!(
            "__global__ void k(int* out, const int* in) {{
            __shared__ int s[64], turn[64];
            int t = threadIdx.x, odd = blockIdx.x == 2777;
            turn[63 - t] = odd;
            s[t] = in[blockIdx.x * 64 + t];
            __syncthreads();
            {index}
            out[blockIdx.x * 64 + t] = s[at]; }}"
        );
        let scratch = Scratch::new();
        let mut report = ptxwatch("report", &scratch.file("k.cu", source), flags);
        text(report.args(["--block=64", "--grid=4096", "--costs=ptx"]))
    };
    assert!(of("int at = 63 - t;", &[]).contains("races and bounds checked in 4,096 blocks"));
    for (index, fault) in [
        ("int at = t + odd;", "out-of-bounds"),
        ("int at = t + turn[t];", "out-of-bounds"),
        ("int at = 63 - t; if (odd) s[t] = t;", "shared-race"),
    ] {
        assert!(of(index, &[]).contains(" of 4,096 blocks"), "{index}");
        let said = of(index, &["--all-warps"]);
        assert!(said.contains(fault) && said.contains("(2777,0,0)"), "{index}: {said}");
    }
}

#[test]
fn the_sample_is_mended_and_broken_as_it_says() {
    let mended = sample("race.cu").replace("= false", "= true");
    let found = |source: &str, id: &str| said(&kernel_of("k.cu", source, &[]), id);
    assert!(found(&sample("race.cu"), "shared-race").unwrap().contains("line 13 in iteration 1"));
    assert_eq!([found(&mended, "shared-race"), found(&mended, "out-of-bounds")], [None, None]);
    let wider = found(&mended.replace("RADIUS = 1", "RADIUS = 2"), "out-of-bounds").unwrap();
    assert!(wider.contains("Thread (126,0,0) of block (0,0,0) reads `tile[130]`"), "{wider}");
}

#[test]
fn a_barrier_for_some_warps_hands_on_what_they_polled_and_nothing_of_the_others() {
    let race = |third: &str, first: &str| {
        let source = format!(
            r#"__global__ void k(int* out, const int* in) {{
            __shared__ int s[32]; __shared__ volatile int flag;
            int t = threadIdx.x;
            if (t == 0) flag = 0;
            __syncthreads();
            if (t >= 64) {{ s[t - 64] = in[t]; {third} return; }}
            if (t < 32) {{ {first} }}
            asm volatile("bar.sync 1, 64;" ::: "memory");
            if (t >= 32) out[t] = s[t - 32]; }}"#
        );
        said(&kernel_of("k.cu", &source, &["--block=96", "--grid=1"]), "shared-race")
    };
    assert_eq!(race("__threadfence_block(); if (t == 64) flag = 1;", "while (!flag) {}"), None);
    assert!(race("", "").is_some());
}
