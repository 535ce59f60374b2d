"""The formats that a study is exported in. It is cheap to import, so that `--help` can list them."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sabart_chat.studies.exchange.selection import Selection


class Format(NamedTuple):
    summary: str
    module: str
    """In this package. Its `write(selection)` yields the file's text."""

    def write(self, selection: "Selection") -> Iterator[str]:
        text: Iterator[str] = import_module(f"{__package__}.{self.module}").write(selection)
        return text


FORMATS = {
    "votes": Format("the vote table, as CSV", "vote_table"),
    "acute": Format("ACUTE-Eval pairings", "acute"),
    "fastchat": Format("FastChat battles", "fastchat"),
    "label-studio": Format("Label Studio tasks", "label_studio"),
}


def save(text: Iterable[str], path: Path) -> None:
    from sabart_chat.core.files import replacing

    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(text)
