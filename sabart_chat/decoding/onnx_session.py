"""Opens ONNX Runtime sessions on one thread pool, since private pools spin against each other."""

import contextlib
import functools
import os
from pathlib import Path

import onnxruntime


@functools.cache
def _share_thread_pool() -> None:
    threads = os.environ.get("SABART_CHAT_THREADS", "")
    # It fails if the host program has made the pool already; then that one serves.
    with contextlib.suppress(Exception):
        onnxruntime.set_global_thread_pool_sizes(int(threads) if threads.isdecimal() else 0, 1)


def open_session(path: Path) -> onnxruntime.InferenceSession:
    _share_thread_pool()
    options = onnxruntime.SessionOptions()
    options.use_per_session_threads = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        str(path), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
