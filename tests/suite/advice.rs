//! Causes that are proved, and patches that are checked.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::*;
use crate::terminal::Terminal;

/// Runs one block of a kernel on the host's threads, and prints what it wrote.
const HOST: &str = r#"#include <barrier>
#include <cstdio>
#include <thread>
#include <vector>
thread_local struct { unsigned x, y; } threadIdx, blockIdx;
std::barrier<> meeting(256);
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)
#define __syncthreads() meeting.arrive_and_wait()
#include "k.cu"
alignas(256) float in[1 << 16], out[1 << 16];
template <class T> void run(void (*kernel)(float*, const T*, int)) {
    for (int i = 0; i < 1 << 16; i++) in[i] = i, out[i] = 0;
    std::vector<std::thread> threads;
    for (unsigned t = 0; t < 256; t++)
        threads.emplace_back([=] { threadIdx = {t % 32, t / 32}; kernel(out, (T*)in, 64); });
    for (auto& thread : threads) thread.join();
    for (int i = 0; i < 1 << 16; i++) if (out[i]) printf("%d %a\n", i, out[i]);
}
"#;

fn results(scratch: &Scratch, kernels: &[&str]) -> String {
    let runs = String::from_iter(kernels.iter().map(|own| format!("run({own});")));
    let source = scratch.file("host.cpp", format!("{HOST}int main() {{ {runs} }}"));
    let program = scratch.path("host");
    output(Command::new("clang++-22").args(["-std=c++20", "-w", "-o"]).arg(&program).arg(source));
    let printed = text(&mut Command::new(program));
    assert!(printed.lines().count() >= 255 * kernels.len());
    printed
}

/// Applies what `fix` prints, as a user does, and returns what it said beside that.
fn fix(scratch: &Scratch, name: &str, flags: &[&str]) -> String {
    let ended = ptxwatch("fix", Path::new(name), flags).current_dir(scratch.path("")).output();
    let (ended, folder) = (ended.unwrap(), scratch.path(""));
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(ended.status.success() && !ended.stdout.is_empty(), "{said}");
    let diff = scratch.file("fix.diff", ended.stdout);
    output(Command::new("git").arg("apply").arg(diff).current_dir(folder));
    said
}

fn cost(report: &Value, name: &str) -> f64 {
    total(items(&as_counted(kernel_named(report, name))["accesses"]))
}

/// Each of `mended` must cost less, give the same results, and have this text in it afterwards.
fn assert_mends(sample: &str, flags: &[&str], mended: &[(&str, &str)]) -> Value {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", std::fs::read(project(sample)).unwrap());
    let names = Vec::from_iter(mended.iter().map(|own| own.0));
    let (before, computed) = (report(&file, flags), results(&scratch, &names));
    let said = fix(&scratch, "k.cu", flags);
    let (after, patched) = (report(&file, flags), std::fs::read_to_string(&file).unwrap());
    for (name, text) in mended {
        assert!(patched.contains(text), "{name}: {said}\n{patched}");
        assert!(cost(&after, name) < 0.8 * cost(&before, name), "{name}");
    }
    assert!(computed == results(&scratch, &names));
    assert!(said.contains("floor ≥") && said.contains("occupancy"), "{said}");
    before
}

#[test]
fn each_new_layout_costs_less_and_computes_the_same() {
    let mended = [
        ("by_rows", "t[TILE][TILE + 1]"),
        ("by_constant", "#define LD 33"),
        ("by_factor<32>", "s[x * (T + 1) + y + j]"),
        ("indexed_elsewhere", "s[(b + j) ^ (((b + j) / 32) & 31)]"),
        ("short_period", "t[x][j ^ (x & 31)]"),
        ("period_in_macro", "((row) & 31)"),
        ("period_in_function", "(row % 32)"),
        ("no_room", "t[j + x][y ^ ((j + x) & 31)]"),
    ];
    let before = assert_mends("tests/advice/layouts.cu", &[SASS], &mended);
    let words = |name: &str| said(&kernel_named(&before, name), "bank-conflict").unwrap();
    assert!(words("short_period").contains("repeats every 8 rows"));
    // Rows of 33 make it 42,240 bytes, of which an A100 holds three and not four.
    assert!(words("no_room").contains("lowers occupancy from 50% to 38%"));
    for (name, why) in [("past_its_row", "a run did not show"), ("through_a_cast", "a pointer")] {
        assert!(words(name).contains(why) && !words(name).contains("33"), "{}", words(name));
        let kernel = kernel_named(&before, name);
        assert!(every(items(&kernel["findings"]), |own| own["patch"].is_null()));
    }
}

#[test]
fn each_promise_costs_less_and_computes_the_same() {
    let mended = [
        ("of_structs", "struct alignas(16) Quad"),
        ("of_floats", "__builtin_assume_aligned(in, 8)"),
        ("summing", "summing(float* __restrict__ out"),
        ("spilling", "__launch_bounds__(256, 2)"),
    ];
    for compiler in [SASS, NVCC] {
        let before = assert_mends("tests/advice/promises.cu", &[compiler], &mended);
        assert!(
            said(&kernel_named(&before, "summing"), "repeated-access")
                .unwrap()
                .contains("you promise")
        );
    }
}

/// Loads two floats, of which the second is at `%second`, and stores their sum.
fn pair(second: &str, how: &str, alignment: u32, between: &str) -> String {
    format!(
        "target triple = \"nvptx64-nvidia-cuda\"
define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %base) {{
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %twice = shl nsw i32 %t, 1
  %first = add nsw i32 %twice, %base
  %second = {second} i32 %first, 1
  %a64 = sext i32 %first to i64
  %b64 = sext i32 %second to i64
  %p = getelementptr float, ptr addrspace(1) %in, i64 %a64
  %q = getelementptr float, ptr addrspace(1) %in, i64 %b64
  %o = getelementptr float, ptr addrspace(1) %out, i32 %t
  %a = load {how}float, ptr addrspace(1) %p, align {alignment}
  {between}
  %b = load {how}float, ptr addrspace(1) %q, align 4
  %sum = fadd float %a, %b
  store float %sum, ptr addrspace(1) %o, align 4
  ret void
}}
"
    )
}

#[test]
fn the_cause_in_ir_is_the_one_change_that_mends_it() {
    const MAIN: &str =
        "@numbers = global [4 x float] [float 1.0, float 2.0, float 4.0, float 8.0], \
        align 16\n@format = constant [3 x i8] c\"%g\\00\"\ndeclare i32 @printf(ptr, ...)
        define i32 @lane() { ret i32 1 }
        define i32 @main() { %out = alloca [2 x float]
        call void @k(ptr %out, ptr @numbers, i32 0)
        %at = getelementptr float, ptr %out, i32 1
        %sum = load float, ptr %at
        %wide = fpext float %sum to double
        call i32 (ptr, ...) @printf(ptr @format, double %wide)
        ret i32 0 }";
    let store = "store float %a, ptr addrspace(1) %o, align 4";
    let causes =
        ["known only to 4", "not known to be an add", "wrap round", "are volatile.", "alias"];
    let inputs = [
        (pair("add nsw", "", 4, ""), "%p, align 8"),
        (pair("or", "", 8, ""), "or disjoint"),
        (pair("add", "", 8, "").replace("sext", "zext"), "%second = add nuw nsw"),
        (pair("add nsw", "volatile ", 8, ""), "%b = load float"),
        (pair("add nsw", "", 8, store), "noalias %out"),
    ];
    for ((ir, patched), cause) in inputs.into_iter().zip(causes) {
        let (scratch, flags) = (Scratch::new(), ["--block=32", "--grid=1", "--arg=base=0"]);
        let file = scratch.file("k.ll", &ir);
        let before = report(&file, &flags)["kernels"][0].take();
        let words = said(&before, "not-vectorized").unwrap();
        let named = Vec::from_iter(causes.into_iter().filter(|own| words.contains(own)));
        assert!(named == [cause] && !words.contains("__"), "{words}");
        fix(&scratch, "k.ll", &flags);
        let after = report(&file, &flags)["kernels"][0].take();
        assert_eq!([&before, &after].map(|own| exact(own, "global load")), [16.0, 8.0]);
        let new = std::fs::read_to_string(&file).unwrap();
        assert!(new.contains(patched), "{new}");
        for version in [ir, new] {
            let on_host = version.replace("llvm.nvvm.read.ptx.sreg.tid.x", "lane");
            assert_eq!(run_on_host(&on_host, MAIN), "12");
        }
    }
}

#[test]
fn where_no_experiment_helps_no_cause_is_named() {
    let ir = pair("add nsw", "", 4, "call void @llvm.nvvm.membar.gl()");
    let kernel = kernel_of("k.ll", &ir, &["--block=32", "--grid=1", "--arg=base=0"]);
    let words = said(&kernel, "not-vectorized").unwrap();
    assert!(words.contains("No cause was found: it stays with a higher alignment"), "{words}");
    assert!(every(items(&kernel["findings"]), |own| own["patch"].is_null()));
}

const COLUMN: &str = "__global__ void k(float* out) {
    __shared__ float tile[32][32];
    for (int r = 0; r < 32; r++) tile[r][threadIdx.x] = out[r];
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x][3];
}
";
const ONE_WARP: [&str; 2] = ["--block=32", "--grid=1"];

#[test]
fn a_patch_applies_to_a_file_as_it_was_saved_and_to_a_header() {
    let opencl = COLUMN
        .replace("__global__", "kernel")
        .replace("float* out", "global float* out")
        .replace("__shared__", "local")
        .replace("threadIdx.x", "get_local_id(0)")
        .replace("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE)");
    let windows = format!("\u{feff}{}", COLUMN.trim_end().replace('\n', "\r\n"));
    let latin = [b"// caf\xe9 tile[1]\n", COLUMN.as_bytes()].concat();
    for (name, bytes, flag) in [
        ("my k.cu", windows.into_bytes(), CLANG_22),
        ("k.cu", latin, "--arch=gfx942"),
        ("k.cl", opencl.into_bytes(), CLANG_22),
        ("in/k.cuh", COLUMN.into(), CLANG_22),
        ("in/k.cuh", COLUMN.into(), NVCC),
    ] {
        let scratch = Scratch::new();
        let file = scratch.file(name, &bytes);
        scratch.file("main.cu", "#include \"in/k.cuh\"\n");
        let opened = if name.ends_with('h') { "main.cu" } else { name };
        fix(&scratch, opened, &[ONE_WARP[0], ONE_WARP[1], flag]);
        let (mut expected, at) = (bytes.clone(), bytes.windows(4).position(|own| own == b"32];"));
        expected[at.unwrap() + 1] = b'3';
        assert_eq!(std::fs::read(file).unwrap(), expected, "{name} {flag}");
    }
}

#[test]
fn a_patch_that_harms_another_kernel_is_not_offered() {
    let source = COLUMN
        .replace("__global__", "template <int S> __global__")
        .replace("tile[threadIdx.x][3]", "tile[threadIdx.x][S ? 31 - threadIdx.x : 3]")
        + "template __global__ void k<0>(float*);\ntemplate __global__ void k<1>(float*);\n";
    let kernel = kernel_of("k.cu", &source, &ONE_WARP);
    // Both rows of 33 and a swizzle would put all of the other diagonal in one bank.
    let words = said(&kernel, "bank-conflict").unwrap();
    assert!(words.contains("no patch") && words.contains("in `k<1>`"), "{words}");
}

#[test]
fn a_bad_address_is_followed_back_to_its_argument() {
    let words = |body: &str, id: &str| {
        let source = format!("__global__ void k(float* p, int m, int n) {{\n{body}\n}}");
        said(
            &kernel_of("k.cu", &source, &["--block=32", "--grid=2", "--arg=m=4", "--arg=n=33"]),
            id,
        )
        .unwrap()
    };
    let fault =
        words("double* d = (double*)(p + m + n);\nd[threadIdx.x] = 0;", "misaligned-address");
    assert!(fault.contains("`n` = 33 puts `d` 4 bytes off") && fault.contains("multiple of 2"));
    let strided = words("p[threadIdx.x * n + m] += 1;", "uncoalesced");
    assert!(strided.contains("`n` = 33 sets that distance") && !strided.contains("struct"));
    assert!(
        words("p[blockIdx.x * n + threadIdx.x] = m;", "unaligned-run")
            .contains("`n` a multiple of 8")
    );
}

#[test]
fn a_cause_has_one_finding_however_many_accesses_it_has() {
    let source = "__global__ void k(float* p, int n) {\nint i = threadIdx.x * n;\n\
        p[i] = 1;\np[i + 8] = 2;\np[i + 16] += 3;\n}";
    let kernel = kernel_of("k.cu", source, &["--block=32", "--grid=200", "--arg=n=64"]);
    let [finding] = items(&kernel["findings"]) else { panic!("{}", kernel["findings"]) };
    assert_eq!(items(&finding["asm_lines"]).len(), 4);
    assert!(finding["message"].as_str().unwrap().contains("the same at lines 4 and 5"));
}

#[test]
fn the_read_only_path_is_advised_once_and_by_the_whole_code() {
    let note = |body: &str| {
        let source = format!(
            "__global__ void k(float* out, float* a, float* b, int n) {{
            int i = threadIdx.x; {body} }}"
        );
        let kernel = kernel_of("k.cu", &source, &["--block=32", "--grid=1", "--arg=n=0"]);
        let notes = items(&kernel["findings"]).iter().filter(|own| own["id"] == "read-only-path");
        String::from_iter(
            notes.map(|own| own["message"].as_str().unwrap().split(" only").next().unwrap()),
        )
    };
    assert_eq!(note("out[i] = a[i] + b[i];"), "`a` and `b` are");
    assert_eq!(note("(n ? a : out)[31 - i] = 1; __syncthreads(); out[i] = a[i] + b[i];"), "`b` is");
}

#[test]
fn a_warning_that_only_clangs_code_has_is_a_note() {
    let scratch = Scratch::new();
    let source = "__global__ void k(float** rows, float* p) { rows[0][threadIdx.x] = 1; \n\
        p[threadIdx.x * 64] = 0; }";
    let file = scratch.file("k.cu", source);
    let mut unasked = Command::new(BINARY);
    unasked.envs(environment(true)).args(["report", "--format=json"]).args(ONE_WARP).arg(&file);
    let kernel = json(&mut unasked)["kernels"][0].take();
    let generic = said(&kernel, "generic-address").unwrap();
    assert!(generic.starts_with("note") && generic.contains("nvcc's doesn't"), "{generic}");
    assert!(said(&kernel, "uncoalesced").unwrap().starts_with("warning"));
    let asked = kernel_of("k.cu", source, &[ONE_WARP[0], ONE_WARP[1], SASS]);
    let generic = said(&asked, "generic-address").unwrap();
    assert!(generic.starts_with("warning") && generic.contains("no address space"), "{generic}");
}

#[test]
fn a_loop_names_the_first_chip_without_it_and_local_traffic_is_excess() {
    let ir = "define ptx_kernel void @k(ptr addrspace(1) %p, i32 %n) {
        %own = alloca [8 x bfloat]
        store volatile bfloat 1.0, ptr %own
        %at = getelementptr bfloat, ptr %own, i32 %n
        %x = load volatile bfloat, ptr %at
        atomicrmw fadd ptr addrspace(1) %p, bfloat %x syncscope(\"device\") monotonic
        ret void\n}\n";
    let kernel = kernel_of("k.ll", ir, &["--block=32", "--grid=1", "--arg=n=0"]);
    assert!(said(&kernel, "cas-loop").unwrap().contains("sm_90 is the first chip"));
    let local = items(&kernel["totals"]).iter().filter(|own| own["space"] == "local");
    assert!(every(local, |own| own["excess"] == own["cost"]), "{}", kernel["totals"]);
}

#[test]
fn the_screen_shows_a_patch_and_copies_it() {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", COLUMN);
    let mut terminal = Terminal::watch(&file, (160, 40), &ONE_WARP);
    terminal.wait_for("bank-conflict");
    terminal.press("f");
    terminal.wait_for("p shows the patch");
    terminal.press("p");
    let screen = terminal.wait_for("+    __shared__ float tile[32][33];");
    assert!(screen.contains("shared 64 → 33 wavefronts a warp"), "{screen}");
    terminal.press("y");
    terminal.wait_for("the patch");
    assert_eq!(std::fs::read_to_string(file).unwrap(), COLUMN);
}

#[test]
fn an_uncoalesced_access_gets_the_advice_that_fits_its_pattern() {
    let words = |body: &str, block: &str| {
        let source = format!(
            "__global__ void k(float* a, float* b, char* c) {{\nint x = threadIdx.x, y = \
             threadIdx.y; float s = 0; a += blockIdx.x << 16; b += blockIdx.x << 16;\n{body} }}"
        );
        said(&kernel_of("k.cu", &source, &[block, "--grid=1"]), "uncoalesced").unwrap()
    };
    // Every row of threads does the same, so a swap would leave most of the work undone.
    let rows =
        words("for (int j = 0; j < 999; j++) s += a[x * 999 + j]; b[x] = s;", "--block=32,8");
    assert!(rows.contains("a row of its own") && !rows.contains("Swap"), "{rows}");
    let runs = words("c[y * 1024 + x] = 1;", "--block=16,16");
    assert!(runs.contains("runs of only 16 bytes") && !runs.contains("apart"), "{runs}");
    let holes = words("if (x % 4 == 0) a[x] += 1;", "--block=256");
    assert!(holes.contains("scattered lanes"), "{holes}");
    let halo = words("b[x] = a[y * 1024 + x] + (y == 0 ? a[x * 1024 + 32] : 0);", "--block=32,8");
    assert!(halo.starts_with("note") && halo.contains("edge of a tile"), "{halo}");
    let both = words("b[x * 1024] = a[x * 1024];", "--block=32");
    assert!(both.contains("`a`") && both.contains("`b`"), "{both}");
}

#[test]
fn lanes_that_data_may_turn_off_are_no_certain_crowd() {
    let words = |body: &str, costs: &str| {
        let source = format!("__global__ void k(float* p, int* n) {{ {body} }}");
        said(&kernel_of("k.cu", &source, &[ONE_WARP[0], ONE_WARP[1], costs]), "atomic-contention")
    };
    for costs in ["--costs=ptx", SASS] {
        assert!(words("atomicAdd(p, 1.f);", costs).unwrap().starts_with("warning"));
        let some = words("if (n[threadIdx.x]) atomicAdd(p, 1.f);", costs).unwrap();
        assert!(some.starts_with("note") && some.contains("Up to 32 lanes"), "{some}");
        assert_eq!(words("if (p[threadIdx.x] > 0) p[atomicAdd(n, 1)] = 0;", costs), None);
    }
}

#[test]
fn wmma_is_given_only_evenly_spaced_rows() {
    let source = "#include <mma.h>
        using namespace nvcuda::wmma;
        __global__ void k(float* out) {
            extern __shared__ half tile[];
            fragment<matrix_a, 16, 16, 16, half, row_major> a;
            load_matrix_sync(a, tile, 16);
            for (int i = 0; i < 8; i++) out[threadIdx.x] += float(a.x[i]);
        }";
    let kernel = kernel_of("k.cu", source, &[NVCC, ONE_WARP[0], ONE_WARP[1], "--shared=512"]);
    let words = said(&kernel, "bank-conflict").unwrap();
    assert!(words.contains("16 bytes of padding after every 32 bytes"), "{words}");
}

#[test]
fn a_loop_along_each_threads_row_is_no_matter_of_alignment() {
    let source = "__global__ void k(float* out, const float* in, int n) { float sum = 0;
        for (int j = 0; j < n; j++) sum += in[threadIdx.x * n + j];
        out[threadIdx.y * 16 + threadIdx.x] = sum; }";
    let kernel = kernel_of("k.cu", source, &["--block=16,16", "--grid=1", "--arg=n=64"]);
    assert_eq!(said(&kernel, "not-vectorized"), None);
    assert!(said(&kernel, "uncoalesced").unwrap().starts_with("warning"));
}

#[test]
fn no_padding_misses_an_index_in_skipped_text_or_in_an_inner_block() {
    let patch = |array: &str, [store, load]: [&str; 2], more: &str| {
        let source = format!(
            "__global__ void k(float* p) {{ __shared__ float s{array};
            int x = threadIdx.x, y = threadIdx.y;
            s{store} = p[x]; __syncthreads(); float v = s{load};\n{more}\np[y * 32 + x] = v; }}"
        );
        let kernel = kernel_of("k.cu", &source, &["--block=32,32", "--grid=64"]);
        let found = items(&kernel["findings"]).iter().find(|own| own["id"] == "bank-conflict");
        found.unwrap()["patch"].to_string()
    };
    let (flat, square) = (["[y * 32 + x]", "[x * 32 + y]"], ["[y][x]", "[x][y]"]);
    assert!(patch("[32 * 32]", flat, "").contains("33"));
    let skipped = patch("[32 * 32]", flat, "#if 0\nv += s[1023];\n#endif");
    assert!(skipped.contains("s[1023 ^") && !skipped.contains("33"), "{skipped}");
    assert_eq!(patch("[32][32]", square, "if (blockIdx.x == 5) v += s[0][y * 32 + x];"), "null");
}

#[test]
fn a_shared_sum_is_not_sent_back_to_global_memory() {
    let source = "__global__ void k(float* p) { __shared__ float sums[32];
        atomicAdd(&sums[threadIdx.x], p[0]); __syncthreads(); p[threadIdx.x] = sums[0]; }";
    let words = said(&kernel_of("k.cu", source, &ONE_WARP), "cas-loop").unwrap();
    assert!(words.contains("partial sums") && !words.contains("global"), "{words}");
}
