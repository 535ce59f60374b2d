"""Opens ONNX Runtime sessions on one thread pool, since private pools spin against each other."""

import contextlib
import functools
import os
from pathlib import Path

import onnxruntime

MAX_DEFAULT_THREADS = 4  # a step's operators take tens of microseconds each, too little to share out widely


def thread_count() -> int:
    """ONNX Runtime's own default counts cores that a container or `taskset` may not let us use."""
    if (asked := os.environ.get("SABART_CHAT_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, MAX_DEFAULT_THREADS)


@functools.cache
def _share_thread_pool() -> None:
    # It fails if the host program has made the pool already; then that one serves.
    with contextlib.suppress(Exception):
        onnxruntime.set_global_thread_pool_sizes(thread_count(), 1)


def open_session(path: Path) -> onnxruntime.InferenceSession:
    _share_thread_pool()
    options = onnxruntime.SessionOptions()
    options.use_per_session_threads = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        str(path), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
