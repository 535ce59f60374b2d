"""The tables of a study's file. Append a migration to change them."""

from sabart_chat.core.database import Migration

MIGRATIONS: list[Migration] = [
    [
        "CREATE TABLE design (json TEXT NOT NULL, created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)",
        """CREATE TABLE items (
            id INTEGER PRIMARY KEY,
            key TEXT NOT NULL UNIQUE,
            kind TEXT NOT NULL,
            json TEXT NOT NULL
        )""",
        "CREATE INDEX screening_items ON items (id) WHERE kind = 'screening'",
        """CREATE TABLE assignments (
            seat INTEGER NOT NULL,
            position INTEGER NOT NULL,
            item INTEGER NOT NULL REFERENCES items,
            first TEXT NOT NULL,
            PRIMARY KEY (seat, position)
        ) WITHOUT ROWID""",
        """CREATE TABLE annotators (
            id INTEGER PRIMARY KEY,
            pseudonym TEXT NOT NULL UNIQUE,
            name TEXT NOT NULL UNIQUE,
            judge TEXT NOT NULL,
            seat INTEGER UNIQUE,
            token TEXT NOT NULL UNIQUE,
            consented TEXT,
            withdrawn TEXT
        )""",
        """CREATE TABLE votes (
            item INTEGER NOT NULL REFERENCES items,
            annotator INTEGER NOT NULL REFERENCES annotators,
            criterion TEXT NOT NULL,
            choice TEXT NOT NULL,
            first TEXT,
            seconds REAL,
            reason TEXT NOT NULL,
            PRIMARY KEY (item, annotator, criterion)
        ) WITHOUT ROWID""",
    ],
]
