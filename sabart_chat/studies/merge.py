"""Adds votes from elsewhere to a study. What is there already is never overwritten."""

import sqlite3
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.studies.design import Criterion, Design, StudySystem
from sabart_chat.studies.roster import Roster
from sabart_chat.studies.store import Study, as_json, from_json, insert_items
from sabart_chat.studies.votes import Item, Vote

_VoteKey = tuple[int, int, str]  # item, annotator, criterion


class Merged(Struct):
    """What became of each vote that was offered."""

    added: int = 0
    known: int = 0
    """The study had that very vote."""
    repeats: int = 0
    """Left out, because the same annotator answered the same question earlier among those offered."""
    withdrawn: int = 0
    """Left out, because their annotator has withdrawn."""
    conflicts: list[str] = []
    """One sentence for each vote that was left out because it disagrees with the study."""


def merge(
    study: Study,
    items: Iterable[Item],
    votes: Iterable[Vote],
    *,
    models: Container[str] = (),
    systems: Sequence[StudySystem] = (),
) -> Merged:
    """Add all that is new, in one transaction. Of one annotator's votes on an item, the first stands.

    A study with a plan has a fixed sample, so it takes no new items or criteria, except live ones.
    `models` are the annotators who are not people. `systems` describes any of the items' systems.
    """
    with study.database.transaction() as connection:
        merging = _Merging(connection, study, models)
        new_items = merging.add_items(items)
        for vote in votes:
            if problem := merging.refusal(vote) or merging.add(vote):
                merging.merged.conflicts.append(
                    f"Item {vote.item}, {vote.annotator}, {vote.criterion}: {problem}."
                )
        design = merging.design
        if design.plan is None:
            design = _grown(design, new_items, merging.criteria, systems)
        design = replace(design, left_out=dict(merging.left_out))
        connection.execute("UPDATE design SET json = ?", (as_json(design),))
    return merging.merged


class _Merging:
    def __init__(self, connection: sqlite3.Connection, study: Study, models: Container[str]) -> None:
        self.design, self.merged = study.design, Merged()
        self.criteria = dict.fromkeys(criterion.name for criterion in self.design.criteria)
        self._asked = set(self.criteria)
        self.left_out = Counter(self.design.left_out)
        self._connection, self._roster, self._models = connection, Roster(study), models
        self._mismatched: set[str] = set()
        self._was_added: dict[_VoteKey, bool] = {}
        self._annotator_id = cache(self._enrol)
        self._item = cache(self._find_item)

    def add_items(self, items: Iterable[Item]) -> list[Item]:
        new: dict[str, Item] = {}
        for item in items:
            stored = self._connection.execute("SELECT json FROM items WHERE key = ?", (item.key,)).fetchone()
            if known := from_json(stored[0], Item) if stored else new.get(item.key):
                if _words(known) != _words(item):
                    self._mismatched.add(item.key)
            elif self.design.plan is None or item.kind == "live":
                new[item.key] = item
        insert_items(self._connection, new.values())
        return list(new.values())

    def refusal(self, vote: Vote) -> str | None:
        """Why the study has no place for a vote."""
        _, kind = self._item(vote.item)
        if vote.item in self._mismatched:
            return "the study has other systems or text under that item"
        if kind in (None, "identical"):
            return "the study does not put that item to the vote"
        if self.design.plan is None or kind == "live":
            return None
        if vote.criterion not in self._asked:
            return "the study does not ask that"
        return self.design.plan.objection(vote)

    def add(self, vote: Vote) -> str | None:
        """Store and count a vote, or say how it disagrees with the stored one."""
        annotator = self._annotator_id(vote.annotator)
        if annotator is None:
            self.merged.withdrawn += 1
            return None
        key = (self._item(vote.item)[0], annotator, vote.criterion)
        if key in self._was_added:
            self.merged.repeats += 1
            if self._was_added[key]:  # or else an earlier import has counted it
                self.left_out["repeat votes"] += 1
            return None
        values = (*key, vote.choice, vote.first, vote.seconds, vote.reason)
        inserted = self._connection.execute(
            "INSERT OR IGNORE INTO votes VALUES (?, ?, ?, ?, ?, ?, ?)", values
        )
        self._was_added[key] = added = inserted.rowcount == 1
        if not added:
            return self._compare(key, vote)
        self.merged.added += 1
        self.criteria[vote.criterion] = None
        return None

    def _compare(self, key: _VoteKey, vote: Vote) -> str | None:
        where = "WHERE item = ? AND annotator = ? AND criterion = ?"
        choice, reason = self._connection.execute(f"SELECT choice, reason FROM votes {where}", key).fetchone()
        if choice != vote.choice:
            return f"kept the earlier {choice!r}, not {vote.choice!r}"
        if vote.reason and reason and vote.reason.split() != reason.split():
            return "kept the earlier reason"
        if vote.reason and not reason:
            self._connection.execute(f"UPDATE votes SET reason = ? {where}", (vote.reason, *key))
        self.merged.known += 1
        return None

    def _enrol(self, name: str) -> int | None:
        annotator = self._roster.enrol(self._connection, name, "person")
        # One vote by a model marks the annotator, so that no report can call their votes a person's.
        (number,) = self._connection.execute(
            "UPDATE annotators SET judge = iif(?, 'model', judge) WHERE token = ? RETURNING id",
            (name in self._models, annotator.token),
        ).fetchone()
        return None if annotator.withdrawn else int(number)

    def _find_item(self, key: str) -> tuple[int, str | None]:
        row = self._connection.execute("SELECT id, kind FROM items WHERE key = ?", (key,)).fetchone()
        return (row[0], row[1]) if row else (0, None)


def _words(item: Item) -> list[list[str]]:
    """Spreadsheets change line endings and trim cells, which makes no other item."""
    return [text.split() for text in (item.prompt, item.system_a, item.system_b, item.reply_a, item.reply_b)]


def _grown(
    design: Design, items: list[Item], criteria: Iterable[str], described: Sequence[StudySystem]
) -> Design:
    systems = {system.name: system for system in (*described, *design.systems)}
    for name in dict.fromkeys(name for item in items for name in (item.system_a, item.system_b)):
        systems.setdefault(name, StudySystem(name))
    return replace(design, criteria=tuple(map(Criterion, criteria)), systems=tuple(systems.values()))
