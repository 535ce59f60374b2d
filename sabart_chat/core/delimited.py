"""Reads CSV and TSV as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import MAX_LINE_CHARACTERS, read_lines

SEPARATORS = "\t,;|"
HEADER_SEARCH_LINES = 20
_FENCE = "```"  # ends a table that was copied from Markdown


class NoHeader(SabartError):
    """No line near the top names the required columns."""


def read_table(
    path: Path, required: Collection[str], aliases: Mapping[str, str] | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line number, keyed by snake_case column name.

    The header is the first line that names every required column under some separator. That one
    test finds the separator and skips any title. `aliases` maps other spellings to column names.
    """
    lines = read_lines(path)
    top = list(islice(lines, HEADER_SEARCH_LINES))
    for skipped, line in enumerate(top):
        for separator in SEPARATORS:
            columns = [column_name(cell, aliases or {}) for cell in _split(line, separator)]
            if set(required) <= set(columns):
                if twice := [name for name in required if columns.count(name) > 1]:
                    raise SabartError(f"{path}, line {skipped + 1}: two columns mean {twice[0]!r}.")
                spaced = f"{separator} " in line  # else a cell's leading space is its own
                return _rows(path, chain(top[skipped + 1 :], lines), separator, spaced, columns, skipped + 1)
    raise NoHeader(f"{path} has no header row with the columns {', '.join(required)}.")


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def column_name(cell: str, aliases: Mapping[str, str]) -> str:
    name = re.sub(r"[\s-]+", "_", cell.strip().lower())
    return aliases.get(name, name)


def _rows(
    path: Path, lines: Iterator[str], separator: str, spaced: bool, columns: list[str], header_line: int
) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    # Strict, because a lenient reader lets one stray quote swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    width, next_line = len(columns), header_line + 1
    try:
        for cells in reader:
            line, next_line = next_line, header_line + reader.line_num + 1
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise SabartError(f"{path}, line {line}: {len(cells)} cells under {width} columns.")
                cells += [""] * (width - len(cells))
            if "".join(cells).strip() not in ("", _FENCE):
                yield line, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        cause = f"its cell runs past {MAX_LINE_CHARACTERS:,} characters" if "limit" in str(error) else error
        raise SabartError(f"{path}, line {next_line}: a quotation mark is out of place ({cause}).") from None
