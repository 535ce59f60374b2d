"""A conversation's turns, each unpacked when first looked at, so that a long session opens at once."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import msgspec

from sabart_chat.history.turn import Turn


@dataclass
class PackedTurn:
    """A turn as the log holds it. What the next reply needs of it is plain text."""

    post: str
    said: str
    """The text of its chosen reply."""
    checksum: int
    packed: bytes
    """Compressed JSON: graphs repeat themselves, and deleting a session rewrites the whole file."""

    @classmethod
    def of(cls, turn: Turn) -> "PackedTurn":
        packed = zlib.compress(msgspec.json.encode(turn))
        return cls(turn.post, turn.said, zlib.crc32(packed), packed)

    @property
    def intact(self) -> bool:
        typed = (type(self.post), type(self.said), type(self.packed)) == (str, str, bytes)
        return typed and zlib.crc32(self.packed) == self.checksum

    @cached_property
    def turn(self) -> Turn:
        return msgspec.json.decode(zlib.decompress(self.packed), type=Turn)


class Turns(Sequence[Turn]):
    """It never changes, so any thread may read it."""

    def __init__(self, entries: Iterable[Turn | PackedTurn] = ()) -> None:
        self._entries = tuple(entries)

    def utterances(self) -> list[str]:
        """Each post and its chosen reply."""
        return [text for entry in self._entries for text in (entry.post, entry.said)]

    def since_guard(self) -> "Turns":
        """Those after the last that the guard answered."""
        start = next((place for place in range(len(self), 0, -1) if self[place - 1].reply.guarded), 0)
        return self[start:]

    def with_turn(self, position: int, turn: Turn) -> "Turns":
        """`turn` in place of the one at `position`, or after the last."""
        return Turns((*self._entries[:position], turn, *self._entries[position + 1 :]))

    @overload
    def __getitem__(self, index: int) -> Turn: ...
    @overload
    def __getitem__(self, index: slice) -> "Turns": ...
    def __getitem__(self, index: int | slice) -> "Turn | Turns":
        if isinstance(index, slice):
            return Turns(self._entries[index])
        entry = self._entries[index]
        return entry if isinstance(entry, Turn) else entry.turn

    def __len__(self) -> int:
        return len(self._entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
