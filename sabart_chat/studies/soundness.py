"""Finds damage in a study's file, before it can become a wrong count or a traceback."""

import sqlite3
from contextlib import closing
from itertools import chain

from sabart_chat.core.database import Database
from sabart_chat.studies.schema import MIGRATIONS
from sabart_chat.studies.votes import CHOICES

_COLUMNS = """SELECT tables.name, columns.name, columns.type, pk
    FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'"""

# Each selects rows that no sound study has. SQLite checks its own structure, but not what is in it.
_FAULTS = (
    "pragma_integrity_check WHERE integrity_check != 'ok'",
    "pragma_foreign_key_check",
    "design WHERE NOT json_valid(json)",
    "items WHERE NOT json_valid(json)",
    # substr stops at a NUL, as json_extract does in some versions.
    "items WHERE substr(key, 1) IS NOT substr(json_extract(json, '$.key'), 1)",
    "items WHERE kind IS NOT json_extract(json, '$.kind')",
    """items WHERE kind IN ('compared', 'identical') AND NOT (
        json_extract(json, '$.system_a') IN systems AND json_extract(json, '$.system_b') IN systems)""",
    "assignments WHERE first NOT IN ('a', 'b')",
    "assignments GROUP BY seat HAVING min(position) != 1 OR max(position) != count(*)",
    "annotators WHERE seat IS NOT NULL AND seat NOT IN (SELECT seat FROM assignments)",
    """annotators WHERE judge NOT IN ('person', 'model')
        OR typeof(pseudonym) || typeof(name) || typeof(token) != 'texttexttext'""",
    f"""votes WHERE choice NOT IN {CHOICES} OR first NOT IN ('a', 'b') OR typeof(seconds) IN ('text', 'blob')
        OR typeof(criterion) != 'text' OR typeof(reason) != 'text'""",
)
_SYSTEMS = "SELECT json_extract(value, '$.name') FROM design, json_each(design.json, '$.systems')"


def is_sound(database: Database) -> bool:
    with closing(sqlite3.connect(":memory:")) as fresh:
        for statement in chain.from_iterable(MIGRATIONS):
            fresh.execute(statement)
        expected = set(fresh.execute(_COLUMNS))
    return expected <= set(map(tuple, database.query(_COLUMNS))) and not any(
        database.query(f"WITH systems AS ({_SYSTEMS}) SELECT 1 FROM {fault} LIMIT 1") for fault in _FAULTS
    )
