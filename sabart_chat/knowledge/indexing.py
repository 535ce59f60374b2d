"""Builds the index of a graph. SQLite does the sorting, on disk, so memory stays flat at any size."""

from collections.abc import Iterable
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from sabart_chat.core.progress import Progress
from sabart_chat.knowledge.sealed import drafting
from sabart_chat.knowledge.stop_words import COMMON_WORDS
from sabart_chat.knowledge.words import base_form, concept_keys

FORMAT = 1

Row = tuple[str, str, str, float]
"""Head, relation, tail and weight."""

_SCHEMA = f"""
    PRAGMA user_version = {FORMAT};
    PRAGMA cache_size = -40000;
    PRAGMA threads = 2;
    -- Every triple, once from each end, in the order of Eq. 2: a subgraph is one short range of rows.
    CREATE TABLE links (
        concept, vague, strength, degree, neighbour, weight, later, relation, outgoing,
        PRIMARY KEY (concept, vague, strength DESC, degree DESC, neighbour, weight DESC, later, relation)
    ) WITHOUT ROWID;
    CREATE TABLE concepts (name PRIMARY KEY, degree, triples) WITHOUT ROWID;
    CREATE TABLE keys (key PRIMARY KEY, concept, degree) WITHOUT ROWID;
    CREATE TABLE relations (name PRIMARY KEY, triples) WITHOUT ROWID;
    CREATE TABLE totals (concepts);

    CREATE TEMP TABLE rows (head, relation, tail, weight);
    CREATE TEMP TABLE unwanted (spelling PRIMARY KEY) WITHOUT ROWID;
    CREATE TEMP TABLE spellings (spelling PRIMARY KEY, exact, loose, base_form, vague) WITHOUT ROWID;
    CREATE TEMP TABLE renames (spelling PRIMARY KEY, name) WITHOUT ROWID;
    CREATE TEMP TABLE edges (
        concept, neighbour, relation, outgoing, weight, PRIMARY KEY (concept, neighbour, relation, outgoing)
    ) WITHOUT ROWID;
"""

_SPELLINGS = "SELECT head FROM rows UNION ALL SELECT tail FROM rows"

# The spellings of one exact key take the shortest as their name.
_MERGE = """
    CREATE INDEX temp.by_key ON spellings (exact, length(spelling));
    INSERT INTO renames SELECT spelling, name FROM (
        SELECT spelling, (
            SELECT base_form FROM spellings WHERE exact = own.exact
            ORDER BY length(spelling), spelling LIMIT 1
        ) AS name FROM spellings AS own
    ) WHERE name != spelling;
    UPDATE rows SET head = name FROM renames WHERE spelling = head;
    UPDATE rows SET tail = name FROM renames WHERE spelling = tail;
    INSERT OR IGNORE INTO spellings SELECT name, exact, loose, name, vague
    FROM renames JOIN spellings USING (spelling);
"""

_JOIN = """
    INSERT INTO edges SELECT concept, neighbour, relation, outgoing, max(weight) FROM (
        SELECT head AS concept, tail AS neighbour, relation, 1 AS outgoing, weight FROM rows
        UNION ALL SELECT tail, head, relation, 0, weight FROM rows
    ) WHERE concept != neighbour GROUP BY 1, 2, 3, 4
"""

_COUNT = """
    INSERT INTO concepts SELECT concept, count(DISTINCT neighbour), count(*) FROM edges GROUP BY concept;
    INSERT INTO relations SELECT relation, count(*) FROM edges WHERE outgoing GROUP BY relation;
    INSERT INTO totals SELECT count(*) FROM concepts;
"""

# Spellings that were not merged get only loose keys, so that "traveling" in a post means "travel".
_KEY = """
    INSERT OR IGNORE INTO keys SELECT {kind}, name, degree FROM concepts JOIN spellings ON spelling = name
    WHERE {where} ORDER BY {kind}, name != {kind}, degree DESC, name;
"""
_LOOSE_KEYS = _KEY.format(kind="loose", where="true")
_ALL_KEYS = _KEY.format(kind="exact", where="true") + _KEY.format(kind="loose", where="loose != exact")

# Each edge is read from its neighbour's side, where that neighbour's degree is at hand.
# Between two triples of equal weight, `later` puts the one with the earlier head first.
_RANK = """
    INSERT INTO links SELECT
        neighbour, vague,
        (SELECT round(sum(weight), 3) FROM edges WHERE concept = edge.concept AND neighbour = edge.neighbour),
        degree, concept, weight, outgoing = (concept > neighbour), relation, NOT outgoing
    FROM concepts CROSS JOIN spellings ON spelling = name CROSS JOIN edges AS edge ON concept = name
    ORDER BY 1, 2, 3 DESC, 4 DESC, 5, 6 DESC, 7, 8
"""

_HIDE = """
    DELETE FROM links WHERE (concept, neighbour, relation, outgoing) IN (
        SELECT head, tail, relation, 1 FROM hidden UNION ALL SELECT tail, head, relation, 0 FROM hidden
    );
    UPDATE concepts SET triples = (SELECT count(*) FROM links WHERE concept = name)
    WHERE name IN (SELECT head FROM hidden UNION ALL SELECT tail FROM hidden);
    DELETE FROM keys WHERE concept IN (SELECT name FROM concepts WHERE NOT triples);
    DELETE FROM concepts WHERE NOT triples;
"""


class Dropped(NamedTuple):
    """How many rows are not in the index, repeats aside."""

    unwanted: int
    self_loops: int


def build_index(
    path: Path, rows: Iterable[Row], progress: Progress, *, merge: bool, unwanted: Iterable[str] = ()
) -> Dropped:
    """With `merge`, the spellings of a concept ("dogs", "dog") become one concept.

    `unwanted` names concepts to leave out. It is read after `rows`, so it may depend on them.
    """
    scripts = [_MERGE, _JOIN, _COUNT, _ALL_KEYS, _RANK] if merge else [_JOIN, _COUNT, _LOOSE_KEYS, _RANK]
    report = partial(progress, "Indexing the triples")
    with drafting(path) as database:
        database.executescript(_SCHEMA)
        database.conn.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", rows)
        report(0, len(scripts) + 1)
        database.conn.executemany("INSERT OR IGNORE INTO unwanted VALUES (?)", zip(unwanted))
        removed = database.execute("DELETE FROM rows WHERE head IN unwanted OR tail IN unwanted").rowcount
        spellings = database.execute(f"SELECT * FROM ({_SPELLINGS}) GROUP BY 1")
        database.conn.executemany(
            "INSERT INTO spellings VALUES (?, ?, ?, ?, ?)", starmap(_describe, spellings)
        )
        for done, script in enumerate(scripts, 1):
            report(done, len(scripts) + 1)
            database.executescript(script)
        database.table("concepts").create_index(["degree"])
        report(len(scripts) + 1, len(scripts) + 1)
        return Dropped(removed, database.table("rows").count_where("head = tail"))


def hide(path: Path, rows: Iterable[Row]) -> None:
    """Put rows of a new index out of every reader's reach. Its totals and the ranks of the rest stand."""
    with drafting(path) as database:
        database.execute("CREATE TEMP TABLE hidden (head, relation, tail, weight)")
        database.conn.executemany("INSERT INTO hidden VALUES (?, ?, ?, ?)", rows)
        database.executescript(_HIDE)


def _describe(spelling: str) -> tuple[str, str, str, str, bool]:
    # A vague neighbour, such as "something", ranks last: the weights never saw one.
    return spelling, *concept_keys(spelling), base_form(spelling), COMMON_WORDS.issuperset(spelling.split())
