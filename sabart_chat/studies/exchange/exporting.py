"""The formats that a study is exported in."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sabart_chat.core.files import replacing
from sabart_chat.studies.exchange import acute, fastchat, label_studio, vote_table
from sabart_chat.studies.exchange.selection import Selection

WRITERS: dict[str, Callable[[Selection], Iterator[str]]] = {
    "votes": vote_table.write,
    "acute": acute.write,
    "fastchat": fastchat.write,
    "label-studio": label_studio.write,
}


def save(text: Iterable[str], path: Path) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(text)
