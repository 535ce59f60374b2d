"""What every reader shares: the lines of a file, and the tally of the rows that are left out."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import MAX_LINE_CHARACTERS, open_text
from sabart_chat.core.progress import Progress

RawRow = tuple[int, str, str, str, float]
"""A row's line number, and its head, relation, tail and weight as the file has them."""

_BLOCK_CHARACTERS = 1 << 16


class Skipped(Struct):
    reason: str
    rows: int
    first_line: int | None


class Source:
    def __init__(self, path: Path, language: str, progress: Progress) -> None:
        self.path = path
        self.language = language
        self.skipped: dict[str, Skipped] = {}
        self._progress = progress
        if path.exists() and not path.is_file():  # it is read twice, and a pipe would lose its start
            raise SabartError(f"{path} is not a regular file. Save it as one; it may be compressed.")
        with open_text(path) as file:
            self.top = file.read(_BLOCK_CHARACTERS)
            """The start of the file, by which a reader knows its format."""

    def skip(self, reason: str, line: int | None, rows: int = 1) -> None:
        if rows:
            self.skipped.setdefault(reason, Skipped(reason, 0, line)).rows += rows

    def blocks(self) -> Iterator[list[str]]:
        """The file's lines, without their endings, many at a time."""
        label, size = f"Reading {self.path.name}", self.path.stat().st_size
        with open_text(self.path) as file:
            while block := file.read(_BLOCK_CHARACTERS):
                rest = file.readline(MAX_LINE_CHARACTERS)
                if len(rest) == MAX_LINE_CHARACTERS:
                    raise SabartError(f"{self.path} has a line over {MAX_LINE_CHARACTERS:,} characters long.")
                yield (block + rest).removesuffix("\n").split("\n")
                # The place in the file on disk, which measures a compressed file too.
                self._progress(label, min(os.lseek(file.fileno(), 0, os.SEEK_CUR), size - 1), size)
        self._progress(label, size, size)
