"""Numba compiles a `cuda.jit` kernel to PTX as ever, and launches it into a record."""

import functools
import inspect
import re
import types
from collections.abc import Iterator
from typing import Any

import numba
import numpy
from numba import cuda
from numba.cuda import dispatcher

from launches import Idle, Kernel, Launch, Parameter, Place, Recorder, capability, number, sides
from numpy_device import DeviceArray, as_parameter, on_device


def flattened(name: str, value: Any) -> Iterator[Parameter]:
    """An array is passed as the members of Numba's own struct."""
    if isinstance(value, tuple):
        for nth, own in enumerate(value):
            yield from flattened(f"{name}.{nth}", own)
    elif isinstance(value, numpy.ndarray):
        yield from (Parameter(f"{name}.{own}") for own in ("meminfo", "parent"))
        yield from (number(f"{name}.{own}", getattr(value, own)) for own in ("size", "itemsize"))
        yield as_parameter(name, value)
        for field in ("shape", "strides"):
            sizes = enumerate(getattr(value, field))
            yield from (number(f"{name}.{field}{axis}", own) for axis, own in sizes)
    else:
        yield number(name, value)


def describe(kernel: Any, types_of: dict[str, Any], chip: tuple[int, int]) -> Kernel:
    function, options = kernel.py_func, kernel.targetoptions
    kept = {name: options[name] for name in ("fastmath", "launch_bounds") if options.get(name)}
    ptx, _ = cuda.compile_ptx(function, tuple(types_of.values()), lineinfo=True, cc=chip, **kept)
    symbol = re.findall(r"\.entry ([\w$]+)", ptx)[0]
    settings = [(name, str(own)) for name, own in types_of.items()]
    return Kernel(function.__name__, symbol, "Numba", settings, Place.of(function), ptx)


def configured(recorder: Recorder, kernel: Any, configuration: tuple[Any, ...]) -> Any:
    grid, block, _, shared = (*configuration, 0, 0)[:4]

    def launch(*values: Any) -> None:
        DeviceArray.has_launched = True
        if not recorder.wants(kernel.py_func.__name__):
            return
        recorder.stop_if_full(kernel.py_func.__name__)
        named = dict(zip(inspect.signature(kernel.py_func).parameters, values, strict=True))
        plain = (own.view(numpy.ndarray) if isinstance(own, DeviceArray) else own for own in values)
        types_of = dict(zip(named, map(kernel.typeof_pyval, plain), strict=True))
        parameters = [own for name, value in named.items() for own in flattened(name, value)]
        recorder.compiler = f"Numba {numba.__version__}"
        recorder.add(
            (kernel.py_func, *types_of.values()),
            lambda: describe(kernel, types_of, capability(recorder.chip)),
            Launch(sides(grid), sides(block), shared, parameters),
        )

    return launch


def install(recorder: Recorder) -> None:
    if recorder.chip["name"].startswith("gfx"):
        raise NotImplementedError("Numba's kernels are captured for NVIDIA's chips only")
    device = types.SimpleNamespace(
        compute_capability=capability(recorder.chip),
        name=recorder.chip["product"],
        MULTIPROCESSOR_COUNT=recorder.chip["multiprocessors"],
        WARP_SIZE=recorder.chip["lanes"],
    )
    cuda.get_current_device = dispatcher.get_current_device = lambda: device
    kind = dispatcher.CUDADispatcher
    kind.__getitem__ = functools.partialmethod(lambda *own: configured(recorder, *own))
    cuda.is_available = lambda: True
    cuda.synchronize = cuda.stream = cuda.event = cuda.select_device = Idle
    cuda.to_device = lambda array, *_, **__: on_device(numpy.array(array))
    cuda.device_array = lambda shape, dtype=float, order="C", **_: on_device(
        numpy.zeros(shape, dtype, order)
    )
    cuda.device_array_like = lambda array, *_, **__: on_device(numpy.zeros_like(array))
