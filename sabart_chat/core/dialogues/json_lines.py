"""JSON Lines: one conversation a line. Session exports are in this format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue
from sabart_chat.core.dialogues.lines import filled_lines
from sabart_chat.core.dialogues.records import Record

T = TypeVar("T")


def recognises(path: Path, opening: str) -> bool:
    return bool(re.match(r'\{\s*"', opening)) or not {".json", ".jsonl"}.isdisjoint(path.suffixes)


def read(path: Path) -> Iterator[Dialogue]:
    return (record.dialogue(line) for line, record in decode_lines(path, Record))


def decode_lines(path: Path, shape: type[T]) -> Iterator[tuple[int, T]]:
    decoder = msgspec.json.Decoder(shape, strict=False)  # data frames write whole numbers as 1.0
    for number, line in filled_lines(path):
        try:
            yield number, decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            listed = "it is a JSON list. Save it as JSON Lines, with one object a line"
            raise BadRecord(number, listed if line.lstrip().startswith("[") else error) from None
