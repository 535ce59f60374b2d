"""What the formats that go line by line share."""

from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.files import read_lines


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    return ((number, line) for number, line in enumerate(read_lines(path), 1) if not line.isspace())
