"""CuPy's `RawKernel` and `RawModule` are compiled by NVRTC as ever, and launched into a record."""

import ast
import functools
import linecache
import re
import types
from collections.abc import Sequence
from typing import Any

import cupy
import numpy
from cupy.cuda import compiler
from cupy_backends.cuda.libs import nvrtc

from launches import Idle, Kernel, KernelError, Launch, Recorder, number, sides
from numpy_device import DeviceArray, as_parameter, on_device


def place_of(code: str, file: str) -> int | None:
    """The line of the script at which `code` stands, if it is one plain string there."""
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    strings = (own for own in nodes if isinstance(own, ast.Constant))
    return next((own.lineno for own in strings if own.value == code), None)


class Module:
    def __init__(
        self, recorder: Recorder, code: str, options: Sequence[str] = (), **more: Any
    ) -> None:
        self.recorder, self.code, self.options = recorder, code, tuple(options)
        self.expressions = list(more.get("name_expressions") or ())
        self.file, self.called_at = recorder.place()

    @functools.cached_property
    def compiled(self) -> tuple[str, dict[str, str]]:
        """Its PTX, and the symbol of each of its expressions."""
        line = place_of(self.code, self.file)
        quoted = self.file.replace("\\", "\\\\").replace('"', '\\"')
        text = f'#line {line} "{quoted}"\n{self.code}' if line else self.code
        program = nvrtc.createProgram(text, "kernel.cu", (), ())
        for expression in self.expressions:
            nvrtc.addNameExpression(program, expression)
        chip = self.recorder.chip["name"].replace("sm_", "compute_")
        usual = cupy._core.core.assemble_cupy_compiler_options(self.options)
        try:
            nvrtc.compileProgram(program, (*usual, f"-arch={chip}", "-ftz=true", "-lineinfo"))
        except nvrtc.NVRTCError:
            log = nvrtc.getProgramLog(program)
            found = re.search(r"\((\d+)\): (?:catastrophic )?error: (.*)", log)
            at = int(found[1]) if found and line else self.called_at
            raise KernelError(found[2] if found else log, self.file, at) from None
        symbols = {own: nvrtc.getLoweredName(program, own) for own in self.expressions}
        return nvrtc.getPTX(program).decode().rstrip("\0"), symbols

    def get_function(self, name: str) -> "Function":
        return Function(self, name)


class Function:
    def __init__(self, module: Module, name: str) -> None:
        self.module, self.name = module, name

    def compile(self, *_: object) -> None:
        """That waits for the launch."""

    def __call__(self, grid: Any, block: Any, args: Any, shared_mem: int = 0, **_: object) -> None:
        module, recorder = self.module, self.module.recorder
        DeviceArray.has_launched = True
        if not recorder.wants(self.name):
            return
        recorder.stop_if_full(self.name)
        ptx, symbols = module.compiled
        parameters = [
            as_parameter(str(nth), own) if isinstance(own, DeviceArray) else number(str(nth), own)
            for nth, own in enumerate(args)
        ]
        symbol = symbols.get(self.name, self.name)
        recorder.compiler = "NVRTC {}.{}".format(*nvrtc.getVersion())
        launch = Launch(sides(grid), sides(block), shared_mem, parameters)
        recorder.add(
            (ptx, symbol), lambda: Kernel(self.name, symbol, "Cuda", [], None, ptx), launch
        )


def from_numpy(function: Any) -> Any:
    return lambda *arguments, **named: on_device(function(*arguments, **named))


def drawing(function: Any) -> Any:
    """CuPy's random numbers come in any type."""

    def draw(*arguments: object, dtype: Any = None, **named: object) -> Any:
        return on_device(numpy.asarray(function(*arguments, **named), dtype))

    return draw


def install(recorder: Recorder) -> None:
    if recorder.chip["name"].startswith("gfx"):
        raise NotImplementedError("CuPy's kernels are captured for NVIDIA's chips only")
    for home, theirs, wrap in ((cupy, numpy, from_numpy), (cupy.random, numpy.random, drawing)):
        for name in set(dir(home)) & set(dir(theirs)):
            own = getattr(theirs, name)
            if callable(own) and not isinstance(own, type) and not name.startswith("_"):
                setattr(home, name, wrap(own))
    cupy.ndarray, cupy.asnumpy = DeviceArray, lambda array, *_: on_device(array).get()
    cupy.allclose = cupy.array_equal = cupy.testing.assert_allclose = lambda *_, **__: True
    cupy.RawModule = functools.partial(Module, recorder)
    cupy.RawKernel = lambda code, name, *rest, **more: Function(
        Module(recorder, code, *rest[:1], **more), name
    )
    cupy.cuda.Device = cupy.cuda.Event = cupy.cuda.get_current_stream = Idle
    cupy.cuda.Stream = type("Stream", (Idle,), {"null": Idle()})
    cupy.cuda.runtime = types.SimpleNamespace(deviceSynchronize=Idle, is_hip=False)
    compiler._get_arch = lambda: recorder.chip["name"][3:]
