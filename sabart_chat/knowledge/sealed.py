"""SQLite files that are written once, whole, and from then on only read."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from sabart_chat.core.database import FAILURES, explaining_errors
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import build_once

if TYPE_CHECKING:
    import sqlite_utils

T = TypeVar("T")
Row = TypeVar("Row")


@contextmanager
def drafting(path: Path) -> Iterator["sqlite_utils.Database"]:
    """A new file to fill. It has no journal, because a draft that fails is thrown away."""
    import sqlite_utils

    with explaining_errors(path), closing(sqlite3.connect(path)) as connection:
        database = sqlite_utils.Database(connection, execute_plugins=False)
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        # Python sees Ctrl-C only while it runs, so a long statement must call it now and then.
        connection.set_progress_handler(lambda: None, 100_000)
        try:
            yield database
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise
        connection.commit()


class SealedFile:
    """Threads share one connection, so they all read the same file even after it is replaced.

    A file that has a `build` is a cache: it is made when missing, and again when found damaged.
    """

    def __init__(self, path: Path, build: Callable[[Path], None] | None = None) -> None:
        self.path = path
        self._build = build
        self._lock = threading.Lock()
        self._connect()

    def rows(self, shape: type[Row], sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return self.read(shape, sql, values, list)

    def read(
        self, shape: type[Row], sql: str, values: Sequence[Any], consume: Callable[[Iterator[Row]], T]
    ) -> T:
        """What `consume` makes of a query's rows, as tuples of `shape`. It may stop before the last."""

        def attempt() -> T:
            return consume(msgspec.convert(row, shape) for row in self._connection.execute(sql, values))

        with self._lock:
            try:
                return attempt()
            except FAILURES:
                self._mend()
                return attempt()

    @property
    def stamp(self) -> str:
        """Tells this file from any that replaces it."""
        return f"{self.path.name}:{self._opened.st_size}:{self._opened.st_mtime_ns}"

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> None:
        if self._build:
            build_once(self.path, self._build)
        with explaining_errors(self.path):
            self._opened = self.path.stat()
            uri = f"{self.path.absolute().as_uri()}?immutable=1&mode=ro"  # immutable: no locking
            self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)

    def _mend(self) -> None:
        if not self._build:
            raise SabartError(f"{self.path} is damaged. Import it again.") from None
        self.close()
        with suppress(OSError):
            if os.path.samestat(self._opened, self.path.stat()):  # or another process has mended it
                self.path.unlink()
        self._connect()
