"""Version 1 of a session export, whose `turns` hold the guard's fixed answers. Later ones are JSON Lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.dialogues.dialogue import Dialogue
from sabart_chat.core.dialogues.json_lines import decode_lines
from sabart_chat.core.dialogues.records import Record


class _Reply(Struct):
    reply: str
    guarded: bool


class _Answer(Struct):
    reply: _Reply


class _Exchange(Struct):
    answers: list[_Answer]


class _Session(Record):
    exchanges: tuple[_Exchange, ...] = ()


def recognises(path: Path, opening: str) -> bool:
    return bool(re.match(r'\{\s*"version":\s*1,\s*"session":', opening))


def read(path: Path) -> Iterator[Dialogue]:
    """A fixed answer and its post are left out, and what follows them starts afresh."""
    for line, session in decode_lines(path, _Session):
        replies = (answer.reply for exchange in session.exchanges for answer in exchange.answers)
        fixed = {reply.reply.strip() for reply in replies if reply.guarded}
        whole, start = session.dialogue(line), 0
        for place, turn in enumerate(whole.turns):
            if turn in fixed:
                yield Dialogue.of(whole.turns[start : max(start, place - 1)], line)
                start = place + 1
        yield Dialogue.of(whole.turns[start:], line) if start else whole
