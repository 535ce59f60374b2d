"""A chatbot whose knowledge you can see, steer and put to the test.

The names here are the Python API. They load on first use, so that the command line starts quickly.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sabart_chat.core.errors import SabartError as SabartError
    from sabart_chat.core.errors import Stopped as Stopped
    from sabart_chat.core.explanation import Explanation as Explanation
    from sabart_chat.core.graph import Subgraph as Subgraph
    from sabart_chat.core.graph import Triple as Triple
    from sabart_chat.core.reply import Reply as Reply
    from sabart_chat.core.request import Decoding as Decoding
    from sabart_chat.core.request import Request as Request
    from sabart_chat.core.request import Steering as Steering
    from sabart_chat.engine.engine import Engine as Engine

# Unless told before they load, ONNX Runtime uploads usage events under a device id, and the hub's
# client describes this machine in its requests.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_HOMES = {
    "SabartError": "core.errors",
    "Stopped": "core.errors",
    "Explanation": "core.explanation",
    "Subgraph": "core.graph",
    "Triple": "core.graph",
    "Reply": "core.reply",
    "Decoding": "core.request",
    "Request": "core.request",
    "Steering": "core.request",
    "Engine": "engine.engine",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
