"""Opens ONNX Runtime sessions whose threads take turns on the cores."""

import threading
from pathlib import Path
from typing import Any

import onnxruntime

from sabart_chat.core.errors import SabartError
from sabart_chat.decoding.threads import threads_here

# Left to spin, each graph's idle threads would slow the next graph down. One global pool would avoid
# that too, but then the host program could no longer open ordinary sessions of its own.
_RESTING = {"session.force_spinning_stop": "1", "session.intra_op.spin_duration_us": "200"}


class Session:
    """One graph. A session's thread count is fixed, so single-threaded workers share a second copy."""

    def __init__(self, path: Path, threaded: bool = True) -> None:
        self._path, self._threaded, self._opening = path, threaded, threading.Lock()
        self._copies: dict[int, onnxruntime.InferenceSession] = {}
        self._copy()

    def run(self, inputs: dict[str, Any]) -> list[Any]:
        results: list[Any] = self._copy().run(None, inputs)
        return results

    def _copy(self) -> onnxruntime.InferenceSession:
        threads = threads_here() if self._threaded else 1
        with self._opening:
            if threads not in self._copies:
                self._copies[threads] = _open(self._path, threads)
            return self._copies[threads]


def _open(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it plans for one set of shapes, and ours change at every step
    options.log_severity_level = 3
    for name, value in _RESTING.items():
        options.add_session_config_entry(name, value)
    try:
        return onnxruntime.InferenceSession(
            str(path), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
    except Exception:  # ONNX Runtime's errors share no base class
        raise SabartError(f"{path} is missing or damaged. Start again to rebuild it.") from None
