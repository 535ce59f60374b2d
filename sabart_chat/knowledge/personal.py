"""What a person has changed: their own facts, their removals, and which knowledge base is in use."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from sabart_chat.core.database import Database
from sabart_chat.core.graph import Triple
from sabart_chat.core.paths import data_dir

T = TypeVar("T")

MIGRATIONS = [
    [
        """CREATE TABLE edits (
            id INTEGER PRIMARY KEY, base TEXT NOT NULL,
            head TEXT NOT NULL, relation TEXT NOT NULL, tail TEXT NOT NULL, removed INTEGER NOT NULL,
            UNIQUE (base, head, relation, tail)
        )""",
        "CREATE TABLE state (in_use TEXT, revision INTEGER NOT NULL)",
        "INSERT INTO state VALUES (NULL, 0)",
    ]
]


class Edits(NamedTuple):
    added: tuple[Triple, ...] = ()
    """Newest first."""
    removed: tuple[Triple, ...] = ()


class Personal:
    """Reading creates no file, so that replies need no writable data folder."""

    def __init__(self) -> None:
        self._path = data_dir() / "knowledge" / "personal.db"
        self._database: Database | None = None

    def revision(self) -> int:
        """It changes whenever any process changes anything here."""
        return sum(row[0] for row in self._query(tuple[int], "SELECT revision FROM state"))

    def in_use(self) -> str | None:
        return next((row[0] for row in self._query(tuple[str | None], "SELECT in_use FROM state")), None)

    def edits(self, base: str) -> Edits:
        sql = "SELECT head, relation, tail FROM edits WHERE base = ? AND removed = ? ORDER BY id DESC"
        added, removed = (
            tuple(Triple(*row) for row in self._query(tuple[str, str, str], sql, base, flag))
            for flag in (0, 1)
        )
        return Edits(added, removed)

    def use(self, base: str) -> None:
        with self._change() as connection:
            connection.execute("UPDATE state SET in_use = ?", (base,))

    def record(self, base: str, triple: Triple, *, removed: bool) -> None:
        with self._change() as connection:
            connection.execute(
                "REPLACE INTO edits (base, head, relation, tail, removed) VALUES (?, ?, ?, ?, ?)",
                (base, triple.head, triple.relation, triple.tail, removed),
            )

    def forget(self, base: str, triple: Triple) -> None:
        with self._change() as connection:
            connection.execute(
                "DELETE FROM edits WHERE (base, head, relation, tail) = (?, ?, ?, ?)",
                (base, triple.head, triple.relation, triple.tail),
            )
        self._open().scrub()

    def forget_base(self, base: str) -> None:
        with self._change() as connection:
            connection.execute("DELETE FROM edits WHERE base = ?", (base,))
            connection.execute("UPDATE state SET in_use = nullif(in_use, ?)", (base,))
        self._open().scrub()

    def _query(self, shape: type[T], sql: str, *values: object) -> list[T]:
        return self._open().rows(shape, sql, values) if self._database or self._path.exists() else []

    @contextmanager
    def _change(self) -> Iterator[sqlite3.Connection]:
        with self._open().transaction() as connection:
            yield connection
            connection.execute("UPDATE state SET revision = revision + 1")

    def _open(self) -> Database:
        self._database = self._database or Database(self._path, MIGRATIONS)
        return self._database
