"""`History`: the door to logged sessions. It lists, finds, opens, renames and deletes them."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.core.errors import SabartError
from sabart_chat.core.paths import data_dir
from sabart_chat.core.request import check_turn
from sabart_chat.history.conversation import Conversation
from sabart_chat.history.log import Log, Version
from sabart_chat.history.search import Match, find_matches
from sabart_chat.history.turns import PackedTurn, Turns

TITLE_CHARACTERS = 60
MAX_NAME_CHARACTERS = 200

_SESSIONS = """
    SELECT id, name,
        coalesce((SELECT post FROM turns WHERE session = sessions.id AND position = 0), unanswered),
        started, updated, length
    FROM sessions"""
# The second join reads a turn's place from its row, and not from the index that led there.
_TURNS = """
    SELECT revision, unanswered, length, turn.session, turn.position,
        turn.post, turn.said, turn.checksum, turn.packed
    FROM sessions
        LEFT JOIN turns AS entry ON entry.session = sessions.id
        LEFT JOIN turns AS turn ON turn.id = entry.id
    WHERE sessions.id = ? ORDER BY entry.position"""
# The newest session and that of the newest turn, which are found without an index.
_USED_LATER = """
    SELECT id FROM sessions NOT INDEXED
    WHERE id IN ((SELECT max(id) FROM sessions), (SELECT session FROM turns ORDER BY id DESC LIMIT 1))
        AND (updated, id) > (SELECT updated, id FROM sessions WHERE id = ?)"""


class Session(Struct, frozen=True, omit_defaults=True):
    id: int
    title: str
    """The name that it was given, or else the start of its first post."""
    started: datetime
    updated: datetime
    turns: int
    match: Match | None = None
    """In search results, the latest."""

    @property
    def length(self) -> str:
        return "1 turn" if self.turns == 1 else f"{self.turns:,} turns"

    def summary(self) -> str:
        return f"Session {self.id} · {self.length} · started {local_time(self.started)}"


def local_time(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


class History:
    """Any thread may use it. Only `new` creates the file, so that looking leaves no trace."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_dir() / "history.db"

    def new(self, *, log: bool = True) -> Conversation:
        """An empty conversation. With `log`, it becomes a session with its first post."""
        return Conversation(log=self._log if log else None)

    def open(self, session: int | str | None = None, *, log: bool = True) -> Conversation:
        """Resume a session, by default the latest. Without `log`, nothing more is written."""
        id = self.session(session).id
        rows = self._log.query(_TURNS, (id,))  # one statement, so that all of it is of the same moment
        if not rows:
            raise SabartError(f"Session {id} was deleted.")
        revision, unanswered, length = rows[0][:3]
        found = [row for row in rows if row["post"] is not None]
        packed = [PackedTurn(*row[5:]) for row in found]
        if not (
            (type(revision), type(unanswered), length) == (int, str, len(found))
            and all(row[3:5] == (id, position) for position, row in enumerate(found))
            and all(turn.intact for turn in packed)
        ):
            raise SabartError(f"Session {id} in {self.path} is damaged. Restore a backup, or delete it.")
        turns = Turns(packed)
        if not log:
            return Conversation(turns, unanswered)
        return Conversation(turns, unanswered, self._log, Version(id, revision))

    def conversations(self) -> Iterator[Conversation]:
        """Every session, oldest first, read one at a time."""
        return (self.open(id) for id in sorted(session.id for session in self.sessions()))

    def session(self, session: int | str | None = None) -> Session:
        """One session, by its id. None and "latest" mean the one used last."""
        if session in (None, "latest"):
            found, problem = self.sessions(limit=1), "There is no session yet. Start one with `sabart-chat`."
        else:
            id = str(session).encode(errors="replace").decode()
            found = self._select("WHERE id = ?", id)
            problem = f"There is no session {id}. `sabart-chat sessions list` shows their ids."
        if not found:
            raise SabartError(problem)
        return found[0]

    def has(self, session: int) -> bool:
        return bool(self._select("WHERE id = ?", session))

    def sessions(self, limit: int | None = None) -> list[Session]:
        """The latest first."""
        found = self._select("ORDER BY updated DESC LIMIT ?", -1 if limit is None else limit)
        # The check reads every session, so it runs only when this did too, or when a later one is missing.
        is_all = len(found) != limit
        if self.path.exists() and (is_all or (found and self._log.query(_USED_LATER, (found[0].id,)))):
            self._log.check("sessions")
        return found

    def search(self, text: str, limit: int | None = None) -> list[Session]:
        """Sessions whose name, or one of whose turns, has every word of `text`. The latest first."""
        matches = find_matches(self._log, check_turn(text), limit) if self.path.exists() else {}
        found = self._select(
            "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY updated DESC", str(list(matches))
        )
        return [replace(session, match=matches[session.id]) for session in found]

    def rename(self, session: int | str, name: str) -> None:
        """A blank name gives the session its first post as a title again."""
        name = " ".join(name.split())
        if len(name) > MAX_NAME_CHARACTERS:
            raise SabartError(f"The name has {len(name):,} characters; the limit is {MAX_NAME_CHARACTERS}.")
        id = self.session(session).id
        self._log.rename(id, name and check_turn(name))

    def delete(self, *sessions: int | str) -> None:
        """Remove sessions and every trace of their text. If one is unknown, none is removed."""
        if ids := [self.session(session).id for session in sessions]:
            self._log.delete(ids)

    @cached_property
    def _log(self) -> Log:
        return Log(self.path)

    def _select(self, clauses: str, value: int | str) -> list[Session]:
        if not self.path.exists():
            return []
        sql = f"{_SESSIONS} {clauses}"
        found = self._log.rows(tuple[int, str | None, str, datetime, datetime, int], sql, (value,))
        return [
            Session(id, name or _title(opening), started, updated, turns)
            for id, name, opening, started, updated, turns in found
        ]


def _title(post: str) -> str:
    line = " ".join(post.split())
    return line if len(line) <= TITLE_CHARACTERS else line[: TITLE_CHARACTERS - 1].rstrip() + "…"
