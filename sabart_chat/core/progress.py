"""How long work reports itself, whichever interface is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with (what is being done, units done, units in all or None). A new label is a new task."""


def silent(label: str, done: int, total: int | None) -> None:
    """The `Progress` of a caller that is not watching."""
