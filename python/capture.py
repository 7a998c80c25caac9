"""Runs one script with stand-ins for the GPU, and writes down what it launches."""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import json
import linecache
import os
import re
import sys
import sysconfig
import traceback
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypedDict

from launches import Chip, KernelError, Place, Recorder

# For each package, our module that stands in for its GPU.
STAND_INS = {
    "torch": "torch_device",
    "triton": "triton_launches",
    "numba.cuda": "numba_launches",
    "cupy": "cupy_launches",
}
LOOKS_AT_DATA = ("DataDependent", "GuardOnDataDependent", "DynamicOutputShape", "UnknownData")


class Request(TypedDict):
    script: str
    # A file with the text to run under the script's name.
    text: str
    arguments: list[str]
    uses_torch: bool
    chip: Chip
    kernel: str | None
    cache: str
    log: str
    result: str


class Installer(importlib.abc.MetaPathFinder):
    """Puts a package's stand-ins in place as soon as it has been imported."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.waiting = dict(STAND_INS)

    def install(self, package: str) -> None:
        importlib.import_module(STAND_INS[package]).install(self.recorder)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = self.waiting.pop(name, None) and importlib.util.find_spec(name)
        if not spec or not spec.loader:
            return None
        execute = spec.loader.exec_module

        def execute_and_install(module: types.ModuleType) -> None:
            execute(module)
            self.install(name)

        spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def is_users(file: str) -> bool:
    others = (sysconfig.get_path("stdlib"), os.path.dirname(__file__))
    is_installed = "-packages" + os.sep in file or file.startswith(others)
    roots = (sys.modules[name].__file__ for name in STAND_INS if name in sys.modules)
    libraries = tuple(os.path.dirname(os.path.dirname(root)) + os.sep for root in roots if root)
    return os.path.isabs(file) and not is_installed and not file.startswith(libraries)


def users_modules(ours: set[str]) -> list[str]:
    modules = (sys.modules[name] for name in set(sys.modules) - ours)
    files = {vars(own).get("__file__") for own in modules if type(own) is types.ModuleType}
    return sorted(own for own in files if isinstance(own, str) and is_users(own))


def in_kernel(error: BaseException, files: list[str]) -> list[Place]:
    """Where in a kernel a compiler's error is. Triton counts from the `def` of the function."""
    if isinstance(error, KernelError):
        return [error.place]
    if in_numba := re.search(r'File "(.*)", line (\d+):', str(error)):
        return [Place(os.path.abspath(in_numba[1]), int(in_numba[2]))]
    source, line = getattr(error, "src", None), getattr(getattr(error, "node", None), "lineno", 0)
    if not isinstance(source, str) or not line:
        return []
    return [
        Place(file, start + line)
        for file in files
        for start, text in enumerate(linecache.getlines(file))
        if text.strip() == source.splitlines()[0].strip()
    ][:1]


def describe(error: BaseException, files: list[str]) -> dict[str, Any]:
    """Its frames are the user's own, the innermost last."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [Place(own.filename, own.lineno or 0) for own in stack if own.filename in files]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append(Place(error.filename, error.lineno or 0))
    depth = len(frames)
    frames += in_kernel(error, files)
    while len(frames) > depth and error.__cause__:
        error = error.__cause__
        frames += in_kernel(error, files)
    name = type(error).__name__
    words = getattr(error, "error_message", None) or getattr(error, "msg", None) or str(error)
    return {
        "message": " ".join(f"{name}: {words}".split("\n\nFile")[0].split()).strip(":"),
        "frames": frames,
        "is_of_data": name.startswith(LOOKS_AT_DATA),
        "is_of_kernel": len(frames) > depth,
    }


def execute(request: Request, recorder: Recorder) -> None:
    script = request["script"]
    with open(request["text"], "rb") as file:
        text = importlib.util.decode_source(file.read())
    # Compilers of kernels read their source from here. An entry with no date is never replaced.
    linecache.cache[script] = (len(text), None, [own + "\n" for own in text.split("\n")], script)
    installer = Installer(recorder)
    for package in [own for own in STAND_INS if own in sys.modules]:
        del installer.waiting[package]
        installer.install(package)
    sys.meta_path.insert(0, installer)
    sys.argv = [script, *request["arguments"]]
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = script
    exec(compile(text, script, "exec", dont_inherit=True), vars(main))


def run(request: Request, show_life: Callable[[], object]) -> NoReturn:
    ours = set(sys.modules)

    def finish(error: BaseException | None = None) -> NoReturn:
        files = [request["script"], *users_modules(ours)]
        if error:
            stack = traceback.extract_tb(error.__traceback__)
            files += [own.filename for own in stack if is_users(own.filename)]
        described = error and describe(error, files)
        with open(request["result"], "w", encoding="utf-8") as file:
            json.dump({**recorder.result(), "modules": files, "error": described}, file)
        # No handler of the script's may run on, or save what the stand-ins made up.
        os._exit(0)

    os.environ["TRITON_CACHE_DIR"] = request["cache"]
    recorder = Recorder(request["chip"], request["kernel"], is_users, show_life, finish)
    try:
        execute(request, recorder)
    except SystemExit as end:
        finish(end if end.code else None)
    except BaseException as error:
        finish(error)
    finish()
