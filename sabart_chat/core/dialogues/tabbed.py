"""`post<tab>response` on each line, with no header. A stray quotation mark is text."""

import re
from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.dialogues import table
from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue
from sabart_chat.core.dialogues.lines import filled_lines

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def recognises(path: Path, opening: str) -> bool:
    return opening.partition("\n")[0].strip().count("\t") == 1 and not table.has_tabbed_header(opening)


def read(path: Path) -> Iterator[Dialogue]:
    for number, line in filled_lines(path):
        post, *rest = map(unquote, line.rstrip().split("\t"))
        if len(rest) != 1:
            raise BadRecord(number, "expected a post, one tab and a response")
        yield Dialogue.exchange([post], rest[0], number)


def unquote(cell: str) -> str:
    """Undo what a spreadsheet does to a whole cell."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
