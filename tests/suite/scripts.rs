//! Python scripts, whose launches are captured with no GPU.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;
use crate::terminal::Terminal;

const HEAD: &str = "import torch\nimport triton\nimport triton.language as tl\n";

/// Its load is at line 9 of a script.
const COPY: &str = "@triton.autotune([triton.Config({}, num_warps=n) for n in (4, 8)], key=[])
@triton.jit
def copy(target, source, stride, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)

    values = tl.load(source + at * stride)
    tl.store(target + at, values)
source = torch.randn(8192, 32, device='cuda')[:, 0]
target = torch.empty(8192, device='cuda')
copy[(8,)](target, source, source.stride(0), BLOCK=1024)
";

fn run(command: &str, file: &Path, flags: &[&str]) -> Command {
    ptxwatch(command, file, &[&["--run", &python()], flags].concat())
}

fn script(text: &str, flags: &[&str]) -> Value {
    let scratch = Scratch::new();
    json(&mut run("report --format=json", &scratch.file("k.py", text), flags))
}

fn names(report: &Value) -> Vec<&str> {
    items(&report["kernels"]).iter().map(|own| own["display_name"].as_str().unwrap()).collect()
}

#[test]
fn nothing_but_the_flag_runs_a_script() {
    let scratch = Scratch::new();
    let mark = scratch.path("ran");
    let file = scratch.file("k.py", format!("open({mark:?}, 'w')\n# ptxwatch: --run\n"));
    for command in ["report", "check", "fix", "emit ptx", "compare"] {
        assert!(refusal(&mut ptxwatch(command, &file, &[])).contains("give --run"), "{command}");
    }
    assert!(refusal(&mut run("report", file.parent().unwrap(), &[])).contains("no GPU code"));
    assert!(!mark.exists());
}

#[test]
fn each_configuration_is_a_kernel_with_the_launch_of_the_call() {
    let text = format!("{HEAD}{COPY}assert torch.allclose(target, source)\ntarget[0].item()\n");
    let report = script(&text, &["--arch=sm_90"]);
    assert_eq!(names(&report), ["copy<num_warps=4>", "copy<num_warps=8>"]);
    for (kernel, threads) in items(&report["kernels"]).iter().zip([128, 256]) {
        assert_eq!(kernel["launch"], json!({"grid": [8, 1, 1], "block": [threads, 1, 1]}));
        assert_eq!((&kernel["costs_from"], &kernel["assumptions"]), (&json!("sass"), &json!([])));
        // A sector for each element of a column, and for each eight of a vector.
        assert_eq!([exact(kernel, "global load"), exact(kernel, "global store")], [8192.0, 1024.0]);
        let is_linked = |own: &Value| own["source"]["line"] == 9 && own["buffers"][0] == "source";
        assert!(every(rows(kernel, "global load"), is_linked));
        let words = said(kernel, "uncoalesced").unwrap();
        assert!(words.contains("`stride` = 32") && words.contains("contiguous"), "{words}");
    }
    // A line is 128 bytes, which is the stride.
    let on_amd = script(&text, &["--arch=gfx942"]);
    assert!(every(items(&on_amd["kernels"]), |own| exact(own, "global load") == 8192.0));
    assert_eq!(on_amd["kernels"][1]["launch"]["block"][0], 512);
}

#[test]
fn a_hint_is_tried_and_its_patch_makes_the_loads_wide() {
    let kernel = "@triton.jit
def rows(target, source,  # of halves
         stride):
    \"\"\"Takes 64 columns.\"\"\"
    row, column = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    tl.store(target + row * 64 + column, tl.load(source + row * stride + column))
halves = lambda n: torch.empty(64, n, device='cuda', dtype=torch.float16)
rows[(1,)](halves(64), halves(72), 72)
";
    let scratch = Scratch::new();
    let file = scratch.file("k.py", format!("{HEAD}{kernel}").replace('\n', "\r\n"));
    let folder = file.parent().unwrap();
    let diff = scratch.file("k.diff", output(run("fix", &file, &[]).current_dir(folder)));
    output(Command::new("git").arg("apply").arg(diff).current_dir(folder));
    let patched = std::fs::read_to_string(&file).unwrap();
    assert!(patched.contains("columns.\"\"\"\r\n    stride = stride // 8 * 8\r\n"), "{patched}");
    let after = json(&mut run("report --format=json", &file, &[]));
    assert!(every(rows(&after["kernels"][0], "global load"), |own| own["bytes"] == 16));
    let odd = script(&format!("{HEAD}{}", kernel.replace("72", "71")), &[]);
    assert!(said(&odd["kernels"][0], "not-vectorized").unwrap().contains("odd stride"));
}

#[test]
fn descriptors_views_and_a_backward_pass_are_captured() {
    let text = "from triton.tools.tensor_descriptor import TensorDescriptor
@triton.jit
def tile(source, target):
    at = [tl.program_id(0) * 32, 0]
    target.store(at, source.load(at))
@triton.jit
def shifted(p):
    tl.store(p + tl.arange(0, 32), 0.0)
class Tiled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        y = torch.empty_like(x)
        tile[(4,)](*(TensorDescriptor.from_tensor(own, [32, 32]) for own in (x, y)))
        return y
    @staticmethod
    def backward(ctx, dy):
        shifted[(1,)](torch.empty(33, device='cuda')[1:], num_warps=1)
        return dy
x = torch.randn(128, 32, device='cuda', requires_grad=True)
Tiled.apply(x * 2).sum().backward()
";
    for arch in ["--arch=sm_90", "--arch=sm_80"] {
        let report = script(&format!("{HEAD}{text}"), &[arch]);
        assert_eq!(names(&report), ["tile", "shifted"]);
        // 128 rows of 128 bytes, and then 128 bytes that start 4 bytes into a sector.
        assert_eq!(exact(&report["kernels"][0], "global load"), 512.0, "{arch}");
        assert_eq!(exact(&report["kernels"][1], "global store"), 5.0);
    }
}

#[test]
fn a_failure_is_shown_at_its_line() {
    let scratch = Scratch::new();
    scratch.file("helper.py", "def sizes():\n    return 1 // 0\n");
    let in_kernel = format!("{HEAD}{}", COPY.replace("at, values", "at, valuez"));
    for (text, words) in [
        (
            "import helper\nhelper.sizes()\n",
            &["helper.py:2: error: ZeroDivision", "k.py:2: note"][..],
        ),
        ("x = (\n", &["k.py:1: error: SyntaxError"]),
        ("import os\nos._exit(3)\n", &["status 3"]),
        ("x = 1\n", &["launched no kernel"]),
        (&in_kernel, &["k.py:10: error:", "valuez"]),
    ] {
        let told = refusal(&mut run("report", &scratch.file("k.py", text), &[]));
        assert!(words.iter().all(|own| told.contains(own)), "{told}");
    }
}

#[test]
fn the_screen_follows_an_imported_module_and_shows_both_kinds_of_ir() {
    let scratch = Scratch::new();
    scratch.file("sizes.py", "BLOCKS = 8\n");
    let text = format!("{HEAD}{}", COPY.replace("[(8,)]", "[(__import__('sizes').BLOCKS,)]"));
    let mut terminal =
        Terminal::watch(&scratch.file("k.py", text), (220, 50), &["--run", &python()]);
    let screen = terminal.wait_for("grid 8 (from k.py:13)");
    assert!(screen.contains("TTGIR") && screen.contains("tt.load"), "{screen}");
    terminal.press("v");
    terminal.wait_for("LLVM IR");
    scratch.file("sizes.py", "BLOCKS = 4\n");
    terminal.wait_for("grid 4 (from");
}

#[test]
fn a_cache_is_read_with_its_metadata_and_its_newest_kernel_is_followed() {
    let scratch = Scratch::new();
    let add = |name: &str| {
        let ptx = std::fs::read_to_string(project("tests/ptx/vadd.ptx")).unwrap();
        let entry = ptx.split(".entry ").nth(1).unwrap().split('(').next().unwrap();
        let metadata = json!({"name": name, "num_warps": 4, "num_stages": 3, "shared": 2048,
            "target": {"arch": 80, "warp_size": 32}});
        scratch.file(&format!("cache/{name}/{name}.json"), metadata.to_string());
        scratch.file(&format!("cache/{name}/{name}.ptx"), ptx.replace(entry, name))
    };
    assert!(text(&mut ptxwatch("report", &add("older"), &[])).contains("shared 2048"));
    let mut terminal = Terminal::watch(&scratch.path("cache"), (160, 40), &[]);
    terminal.wait_for("› older");
    add("newer");
    terminal.wait_for("› newer 1/2");
    terminal.press("]");
    terminal.wait_for("› older 2/2");
}

#[test]
fn numba_and_cupy_are_captured() {
    let numba = "import numpy
from numba import cuda
@cuda.jit
def column(target, source):
    i = cuda.grid(1)
    target[i] = source[i, 0]
target = cuda.device_array(256, numpy.float32)
column[2, 128](target, cuda.to_device(numpy.zeros((256, 16), numpy.float32)))
print(target.copy_to_host())
";
    let cupy = "import cupy

code = r'''
extern \"C\" __global__ void column(float* target, const float* source, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    target[i] = source[i * n];
}'''
target, source = cupy.empty(256, cupy.float32), cupy.random.rand(256, 16, dtype=cupy.float32)
cupy.RawKernel(code, 'column')((2,), (128,), (target, source, cupy.int32(16)))
print(target.get())
";
    for text in [numba, cupy] {
        let kernel = &script(text, &[])["kernels"][0];
        assert_eq!(
            (&kernel["display_name"], &kernel["assumptions"]),
            (&json!("column"), &json!([]))
        );
        assert_eq!([exact(kernel, "global load"), exact(kernel, "global store")], [256.0, 32.0]);
        let load = rows(kernel, "global load")[0];
        assert_eq!((&load["source"]["line"], &load["buffers"]), (&json!(6), &json!(["source"])));
    }
}

#[test]
fn a_functions_name_chooses_all_its_configurations() {
    assert_eq!(names(&script(&format!("{HEAD}{COPY}"), &["--kernel=copy"])).len(), 2);
}
