"""ParlAI's numbered text, as PersonaChat and ConvAI2 come: `N text<tab>label`, from 1 in each episode."""

import re
from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue
from sabart_chat.core.dialogues.lines import EpisodeLine, episodes, filled_lines
from sabart_chat.core.dialogues.spacing import detokenise

SILENCE = "__SILENCE__"


def recognises(path: Path, opening: str) -> bool:
    return opening.startswith("1 ") and bool(re.search(r"^\d+ [^\t\n]*\t", opening, re.MULTILINE))


def read(path: Path) -> Iterator[Dialogue]:
    return episodes(_lines(path))


def _lines(path: Path) -> Iterator[EpisodeLine]:
    for number, line in filled_lines(path):
        index, _, rest = line.strip().partition(" ")
        if not index.isdecimal():
            raise BadRecord(number, "it does not start with a number")
        turns = []
        if "\t" in rest:  # a line without a label is a persona, which nobody says
            text, labels, *_ = rest.replace("\\n", "\n").split("\t")
            turns = [detokenise(turn) for turn in (text, labels.partition("|")[0]) if turn != SILENCE]
        yield EpisodeLine(number, index == "1", turns)
