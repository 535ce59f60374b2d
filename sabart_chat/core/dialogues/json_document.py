"""One JSON list or object of conversations, as Commonsense-Dialogues and Topical-Chat come."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue, check_size
from sabart_chat.core.dialogues.records import Record
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import open_text

MAX_DOCUMENT_CHARACTERS = 200_000_000
MAX_COMMAS = 10_000_000  # bounds the values, which take far more memory than their text

# A list of objects or lists; a brace alone on its line; or an object whose first value is a conversation.
_OPENING = re.compile(
    r'\[\s*(\{|\[\s*")|\{\s*\n|\{\s*"[^"]*"\s*:\s*\{[^{}]*?"(turns|messages|content|post)"\s*:'
)


def recognises(path: Path, opening: str) -> bool:
    return bool(_OPENING.match(opening))


def read(path: Path) -> Iterator[Dialogue]:
    text = read_document(path)
    if text.count(",") > MAX_COMMAS:
        raise SabartError(f"{path} holds too many values for one JSON document. Save it as JSON Lines.")
    try:
        document = msgspec.json.decode(text, type=list[Record | list[str]] | dict[str, Record])
    except (msgspec.DecodeError, RecursionError) as error:
        raise SabartError(f"{path} is not a JSON list or object of conversations: {error}.") from None
    for place, entry in enumerate(document.values() if isinstance(document, dict) else document, 1):
        try:
            dialogue = entry.dialogue(place) if isinstance(entry, Record) else Dialogue.of(entry, place)
            check_size(sum(map(len, dialogue.turns)), place)
            yield dialogue
        except BadRecord as error:
            raise SabartError(f"{path}, conversation {place}: {error.cause}.") from None


def read_document(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise SabartError(
            f"{path} is one JSON value of over 200 MB. Save it as JSON Lines, which has no limit."
        )
    return text
