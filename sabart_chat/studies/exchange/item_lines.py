"""JSON Lines with one item a line, and its votes inside."""

import hashlib
from collections import Counter
from pathlib import Path

import msgspec
from msgspec import Struct

from sabart_chat.core.dialogues.dialogue import BadRecord
from sabart_chat.core.dialogues.json_lines import decode_lines
from sabart_chat.core.errors import SabartError
from sabart_chat.studies.exchange.intake import Intake
from sabart_chat.studies.names import BadValue


class _Vote(Struct):
    annotator: str | int
    choice: str
    criterion: str = "overall"


class _Line(Struct):
    prompt: str
    system_a: str
    system_b: str
    reply_a: str
    reply_b: str
    votes: list[_Vote]
    item: str | int | None = None
    conversation: str | int = ""


def read(path: Path, intake: Intake) -> None:
    seen: Counter[str] = Counter()
    try:
        for number, line in decode_lines(path, _Line):
            try:
                label = _label(line, seen) if line.item is None else str(line.item)
                systems, replies = (line.system_a, line.system_b), (line.reply_a, line.reply_b)
                place = intake.item(label, line.prompt, systems, replies, str(line.conversation))
                for vote in line.votes:
                    intake.vote(place, str(vote.annotator), vote.criterion, vote.choice)
            except BadValue as error:
                raise BadRecord(number, error.cause) from None
    except BadRecord as error:
        raise SabartError(f"{path}, {error}.") from None


def _label(line: _Line, seen: Counter[str]) -> str:
    """An id made from the text, since the line's number would clash with the next file's."""
    text = (line.prompt, line.system_a, line.system_b, line.reply_a, line.reply_b)
    digest = hashlib.sha256(msgspec.json.encode(text)).hexdigest()[:12]
    seen[digest] += 1
    return f"item-{digest}-{seen[digest]}"
