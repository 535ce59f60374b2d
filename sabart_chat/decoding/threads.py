"""How the cores are used: together on each product for one reply, or each on its own batch for many."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_DEFAULT_THREADS = 4  # a step's operators take tens of microseconds each, too little to share out widely
_WORKER = "sabart-chat-worker"


def thread_count() -> int:
    """ONNX Runtime's own default counts cores that a container or `taskset` may not let us use."""
    if (asked := os.environ.get("SABART_CHAT_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, MAX_DEFAULT_THREADS)


def threads_here() -> int:
    """How many threads the caller may keep busy."""
    return 1 if threading.current_thread().name.startswith(_WORKER) else thread_count()


def share_out(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Do the jobs on workers of one thread each, so that no core waits for Python or a small operator."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(thread_count(), _WORKER) as workers:
        return list(workers.map(work, jobs))
