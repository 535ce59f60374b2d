"""What the formats that go line by line share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sabart_chat.core.dialogues.dialogue import Dialogue, check_size
from sabart_chat.core.files import read_lines


class EpisodeLine(NamedTuple):
    number: int
    starts_episode: bool
    turns: list[str]


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    return ((number, line) for number, line in enumerate(read_lines(path), 1) if not line.isspace())


def episodes(lines: Iterable[EpisodeLine]) -> Iterator[Dialogue]:
    """Gather the conversations of a format that spreads each over several lines."""
    turns: list[str] = []
    start, characters = 1, 0
    for line in lines:
        if line.starts_episode:
            yield Dialogue.of(turns, start)
            turns, start, characters = [], line.number, 0
        turns += filter(None, line.turns)
        characters += sum(map(len, line.turns))
        check_size(characters, start)
    yield Dialogue.of(turns, start)
