//! HIP in, AMDGCN out.

use serde_json::Value;

use crate::support::*;
use crate::terminal::Terminal;

const CHIPS: [&str; 5] = ["gfx900", "gfx906", "gfx90a", "gfx942", "gfx1100"];

fn inspect(name: &str, source: &str, flags: &[&str]) -> Value {
    report(&Scratch::new().file(name, source), flags)
}

fn findings<'a>(kernel: &'a Value, id: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&kernel["findings"]).iter().filter(move |finding| finding["id"] == id)
}

fn costs(report: &Value, op: &str, space: &str) -> Vec<(f64, f64)> {
    let rows = accesses(report).filter(|row| row["op"] == op && row["space"] == space);
    rows.map(|row| (number(&row["cost"]["low"]), number(&row["cost"]["high"]))).collect()
}

#[test]
fn a_uniform_triple_is_widened_from_an_alignment_of_eight() {
    for (element, alignment) in
        ["i32", "float"].into_iter().flat_map(|ty| [4, 8, 16].map(|align| (ty, align)))
    {
        let ir = format!(
            "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | touch ran
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in) {{
  %v = load <3 x {element}>, ptr addrspace(4) %in, align {alignment}
  store <3 x {element}> %v, ptr addrspace(1) %out
  ret void
}}"
        );
        let report = inspect("k.ll", &ir, &[]);
        let mut bytes: Vec<f64> = accesses(&report)
            .filter(|row| row["space"] == "scalar")
            .map(|row| number(&row["bytes"]))
            .collect();
        bytes.sort_by(f64::total_cmp);
        assert_eq!(report["arch"], "gfx900");
        assert_eq!(bytes, if alignment == 4 { vec![4.0, 8.0] } else { vec![16.0] });
        assert_eq!(
            findings(&report["kernels"][0], "widened-load").count(),
            usize::from(alignment > 4)
        );
    }
}

/// In the order add, sub, max, min: C is a compare-and-swap loop, and N is native.
#[test]
fn float_atomics_are_loops_where_the_chip_has_no_instruction() {
    let types = ["float", "double", "long double", "_Float16"];
    let scopes = ["", "SYSTEM", "AGENT", "WORKGROUP"];
    let mut source = String::new();
    for (index, (ty, scope)) in
        types.into_iter().flat_map(|ty| scopes.map(|scope| (ty, scope))).enumerate()
    {
        for op in ["add", "sub", "max", "min"] {
            let (prefix, scope) = if scope.is_empty() {
                ("", String::new())
            } else {
                ("hip_", format!(", __HIP_MEMORY_SCOPE_{scope}"))
            };
            source += &format!(
                "__global__ void {op}{index}({ty}* p) {{ __{prefix}atomic_fetch_{op}(p + threadIdx.x, ({ty})2, __ATOMIC_RELAXED{scope}); }}\n"
            );
        }
    }
    for (chip, [float, double, half]) in [
        ("gfx906", ["CCCC"; 3]),
        ("gfx942", ["NCCC", "NCNN", "CCCC"]),
        ("gfx1100", ["NCNN", "CCCC", "CCCC"]),
        ("sm_80", ["NCCC"; 3]),
    ] {
        let report = inspect("atomics.hip", &source, &["--arch", chip, "--block=64", "--grid=1"]);
        let letters = items(&report["kernels"])
            .iter()
            .map(|kernel| if findings(kernel, "cas-loop").count() == 1 { 'C' } else { 'N' });
        let expected = [float, double, double, half].map(|row| row.repeat(scopes.len())).concat();
        assert_eq!(letters.collect::<String>(), expected, "{chip}");
    }
}

#[test]
fn a_compare_exchange_written_once_is_no_loop() {
    let source = "__global__ void once(int* p, int* q) { q[threadIdx.x] = atomicCAS(p + threadIdx.x, 0, 1); }
__global__ void each(int* p, int n) { for (int i = 0; i < n; i++) atomicCAS(p + 64 * i + threadIdx.x, 0, 1); }";
    for chip in CHIPS {
        let report = inspect("k.hip", source, &["--arch", chip]);
        assert!(accesses(&report).filter(|row| row["op"] == "atomic").count() >= 2);
        assert!(
            items(&report["kernels"])
                .iter()
                .all(|kernel| findings(kernel, "cas-loop").count() == 0),
            "{chip}"
        );
    }
}

#[test]
fn a_loop_is_given_only_the_remedies_that_work() {
    let fix = |source: &str, flags: &[&str]| {
        let report = inspect("k.hip", source, flags);
        findings(&report["kernels"][0], "cas-loop").next().unwrap()["fix"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let add = sample("scatter.hip");
    let on_gfx90a = fix(&add, &[]);
    assert!(
        on_gfx90a.contains("`-munsafe-fp-atomics` makes it one instruction, but is unsafe")
            && on_gfx90a.ends_with("on gfx942 and gfx1100."),
        "{on_gfx90a}"
    );
    assert_eq!(fix(&add, &["--arch=gfx906"]), "It is one instruction on gfx942 and gfx1100.");
    let remote = fix(
        &add.replace("atomicAdd", "atomicMax"),
        &["--arch=gfx1100", "--", "-fatomic-remote-memory", "-fatomic-fine-grained-memory"],
    );
    assert!(remote.starts_with("`-fno-atomic-remote-memory"), "{remote}");
    let sub = fix(&add.replace("atomicAdd", "atomicSub"), &[]);
    assert!(!sub.contains("gfx") && !sub.contains("`-"), "{sub}");
}

/// As ROCm Compute Profiler recorded for its `vcopy` workload.
#[test]
fn a_dense_copy_of_doubles_reads_the_published_lines() {
    let source = "__global__ void copy(double* out, const double* in) { int i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = in[i]; }";
    for (chip, lines) in [("gfx90a", 8.0), ("gfx942", 4.0)] {
        let report = inspect("k.hip", source, &["--arch", chip, "--block=256"]);
        assert_eq!(costs(&report, "load", "global"), [(lines, lines)]);
        assert!(accesses(&report).all(|row| row["unit"] == "lines" && row["certainty"] == "exact"));
    }
}

#[test]
fn a_sample_that_is_exact_on_nvidia_is_exact_on_amd() {
    for file in files_in("samples").into_iter().filter(|file| is_cuda(file)) {
        let bounded_lines = |chip: &str| {
            let report = report(&file, &["--arch", chip]);
            assert!(total(accesses(&report)) > 0.0);
            Vec::from_iter(
                accesses(&report)
                    .filter(|row| row["certainty"] != "exact")
                    .map(|row| row["source"]["line"].clone()),
            )
        };
        let on_nvidia = bounded_lines("sm_80");
        for chip in ["gfx900", "gfx942", "gfx1100"] {
            assert_eq!(bounded_lines(chip), on_nvidia, "{} on {chip}", file.display());
        }
    }
}

#[test]
fn unknown_data_keeps_its_buffer_and_its_shape() {
    // 64 floats are 256 bytes: two lines, or three if they start badly.
    let rows = report(&project("samples/gather.cu"), &["--arch=gfx942", "--kernel=gather_rows"]);
    assert_eq!(costs(&rows, "load", "global"), [(2.0, 3.0)]);
    for chip in CHIPS {
        let report = report(&project("samples/gather.cu"), &["--arch", chip]);
        assert!(
            accesses(&report)
                .filter(|row| row["certainty"] == "bounded")
                .all(|row| row["buffers"][0] == "table"),
            "{chip}"
        );
    }
}

#[test]
fn lanes_are_sure_again_after_a_branch_or_a_loop_on_data() {
    let source = "__global__ void k(float* a, float* b, const int* d) {
  int t = threadIdx.x;
  if (d[t] > 0) { for (int i = 0; i < d[t]; i++) a[t + 64 * i] = 1; } else if (d[t + 64]) a[2 * t] += 2;
  __builtin_amdgcn_wave_barrier();
  b[t] = 3;
}";
    for chip in CHIPS {
        let report = inspect("k.hip", source, &["--arch", chip, "--block=64", "--grid=1"]);
        let on = |line: u32| {
            Vec::from_iter(
                accesses(&report)
                    .filter(|row| row["source"]["line"] == line && row["op"] == "store")
                    .map(|row| row["certainty"].as_str().unwrap()),
            )
        };
        assert_eq!(on(5), ["exact"], "{chip}");
        assert!(
            on(3).len() >= 2 && on(3).iter().all(|&certainty| certainty == "bounded"),
            "{chip}"
        );
    }
}

#[test]
fn structs_calls_scratch_and_division_are_followed() {
    let source = "struct P { int stride; int other; float* p; float scale; };
__device__ __attribute__((noinline)) float get(float* p, int i) { return p[i]; }
__global__ void k(P q, float* out, long n, float f) {
  volatile int own[8];
  own[threadIdx.x % 8] = threadIdx.x * q.stride;
  float x = get(q.p, own[threadIdx.x % 8]);
  out[threadIdx.x * 96l / n + int(threadIdx.x * f)] = x;
}";
    for chip in CHIPS {
        let report = inspect(
            "k.hip",
            source,
            &["--arch", chip, "--block=32", "--grid=1", "--arg=q+0=32", "--arg=n=3", "--arg=f=0.5"],
        );
        // Both have a stride of at least 128 bytes, so each lane has a line.
        assert_eq!(
            [costs(&report, "load", "global"), costs(&report, "store", "global")],
            [[(32.0, 32.0)]; 2],
            "{chip}"
        );
        assert!(accesses(&report).any(|row| row["buffers"][0] == "q+8"), "{chip}");
        assert!(
            ["generic-address", "local-memory"].iter().all(|id| findings(
                &report["kernels"][0],
                id
            )
            .count()
                > 0),
            "{chip}"
        );
    }
}

#[test]
fn shared_arrays_have_their_names_and_a_padding_that_works() {
    let transpose = sample("transpose.cu");
    let report = inspect("k.cu", &transpose, &["--arch=gfx942"]);
    let finding = findings(&report["kernels"][0], "bank-conflict").next().unwrap();
    assert!(
        finding["message"].as_str().unwrap().contains("`tile` takes 32× its ideal passes"),
        "{finding}"
    );
    assert!(
        finding["fix"].as_str().unwrap().starts_with("Make its rows 33 elements long"),
        "{finding}"
    );
    let padded = inspect("k.cu", &transpose.replace("PAD = 0", "PAD = 1"), &["--arch=gfx942"]);
    assert_eq!(findings(&padded["kernels"][0], "bank-conflict").count(), 0);

    let names = ["z", "a", "m", "big"];
    let stores: String = names
        .map(|name| format!("{name}[threadIdx.x] = 1; __syncthreads(); *p += {name}[*p];\n"))
        .concat();
    let source = format!(
        "__global__ void k(int* p) {{ __shared__ int z[64], a[64], m[64], big[256];\n{stores}}}"
    );
    let report = inspect("k.hip", &source, &["--block=64"]);
    let stored = accesses(&report).filter(|row| row["space"] == "shared" && row["op"] == "store");
    assert_eq!(Vec::from_iter(stored.map(|row| row["buffers"][0].as_str().unwrap())), names);
}

#[test]
fn ready_assembly_costs_what_its_source_does() {
    let (scratch, launch) = (Scratch::new(), ["--block=32,8", "--grid=2,2", "--arg=2=1024"]);
    let source = project("samples/transpose.cu");
    for chip in ["--arch=gfx90a", "--arch=gfx1100"] {
        let asm = emit("asm", &source, &[chip]);
        assert!(
            !asm.contains(".loc") && !asm.contains(".Ltmp") && !asm.contains(".debug"),
            "{asm}"
        );
        let rows = |report: Value| {
            Vec::from_iter(
                accesses(&report)
                    .map(|row| ["asm_line", "cost", "requests"].map(|key| row[key].clone())),
            )
        };
        let ready = scratch.file("K.S", asm.replace('\n', "\r\n"));
        assert_eq!(
            rows(report(&ready, &launch)),
            rows(report(&source, &[&launch[..], &[chip]].concat()))
        );
        let mut assembler = std::process::Command::new("llvm-mc-22");
        output(
            assembler
                .args([
                    "-triple=amdgcn-amd-amdhsa",
                    "-filetype=obj",
                    &chip.replace("--arch", "-mcpu"),
                ])
                .arg(ready),
        );
    }
}

#[test]
fn ir_with_no_triple_takes_its_target_from_what_it_holds() {
    let by_intrinsic = "define void @f(ptr addrspace(1) %p) {\n %t = call i32 @llvm.amdgcn.workitem.id.x()\n\
        %q = getelementptr i32, ptr addrspace(1) %p, i32 %t\n store i32 0, ptr addrspace(1) %q\n ret void\n}";
    let report = inspect("k.ll", by_intrinsic, &[]);
    assert_eq!(
        (&report["arch"], costs(&report, "store", "global")),
        (&"gfx942".into(), vec![(2.0, 2.0)])
    );
    assert_eq!(accesses(&report).next().unwrap()["buffers"][0], "v0");
    let by_run = "; RUN: llc -mtriple=amdgcn -mcpu=tahiti\n; RUN: llc -mcpu=gfx1100\ndefine void @f() { ret void }";
    assert_eq!(inspect("k.ll", by_run, &[])["arch"], "gfx1100");
}

#[test]
fn a_wrong_chip_is_refused_with_the_nearest() {
    let scratch = Scratch::new();
    let refused =
        |file: &std::path::Path, flag: &str| refusal(&mut ptxwatch("report", file, &[flag]));
    let (hip, ready) = (
        project("samples/scatter.hip"),
        scratch.file("k.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\nk:\n s_branch .Lx\n"),
    );
    assert!(refused(&hip, "--arch=gfx940").contains("the nearest is gfx942"));
    assert!(refused(&hip, NVCC).contains("nvcc cannot compile for gfx90a"));
    assert!(
        refused(&project("samples/copy.ll"), "--arch=gfx942")
            .contains("cannot be built for gfx942")
    );
    assert!(refused(&ready, "--stock").contains("k.s:3:1: error: there is no label `.Lx`"));
    assert!(
        refused(&scratch.file("x.s", "main:\n movq %rax, %rbx\n"), "--stock")
            .contains("`movq` is no AMDGCN instruction")
    );
}

#[test]
fn a_whole_hip_program_opens_on_both_vendors_with_its_launch() {
    let source = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n#include <hip/hip_cooperative_groups.h>\n#include <vector>\n#include <cstdio>
__global__ __launch_bounds__(256) void k(float* p, __half* h, int n) {
  auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
  float x = __shfl_down(expf(p[hipThreadIdx_x * n]), 1) + tile.shfl(1.f, 0) + powf(__half2float(h[0]), rsqrtf(n));
  if (x < 0) printf(\"%f\", x);
  atomicAdd(h + 1, __float2half(max(x, 0.f)));
}
int main() {
  float* p; hipDeviceProp_t properties; hipGetDeviceProperties(&properties, 0);
  if (hipMalloc(&p, 4) != hipSuccess) return 1;
  hipLaunchKernelGGL(k, dim3(3), dim3(128), 0, 0, p, nullptr, 7);
}";
    for chip in ["gfx942", "gfx1100", "sm_80"] {
        let kernel = &inspect("k.hip", source, &["--arch", chip])["kernels"][0];
        assert_eq!(
            (
                &kernel["launch"]["block"][0],
                &kernel["launch"]["grid"][0],
                items(&kernel["assumptions"]).len()
            ),
            (&128.into(), &3.into(), 0),
            "{chip}"
        );
    }
}

#[test]
fn one_key_steps_through_the_chips_of_both_vendors() {
    let mut terminal = Terminal::watch(&project("samples/scatter.hip"), (200, 50), &[]);
    assert!(terminal.wait_for("-munsafe-fp-atomics").contains("AMDGCN · "));
    terminal.press("a");
    terminal.wait_until("gfx942", |screen| {
        screen.contains("global_atomic_add_f32") && screen.contains("VGPRs")
    });
    terminal.press("aa");
    terminal.wait_until("sm_70", |screen| {
        screen.contains("sm_70") && screen.contains("sectors a warp")
    });
}

/// The store of the kernel's one wave, on each chip.
fn stores(source: &str) -> [(f64, f64); 5] {
    CHIPS.map(|chip| {
        let report = inspect("k.hip", source, &["--arch", chip, "--block=32", "--grid=1"]);
        costs(&report, "store", "global")[0]
    })
}

/// LLVM's constant folder gives each formula's value in three lanes. The store takes four lines if
/// the engine finds the same values in those lanes, and in no others.
#[test]
fn arithmetic_of_every_type_agrees_with_the_constant_folder() {
    let types =
        ["short", "unsigned short", "int", "unsigned", "long", "unsigned long", "float", "double"];
    let pairs = types.into_iter().flat_map(|from| types.map(|to| (from, to)));
    let conversions = pairs.map(|(from, to)| format!("({to})(({from})(i * 37 - 90 * (({from})-1 < 0 && ({to})-1 < 0)) * ({from})3 + ({from})1.5)"));
    let of_type = |ty: &str| {
        [
            "(x * x - 7) / 3",
            "30000 / (x + 1) + x",
            "x < 9 ? x + 100 : x * 2 - 9",
            "max(x, 40 - x) * 64 + x",
        ]
        .map(|formula| formula.replace("max", "greater").replace('x', &format!("({ty})i")))
    };
    let of_floats = ["f", ""].into_iter().flat_map(|f| {
        ["sqrt", "floor", "ceil", "trunc", "rint", "round", "fabs"]
            .map(|name| format!("(long)(__builtin_{name}{f}(i * i * 3.3{f}) * 8)"))
    });
    let of_bits = [
        "(i + 5ul) * 0x123456789abcdeful >> 7",
        "(i - 20l) * 0x123456789abl % 1000000007l",
        "__builtin_popcountl((1ul << (2 * i)) - 1)",
        "__builtin_clzl(1ul << (i + 9))",
        "__builtin_ctzl(3ul << (i + 9))",
        "__builtin_bitreverse64(i * 77ul << 29)",
        "__builtin_bswap64(i * 0x1020304050607ul)",
        "__builtin_rotateleft32(0x12345, i)",
        "(signed char)(i * 7) * (unsigned char)(i + 200)",
    ];
    let formulas = Vec::from_iter(
        conversions
            .chain(types.into_iter().flat_map(of_type))
            .chain(of_floats)
            .chain(of_bits.map(str::to_owned)),
    );
    let kernel = |(nth, formula): (usize, &String)| {
        format!(
            "__global__ void k{nth}(float* p, int none) {{ auto f = [](int i) {{ return {formula}; }}; auto own = f(threadIdx.x + none); \
            p[64 * ((own == f(3)) + 2 * (own == f(17)) + 4 * (own == f(30)))] = 1; }}\n"
        )
    };
    let source = String::from_iter(formulas.iter().enumerate().map(kernel));
    let source = format!("#define greater(a, b) ((a) > (b) ? (a) : (b))\n{source}");
    let mut wrong = Vec::new();
    for chip in ["sm_80", "gfx900", "gfx942", "gfx1100"] {
        let report =
            inspect("k.hip", &source, &["--arch", chip, "--block=32", "--grid=1", "--arg=none=0"]);
        let stores = costs(&report, "store", "global");
        assert_eq!(stores.len(), formulas.len());
        wrong.extend(
            formulas
                .iter()
                .zip(stores)
                .filter(|(_, cost)| *cost != (4.0, 4.0))
                .map(|own| format!("{chip}: {own:?}")),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn hip_has_vector_arithmetic_and_byte_permutes() {
    let source = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>
__global__ void k(float* p) {
  int2 v = make_int2(1, threadIdx.x);
  v += 2 * v - -v;
  p[__byte_perm(0, (v / 4).y, 0x0040)] = 1;
}";
    assert_eq!(stores(source), [(32.0, 32.0); 5]);
}

#[test]
fn each_access_of_a_clause_keeps_its_line() {
    let source = "__global__ void k(float* __restrict__ out, const float* __restrict__ in) {
  float a = in[threadIdx.x];
  float b = in[threadIdx.x * 2 + 4096];
  float c = in[threadIdx.x * 32 + 8192];
  out[threadIdx.x] = a + b + c;
}";
    let scratch = Scratch::new();
    let (file, flags) = (scratch.file("k.hip", source), ["--arch=gfx1100"]);
    assert!(emit("asm", &file, &flags).contains("s_clause 0x2"));
    let line_and_cost =
        |row: &Value| [&row["source"]["line"], &row["cost"]["high"]].map(|own| number(own) as u32);
    let mut rows = Vec::from_iter(accesses(&report(&file, &flags)).map(line_and_cost));
    rows.sort();
    assert_eq!(rows, [[2, 1], [3, 2], [4, 32], [5, 1]]);
}

#[test]
fn each_field_of_a_struct_parameter_takes_its_own_value() {
    let source = "struct P { signed char a, b; short stride; double scale; long far; float* to; };
__global__ void k(P p) { p.to[(int)(threadIdx.x * p.scale) * p.stride * (p.b - p.a) * (p.far >> 32)] = 1; }";
    let flags = "--block=32 --grid=1 --arg=p+0=-1 --arg=p+1=1 --arg=p+2=2 --arg=p+8=2.0 --arg=p+16=4294967296";
    // Lanes are 32 bytes apart.
    for (chip, lines) in [("sm_80", 32.0), ("gfx900", 16.0), ("gfx942", 8.0), ("gfx1100", 8.0)] {
        let report =
            inspect("k.hip", source, &Vec::from_iter(flags.split(' ').chain(["--arch", chip])));
        assert_eq!(costs(&report, "store", "global"), [(lines, lines)], "{chip}");
        assert_eq!(report["pipeline"], if chip == "sm_80" { "vectorized" } else { "stock" });
    }
}

#[test]
fn a_pointer_whose_space_depends_on_data_is_never_exact() {
    let source = "__global__ void k(int* out, int* in) { __shared__ int tile[2048];
  (in[0] ? out : tile)[threadIdx.x * 32] = 1; __syncthreads(); in[1] = tile[in[2]]; }";
    for chip in ["sm_80", "gfx900", "gfx1100"] {
        let report = inspect("k.hip", source, &["--arch", chip, "--block=32", "--grid=1"]);
        assert_eq!(costs(&report, "store", "unknown"), [(0.0, 32.0)], "{chip}");
    }
}

#[test]
fn an_xor_shuffle_reaches_earlier_groups_and_not_later_ones() {
    let source = "__global__ void k(float* p) { p[64 * __shfl_xor((int)threadIdx.x, 8, 8)] = __syncthreads_or(1); }";
    assert_eq!(stores(source), [(16.0, 16.0); 5]);
}

#[test]
fn the_header_calls_amds_code_stock() {
    let mut terminal =
        Terminal::watch(&project("samples/bodies.cu"), (160, 40), &["--arch=gfx942"]);
    let screen = terminal.wait_for("lines a wave");
    assert!(screen.lines().next().unwrap().contains("· stock"), "{screen}");
}
