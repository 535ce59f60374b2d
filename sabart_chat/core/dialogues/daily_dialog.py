"""DailyDialog (Li et al., 2017): one conversation a line, with a marker after each turn."""

from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.dialogues.dialogue import Dialogue
from sabart_chat.core.dialogues.lines import filled_lines
from sabart_chat.core.dialogues.spacing import detokenise

END_OF_TURN = "__eou__"


def recognises(path: Path, opening: str) -> bool:
    return END_OF_TURN in opening


def read(path: Path) -> Iterator[Dialogue]:
    for number, line in filled_lines(path):
        yield Dialogue.of((detokenise(turn.strip()) for turn in line.split(END_OF_TURN)), number)
