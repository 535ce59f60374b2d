"""Errors that a user can act on. Every interface shows them as one line, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

EXTRAS = {
    "train": ("accelerate", "plotext"),
    "analyze": ("matplotlib", "plotext", "sklearn"),
    "serve": ("flask", "waitress"),
}


class SabartError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


class Stopped(Exception):
    """The caller asked for the work to stop."""


def require_extra(extra: str) -> None:
    """Fail with the install command if an optional dependency is missing."""
    if missing := [module for module in EXTRAS[extra] if find_spec(module) is None]:
        raise SabartError(
            f"This needs {', '.join(missing)}. In the sabart-chat folder, run: pip install '.[{extra}]'"
        )


@contextmanager
def explaining_full_gpu(remedy: str) -> Iterator[None]:
    """torch has a class for its own allocator's failure, but only words for the driver's and cuBLAS's."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error) and "ALLOC_FAILED" not in str(error):
            raise
        raise SabartError(f"The GPU is out of memory. {remedy}") from None
