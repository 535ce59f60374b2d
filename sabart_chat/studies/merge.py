"""Adds votes from elsewhere to a study. What is there already is never overwritten."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.studies.design import Criterion, Design, StudySystem
from sabart_chat.studies.roster import Roster
from sabart_chat.studies.store import Study, as_json, insert_items, read_item
from sabart_chat.studies.votes import Item, Judge, Vote


class Merged(Struct):
    """What became of each vote that was offered."""

    added: int = 0
    known: int = 0
    """The study had that very vote."""
    withdrawn: int = 0
    """Left out, because their annotator has withdrawn."""
    conflicts: list[str] = []
    """One sentence for each vote that was left out because it disagrees with the study."""


def merge(
    study: Study,
    items: Iterable[Item],
    votes: Iterable[Vote],
    *,
    judge: Judge = "person",
    systems: Sequence[StudySystem] = (),
    left_out: Mapping[str, int] | None = None,
) -> Merged:
    """Add all that is new, in one transaction. Of one annotator's votes on an item, the first stands.

    A study with a plan has a fixed sample, so it takes no new items or criteria, except live ones.
    `systems` describes those that the items name, where more than the name is known, and
    `left_out` what the caller dropped, for `Design.left_out`.
    """
    with study.database.transaction() as connection:
        design = study.design
        new_items, refused = _sort_items(connection, design, items)
        insert_items(connection, new_items)
        merged, criteria = _add_votes(connection, study, votes, refused, judge)
        if design.plan is None:
            grown = _grown(design, new_items, criteria, systems)
            grown = replace(grown, left_out={**design.left_out, **(left_out or {})})
            connection.execute("UPDATE design SET json = ?", (as_json(grown),))
    return merged


def _sort_items(
    connection: sqlite3.Connection, design: Design, items: Iterable[Item]
) -> tuple[list[Item], set[str]]:
    """The items to add, and the keys that the study uses for other text."""
    new: dict[str, Item] = {}
    refused = set()
    for item in items:
        stored = connection.execute("SELECT json FROM items WHERE key = ?", (item.key,)).fetchone()
        if known := read_item(stored[0]) if stored else new.get(item.key):
            if _words(known) != _words(item):
                refused.add(item.key)
        elif design.plan is None or item.kind == "live":
            new[item.key] = item
    return list(new.values()), refused


def _words(item: Item) -> list[list[str]]:
    """Spreadsheets change line endings and trim cells, which makes no other item."""
    return [text.split() for text in (item.prompt, item.system_a, item.system_b, item.reply_a, item.reply_b)]


def _add_votes(
    connection: sqlite3.Connection, study: Study, votes: Iterable[Vote], refused: set[str], judge: Judge
) -> tuple[Merged, list[str]]:
    design, roster, merged = study.design, Roster(study), Merged()
    asked = {criterion.name for criterion in design.criteria}
    criteria: dict[str, None] = {}

    @cache
    def annotator_id(name: str) -> int | None:
        annotator = roster.enrol(connection, name, judge)
        # Votes from a model make the annotator one, so that no report can call them a person's.
        row = connection.execute(
            "UPDATE annotators SET judge = iif(? = 'model', 'model', judge) WHERE token = ? RETURNING id",
            (judge, annotator.token),
        ).fetchone()
        return None if annotator.withdrawn else int(row[0])

    @cache
    def stored_item(key: str) -> tuple[int, str] | None:
        row = connection.execute("SELECT id, kind FROM items WHERE key = ?", (key,)).fetchone()
        return row and tuple(row)

    for vote in votes:
        item_id, kind = stored_item(vote.item) or (None, None)
        problem = None
        if vote.item in refused:
            problem = "the study has other systems or text under that item"
        elif kind in (None, "identical"):
            problem = "the study does not put that item to the vote"
        elif design.plan and kind != "live" and vote.criterion not in asked:
            problem = "the study does not ask that"
        elif (annotator := annotator_id(vote.annotator)) is None:
            merged.withdrawn += 1
        elif connection.execute(
            "INSERT OR IGNORE INTO votes VALUES (?, ?, ?, ?, ?, ?, ?)",
            (item_id, annotator, vote.criterion, vote.choice, vote.first, vote.seconds, vote.reason),
        ).rowcount:
            merged.added += 1
            criteria[vote.criterion] = None
        else:
            problem = _disagreement(connection, (item_id, annotator, vote.criterion), vote)
            merged.known += not problem
        if problem:
            merged.conflicts.append(f"Item {vote.item}, {vote.annotator}, {vote.criterion}: {problem}.")
    return merged, list(criteria)


def _disagreement(connection: sqlite3.Connection, key: tuple[object, ...], vote: Vote) -> str | None:
    """How a vote differs from the stored one. A reason that was missing is filled in."""
    where = "WHERE item = ? AND annotator = ? AND criterion = ?"
    choice, reason = connection.execute(f"SELECT choice, reason FROM votes {where}", key).fetchone()
    if choice != vote.choice:
        return f"kept the earlier {choice!r}, not {vote.choice!r}"
    if vote.reason and not reason:
        connection.execute(f"UPDATE votes SET reason = ? {where}", (vote.reason, *key))
    elif vote.reason and vote.reason.split() != reason.split():
        return "kept the earlier reason"
    return None


def _grown(
    design: Design, items: list[Item], criteria: list[str], described: Sequence[StudySystem]
) -> Design:
    systems = {system.name: system for system in design.systems}
    for system in described:
        systems.setdefault(system.name, system)
    for name in dict.fromkeys(name for item in items for name in (item.system_a, item.system_b)):
        systems.setdefault(name, StudySystem(name))
    asked = {criterion.name for criterion in design.criteria}
    new_criteria = tuple(Criterion(name) for name in criteria if name not in asked)
    return replace(design, criteria=design.criteria + new_criteria, systems=tuple(systems.values()))
