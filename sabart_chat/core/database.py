"""SQLite files that hold users' data: private, durable, shared between processes and versioned."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sabart_chat.core.errors import SabartError

BUSY_SECONDS = 30

Migration = Sequence[str]
"""The statements that take a schema to its next version. Released ones never change."""

_GARBLED = ("decode to UTF-8", "unsupported file format")  # damage that has no error code of its own
_REMEDIES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space and try again",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that one and try again",
    sqlite3.SQLITE_READONLY: "it is read-only. Make it and its folder writable",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Make it and its folder writable",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore a backup, or move it aside to start afresh",
    sqlite3.SQLITE_NOTADB: "it is damaged. Restore a backup, or move it aside to start afresh",
}


@contextmanager
def explaining_errors(path: Path) -> Iterator[None]:
    """Turn the SQLite failures that a user can mend into messages that say how."""
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        garbled = isinstance(error, UnicodeDecodeError) or any(sign in str(error) for sign in _GARBLED)
        primary_code = sqlite3.SQLITE_CORRUPT if garbled else getattr(error, "sqlite_errorcode", 0) & 0xFF
        if primary_code not in _REMEDIES:
            raise
        raise SabartError(f"Cannot use {path}: {_REMEDIES[primary_code]}.") from None


class Database:
    """One file, created and migrated on opening. Any thread may use it."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self.path = path
        self._local = threading.local()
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

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Take the write lock. What the block wrote is on disk when it ends, or none of it is."""
        with explaining_errors(self.path), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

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
        if self._version(len(migrations)) == len(migrations):
            return
        from filelock import FileLock

        # Switching to WAL ignores the busy timeout, so first starts must take turns.
        with FileLock(self.path.with_name(f"{self.path.name}.lock"), mode=0o600):
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction() as connection:
                for migration in migrations[self._version(len(migrations)) :]:
                    for statement in migration:
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(migrations)}")

    def _version(self, newest: int) -> int:
        version: int = self.query("PRAGMA user_version")[0][0]
        if version > newest:
            raise SabartError(f"{self.path} was written by a newer sabart-chat. Upgrade to open it.")
        return version
