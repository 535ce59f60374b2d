"""What a whole process costs. It needs Linux or macOS."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

SABART_CHAT = (sys.executable, "-m", "sabart_chat")
_PEAK_UNITS_A_MB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    seconds: float
    """Of CPU, user plus system, with its children."""
    megabytes: float
    """At the peak."""
    error: str | None = None
    """If it failed, its last line."""


def cost_of(command: Sequence[str], folder: Path | None = None, cap_bytes: int | None = None) -> Cost:
    """`cap_bytes` bounds the memory that it may allocate."""
    cap = cap_bytes and (lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap_bytes, cap_bytes)))
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, preexec_fn=cap, text=True, **streams) as process:
        last_line = process.stderr.read().strip().rpartition("\n")[2]
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, usage.ru_maxrss / _PEAK_UNITS_A_MB, last_line if status else None)


def apart(work: Callable[..., None], *arguments: object) -> None:
    """Do it in a process of its own, as a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, *arguments).result()
