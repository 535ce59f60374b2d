"""SQLite does not check values, so damage to a file can surface as a value of the wrong type."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sabart_chat.core.errors import SabartError

T = TypeVar("T")


def typed_rows(rows: Iterable[Sequence[Any]], shape: type[T], path: Path) -> list[T]:
    """The rows of a query on `path` as tuples of `shape`, or an error that names the file."""
    try:
        return [msgspec.convert(tuple(row), shape) for row in rows]
    except msgspec.ValidationError:
        raise SabartError(f"Cannot use {path}: it is damaged. Restore a backup, or move it aside.") from None
