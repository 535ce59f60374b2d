"""CSV and TSV of head, relation, tail and an optional weight, with or without a header.

Unlike a plain CSV reader, it works line by line, so that a stray quotation mark swallows no rows.
"""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import NamedTuple

from sabart_chat.core.delimited import HEADER_SEARCH_LINES, SEPARATORS
from sabart_chat.core.errors import SabartError
from sabart_chat.knowledge.importing.source import RawRow, Source
from sabart_chat.knowledge.naming import is_known_relation

MAX_ROW_LINES = 20

_COLUMN_NAMES = (
    ("head", "h", "subject", "start", "from", "concept1", "entity1", "node1", "arg1", "source"),
    ("relation", "r", "rel", "predicate", "relationship", "edge", "type", "label"),
    ("tail", "t", "object", "end", "to", "concept2", "entity2", "node2", "arg2", "target"),
    ("weight", "w", "score", "confidence", "strength", "votes", "count"),
)
_DECIMAL_COMMA = re.compile(r"\s*(0,\d+|\d+,(\d{1,2}|\d{4,}))\s*")  # "1,500" could be either


class _Layout(NamedTuple):
    separator: str
    columns: Sequence[int]
    """Where the head, relation, tail and weight are. A missing weight lies past the last cell."""
    width: int
    header: list[str] | None = None
    first_row: int = 0


def recognises(top: str) -> bool:
    return True  # it is the last reader, and says why the rows of any other file are no triples


def read(source: Source) -> Iterator[RawRow]:
    top = source.top.split("\n")
    layout = _from_header(top) or _from_rows(top, source.path)
    lines = enumerate(chain.from_iterable(source.blocks()), 1)
    for number, cells in _rows(islice(lines, layout.first_row, None), layout):
        if not "".join(cells).strip() or cells == layout.header or cells[0].startswith("# "):
            continue
        if "".join(cells[layout.width :]).strip():
            source.skip(f"it has over {layout.width} cells", number)
            continue
        cells += [""] * (layout.width + 1 - len(cells))
        head, relation, tail, weight = (cells[column] for column in layout.columns)
        try:
            yield number, head, relation, tail, _weight(weight)
        except ValueError:
            source.skip("its weight is not a plain number", number)


def _rows(lines: Iterator[tuple[int, str]], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """A quoted cell runs on to later lines only if that makes a row of the right width."""
    ahead: deque[tuple[int, str]] = deque()
    while first := ahead.popleft() if ahead else next(lines, None):
        number, text = first
        if text.count('"') % 2:
            ahead.extend(islice(lines, MAX_ROW_LINES - len(ahead)))
            for taken, joined in enumerate(
                accumulate((line for _, line in ahead), "{}\n{}".format, initial=text)
            ):
                if 3 <= len(_quoted_cells(joined, layout.separator)) <= layout.width:
                    text, ahead = joined, deque(islice(ahead, taken, None))
                    break
        yield number, _cells(text, layout.separator)


def _cells(line: str, separator: str) -> list[str]:
    return _quoted_cells(line, separator) or line.split(separator)


def _quoted_cells(line: str, separator: str) -> list[str]:
    """Nothing, unless the line is well-formed CSV with quotation marks. In TSV they are only text."""
    if '"' not in line or separator == "\t":
        return []
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return []


def _weight(cell: str) -> float:
    cell = unicodedata.normalize("NFKC", cell).strip('" ') or "1"
    return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells]


def _from_header(top: list[str]) -> _Layout | None:
    for number, line in enumerate(top[:HEADER_SEARCH_LINES], 1):
        for separator in SEPARATORS:
            cells = _cells(line, separator)
            names = _column_names(cells)
            columns = [
                next((names.index(name) for name in choices if name in names), len(cells))
                for choices in _COLUMN_NAMES
            ]
            if max(columns[:3]) < len(cells):
                return _Layout(separator, columns, len(cells), cells, number)
    return None


def _from_rows(top: list[str], path: Path) -> _Layout:
    """The separator that splits most lines into three cells or more, and the column with the relations."""
    rows = {mark: [cells for line in top if len(cells := _cells(line, mark)) >= 3] for mark in SEPARATORS}
    separator = max(SEPARATORS, key=lambda mark: len(rows[mark]))
    for first in rows[separator][:1]:
        named = [choices for choices in _COLUMN_NAMES if set(choices) & set(_column_names(first))]
        if len(named) >= 2 and not any(map(is_known_relation, first)):
            raise SabartError(f"The header of {path} must name the columns head, relation and tail.")
    known = [sum(is_known_relation(cells[column]) for cells in rows[separator]) for column in range(3)]
    relation = next((column for column in (1, 0, 2) if 2 * known[column] > len(rows[separator])), 1)
    head, tail = sorted({0, 1, 2} - {relation})
    return _Layout(separator, (head, relation, tail, 3), 4)
