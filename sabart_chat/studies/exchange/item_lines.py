"""JSON Lines with one item a line, and its votes inside."""

import hashlib
from collections import Counter
from pathlib import Path

import msgspec
from msgspec import Struct

from sabart_chat.core.dialogues.dialogue import BadRecord
from sabart_chat.core.dialogues.json_lines import decode_lines
from sabart_chat.core.errors import SabartError
from sabart_chat.studies.exchange.intake import ONLY_CRITERION, BadValue, Intake


class _Vote(Struct):
    annotator: str | int
    choice: str
    criterion: str = ONLY_CRITERION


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
            systems, replies = (line.system_a, line.system_b), (line.reply_a, line.reply_b)
            label = line.item
            if label is None:  # a line's number would clash with the next file's
                digest = hashlib.sha256(msgspec.json.encode((line.prompt, systems, replies))).hexdigest()[:12]
                seen[digest] += 1
                label = f"item-{digest}-{seen[digest]}"
            place = intake.item(str(label), line.prompt, systems, replies, str(line.conversation))
            for vote in line.votes:
                intake.vote(place, str(vote.annotator), vote.criterion, vote.choice)
    except BadValue as error:
        raise SabartError(f"{path}, line {number}: {error}.") from None
    except BadRecord as error:
        raise SabartError(f"{path}, {error}.") from None
