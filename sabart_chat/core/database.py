"""SQLite files that hold users' data: private, durable, shared between processes and versioned."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sabart_chat.core.errors import SabartError

BUSY_SECONDS = 30

T = TypeVar("T")

Migration = Sequence[str]
"""The statements that take a schema to its next version. Released ones never change."""

_REMEDIES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space and try again",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that one and try again",
    sqlite3.SQLITE_READONLY: "it is read-only. Make it and its folder writable",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Make it and its folder writable",
}
# Our statements are fixed, so on a sound file none of them fails in any other way. Damage shows as a missing
# column, a broken constraint or text that is not UTF-8 as often as under SQLite's own code for it.
FAILURES = (sqlite3.DatabaseError, UnicodeDecodeError, msgspec.ValidationError)


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    """Turn a failure of SQLite into a message that says what to do."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except FAILURES as error:
        if remedy := _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise SabartError(f"Cannot use {path}: {remedy}.") from None
        raise damaged(path) from error


def damaged(path: Path) -> SabartError:
    return SabartError(
        f"Cannot use {path}: it is damaged. Restore a backup, or move it aside to start afresh."
    )


class Database:
    """One file, created and migrated on opening. Any thread may use it."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self.path = path
        self._local = threading.local()
        self._unapplied: Sequence[Migration] = ()
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its side files the same mode
        except OSError as error:
            raise SabartError(f"Cannot create {path}: {error.strerror}.") from None
        self._migrate(migrations)

    def query(self, sql: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[sqlite3.Row]:
        with explaining_errors(self.path):
            return self._connection.execute(sql, values).fetchall()

    def rows(self, shape: type[T], sql: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[T]:
        """Tuples of `shape`. SQLite does not check values, so damage can surface as one of the wrong type."""
        with explaining_errors(self.path):
            return [msgspec.convert(tuple(row), shape) for row in self.query(sql, values)]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Take the write lock. What the block wrote is on disk when it ends, or none of it is."""
        with explaining_errors(self.path), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def check(self, table: str) -> None:
        """A damaged index hides rows without any error. This reads the whole table to find out."""
        if self.query(f"PRAGMA integrity_check({table})")[0][0] != "ok":
            raise damaged(self.path)

    def scrub(self) -> None:
        """Call after deleting text, which would otherwise linger in rebalanced pages and in the log."""
        self.query("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close this thread's connection."""
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(
                self._address(), timeout=BUSY_SECONDS, isolation_level=None, uri=True
            )
            if self._unapplied:
                connection = _migrated_copy(connection, self._unapplied)
            connection.row_factory = sqlite3.Row
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
            self._local.connection = connection
        opened: sqlite3.Connection = self._local.connection
        return opened

    def _address(self) -> str:
        """SQLite reads in a read-only folder only if it is told that it needs no side files."""
        has_log = self.path.with_name(f"{self.path.name}-wal").exists()
        frozen = not has_log and not os.access(self.path.parent, os.W_OK)
        return self.path.absolute().as_uri() + ("?immutable=1" if frozen else "")

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        if not (lacking := migrations[self._version(len(migrations)) :]):
            return
        if not all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)):
            self.close()
            self._unapplied = lacking
            return
        from filelock import FileLock

        # Switching to WAL ignores the busy timeout, so first starts must take turns.
        with FileLock(self.path.with_name(f"{self.path.name}.lock"), mode=0o600):
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction() as connection:
                _apply(connection, migrations[self._version(len(migrations)) :])
                connection.execute(f"PRAGMA user_version = {len(migrations)}")

    def _version(self, newest: int) -> int:
        version: int = self.query("PRAGMA user_version")[0][0]
        if version > newest:
            raise SabartError(f"{self.path} was written by a newer sabart-chat. Upgrade to open it.")
        return version


def _apply(connection: sqlite3.Connection, migrations: Sequence[Migration]) -> None:
    for migration in migrations:
        for statement in migration:
            connection.execute(statement)


def _migrated_copy(original: sqlite3.Connection, migrations: Sequence[Migration]) -> sqlite3.Connection:
    """An older file that cannot be written, such as a backup, is read through a temporary copy."""
    copy = sqlite3.connect("", isolation_level=None)
    with closing(original):
        original.backup(copy)
    _apply(copy, migrations)
    copy.execute("PRAGMA query_only = ON")
    return copy
