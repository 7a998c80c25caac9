//! The SASS that ptxas makes of a build: its costs, its findings, and what became of the PTX.

use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::*;
use crate::terminal::Terminal;

/// nvcc leaves the loop over `k` to ptxas. Two rows of `left` are in one bank, word by word.
const PRODUCT: &str = "// ptxwatch: --block 256 --grid 1
__global__ void product(const float* a, const float* b, float4* c) {
    __shared__ float left[64][32], right[32][64];
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
    for (int i = threadIdx.x; i < 2048; i += 256) {
        left[i / 32][i % 32] = a[i];
        right[i / 64][i % 64] = b[i];
    }
    __syncthreads();
    float sum[4][4] = {};
    for (int k = 0; k < 32; k++)
        for (int r = 0; r < 4; r++)
            for (int s = 0; s < 4; s++) sum[r][s] += left[4 * y + r][k] * right[k][4 * x + s];
    for (int r = 0; r < 4; r++)
        c[(4 * y + r) * 16 + x] = make_float4(sum[r][0], sum[r][1], sum[r][2], sum[r][3]);
}
";

/// Each access says what ptxas makes of it.
const FATES: &str = ".version 8.0
.target sm_80
.address_size 64
// ptxwatch: --block 32 --grid 1
.const .align 4 .b8 table[16];
.shared .align 16 .b8 tile[512];
.visible .entry k(.param .u64 in) {
.local .align 4 .b8 slot[4];
.reg .b32 t, s, v<7>; .reg .b64 p, near, far;
ld.param.u64 p, [in]; mov.u32 t, %tid.x; mov.u32 s, tile;
mad.wide.u32 near, t, 4, p; mad.wide.u32 far, t, 128, p; mad.lo.u32 s, t, 8, s;
ld.global.u32 v0, [near]; // kept
ld.global.u32 v1, [far]; // dropped
ld.global.u32 v2, [near]; // merged
ld.shared.u32 v3, [s]; // kept
ld.shared.u32 v4, [s+4]; // merged
ld.const.u32 v5, [table+4]; // folded
st.local.u32 [slot], v0; // dropped
ld.local.u32 v6, [slot]; // dropped
mad.lo.u32 v6, v6, v2, v3; mad.lo.u32 v6, v6, v4, v5;
st.global.u32 [near], v6; // kept
ret;
}
";

fn printed(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap()
}

#[test]
fn a_conflict_that_unrolling_removes_is_no_finding_in_sass_and_a_note_in_ptx() {
    let kernel = kernel_of("k.cu", PRODUCT, &[NVCC]);
    // Each of 8 warps reads 32 paired pieces of `left` at 2, and 32 of `right` at 4.
    assert_eq!(exact(&kernel["machine"], "shared load"), 8.0 * 32.0 * (2.0 + 4.0));
    assert_eq!((&kernel["costs_from"], said(&kernel, "bank-conflict")), (&"sass".into(), None));

    let in_ptx = kernel_of("k.cu", PRODUCT, &[NVCC, "--costs=ptx"]);
    assert!(in_ptx["costs_from"] == "ptx" && in_ptx["machine"].is_null());
    // There `left` is read two words at a time, 64 times at 2.
    for own in [&kernel, &in_ptx] {
        assert_eq!(exact(own, "shared load"), 8.0 * (64.0 * 2.0 + 32.0 * 4.0));
    }
    let note = said(&in_ptx, "bank-conflict").unwrap();
    assert!(note.starts_with("note") && note.contains("may unroll"), "{note}");
}

#[test]
fn a_conflict_that_unrolling_keeps_is_a_warning_in_both() {
    let source = "__global__ void k(float* out, int n) { __shared__ float tile[32][32];
        tile[threadIdx.y][threadIdx.x] = out[0]; __syncthreads(); float sum = 0;
        for (int i = 0; i < n; i++) sum += tile[threadIdx.x][i];
        out[threadIdx.x] = sum; }";
    for costs in [SASS, "--costs=ptx"] {
        let kernel = kernel_of("k.cu", source, &[costs, "--block=32", "--grid=1", "--arg=n=32"]);
        let warning = said(&kernel, "bank-conflict").unwrap();
        assert!(warning.starts_with("warning") && warning.contains("`tile`"), "{warning}");
    }
}

#[test]
fn a_conflict_is_found_by_the_banks_and_not_by_nsights_ideal() {
    let kernel = |body: &str| {
        let source = format!(
            "__global__ void k(float4* out) {{ __shared__ float4 s[512]; int t = threadIdx.x;
             s[t] = out[t]; __syncthreads(); {body} }}"
        );
        kernel_of("k.cu", &source, &[SASS, "--block=32", "--grid=1"])
    };
    let figures = |kernel: &Value| {
        let row = rows(&kernel["machine"], "shared load")[0];
        (number(&row["cost"]["high"]), number(&row["ideal"]))
    };
    // Each half of the warp pairs up on two rows of one bank: 2 × 2, and 512 bytes would fill 4.
    let paired = kernel("float4 v = s[t / 8 * 8]; out[t] = make_float4(v.w, v.z, v.y, v.x);");
    assert_eq!(figures(&paired), (4.0, 4.0));
    assert!(said(&paired, "bank-conflict").unwrap().contains("4 wavefronts where 2 would do"));
    // Two lanes in each quarter take a wavefront for each, though their 128 bytes would fill one.
    let sparse = kernel(
        "if (t % 8 < 2 || t == 2) { float4 v = s[t]; out[t] = make_float4(v.w, v.z, v.y, v.x); }",
    );
    assert_eq!(figures(&sparse), (4.0, 2.0));
    assert_eq!(said(&sparse, "bank-conflict"), None);
}

#[test]
fn wmma_is_counted_as_measured_and_gets_only_advice_that_it_can_take() {
    let source = "#include <mma.h>
        using namespace nvcuda::wmma;
        __global__ void k(const half* in, float* out) {
            __shared__ float tile[16][32];
            fragment<matrix_a, 16, 16, 16, half, row_major> a;
            fragment<accumulator, 16, 16, 16, float> sum;
            load_matrix_sync(a, in, 1024);
            for (int i = 0; i < 8; i++) sum.x[i] = a.x[i];
            store_matrix_sync(out, sum, 1024, mem_row_major);
            store_matrix_sync(&tile[0][0], sum, 32, mem_row_major);
            __syncthreads();
            out[threadIdx.x] = tile[0][threadIdx.x];
        }";
    let kernel = kernel_of("k.cu", source, &[NVCC, "--arch=sm_75", "--block=32", "--grid=1"]);
    // A Turing GPU measured 32 sectors for the load and for the store. The last line adds 4.
    let costs = ["global load", "global store"].map(|kind| exact(&kernel["machine"], kind));
    assert_eq!(costs, [32.0, 32.0 + 4.0]);
    for id in ["uncoalesced", "bank-conflict"] {
        assert!(said(&kernel, id).unwrap().contains("`wmma` chooses"), "{id}");
    }
}

#[test]
fn each_access_of_the_ptx_says_what_became_of_it() {
    for arch in ["--arch=sm_80", "--arch=sm_90"] {
        let kernel = kernel_of("k.ptx", FATES, &[SASS, arch]);
        assert_eq!(items(&kernel["accesses"]).len(), 9);
        for access in items(&kernel["accesses"]) {
            let line = number(&access["asm_line"]) as usize;
            let wanted = FATES.lines().nth(line - 1).unwrap().split_once("// ").unwrap().1;
            assert_eq!(access["fate"], wanted, "{arch}: {access}");
            assert_eq!(access["merged_into"].is_u64(), wanted == "merged");
        }
        let machine = &kernel["machine"];
        assert_eq!(exact(machine, "global load"), 4.0);
        assert_eq!(rows(machine, "shared load")[0]["buffers"][0], "tile");
        // The PTX alone has a strided load and a variable on the stack.
        assert!(items(&kernel["findings"]).iter().all(|own| own["id"] == "low-occupancy"));
        assert!(items(&kernel["ptx_findings"]).iter().any(|own| own["id"] == "uncoalesced"));
    }
}

#[test]
fn two_accesses_on_one_line_have_a_fate_each() {
    let joined = FATES.replace("[near]; // kept\nld.global", "[near]; ld.global");
    let kernel = kernel_of("k.ptx", &joined, &[SASS]);
    let fates = Vec::from_iter(rows(&kernel, "global load").iter().map(|own| own["fate"].clone()));
    assert_eq!(fates, ["kept", "dropped", "merged"]);
}

#[test]
fn every_rule_is_raised_in_the_sass_of_its_kernel_too() {
    let file = project("tests/findings/twins.cu");
    let [ptx, sass] = ["--costs=ptx", SASS].map(|costs| report(&file, &["--stock", costs]));
    let advice = |own: &Value| own["fix"].to_string().split("Its patch").next().unwrap().to_owned();
    let words = |kernel: &Value| {
        let found = items(&kernel["findings"]).iter().filter(|own| own["id"] != "register-spill");
        let mut all = Vec::from_iter(found.map(|own| format!("{} {}", own["id"], advice(own))));
        all.sort();
        all
    };
    for (ptx, sass) in items(&ptx["kernels"]).iter().zip(items(&sass["kernels"])) {
        assert_eq!(sass["costs_from"], "sass");
        let mut wanted = words(ptx);
        // ptxas keeps so small an array in registers.
        if ptx["display_name"].as_str().unwrap().starts_with("local_memory(") {
            assert!(rows(&sass["machine"], "local store").is_empty());
            wanted.retain(|own| !own.contains("local-memory"));
        }
        assert_eq!(wanted, words(sass), "{}", ptx["display_name"]);
    }
}

#[test]
fn published_patterns_cost_the_same_in_sass() {
    for (file, arch) in
        [("tests/kernels/published.cu", "sm_80"), ("samples/transpose.cu", "sm_120")]
    {
        let report = report(&project(file), &[NVCC, "--arch", arch]);
        for kernel in items(&report["kernels"]) {
            for kind in ["global load", "global store", "shared load", "shared store"] {
                let name = &kernel["display_name"];
                assert_eq!(bounds(&kernel["machine"], kind), bounds(kernel, kind), "{name} {kind}");
            }
        }
    }
}

#[test]
fn rounded_roots_and_quotients_are_exact_and_a_bare_estimate_is_not() {
    let sectors = |index: fn(f64) -> f64| {
        let all = (0..32).map(|lane| index(f64::from(lane) + 1.0) as u32 / 8);
        std::collections::BTreeSet::from_iter(all).len() as f64
    };
    let (root, quotient) = (sectors(|n| (n * 256.0).sqrt()), sectors(|n| 1024.0 / n));
    for arch in ["--arch=sm_75", "--arch=sm_120"] {
        let stores = |index: &str| {
            let source = format!(
                "__global__ void k(float* out) {{ int n = threadIdx.x + 1;
                 out[int({index})] = 1; }}"
            );
            let kernel = kernel_of("k.cu", &source, &[NVCC, arch, "--block=32", "--grid=1"]);
            bounds(&kernel["machine"], "global store")
        };
        for (index, truth) in [
            ("sqrtf(n * 256)", root),
            ("sqrt(n * 256.0)", root),
            ("1024.0f / n", quotient),
            ("1024.0 / n", quotient),
            ("1024 * __frcp_rn(n)", quotient),
        ] {
            assert_eq!(stores(index), (truth, truth), "{index} {arch}");
        }
        assert_eq!(stores("1024 * rsqrtf(n)"), (1.0, 32.0));
    }
}

#[test]
fn a_division_of_short_integers_is_exact() {
    let source = "__global__ void k(float* out, unsigned short m) {
        unsigned short n = threadIdx.x + 1;
        if (m % n == 0) out[8 * n] = 1; }";
    let divisors = (1..=32).filter(|n| 55440 % n == 0).count() as f64;
    for arch in ["--arch=sm_75", "--arch=sm_120"] {
        let flags = [NVCC, arch, "--block=32", "--grid=1", "--arg=m=55440"];
        let kernel = kernel_of("k.cu", source, &flags);
        assert_eq!(exact(&kernel["machine"], "global store"), divisors, "{arch}");
    }
}

#[test]
fn a_struct_that_is_indexed_at_run_time_is_read_from_the_launch() {
    let source = "struct Strides { int of[64]; };
        __global__ void k(float* out, const __grid_constant__ Strides s) {
            out[threadIdx.x * s.of[blockIdx.x]] = 1; }";
    let flags = [NVCC, "--block=32", "--grid=2", "--arg=s+0=1", "--arg=s+4=8"];
    assert_eq!(exact(&kernel_of("k.cu", source, &flags)["machine"], "global store"), 4.0 + 32.0);
}

#[test]
fn our_line_marks_do_not_change_the_code() {
    let instruction = Regex::new(r"(?m)^\s+(?:/\*[0-9a-f]+\*/)?\s*([@A-Z][^;\n]*)").unwrap();
    let label = Regex::new(r"\.L_x_\d+").unwrap();
    let code = |text: &str| {
        let lines =
            instruction.captures_iter(text).map(|own| label.replace_all(&own[1], "").into_owned());
        let lines = lines.map(|own| Vec::from_iter(own.split_whitespace()).join(" "));
        Vec::from_iter(lines.filter(|own| own != "NOP"))
    };
    // nvdisasm has the kernels in another order.
    let heading = Regex::new(r"(?m)^(\.text\.|// )").unwrap();
    let code = |text: &str| {
        let mut kernels = Vec::from_iter(heading.split(text).map(code));
        kernels.sort();
        kernels.concat()
    };
    let scratch = Scratch::new();
    let samples =
        ["matmul.cu", "transpose.cu", "gather.cu"].map(|own| project("samples").join(own));
    for file in samples.into_iter().chain([scratch.file("product.cu", PRODUCT)]) {
        for (compiler, arch) in [(CLANG_22, "sm_80"), (NVCC, "sm_90"), (NVCC, "sm_120")] {
            let flags = [compiler, "--arch", arch];
            let (ptx, cubin) =
                (scratch.file("k.ptx", emit("asm", &file, &flags)), scratch.path("k.cubin"));
            let tool = |name: &str| Command::new(toolkit().join("bin").join(name));
            output(tool("ptxas").args(["-arch", arch, "-o"]).args([&cubin, &ptx]));
            let plain = code(&text(tool("nvdisasm").arg("-c").arg(&cubin)));
            assert!(plain.len() > 10);
            assert_eq!(code(&emit("sass", &file, &flags)), plain, "{} {arch}", file.display());
        }
    }
}

#[test]
fn without_the_tools_it_is_said_once_that_figures_are_of_ptx() {
    let scratch = Scratch::new();
    let file = [scratch.file("a.ptx", FATES), scratch.file("b.ptx", FATES)][0].clone();
    for command in ["report", "check", "report --format markdown"] {
        let all = printed(&mut ptxwatch(command, &scratch.path(""), &[]));
        assert_eq!(
            ["figures are of PTX", "pip install"].map(|own| all.matches(own).count()),
            [1, 1]
        );
        assert!(!printed(&mut ptxwatch(command, &file, &["--costs=ptx"])).contains("pip install"));
    }
    assert!(report(&file, &[])["kernels"][0]["why_ptx"].as_str().unwrap().contains("no ptxas"));
    let refused = refusal(ptxwatch("report", &file, &[SASS]).envs(environment(false)));
    assert!(refused.contains("--costs sass: found no ptxas"), "{refused}");
}

#[test]
fn a_kernel_that_ptxas_refuses_is_counted_in_ptx_and_the_others_are_not() {
    let odd = ".entry odd(.param .u64 p) { .reg .b64 a; .reg .b32 v; ld.param.u64 a, [p];
        ld.global.v8.u32 {v, v, v, v, v, v, v, v}, [a]; }";
    let huge = ".entry huge(.param .u64 p) { .shared .b8 all[900000]; .reg .b32 t;
        mov.u32 t, all; st.shared.u32 [t], t; }";
    let scratch = Scratch::new();
    let run = |more: &str| {
        let file = scratch.file("k.ptx", [FATES, more].concat());
        let report = json(ptxwatch("report --format json", &file, &[]).envs(environment(true)));
        let counted = items(&report["kernels"]).iter().map(|own| own["costs_from"].clone());
        (Vec::from_iter(counted), printed(ptxwatch("report", &file, &[]).envs(environment(true))))
    };
    let caller = ".extern .func elsewhere();\n.entry caller() { call elsewhere, (); }";
    assert_eq!(run(caller).0, ["sass", "sass"]);
    let (counted, note) = run(huge);
    assert_eq!(counted, ["sass", "ptx"]);
    assert!(
        note.contains("the figures of huge are of its PTX") && note.contains("shared"),
        "{note}"
    );
    // An instruction that the chip lacks fails the whole module.
    assert_eq!(run(odd).0, ["ptx", "ptx"]);
}

/// A toolkit whose programs run `before` first.
fn wrapped_toolkit(scratch: &Scratch, before: &str) -> PathBuf {
    scratch.file("kit/bin/.keep", "");
    for name in ["ptxas", "nvdisasm"] {
        let real = toolkit().join("bin").join(name);
        scratch.program(&format!("kit/bin/{name}"), &format!("{before}\nexec {real:?} \"$@\""));
    }
    scratch.path("kit")
}

#[test]
fn sass_is_cached_by_all_that_decides_it() {
    let scratch = Scratch::new();
    let (log, cache) = (scratch.file("log", ""), scratch.path("cache"));
    let kit = wrapped_toolkit(&scratch, &format!("echo run >> {log:?}"));
    let runs_tools = |source: &str, flags: &[&str]| {
        let before = log.metadata().unwrap().len();
        let mut command = ptxwatch("report --format json", &scratch.file("k.ptx", source), flags);
        let report = json(command.env("CUDA_PATH", &kit).env("XDG_CACHE_HOME", &cache));
        assert_eq!(exact(&report["kernels"][0]["machine"], "global load"), 4.0);
        log.metadata().unwrap().len() > before
    };
    assert!(runs_tools(FATES, &[]) && !runs_tools(FATES, &[]) && !runs_tools(FATES, &["--grid=1"]));
    assert!(runs_tools(FATES, &["--arch=sm_86"]) && runs_tools(FATES, &["--", "-maxrregcount=40"]));
    assert!(runs_tools(&FATES.replace("table+4", "table+8"), &[]));
    for entry in cache.join("ptxwatch").read_dir().unwrap() {
        std::fs::write(entry.unwrap().path().join("output.json"), "{").unwrap();
    }
    assert!(runs_tools(FATES, &[]) && !runs_tools(FATES, &[]));
    wrapped_toolkit(&scratch, &format!("echo newer >> {log:?}"));
    assert!(runs_tools(FATES, &[]));
}

#[test]
fn a_baseline_is_compared_like_with_like() {
    let scratch = Scratch::new();
    let file = scratch.path("k.ptx");
    // Once its value is used, the strided load costs in the SASS too. The PTX's cost stays.
    let used = FATES.replace("v6, v4, v5;", "v6, v4, v1;");
    let check = |then: &str, now: &str, source: &str| {
        scratch.file("k.ptx", FATES);
        let baseline = scratch.file("old.json", report(&file, &[then]).to_string());
        scratch.file("k.ptx", source);
        let ended = ptxwatch("check", &file, &[now, "--baseline"]).arg(baseline).output().unwrap();
        (
            ended.status.code().unwrap(),
            String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap(),
        )
    };
    assert_eq!(
        check(SASS, SASS, FATES),
        (0, "0 regressions in 1 kernel, counted in SASS\n".to_owned())
    );
    let (status, said) = check(SASS, SASS, &used);
    assert!(status == 1 && said.contains("36 sectors over the launch, against 4"), "{said}");
    for (then, now) in [(SASS, "--costs=ptx"), ("--costs=ptx", SASS)] {
        let (status, said) = check(then, now, &used);
        assert!(status == 0 && said.contains("PTX is compared with PTX"), "{said}");
        assert_eq!(check(then, now, &FATES.replace("t, 4, p", "t, 64, p")).0, 1);
    }
}

#[test]
fn a_baseline_keeps_the_size_of_shared_memory_and_the_flags_of_ptxas() {
    let source = "__global__ void k(float* out) { unsigned bytes;
        asm(\"mov.u32 %0, %%dynamic_smem_size;\" : \"=r\"(bytes));
        for (unsigned i = threadIdx.x; i < bytes / 4; i += 32) out[i] = 0; }";
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", source);
    let saved = report(&file, &[SASS, "--block=32", "--grid=1", "--shared=1024"]);
    let baseline = format!("--baseline={}", scratch.file("old.json", saved.to_string()).display());
    let flags = [SASS, "--block=32", "--grid=1", "--shared=4096", &baseline, "--", "-Xptxas=-O2"];
    let said = printed(&mut ptxwatch("check", &file, &flags));
    let phrases = ["0 regressions", "under the baseline's launch", "--opt-level=2 here"];
    assert!(phrases.iter().all(|own| said.contains(own)), "{said}");
}

#[test]
fn relocatable_code_keeps_its_arrays() {
    let source = "__constant__ float table[32];
        extern __shared__ float more[];
        __global__ void k(float* out) { __shared__ float tile[32][32];
            int t = threadIdx.x; tile[1][t] = table[t]; more[2 * t] = 1; __syncthreads();
            out[t] = tile[t][1]; }";
    for arch in ["--arch=sm_75", "--arch=sm_90", "--arch=sm_120"] {
        let flags = [NVCC, arch, "--block=32", "--grid=1", "--", "-rdc=true"];
        let kernel = kernel_of("k.cu", source, &flags);
        let kinds = ["shared store", "shared load", "const load"];
        assert_eq!(kinds.map(|kind| exact(&kernel["machine"], kind)), [1.0 + 2.0, 32.0, 32.0]);
        assert!(said(&kernel, "bank-conflict").unwrap().contains("`tile`"), "{arch}");
    }
}

#[test]
fn printing_and_asserting_leave_nothing_open() {
    let source = "#include <cassert>\n#include <cstdio>\n__global__ void k(float* out, int n) {
        assert(n > 0); if (threadIdx.x == 0) printf(\"%d\", n); out[threadIdx.x] = 1; }";
    for arch in ["--arch=sm_75", "--arch=sm_90", "--arch=sm_120"] {
        let kernel =
            kernel_of("k.cu", source, &[NVCC, arch, "--block=32", "--grid=1", "--arg=n=1"]);
        assert!(every(items(&kernel["machine"]["totals"]), |own| own["open_ended"] == false));
        assert!(items(&kernel["findings"]).iter().all(|own| own["id"] == "low-occupancy"));
    }
}

#[test]
fn a_call_through_a_pointer_is_counted_in_ptx_and_says_so() {
    let source = "__noinline__ __device__ float one(const float* p) { return p[threadIdx.x]; }
        __noinline__ __device__ float two(const float* p) { return p[2 * threadIdx.x]; }
        __device__ float (*table[2])(const float*) = {one, two};
        __global__ void k(float* out, int n) { out[threadIdx.x] = table[n](out); }";
    let kernel = kernel_of("k.cu", source, &[NVCC]);
    assert!(kernel["why_ptx"].as_str().unwrap().contains("calls through a pointer"));
}

#[test]
fn a_debug_build_is_assembled_as_one_with_either_compiler() {
    let source = "__global__ void k(float* out) { out[2 * threadIdx.x] = 1; }";
    for compiler in [CLANG_22, NVCC] {
        let kernel =
            kernel_of("k.cu", source, &[compiler, SASS, "--block=32", "--grid=1", "--", "-G"]);
        assert_eq!(exact(&kernel["machine"], "global store"), 8.0);
        assert!(kernel["machine"]["assembler"].as_str().unwrap().contains("--device-debug"));
    }
}

#[test]
fn the_screen_shows_ptx_at_once_and_sass_when_it_is_ready() {
    let scratch = Scratch::new();
    let gate = scratch.path("gate");
    let kit = wrapped_toolkit(&scratch, &format!("until [ -e {gate:?} ]; do sleep 0.05; done"));
    let mut terminal = Terminal::with(&scratch.file("k.ptx", FATES), (200, 50), &[], |command| {
        command.env("CUDA_PATH", &kit)
    });
    // Four sectors each for five dense accesses, and 32 for the strided one.
    let first = terminal.wait_for("52 sectors a warp");
    assert!(first.lines().next().unwrap().contains("PTX") && first.contains("uncoalesced"));
    scratch.file("gate", "");
    let second = terminal.wait_for("8 sectors a warp");
    assert!(second.lines().next().unwrap().contains("SASS") && !second.contains("uncoalesced"));
    assert_eq!(
        (
            second.matches("dropped ").count() - second.matches("// dropped").count(),
            second.matches('↳').count()
        ),
        (3, 2),
        "{second}"
    );

    terminal.press("s");
    let has_costs = |screen: &str| Regex::new(r"2/2 +LDS\.64").unwrap().is_match(screen);
    terminal.wait_until("costs beside the SASS", has_costs);
    // A merged access selects the one that took its place, whose map is drawn.
    terminal.click("v4, [s+4]");
    terminal.wait_for("lane stride 8 B");
}
