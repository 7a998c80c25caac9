//! Which pass changed an access, where two compilers part, and the smallest file with a finding.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;
use crate::terminal::Terminal;

const BODY: &str = "struct alignas(16) Body { float x, y, z, mass; };
__global__ void weigh(float* __restrict__ out, const Body* __restrict__ in) {
    float near[4];
    for (int j = 0; j < 4; j++) near[j] = out[threadIdx.x + 64 * (j + 1)];
    const Body& own = in[threadIdx.x];
    out[threadIdx.x] = own.x * near[0] + own.y * near[1] + own.z * near[2] + own.mass * near[3];
}
__device__ __noinline__ float far(const float* p) { return p[threadIdx.x]; }
__global__ void sum(float* out, float* in, int n) {
    for (int j = 0; j < n; j++) out[threadIdx.x] += in[0] * far(in + j);
}
";

fn passes(file: &Path, flags: &[&str]) -> Value {
    crate::support::json(&mut ptxwatch("passes --format=json", file, flags))
}

/// The entries of all kernels whose message has these words.
fn saying(passes: &Value, words: &str) -> Vec<Value> {
    let all = items(&passes["kernels"]).iter().flat_map(|own| items(&own["passes"]));
    all.filter(|own| own["message"].as_str().unwrap().contains(words)).cloned().collect()
}

#[track_caller]
fn assert_names(passes: &Value, words: &str, name: &str, changed: &[&str]) {
    let is_it = |own: Value| own["name"] == name && own["changed"] == json!(changed);
    assert!(every(saying(passes, words), is_it), "{words}: {passes:#}");
}

#[test]
fn the_samples_changes_are_put_down_to_their_passes() {
    let copy = project("samples/copy.ll");
    let stock = passes(&copy, &["--stock"]);
    let split = "1 copy of 32 bytes became 4 loads and 4 stores of 8";
    assert_names(&stock, split, "nvptx-isel", &["width", "count"]);
    assert_eq!(saying(&stock, split)[0]["source"]["line"], 17);
    assert_names(&stock, "became global (from generic)", "infer-address-spaces", &["space"]);
    let wide = "became 2 loads and 2 stores of 16";
    assert_names(&passes(&copy, &[]), wide, "ptxwatch-copy-vectorizer", &["width", "count"]);

    let lights = project("samples/lights.cu");
    let nvidia = passes(&lights, &[]);
    let merged = "4 loads of 4 bytes became 1 of 16";
    assert_names(&nvidia, merged, "load-store-vectorizer", &["width", "count"]);
    assert_names(&nvidia, "in the local `near` were removed", "sroa", &["count"]);
    // The unroller prints no module of its own, so the pass after it must not get the blame.
    assert_names(&nvidia, "1 store of 4 bytes became 4", "loop-unroll-full", &["count"]);
    let amd = passes(&lights, &["--arch=gfx942", "--kernel=tint"]);
    assert_names(&amd, "1 load of 12 bytes became 1 of 16", "amdgpu-isel", &["width"]);
}

#[test]
fn a_kernels_own_arguments_and_a_calls_results_are_no_accesses() {
    let scratch = Scratch::new();
    for arch in ["--arch=sm_80", "--arch=gfx942"] {
        let all = passes(&scratch.file("k.cu", BODY), &[arch]);
        assert_eq!(saying(&all, " added"), [] as [Value; 0], "{arch}");
        let remarks = all["kernels"][1]["remarks"].to_string();
        assert!(remarks.contains("`far` not inlined into `sum`"), "{remarks}");
        assert!(remarks.contains("loop-invariant address") && remarks.contains(r#""line":10"#));
        assert_eq!(all["kernels"][0]["remarks"], json!([]));
    }
}

#[test]
fn the_ir_after_a_pass_is_a_module_with_its_change_and_the_ir_before_has_none() {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", BODY);
    let all = passes(&file, &["--all", "--kernel=weigh"]);
    let mut numbers =
        Vec::from_iter(items(&all["kernels"][0]["passes"]).iter().map(|own| own["number"].clone()));
    numbers.dedup();
    let after = |number: &Value| emit("ir", &file, &[&format!("--after={number}")]);
    for (words, code, is_new) in
        [("1 of 16", "load <4 x float>", true), ("`near` were", "alloca [4", false)]
    {
        let nth = numbers.iter().position(|own| *own == saying(&all, words)[0]["number"]).unwrap();
        let [old, new] = [nth - 1, nth].map(|own| after(&numbers[own]));
        assert_eq!([old.contains(code), new.contains(code)], [!is_new, is_new], "{new}");
        output(
            Command::new("llc-22").args(["-mcpu=sm_80", "-o", "-"]).arg(scratch.file("k.ll", new)),
        );
    }
    assert!(after(numbers.last().unwrap()).contains("ST_i32"));
    assert!(refusal(&mut ptxwatch("emit ir", &file, &["--after=9999"])).contains("no pass has"));
    assert!(refusal(&mut ptxwatch("passes", &file, &[NVCC])).contains("ready made"));
}

#[test]
fn an_access_that_is_expanded_is_not_said_to_be_removed() {
    let scratch = Scratch::new();
    let source = "struct Row { float at[8]; int last; };
        __global__ void small(unsigned char* p, int* sum) {
            __atomic_fetch_add(p + threadIdx.x, 1, __ATOMIC_RELAXED); atomicAdd(sum, 1); }
        __global__ void clear(char* p, long n) { __builtin_memset(p, 0, n); }
        __global__ void pick(float* p, Row row) {
            p[threadIdx.x] = row.at[threadIdx.x % 8] + row.last; }";
    for flag in [SASS, "--arch=gfx942"] {
        let all = passes(&scratch.file("k.cu", source), &[flag]);
        let is_late = |own: &Value| own["phase"] != "optimizer";
        for words in [" removed", " added", "became generic"] {
            assert!(!saying(&all, words).iter().any(is_late), "{words}: {all:#}");
        }
        assert_eq!(saying(&all, "1 fill of unknown length became 1 store").len(), 1, "{all:#}");
    }
}

#[test]
fn a_reduced_test_checks_the_functions_that_the_kernel_calls() {
    let scratch = Scratch::new();
    let flags = ["--finding=generic-address", "--kernel=sum"];
    let reduced = text(&mut ptxwatch("reduce", &scratch.file("k.cu", BODY), &flags));
    assert!(reduced.contains("; CHECK-LABEL: _Z3farPKf(\n; CHECK: ld.b32"), "{reduced}");
    assert_is_a_test(&reduced, "generic-address");
}

#[test]
fn ptxas_comes_last() {
    let scratch = Scratch::new();
    let source = "__global__ void k(float* out, int n) { __shared__ float row[128];
        row[threadIdx.x] = n; __syncthreads(); float* own = row + threadIdx.x % 32 * 4;
        out[threadIdx.x] = own[0] * own[1] + own[2] * own[3]; }";
    let file = scratch.file("k.cu", source);
    let sass = emit("sass", &file, &[]);
    assert!(emit("asm", &file, &[]).matches("ld.shared").count() == 4 && sass.contains("LDS.128"));
    let merged = "4 loads of 4 bytes became 1 of 16";
    assert_names(&passes(&file, &[SASS]), merged, "ptxas", &["width", "count"]);
}

#[test]
fn two_builds_part_at_the_pass_that_only_one_of_them_runs() {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", BODY);
    let parting = |flag: &str| {
        let flags = ["--kernel=weigh", "--passes=always-inline,function(sroa,loop-rotate)", flag];
        passes(&file, &flags)["kernels"][0]["parting"].take()
    };
    let unrolled = parting("--versus-passes=always-inline,function(sroa,loop-rotate,loop-unroll)");
    assert_eq!(unrolled["theirs"], "loop-unroll");
    assert!(
        unrolled["message"].as_str().unwrap().starts_with("The accesses part at loop-unroll."),
        "{unrolled}"
    );
    assert_eq!(parting("--versus-llvm=libLLVM.so.22.1")["ours"], Value::Null);

    let flags = ["--stock", "--versus-llvm=libLLVM.so.19.1"];
    let same = passes(&project("samples/copy.ll"), &flags)["kernels"][0]["parting"].to_string();
    assert!(same.contains("end the same"), "{same}");
}

#[test]
fn the_pass_view_keeps_the_access_and_follows_saves() {
    let scratch = Scratch::new();
    let file = scratch.file("k.ll", sample("copy.ll"));
    let mut terminal = Terminal::watch(&file, (160, 40), &["--stock"]);
    terminal.wait_for("block 256");
    terminal.press("D");
    let screen = terminal.wait_for("became 4 loads and 4 stores of 8");
    assert!(screen.contains("● nvptx-isel") && screen.contains("▌    ST_i64"), "{screen}");
    terminal.press("\x1b[Z");
    let screen = terminal.wait_for("╭ infer-address-spaces");
    assert!(
        screen.contains("▌-   call void @llvm.memcpy.p0.p0")
            && screen.contains("▌+   call void @llvm.memcpy.p1.p1"),
        "{screen}"
    );
    scratch.file("k.ll", sample("copy.ll").replace("align 32", "align 4"));
    assert!(
        terminal.wait_for("became 8 loads and 8 stores of 4").contains("╭ infer-address-spaces")
    );
}

#[test]
fn a_temporary_at_the_same_place_is_no_part_of_a_history() {
    let scratch = Scratch::new();
    let source = "struct Pair { float at[2]; };
        __device__ Pair fetch(const float* p) { Pair own; asm(\"ld.global.v2.f32 {%0, %1}, [%2];\"
            : \"=f\"(own.at[0]), \"=f\"(own.at[1]) : \"l\"(p)); return own; }
        __global__ void k(float* p) { Pair own = fetch(p + 64 * threadIdx.x); float sum = 0;
            for (int j = 0; j < 2; j++) sum += own.at[j];
            p[threadIdx.x] = sum; }";
    let mut terminal = Terminal::watch(&scratch.file("k.cu", source), (160, 40), &["--block=32"]);
    terminal.wait_for("block 32");
    terminal.press("D");
    assert!(terminal.wait_for("History of ld.global.v2").contains("No pass changed it"));
    terminal.press("n");
    assert!(terminal.wait_for("History of st.global").contains("became global"));
}

#[test]
fn the_diff_takes_other_passes_as_a_side_and_a_rebuilt_library_is_loaded_again() {
    let scratch = Scratch::new();
    let installed =
        |major: u32| format!("/usr/lib/{}-linux-gnu/libLLVM.so.{major}.1", std::env::consts::ARCH);
    let (library, draft) = (scratch.path("libLLVM.so"), scratch.path("draft.so"));
    std::fs::copy(installed(19), &library).unwrap();
    let source = sample("copy.ll").replace(
        "  ret void",
        "  store i32 1, ptr %dst\n  store volatile i32 0, ptr %src\n  ret void",
    );
    let source = source.replace(
        "  %block = ",
        "  %spare = alloca [2 x i32]\n  store i32 0, ptr %spare\n  %block = ",
    );
    let flags = ["--stock", "--versus-passes=dse", &format!("--versus-llvm={}", library.display())];
    let mut terminal = Terminal::watch(&scratch.file("k.ll", source), (160, 40), &flags);
    terminal.wait_until("both builds", |own| own.contains("block 256") && own.contains("d diff"));
    terminal.press("d");
    terminal.wait_for("the other build · LLVM 19");
    std::fs::copy(installed(22), &draft).unwrap();
    std::fs::rename(draft, library).unwrap();
    terminal.wait_until("the new library", |own| {
        own.contains("the other build · LLVM 22") && own.contains("The accesses ")
    });
}

fn large_module() -> String {
    crate::long_kernel::around(&sample("copy.ll"))
}

/// Runs a reduced file's own `RUN` line, and checks that it still has the finding.
#[track_caller]
fn assert_is_a_test(reduced: &str, id: &str) {
    let scratch = Scratch::new();
    let file = scratch.file("reduced.ll", reduced);
    let run = reduced.lines().next().unwrap().strip_prefix("; RUN: ").unwrap();
    let run = run
        .replace("llc", "llc-22")
        .replace("FileCheck", "FileCheck-22")
        .replace("%s", "reduced.ll");
    output(Command::new("sh").args(["-c", &run]).current_dir(scratch.path("")));
    let report = report(&file, &["--stock"]);
    assert_eq!(
        [id, "out-of-bounds"].map(|own| kernels_with(&report, own).len()),
        [1, 0],
        "{reduced}"
    );
}

#[test]
fn a_thousand_lines_reduce_to_the_copy() {
    let scratch = Scratch::new();
    assert!(large_module().lines().count() > 1000);
    let file = scratch.file("k.ll", large_module());
    let reduced = text(&mut ptxwatch("reduce", &file, &["--finding=split-copy"]));
    assert!(reduced.lines().count() < 25 && reduced.contains("@llvm.memcpy"), "{reduced}");
    assert_eq!(reduced.matches("; CHECK: ld.global.b64").count(), 4);
    assert_is_a_test(&reduced, "split-copy");
    let told = refusal(&mut ptxwatch("reduce", &file, &["--finding=cas-loop"]));
    assert!(told.contains("the file has") && told.contains("split-copy"), "{told}");
}

#[test]
fn source_reduces_for_both_vendors() {
    for arch in ["--arch=sm_80", "--arch=gfx942"] {
        let file = project("samples/transpose.cu");
        let reduced = text(&mut ptxwatch("reduce", &file, &["--finding=bank-conflict", arch]));
        assert!(
            reduced.lines().count() < 25 && reduced.matches("define ").count() == 1,
            "{reduced}"
        );
        assert_is_a_test(&reduced, "bank-conflict");
    }
}

#[test]
fn an_interrupted_reduction_prints_the_best_so_far() {
    let scratch = Scratch::new();
    let mut command =
        ptxwatch("reduce", &scratch.file("k.ll", large_module()), &["--finding=split-copy"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.next().unwrap().contains("Ctrl-C"));
    signal(child.id(), Signal::INT);
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && said.next().unwrap().starts_with("Stopped at"));
    assert_is_a_test(&String::from_utf8(ended.stdout).unwrap(), "split-copy");
}

#[test]
fn the_markdown_reports_code_compiles() {
    let scratch = Scratch::new();
    let report = text(&mut ptxwatch("report --format=markdown", &scratch.file("k.cu", BODY), &[]));
    let blocks = |language: &str| {
        let all = report
            .split(&format!("```{language}\n"))
            .skip(1)
            .map(|own| own.split("```").next().unwrap().to_owned())
            .collect::<Vec<_>>();
        assert!(!all.is_empty(), "{report}");
        all
    };
    assert_eq!(blocks("cpp"), [BODY]);
    for ir in blocks("llvm") {
        let ptx = text(
            Command::new("llc-22").args(["-mcpu=sm_80", "-o", "-"]).arg(scratch.file("k.ll", ir)),
        );
        assert_eq!(ptx.matches(".entry").count(), 1);
    }
    for ptx in blocks("asm") {
        assert_eq!(ptx.matches(".entry").count(), 1);
        scratch.assemble(&ptx, "sm_80");
    }
}

#[test]
fn ir_of_a_newer_llvm_is_said_to_be_that() {
    let scratch = Scratch::new();
    let told =
        |module: String| refusal(&mut ptxwatch("report", &scratch.file("k.ll", module), &[]));
    let newer = told(sample("copy.ll") + "attributes #0 = { denormal_fpenv(preservesign) }\n");
    assert!(newer.contains("23 or later") && newer.contains("install libllvm23"), "{newer}");
    assert!(!told(sample("copy.ll").replace("mul i32", "mull i32")).contains("newer"));
}
