"""The folder of an experiment. A system's replies are generated once and then read from here."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import write_text
from sabart_chat.core.paths import data_dir
from sabart_chat.core.request import Decoding
from sabart_chat.experiments.evaluation.generation import Generated
from sabart_chat.experiments.evaluation.items import Item, Setup

T = TypeVar("T")

FORMAT = 1
SETTINGS_FILE = "settings.json"


class Settings(Struct, frozen=True):
    """All but the system that decides what the replies are."""

    format: int
    retrieval: str
    decoding: Decoding
    backend: str
    pairs: str
    """A digest of the conversations and their references."""
    graphs: str

    @classmethod
    def of(cls, setup: Setup, items: Sequence[Item], backend: str) -> "Settings":
        pairs = _digest((item.turns, item.reference) for item in items)
        graphs = _digest(item.graph for item in items)
        return cls(FORMAT, setup.retrieval, setup.decoding, backend, pairs, graphs)


class _Saved(Struct):
    settings: Settings
    generated: Generated


class _Versioned(Struct):
    format: int


class Folder:
    def __init__(self, path: Path | None, settings: Settings, items: Sequence[Item]) -> None:
        """Open it, or start it. A folder that holds anything else is refused, never overwritten."""
        self.path = path or data_dir() / "evaluations" / f"{settings.retrieval}-{_digest([settings])}"
        self.settings = settings
        names = [file.name for file in self.path.glob("[!.]*")]
        if SETTINGS_FILE in names:
            self._check_settings()
        elif names:
            raise SabartError(f"{self.path} holds other files. Give --out a new or empty folder.")
        else:
            self.save(SETTINGS_FILE, settings)
        self._write_lines("prompts.jsonl", (_json({"turns": item.turns}) for item in items))
        self._write_lines("references.txt", (" ".join(item.reference.split()) for item in items))

    def replies(self, name: str, weights: str, generate: Callable[[], Generated]) -> Generated:
        """What the weights with this digest made under these settings, generated if need be."""
        saved = self._read(f"{name}.json", _Saved) if (self.path / f"{name}.json").exists() else None
        if saved and saved.settings == self.settings and saved.generated.checkpoint == weights:
            generated = saved.generated
        else:
            generated = generate()
            self.save(f"{name}.json", _Saved(self.settings, generated))
        self._write_lines(f"{name}.txt", generated.replies)
        return generated

    def save(self, name: str, value: object) -> None:
        write_text(self.path / name, _json(value) + "\n")

    def _write_lines(self, name: str, lines: Iterable[str]) -> None:
        write_text(self.path / name, "".join(f"{line}\n" for line in lines))

    def _check_settings(self) -> None:
        if self._read(SETTINGS_FILE, _Versioned).format > FORMAT:
            raise SabartError(f"{self.path} was written by a newer sabart-chat. Upgrade to open it.")
        theirs = self._read(SETTINGS_FILE, Settings)
        if other := [f for f in theirs.__struct_fields__ if getattr(theirs, f) != getattr(self.settings, f)]:
            raise SabartError(
                f"{self.path} holds an experiment that differs in: {', '.join(other)}. "
                "Repeat its options, or give --out another folder."
            )

    def _read(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode((self.path / name).read_bytes(), type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise SabartError(
                f"{self.path / name} is damaged ({error}). Delete the folder, or give --out another."
            ) from None


def _digest(values: Iterable[object]) -> str:
    whole = hashlib.sha256()
    for value in values:
        whole.update(msgspec.json.encode(value))
    return whole.hexdigest()[:12]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
