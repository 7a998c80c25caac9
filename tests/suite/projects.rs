//! Files of real projects, which come with no flags.

use std::process::Command;

use serde_json::json;

use crate::support::*;
use crate::terminal::Terminal;

const ONE_WARP: [&str; 2] = ["--block=32", "--grid=1"];

fn warnings(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(ended.status.success(), "{said}");
    said
}

#[test]
fn a_pytorch_extension_opens_and_without_pytorch_says_what_to_install() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "k.cu",
        "#include <torch/extension.h>
        #include <ATen/cuda/CUDAContext.h>
        template <class T> __global__ void zero(T* p) { p[threadIdx.x] = 0; }
        void run(torch::Tensor t) {
            AT_DISPATCH_FLOATING_TYPES(t.scalar_type(), \"zero\", [&] {
                zero<<<2, 64, 0, at::cuda::getCurrentCUDAStream()>>>(t.data_ptr<scalar_t>()); });
        }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def(\"run\", &run); }\n",
    );
    let with = |python: &str| {
        let mut command =
            ptxwatch("report --format=json", &file, &[python, "--kernel=zero<double>"]);
        command.env("CUDA_PATH", toolkit());
        command
    };
    let kernel = &json(&mut with(&python()))["kernels"][0];
    // Two blocks of 64 doubles.
    assert_eq!((exact(kernel, "global store"), &kernel["assumptions"]), (32.0, &json!([])));
    let bare = scratch.program("python", "echo null");
    let told = refusal(&mut with(&format!("--python={}", bare.display())));
    assert!(told.contains("pip install torch") && told.contains("--python"), "{told}");
}

#[test]
fn the_nearest_header_of_the_project_is_found() {
    let scratch = Scratch::new();
    scratch.file("repo/.git/HEAD", "");
    scratch.file("repo/other/include/lib/step.h", "#define STEP 1\n");
    scratch.file("repo/own/include/lib/step.h", "#include <deep.h>\n#define STEP DEEP\n");
    scratch.file("repo/third/party/deep.h", "#define DEEP 8\n");
    let source = "#include <lib/step.h>\n__global__ void k(int* p) { p[STEP * threadIdx.x] = 0; }";
    let file = scratch.file("repo/own/src/k.cu", source);
    assert_eq!(exact(&report(&file, &ONE_WARP)["kernels"][0], "global store"), 32.0);
    assert!(warnings(&mut ptxwatch("report", &file, &[])).contains("own/include; -I chooses"));
}

#[test]
fn what_only_the_host_lacks_is_left_out_and_owned_up_to() {
    let scratch = Scratch::new();
    let source = |value: &str| {
        let text = format!(
            "#include <vision/core.hpp>
            __global__ void k(int* p, int n) {{ p[threadIdx.x * n] = {value}; }}
            void show(vision::Image& image) {{ vision::wait(); }}
            int main() {{ int n = 1; vision::read(n); show(n); k<<<1, 32>>>(nullptr, n); }}"
        );
        scratch.file("k.cu", text)
    };
    let file = source("0");
    let said = warnings(&mut ptxwatch("report", &file, &[]));
    assert!(said.contains("taken to be empty") && said.contains("k.cu:3"), "{said}");
    // The code that sets `n` is gone, so its first value is no constant of the launch.
    assert!(text(&mut ptxwatch("report", &file, &[])).contains("n=1 (guess)"));
    let told = refusal(&mut ptxwatch("report", &source("VISION_BLACK"), &[]));
    assert!(told.contains("core.hpp' file not found") && told.contains("VISION_BLACK"), "{told}");
}

const PARAMETERS: &str = "struct View { float* data; int stride, x1; };
struct Base { int steps[2]; };
struct Params : Base { View a, b; };
__global__ void k(Params p, float scale) { int x = threadIdx.x;
    p.b.data[x * p.steps[1] + p.b.x1] = scale * p.a.data[x * p.a.stride]; }";

#[test]
fn fields_are_set_and_shown_by_name() {
    let named = ["--arg=p.a.stride=8", "--arg=p.steps[1]=2", "--arg=p.b.x1=0"];
    for (arch, costs) in [("--arch=sm_80", [32.0, 8.0]), ("--arch=gfx942", [8.0, 2.0])] {
        let kernel = kernel_of("k.cu", PARAMETERS, &[&ONE_WARP[..], &named, &[arch]].concat());
        assert_eq!([exact(&kernel, "global load"), exact(&kernel, "global store")], costs);
        let store = rows(&kernel, "global store")[0];
        assert_eq!(store["buffer_names"], json!(["p.b.data"]));
        assert_eq!(store["buffers"], json!(["p+24"]));
    }
    let scratch = Scratch::new();
    let told =
        refusal(&mut ptxwatch("report", &scratch.file("k.cu", PARAMETERS), &["--arg=p.a.strid=8"]));
    assert!(told.contains("p.a.stride, "), "{told}");
}

#[test]
fn the_launch_editor_lists_every_argument_and_goes_to_its_value() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::watch(&scratch.file("k.cu", PARAMETERS), (160, 40), &ONE_WARP);
    terminal.wait_for("block 32");
    terminal.press("L");
    let screen = terminal.wait_for("no address rests on it");
    let has_row =
        |words: &[&str]| screen.lines().any(|own| words.iter().all(|word| own.contains(word)));
    assert!(has_row(&["p.a.stride", "i32", "a guess"]) && has_row(&["scale", "float"]), "{screen}");
    terminal.press("\x1b[B\x1b[B0\r");
    terminal.wait_for("grid 10 ");
}

#[test]
fn keys_step_through_inlined_calls_and_show_a_long_name() {
    let scratch = Scratch::new();
    scratch.file(
        "library.h",
        "#define INLINE __attribute__((device)) inline
        INLINE void inner(float* p) { *p = 0; }
        INLINE void outer(float* p) { inner(p + 0);
            inner(p + 512); }\n",
    );
    let source = "#include \"library.h\"
        namespace some_library { template <class... T> struct Configuration {}; }
        using Leaf = some_library::Configuration<int, float, unsigned long long, unsigned short>;
        template <class T> __global__ void k(float* p) { outer(p + threadIdx.x); }
        template __global__ void k<some_library::Configuration<Leaf, Leaf>>(float*);";
    let mut terminal = Terminal::watch(&scratch.file("k.cu", source), (200, 40), &ONE_WARP);
    let screen = terminal.wait_for("block 32");
    assert!(screen.contains("k<Configuration<Configuration<…>, Configuration<…>>>"), "{screen}");
    terminal.press("ttt");
    terminal.wait_for("by buffer");
    terminal.press("ttt}");
    let screen = terminal.wait_for("call 1 of 2, at library.h:");
    assert!(screen.contains("INLINE void outer") && !screen.contains("×2"), "{screen}");
    terminal.press("}");
    assert!(terminal.wait_for("call 2 of 2, at library.h:2").contains("×2"));
    terminal.press("{{");
    terminal.wait_for("call 0 of 2, at k.cu:4");
    terminal.press("K");
    terminal.wait_for("some_library::Configuration<some_library::Configuration<int");
}

#[test]
fn newer_and_older_parts_of_cuda_are_built_in() {
    let costs = |source: &str, flags: &[&str], kind: &str| {
        exact(&kernel_of("k.cu", source, &[&ONE_WARP, flags].concat()), kind)
    };
    let small = "#include <cuda_fp8.h>
        __global__ void k(float4* out, __nv_fp8x4_e5m2* in) {
            out[0].x = float4(in[threadIdx.x]).w + float4(in[threadIdx.x]).x; }";
    let scoped = "__global__ void k(int* p) {
        __nv_atomic_fetch_add(p + threadIdx.x, 1, __NV_ATOMIC_RELAXED,
            __NV_THREAD_SCOPE_DEVICE); }";
    let versioned = "__global__ void k(float4* p) {
        #if __CUDACC_VER_MAJOR__ >= 12
        p[threadIdx.x] = make_float4(1, 2, 3, 4);
        #endif
        }";
    for headers in ["--headers=builtin", "--headers=toolkit"] {
        assert_eq!(costs(small, &[headers, "--arch=sm_90"], "global load"), 4.0);
        assert_eq!(costs(scoped, &[headers], "global atomic"), 4.0);
        assert_eq!(costs(versioned, &[headers], "global store"), 16.0);
    }
    let old = "texture<float, 2> image;
        __global__ void k(float* p) { register int x = threadIdx.x; p[x] = tex2D(image, x, 0); }";
    assert_eq!(costs(old, &[], "global store"), 4.0);
    let add = |name: &str| {
        let source = format!("__global__ void k(float* p) {{ {name}(p + threadIdx.x, 1.0f); }}");
        said(&kernel_of("k.hip", &source, &["--arch=gfx90a"]), "cas-loop")
    };
    assert!(add("unsafeAtomicAdd").is_none() && add("atomicAdd").is_some());
}

#[test]
fn conversions_of_8_bit_floats_are_those_of_nvidias_header() {
    // Every code, and every half, which takes in all the ties.
    let source = r#"#include <cuda_fp16.h>
        #include <cuda_fp8.h>
        #include <stdio.h>
        template <class T> void list() {
            for (int bits = 0; bits < 256; bits++) { T own; own.__x = bits; float wide = float(own);
                printf("%a\n", wide == wide ? wide : 1e9); }
            for (int bits = 0; bits < 65536; bits++)
                printf("%d\n", T(float(__builtin_bit_cast(_Float16, (unsigned short)bits))).__x);
        }
        int main() { list<__nv_fp8_e4m3>(); list<__nv_fp8_e5m2>(); }"#;
    let scratch = Scratch::new();
    let (file, program) = (scratch.file("k.cu", source), scratch.path("k"));
    let printed = |flags: &[&str], headers: std::path::PathBuf| {
        let mut clang = Command::new("clang++-22");
        output(
            clang.args(flags).arg("-w").arg("-I").arg(headers).arg(&file).arg("-o").arg(&program),
        );
        text(&mut Command::new(&program))
    };
    let own = [
        "-xcuda",
        "--cuda-host-only",
        "-nocudainc",
        "-nocudalib",
        "-include",
        "ptxwatch/prelude.h",
    ];
    assert!(
        printed(&own, project("prelude/builtin")) == printed(&["-xc++"], toolkit().join("include"))
    );
}

#[test]
fn what_windows_and_its_formatter_leave_in_a_file_is_taken() {
    let scratch = Scratch::new();
    scratch.file("parts/stride.h", "#define STRIDE 2\n");
    let source = "#include \"parts\\stride.h\"
        struct Lock { int* at; Lock() { CHECKED(at); } __device__ int get() { return *at; } };
        __global__ void k(int* p, Lock lock) { p[threadIdx.x * STRIDE] = lock.get(); }
        void launch(Lock& lock) { k << <1, 32 >> >(nullptr, lock); }
        void main() {}";
    let kernel = &report(&scratch.file("k.cu", source), &ONE_WARP)["kernels"][0];
    assert_eq!([exact(kernel, "global load"), exact(kernel, "global store")], [1.0, 8.0]);
}

#[test]
fn a_build_scripts_macro_is_a_guess_and_a_concept_brings_its_standard() {
    let scratch = Scratch::new();
    scratch.file("run.py", "SIZE = 4\nload(flags=[f'-DSTRIDE={SIZE}', '-DUNUSED'])\n");
    let source = "template <class T> concept Word = sizeof(T) == 4;
        __global__ void k(int* p) { p[threadIdx.x * STRIDE] = Word<int>; }";
    let file = scratch.file("cuda/k.cu", source);
    let said = warnings(&mut ptxwatch("report", &file, &[]));
    assert!(said.contains("-DSTRIDE=4 is a guess") && !said.contains("UNUSED"), "{said}");
    for (flags, sectors) in [(&[][..], 16.0), (&["-DSTRIDE=2"], 8.0)] {
        let report = report(&file, &[&ONE_WARP, flags].concat());
        assert_eq!(exact(&report["kernels"][0], "global store"), sectors);
    }
}

#[test]
fn a_stand_in_for_curand_is_owned_up_to_and_draws_no_known_number() {
    let scratch = Scratch::new();
    let source = "#include <curand_kernel.h>
        __global__ void k(float* p, float* q) { curandState own;
            curand_init(1, threadIdx.x, 0, &own);
            q[threadIdx.x] = p[curand(&own) % 4096]; }";
    let file = scratch.file("k.cu", source);
    assert!(warnings(&mut ptxwatch("report", &file, &[])).contains("those of a stand-in"));
    let kernel = &report(&file, &ONE_WARP)["kernels"][0];
    assert_eq!((bounds(kernel, "global load"), exact(kernel, "global store")), ((1.0, 32.0), 4.0));
}

#[test]
fn a_kernel_of_whole_tiles_keeps_its_stated_block_beside_a_large_dynamic_array() {
    let source = "struct alignas(64) Map { char bytes[128]; };
        __global__ __launch_bounds__(384) void k(const __grid_constant__ Map map, float* out) {
            extern __shared__ float tiles[];
            unsigned at = __cvta_generic_to_shared(tiles);
            if (threadIdx.x == 0) asm volatile(\"cp.async.bulk.tensor.1d.shared::cluster.global\"
                \".mbarrier::complete_tx::bytes [%0], [%1, {0}], [%0];\" :: \"r\"(at), \"l\"(&map));
            if (threadIdx.x >= 384) __trap();
            if (threadIdx.x >= 128) out[threadIdx.x] = tiles[40000 + threadIdx.x]; }";
    assert_eq!(kernel_of("k.cu", source, &["--arch=sm_90"])["launch"]["block"], json!([384, 1, 1]));
}
