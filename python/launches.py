"""What a script has launched: for each compiled kernel, its code and its largest launch."""

import contextlib
import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, NoReturn, TypedDict

# A sweep over sizes, or a loop of training, would never end.
MOST_KERNELS = 32
MOST_LAUNCHES = 2000
# Every allocation starts at a multiple of this.
ALIGNMENT = 256


class Chip(TypedDict):
    name: str
    product: str
    lanes: int
    multiprocessors: int
    # For one multiprocessor.
    registers: int
    threads: int
    shared_bytes: int
    # For one block.
    most_shared_bytes: int
    cache_bytes: int


class UnknownDataError(Exception):
    """The script looks at what a kernel would have written."""


class KernelError(Exception):
    """A kernel does not compile. It has the file and the line of the cause."""

    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message)
        self.place = Place(file, line)


class Idle(contextlib.nullcontext[Any]):
    """A stream, an event or a device, on which nothing happens."""

    cuda_stream = 0

    def __init__(self, *_: object, **__: object) -> None:
        super().__init__(self)

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: 1.0


class Place(NamedTuple):
    file: str
    line: int

    @staticmethod
    def of(function: Any) -> "Place":
        """That of its `def`, below any decorators."""
        lines, first = inspect.getsourcelines(function)
        head = next(nth for nth, text in enumerate(lines) if text.lstrip().startswith("def "))
        return Place(function.__code__.co_filename, first + head)


@dataclass
class Parameter:
    name: str
    # As `--arg` and `--data` take them.
    value: str | None = None
    data: str | None = None


@dataclass
class Kernel:
    name: str
    symbol: str
    # The language that advice is worded in.
    dialect: str
    # What may tell it from others of its name.
    settings: list[tuple[str, str]]
    place: Place | None
    asm: str
    llvm_ir: str | None = None
    gpu_ir: str | None = None


@dataclass
class Launch:
    grid: list[int]
    block: list[int]
    shared: int
    parameters: list[Parameter]
    place: Place | None = None


@dataclass
class Record:
    kernel: Kernel
    launch: Launch
    # Of its different launches.
    seen: list[str] = field(default_factory=list)


def capability(chip: Chip) -> tuple[int, int]:
    if chip["name"].startswith("gfx"):
        return int(chip["name"][3:-2]), int(chip["name"][-2], 16)
    return divmod(int(chip["name"][3:].rstrip("af")), 10)


def number(name: str, value: Any) -> Parameter:
    is_whole = hasattr(value, "__index__") or type(value).__name__.startswith("bool")
    return Parameter(name, repr(int(value) if is_whole else float(value)))


def pointer(name: str, offset: int, allocated: int) -> Parameter:
    """A kernel may index back from the start of a view, so that gets no size."""
    size = f"u8[{allocated}]" if allocated and not offset else None
    return Parameter(name, str(offset % ALIGNMENT) if offset % ALIGNMENT else None, size)


def sides(shape: Any) -> list[int]:
    given = [int(own) for own in shape] if hasattr(shape, "__iter__") else [int(shape)]
    return [*given, 1, 1][:3]


@dataclass
class Recorder:
    chip: Chip
    # What `--kernel` says.
    wanted: str | None
    is_users: Callable[[str], bool]
    show_life: Callable[[], object]
    finish: Callable[[], NoReturn]
    compiler: str = ""
    # The assembler that the compiler would run, and its flags.
    ptxas: list[str] = field(default_factory=list)
    records: dict[object, Record] = field(default_factory=dict)
    passed_over: set[str] = field(default_factory=set)
    launches: int = 0
    is_cut_short: bool = False

    def wants(self, name: str) -> bool:
        wanted = (self.wanted or "").split("<")[0]
        is_wanted = wanted in name or "=" in wanted or wanted.startswith(name + "__")
        if not is_wanted:
            self.passed_over.add(name)
        return is_wanted

    def stop_if_full(self, name: str) -> None:
        """A kernel that is known may go on, since a script often tries a small size first."""
        is_known = any(own.kernel.name == name for own in self.records.values())
        most = 2 * MOST_KERNELS if is_known else MOST_KERNELS
        if len(self.records) >= most or self.launches >= MOST_LAUNCHES:
            self.is_cut_short = True
            self.finish()

    def place(self) -> Place:
        """The innermost line of the user's that is running."""
        frame = sys._getframe()
        while frame.f_back and not self.is_users(frame.f_code.co_filename):
            frame = frame.f_back
        return Place(frame.f_code.co_filename, frame.f_lineno)

    def add(self, key: object, kernel: Callable[[], Kernel], launch: Launch) -> None:
        self.launches += 1
        if not math.prod(launch.grid):
            return
        look = repr(launch)
        launch.place = self.place()
        if key not in self.records:
            self.records[key] = Record(kernel(), launch)
            self.show_life()
        record = self.records[key]
        if look not in record.seen:
            record.seen.append(look)
        if math.prod(launch.grid) > math.prod(record.launch.grid):
            record.launch = launch

    def result(self) -> dict[str, Any]:
        return {
            "compiler": self.compiler,
            "ptxas": self.ptxas,
            "is_cut_short": self.is_cut_short,
            "passed_over": sorted(self.passed_over),
            "records": [
                {"kernel": asdict(own.kernel), "launch": asdict(own.launch), "count": len(own.seen)}
                for own in self.records.values()
            ],
        }
