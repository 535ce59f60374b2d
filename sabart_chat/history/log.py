"""The tables that hold sessions, and every statement that writes to them."""

import sqlite3
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.database import Database, Migration
from sabart_chat.core.errors import SabartError
from sabart_chat.history.turn import Turn, now
from sabart_chat.history.turns import PackedTurn

MIGRATIONS: list[Migration] = [
    (
        # AUTOINCREMENT, so that a deleted session's id never comes to mean another.
        """CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT,
            started TEXT NOT NULL,
            updated TEXT NOT NULL,
            revision INTEGER NOT NULL DEFAULT 0,
            unanswered TEXT NOT NULL DEFAULT ''
        )""",
        "CREATE INDEX sessions_by_time ON sessions (updated)",
        """CREATE TABLE turns (
            id INTEGER PRIMARY KEY,
            session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            position INTEGER NOT NULL,
            post TEXT NOT NULL,
            said TEXT NOT NULL,
            checksum INTEGER NOT NULL,
            packed BLOB NOT NULL,
            UNIQUE (session, position)
        )""",
        # A turn's words are under its id, and a session's name under minus its id.
        """CREATE VIRTUAL TABLE search USING fts5 (
            text, session UNINDEXED, tokenize = 'unicode61 remove_diacritics 2'
        )""",
    ),
    (
        # A damaged index hides turns without any error, so a session counts its own.
        "ALTER TABLE sessions ADD COLUMN length INTEGER NOT NULL DEFAULT 0",
        """UPDATE sessions SET length = turns
           FROM (SELECT session, count(*) AS turns FROM turns NOT INDEXED GROUP BY session)
           WHERE session = id""",
        # A trigger, so that an older release that still has the file open keeps count too.
        """CREATE TRIGGER count_turns AFTER INSERT ON turns BEGIN
            UPDATE sessions SET length = length + 1 WHERE id = new.session;
        END""",
    ),
]


class Version(Struct, frozen=True):
    """The state of a session that a conversation last saw."""

    session: int
    revision: int


class Overtaken(Exception):
    """Another window wrote to the session since this one read it."""


class Log(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, MIGRATIONS)

    def write(self, seen: Version | None, turns: Mapping[int, Turn], unanswered: str) -> Version:
        """Put `turns` at their positions, in a new session if none was `seen`."""
        time = now().isoformat(timespec="microseconds")
        with self.transaction() as connection:
            if seen is None:
                new = "INSERT INTO sessions (started, updated) VALUES (?, ?) RETURNING id, revision"
                seen = Version(*connection.execute(new, (time, time)).fetchone())
            if not _is_latest(connection, seen):
                raise Overtaken
            connection.execute(
                "UPDATE sessions SET revision = revision + 1, updated = ?, unanswered = ? WHERE id = ?",
                (time, unanswered, seen.session),
            )
            for position, turn in turns.items():
                _write_turn(connection, seen.session, position, turn)
        return Version(seen.session, seen.revision + 1)

    def amend(self, seen: Version, position: int, turn: Turn) -> None:
        """Store what was only worked out about a turn. It overtakes no window, and yields to any."""
        with self.transaction() as connection:
            if _is_latest(connection, seen):
                _write_turn(connection, seen.session, position, turn)

    def rename(self, session: int, name: str) -> None:
        with self.transaction() as connection:
            if connection.execute(
                "UPDATE sessions SET name = ? WHERE id = ?", (name or None, session)
            ).rowcount:
                _index(connection, -session, session, name)

    def delete(self, sessions: list[int]) -> None:
        with self.transaction() as connection:
            connection.execute("REINDEX turns")  # or a turn that damage hides would be left behind
            for session in sessions:
                connection.execute(
                    """DELETE FROM search
                       WHERE rowid IN (SELECT id FROM turns WHERE session = :id UNION SELECT -:id)""",
                    {"id": session},
                )
                connection.execute("DELETE FROM sessions WHERE id = ?", (session,))
            # The index only marks words as deleted, and in newer SQLites 'optimize' can keep those marks.
            connection.execute("INSERT INTO search (search) VALUES ('rebuild')")
        self.scrub()


def _is_latest(connection: sqlite3.Connection, seen: Version) -> bool:
    found = connection.execute("SELECT revision FROM sessions WHERE id = ?", (seen.session,)).fetchone()
    if found is None:
        raise SabartError("This session was deleted. Start a new chat.")
    return bool(found["revision"] == seen.revision)


def _write_turn(connection: sqlite3.Connection, session: int, position: int, turn: Turn) -> None:
    (row,) = connection.execute(
        """INSERT INTO turns (session, position, post, said, checksum, packed) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT (session, position) DO UPDATE SET (post, said, checksum, packed) = (?3, ?4, ?5, ?6)
           RETURNING id""",
        (session, position, *astuple(PackedTurn.of(turn))),
    ).fetchone()
    said = (text for answer in turn.answers for text in (answer.reply.text, answer.note) if text)
    _index(connection, row, session, "\n".join(dict.fromkeys((turn.post, *said))))


def _index(connection: sqlite3.Connection, row: int, session: int, text: str) -> None:
    connection.execute("REPLACE INTO search (rowid, text, session) VALUES (?, ?, ?)", (row, text, session))
