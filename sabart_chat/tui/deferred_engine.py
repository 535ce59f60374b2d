"""Importing the engine takes as long as drawing the first frame, so a screen does it afterwards."""

import gc
import threading
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine


def deferred_engine(**options: Any) -> "Engine":
    """`Engine(**options)`, made when first touched. Screens touch an engine only in background work."""
    return cast("Engine", _Deferred(options))


class _Deferred:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._engine: Engine | None = None
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        with self._lock:
            if self._engine is None:
                from sabart_chat.engine.engine import Engine

                gc.freeze()  # as `launch` does for what was imported before it
                self._engine = Engine(**self._options)
        return getattr(self._engine, name)
