"""Triton compiles its kernels as ever, up to their assembly, and launches them into a record."""

import functools
import inspect
import os
import re
import subprocess
import tempfile
import types
from collections.abc import Callable, Iterator
from typing import Any

import triton
import triton.backends.driver
import triton.testing
from triton._C import libtriton
from triton.backends.compiler import GPUTarget
from triton.compiler import CompiledKernel, make_backend
from triton.runtime import Autotuner, JITFunction, cache

from launches import Chip, Idle, Kernel, Launch, Parameter, Place, Recorder, capability, number

OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg", "waves_per_eu", "matrix_instr_nonkdim")
# A launcher takes a stream, a function, two kinds of metadata and two hooks before the arguments.
LAUNCHER_EXTRAS = 6


def warm_up() -> None:
    """These hash all of Triton's files, and ask ptxas for its version."""
    cache.triton_key()
    make_backend(GPUTarget("cuda", 80, 32)).hash()


def target_of(chip: Chip) -> GPUTarget:
    if chip["name"].startswith("gfx"):
        return GPUTarget("hip", chip["name"], chip["lanes"])
    major, minor = capability(chip)
    return GPUTarget("cuda", 10 * major + minor, chip["lanes"])


def run_once(
    function: Callable[[], object], *_: object, quantiles: Any = None, **__: object
) -> Any:
    function()
    return [1.0] * len(quantiles) if quantiles and len(quantiles) > 1 else 1.0


def driver_of(chip: Chip) -> object:
    properties = {
        "multiprocessor_count": chip["multiprocessors"],
        "max_num_regs": chip["registers"],
        "max_shared_mem": chip["most_shared_bytes"],
        "max_threads_per_sm": chip["threads"],
        "warpSize": chip["lanes"],
        "arch": chip["name"],
    }
    return types.SimpleNamespace(
        utils=types.SimpleNamespace(get_device_properties=lambda _: properties),
        get_current_target=lambda: target_of(chip),
        get_current_device=lambda: 0,
        get_current_stream=lambda _=None: 0,
        get_device_capability=lambda _=None: capability(chip),
        get_active_torch_device=lambda: __import__("torch").device("cuda", 0),
        get_device_interface=lambda: __import__("torch").cuda,
        get_benchmarker=lambda: run_once,
    )


def ptxas_command(kernel: Any) -> list[str]:
    from triton.backends.nvidia import compiler

    own = inspect.getsource(compiler.CUDABackend.make_cubin)
    flags = re.findall(r"--regAllocOptLevel=\d", own)[:1]
    flags += [] if kernel.metadata.enable_fp_fusion else ["--fmad=false"]
    return [compiler.get_ptxas(kernel.metadata.target.arch).path, *flags]


def resource(kernel: Any, in_amdgcn: str, in_ptxas: str) -> int:
    """Some scripts size their grids by a kernel's registers."""
    if "amdgcn" in kernel.asm:
        return int(re.findall(in_amdgcn, kernel.asm["amdgcn"])[0])
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(kernel.asm["ptx"])
        file.flush()
        chip = re.findall(r"\.target (\w+)", kernel.asm["ptx"])[0]
        command = [*ptxas_command(kernel), "-v", f"-arch={chip}", "-o", os.devnull, file.name]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return int(re.findall(in_ptxas, said)[0])


def of_descriptor(name: str, descriptor: Any, layout: Any) -> Iterator[Parameter]:
    """It is a tensor map where the chip has those, and else a pointer with its sizes twice."""
    sizes = [
        number(f"{name}.{field}{axis}", value)
        for field in ("shape", "strides")
        for axis, value in enumerate(getattr(descriptor, field))
    ]
    if layout:
        box = ",".join(str(side) for side in reversed(layout["block_size"]))
        yield Parameter(name, f"u{8 * layout['elem_size']}[{box}]")
    else:
        parts = triton.backends.driver.decompose_descriptor(descriptor)[1 : -len(sizes)]
        yield from flattened(name, "*", descriptor.base, iter(()))
        yield from (number(f"{name}.part{nth}", own) for nth, own in enumerate(parts))
    yield from sizes


def flattened(name: str, kind: Any, value: Any, layouts: Iterator[Any]) -> Iterator[Parameter]:
    if isinstance(kind, tuple):
        for nth, (own_kind, own) in enumerate(zip(kind, value, strict=True)):
            yield from flattened(f"{name}.{nth}", own_kind, own, layouts)
    elif kind.startswith("tensordesc"):
        yield from of_descriptor(name, value, next(layouts, None))
    elif kind.startswith("*"):
        # `triton.reinterpret` wraps a tensor.
        tensor = getattr(value, "base", value)
        is_torch = hasattr(tensor, "untyped_storage")
        yield __import__("torch_device").as_parameter(name, tensor) if is_torch else Parameter(name)
    elif kind != "constexpr":
        yield number(name, value)


def describe(kernel: Any, values: tuple[Any, ...]) -> Kernel:
    function, kinds = kernel.src.fn, kernel.src.signature
    settings = {
        name: getattr(value, "__name__", str(value)) if kind == "constexpr" else str(kind)
        for (name, kind), value in zip(kinds.items(), values, strict=True)
    }
    settings |= {name: str(getattr(kernel.metadata, name, None)) for name in OPTIONS}
    return Kernel(
        name=function.fn.__name__,
        symbol=kernel.name,
        dialect="Triton",
        settings=list(settings.items()),
        place=Place.of(function.fn),
        asm=kernel.asm["amdgcn" if "amdgcn" in kernel.asm else "ptx"],
        llvm_ir=kernel.asm["llir"],
        gpu_ir=kernel.asm["ttgir"],
    )


def launch(recorder: Recorder, kernel: Any, x: int, y: int, z: int, *rest: Any) -> None:
    values, about = rest[LAUNCHER_EXTRAS:], kernel.metadata
    layouts = iter(getattr(about, "tensordesc_meta", None) or ())
    parameters = [
        own
        for (name, kind), value in zip(kernel.src.signature.items(), values, strict=True)
        for own in flattened(name, kind, value, layouts)
    ]
    grid = [int(x) * about.num_ctas, int(y), int(z)]
    made = Launch(grid, [about.num_warps * about.warp_size, 1, 1], about.shared, parameters)
    recorder.compiler = f"Triton {triton.__version__}"
    if "ptx" in kernel.asm and not recorder.ptxas:
        recorder.ptxas = ptxas_command(kernel)
    recorder.add(kernel.hash, lambda: describe(kernel, values), made)


def limit_launches(recorder: Recorder) -> None:
    """All the configurations of one `autotune` are kept, however many they are."""
    depth = 0

    def limited(run: Any) -> Any:
        def run_if_wanted(function: Any, *arguments: Any, **named: Any) -> Any:
            nonlocal depth
            name = getattr(function, "base_fn", function.fn).__name__
            if not named.get("warmup") and not recorder.wants(name):
                return None
            if not depth:
                recorder.stop_if_full(name)
            depth += 1
            try:
                return run(function, *arguments, **named)
            finally:
                depth -= 1

        return run_if_wanted

    JITFunction.run, Autotuner.run = limited(JITFunction.run), limited(Autotuner.run)


def run_benchmarks(recorder: Recorder, mark: Any, *_: object, **named: Any) -> None:
    """With no times to plot or save, it only launches its last size, if nothing else has run."""
    own = {"show_plots", "print_data", "save_path", "return_df", "diff_col", "save_precision"}
    more = {name: value for name, value in named.items() if name not in own}
    benchmarks = mark.benchmarks if isinstance(mark.benchmarks, list) else [mark.benchmarks]
    for benchmark in benchmarks:
        last = list(benchmark.x_vals)[-1]
        values = last if isinstance(last, list | tuple) else [last] * len(benchmark.x_names)
        sizes = dict(zip(benchmark.x_names, values, strict=True))
        for line in [] if recorder.records else benchmark.line_vals:
            mark.fn(**sizes, **{benchmark.line_arg: line}, **benchmark.args, **more)


def install(recorder: Recorder) -> None:
    triton.runtime.driver.set_active(driver_of(recorder.chip))
    # We assemble the code ourselves, with marks that lead back to its lines.
    backend = type(make_backend(target_of(recorder.chip)))
    backend.make_cubin = backend.make_hsaco = lambda *_: b""
    CompiledKernel._init_handles = CompiledKernel.launch_metadata = lambda *_: None
    CompiledKernel.run = property(lambda own: functools.partial(launch, recorder, own))
    CompiledKernel.n_regs = property(
        lambda own: resource(own, r"\.vgpr_count: +(\d+)", r"Used (\d+) registers")
    )
    CompiledKernel.n_spills = property(
        lambda own: (
            resource(own, r"\.private_segment_fixed_size: +(\d+)", r"(\d+) bytes stack") // 4
        )
    )
    # Triton's own examples check their results against these libraries.
    libtriton.nvidia.cublas.CublasLt = libtriton.amd.hipblas.HipblasLt = Idle
    limit_launches(recorder)
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = run_once
    triton.testing.Mark.run = functools.partialmethod(
        lambda *own, **named: run_benchmarks(recorder, *own, **named)
    )
