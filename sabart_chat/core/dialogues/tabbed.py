"""`post<tab>response` on each line, with no header and no quoting."""

from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue
from sabart_chat.core.files import read_lines


def recognises(path: Path, opening: str) -> bool:
    return opening.partition("\n")[0].strip().count("\t") == 1


def read(path: Path) -> Iterator[Dialogue]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.isspace():
            post, *rest = line.rstrip().split("\t")
            if len(rest) != 1:
                raise BadRecord(number, "expected a post, one tab and a response")
            yield Dialogue.exchange([post], rest[0], number)
