"""A study on disk: one SQLite file with its design, items, queues, annotators and votes."""

import re
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from sabart_chat.core.database import Database, damaged
from sabart_chat.core.errors import SabartError
from sabart_chat.core.paths import data_dir
from sabart_chat.studies.design import Design, Plan
from sabart_chat.studies.schema import MIGRATIONS
from sabart_chat.studies.soundness import is_sound
from sabart_chat.studies.votes import Annotator, Assignment, Item, Vote

SUFFIX = ".sqlite"
T = TypeVar("T", Design, Item)


class Study:
    """Get one from `open`, `create` or `open_or_create`. Any thread or process may use it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.database = Database(study_path(name), MIGRATIONS)

    @classmethod
    def open(cls, name: str) -> "Study":
        require_study(name)
        study = cls(name)
        if not is_sound(study.database):
            raise damaged(study.database.path)
        if not cls.exists(name):
            raise _no_such(name)
        return study

    @classmethod
    def exists(cls, name: str) -> bool:
        # A file without a design is what a crash during `create` leaves.
        return study_path(name).exists() and bool(cls(name).database.query("SELECT 1 FROM design"))

    @classmethod
    def create(
        cls, name: str, design: Design, items: Iterable[Item], assignments: Iterable[Assignment] = ()
    ) -> "Study":
        study = cls(name)
        with study.database.transaction() as connection:
            if not _insert_design(connection, design):
                raise name_taken(name)
            insert_items(connection, items)
            connection.executemany(
                "INSERT INTO assignments VALUES (?, ?, (SELECT id FROM items WHERE key = ?), ?)",
                map(msgspec.structs.astuple, assignments),
            )
        return study

    @classmethod
    def open_or_create(cls, name: str) -> "Study":
        """A new study has no plan: it gathers imported or live votes."""
        study = cls(name)
        with study.database.transaction() as connection:
            _insert_design(connection, Design())
        return study

    @property
    def design(self) -> Design:
        return from_json(self.database.query("SELECT json FROM design")[0][0], Design)

    @property
    def plan(self) -> Plan:
        if (plan := self.design.plan) is None:
            raise SabartError(f"{self.name} only gathers imported or live votes. It has no queue to vote on.")
        return plan

    def items(self) -> list[Item]:
        """Every kind, in the order in which they were added."""
        return [from_json(row[0], Item) for row in self.database.query("SELECT json FROM items ORDER BY id")]

    def votes(self) -> list[Vote]:
        """Under pseudonyms, on every kind of item, and those of excluded annotators too."""
        rows = self.database.query(
            """SELECT key, pseudonym, criterion, choice, first, seconds, reason FROM votes
            CROSS JOIN items ON items.id = item CROSS JOIN annotators ON annotators.id = annotator"""
        )
        return [Vote(*row) for row in rows]

    def counted_votes(self) -> list[Vote]:
        """What reports and exports draw on: no vote of an excluded annotator, and none against the plan."""
        votes, plan = self.votes(), self.design.plan
        if plan is None:
            return votes
        excluded = {annotator.pseudonym for annotator in self.annotators() if annotator.excluded}
        live = {row[0] for row in self.database.query("SELECT key FROM items WHERE kind = 'live'")}
        return [
            vote
            for vote in votes
            if vote.annotator not in excluded and (vote.item in live or not plan.objection(vote))
        ]

    def annotators(self) -> list[Annotator]:
        """In the order in which they joined, the withdrawn included."""
        failed = self._failed_screening()
        rows = self.database.query("SELECT * FROM annotators ORDER BY id")
        return [
            Annotator(pseudonym, name, judge, seat, token, bool(consented), bool(withdrawn), number in failed)
            for number, pseudonym, name, judge, seat, token, consented, withdrawn in rows
        ]

    def _failed_screening(self) -> set[int]:
        design = self.design
        if design.plan is None:
            return set()
        rows = self.database.query(
            """SELECT annotator FROM items CROSS JOIN votes ON item = items.id
            WHERE kind = 'screening' AND criterion = ? AND choice != 'a'
            GROUP BY annotator HAVING count(*) > ?""",
            (design.criteria[0].name, design.plan.screening_misses),
        )
        return {row[0] for row in rows}


def study_path(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise SabartError(f"{name!r} cannot name a study. Use up to 64 letters, digits, dots and dashes.")
    return _folder() / f"{name}{SUFFIX}"


def study_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob(f"*{SUFFIX}"))


def require_study(name: str) -> None:
    """Unlike `Study.open`, it accepts a damaged file."""
    if not study_path(name).exists():
        raise _no_such(name)


def delete_study(name: str) -> None:
    for ending in ("", "-wal", "-shm", ".lock"):
        Path(f"{study_path(name)}{ending}").unlink(missing_ok=True)


def name_taken(name: str) -> SabartError:
    return SabartError(f"A study named {name!r} exists, and its design is fixed. Choose another name.")


def insert_items(connection: sqlite3.Connection, items: Iterable[Item]) -> None:
    connection.executemany(
        "INSERT INTO items (key, kind, json) VALUES (?, ?, ?)",
        ((item.key, item.kind, as_json(item)) for item in items),
    )


def as_json(value: Design | Item) -> str:
    return msgspec.json.encode(value).decode()


def from_json(text: str, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError:
        raise SabartError("The study's file is damaged. Restore a backup.") from None


def _insert_design(connection: sqlite3.Connection, design: Design) -> bool:
    sql = "INSERT INTO design (json) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM design)"
    return connection.execute(sql, (as_json(design),)).rowcount == 1


def _no_such(name: str) -> SabartError:
    return SabartError(f"There is no study named {name!r}. `sabart-chat study list` shows them all.")


def _folder() -> Path:
    return data_dir() / "studies"
