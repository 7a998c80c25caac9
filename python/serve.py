"""Keeps the heavy imports warm, and runs each request's script in a fork of its own.

A request is a line of JSON on standard input. Any further line, or the end of the input, stops the
fork. The answers are lines too: one for each sign of life, and last the fork's exit status.
"""

import contextlib
import importlib
import json
import os
import select
import signal
import sys
from typing import NoReturn

import capture


def warm_up() -> None:
    """A package that fails here fails again when the script imports it, with its traceback."""
    for name in ("torch_device", "triton_launches"):
        with contextlib.suppress(Exception):
            importlib.import_module(name).warm_up()


def in_fork(request: capture.Request, answers: int) -> NoReturn:
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(request["log"], os.O_WRONLY | os.O_CREAT), 2)
    capture.run(request, lambda: os.write(answers, b"alive\n"))


def wait_for(fork: int) -> int:
    while True:
        ended, status = os.waitpid(fork, os.WNOHANG)
        is_stopped = not ended and select.select([0], [], [], 0.005)[0]
        if ended or is_stopped:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(fork, signal.SIGKILL)
        if ended:
            return os.waitstatus_to_exitcode(status)


def main() -> None:
    answers = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.dont_write_bytecode = True
    # Unbuffered, so that `select` sees every line that has not been read.
    for line in open(0, "rb", buffering=0):  # noqa: SIM115
        if line.strip():
            request = json.loads(line)
            if request["uses_torch"]:
                warm_up()
            fork = os.fork() or in_fork(request, answers)
            os.write(answers, f"{wait_for(fork)}\n".encode())


if __name__ == "__main__":
    main()
