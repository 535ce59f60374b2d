"""Builds the index of a graph. SQLite does the sorting, on disk, so memory stays flat at any size."""

from collections.abc import Iterable
from pathlib import Path

from sabart_chat.core.progress import Progress
from sabart_chat.knowledge.lexicon import lemmas
from sabart_chat.knowledge.sealed import drafting
from sabart_chat.knowledge.stop_words import STOP_WORDS
from sabart_chat.knowledge.words import concept_key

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
    CREATE TEMP TABLE spellings (spelling PRIMARY KEY, key) WITHOUT ROWID;
    CREATE TEMP TABLE renames (spelling PRIMARY KEY, name) WITHOUT ROWID;
    CREATE TEMP TABLE edges (
        concept, neighbour, relation, outgoing, weight, PRIMARY KEY (concept, neighbour, relation, outgoing)
    ) WITHOUT ROWID;
"""

_SPELL = """
    INSERT INTO spellings SELECT spelling, concept_key(spelling)
    FROM (SELECT head AS spelling FROM rows UNION ALL SELECT tail FROM rows) GROUP BY spelling
"""

# The spellings of one key take the shortest as their name.
_MERGE = """
    CREATE INDEX temp.by_key ON spellings (key, length(spelling));
    INSERT INTO renames SELECT spelling, name FROM (
        SELECT spelling, (
            SELECT base_form(spelling) FROM spellings WHERE key = own.key
            ORDER BY length(spelling), spelling LIMIT 1
        ) AS name FROM spellings AS own
    ) WHERE name != spelling;
    UPDATE rows SET head = name FROM renames WHERE spelling = head;
    UPDATE rows SET tail = name FROM renames WHERE spelling = tail;
    INSERT OR IGNORE INTO spellings SELECT name, key FROM renames JOIN spellings USING (spelling);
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
    INSERT OR IGNORE INTO keys SELECT key, name, degree FROM concepts JOIN spellings ON spelling = name
    ORDER BY key, name != key, degree DESC, name;
"""

# Each edge is read from its neighbour's side, where that neighbour's degree is at hand.
# Between two triples of equal weight, `later` puts the one with the earlier head first.
_RANK = """
    INSERT INTO links SELECT
        neighbour, vague,
        (SELECT round(sum(weight), 3) FROM edges WHERE concept = edge.concept AND neighbour = edge.neighbour),
        degree, concept, weight, outgoing = (concept > neighbour), relation, NOT outgoing
    FROM (SELECT name, degree, is_vague(name) AS vague FROM concepts LIMIT -1)
    CROSS JOIN edges AS edge ON concept = name
    ORDER BY 1, 2, 3 DESC, 4 DESC, 5, 6 DESC, 7, 8
"""


def build_index(path: Path, rows: Iterable[Row], progress: Progress, *, merge: bool) -> int:
    """Write the index, and return how many rows joined a concept to itself and were left out.

    With `merge`, the spellings of a concept ("dogs", "dog") become one concept.
    """
    with drafting(path) as database:
        for function in (concept_key, base_form, is_vague):
            database.register_function(function, deterministic=True)
        database.executescript(_SCHEMA)
        database.conn.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", rows)
        steps = [_SPELL, *([_MERGE] if merge else []), _JOIN, _COUNT, _RANK]
        for done, step in enumerate(steps):
            progress("Indexing the triples", done, len(steps))
            database.executescript(step)
        database.table("concepts").create_index(["degree"])
        progress("Indexing the triples", len(steps), len(steps))
        return int(database.table("rows").count_where("head = tail"))


def base_form(name: str) -> str:
    """A single word's lemma, unless it is also a word of its own: "dog" for "dogs", but "clothes"."""
    return name if name in lemmas(name) or " " in name else lemmas(name)[0]


def is_vague(name: str) -> bool:
    """A neighbour such as "something" ranks last: the weights never saw one."""
    return STOP_WORDS.issuperset(name.split())
