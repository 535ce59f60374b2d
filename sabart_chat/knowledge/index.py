"""Reads the index of a graph. It knows nothing of a person's own changes."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.indexing import FORMAT
from sabart_chat.knowledge.sealed import SealedFile

T = TypeVar("T")

_LINKS = "SELECT neighbour, relation, outgoing FROM links WHERE concept = ?"
_RANKED = "ORDER BY vague, strength DESC, degree DESC, neighbour, weight DESC, later, relation"


class Concept(NamedTuple):
    name: str
    degree: int
    """How many neighbours it has."""


class Index:
    def __init__(self, file: SealedFile) -> None:
        self._file = file
        if file.rows(tuple[int], "PRAGMA user_version")[0][0] > FORMAT:
            raise SabartError(f"{file.path} was written by a newer sabart-chat. Upgrade to open it.")
        self.concept_count = file.rows(tuple[int], "SELECT max(concepts) FROM totals")[0][0]
        self.stamp = file.stamp
        self.look_up = lru_cache(maxsize=1 << 17)(self._look_up)

    def _look_up(self, key: str) -> tuple[Concept | None, bool]:
        """The concept with this key, and whether a longer key starts with it."""
        # "!" sorts right after the space that would follow the key in a longer one.
        sql = "SELECT * FROM keys WHERE key >= ?1 AND key < ?1 || '!' LIMIT 2"
        rows = self._file.rows(tuple[str, str, int], sql, (key,))
        found = Concept(*rows[0][1:]) if rows and rows[0][0] == key else None
        return found, len(rows) > bool(found)

    def ranked(self, concept: str, consume: Callable[[Iterator[Triple]], T]) -> T:
        """Hand `consume` the concept's triples, strongest neighbour first. It reads only what is taken."""
        return self._file.read(
            tuple[str, str, int],
            f"{_LINKS} {_RANKED}",
            (concept,),
            lambda rows: consume(_triples(concept, rows)),
        )

    def between(self, a: str, b: str) -> list[Triple]:
        a, b = sorted((a, b), key=self.triple_count)  # scan the shorter list
        sql = f"{_LINKS} AND neighbour = ? {_RANKED}"
        return list(_triples(a, self._file.rows(tuple[str, str, int], sql, (a, b))))

    def triple_count(self, concept: str) -> int:
        rows = self._file.rows(tuple[int], "SELECT triples FROM concepts WHERE name = ?", (concept,))
        return sum(count for (count,) in rows)

    def relation_counts(self) -> dict[str, int]:
        return dict(self._file.rows(tuple[str, int], "SELECT name, triples FROM relations"))

    def containing(self, text: str, limit: int) -> list[str]:
        """The best connected concepts with a word that starts with `text`."""
        sql = "SELECT name FROM concepts WHERE instr(' ' || name, ' ' || ?) ORDER BY degree DESC LIMIT ?"
        return [name for (name,) in self._file.rows(tuple[str], sql, (text, limit))]


def _triples(concept: str, links: Iterable[tuple[str, str, int]]) -> Iterator[Triple]:
    for neighbour, relation, outgoing in links:
        yield Triple(concept, relation, neighbour) if outgoing else Triple(neighbour, relation, concept)
