"""Finds the sessions that hold some words."""

import re

from msgspec import Struct

from sabart_chat.history.log import Log

MAX_WORDS = 20
PAGE_ROWS = 200
LAST_ROW = 2**63 - 1


class Match(Struct, frozen=True):
    turn: int | None
    """Its position, from 0. None for a match in the session's name."""
    excerpt: str


def find_matches(log: Log, text: str, limit: int | None) -> dict[int, Match]:
    """The latest match of each session, by id. What was typed is never query syntax."""
    words = text.replace("\0", " ").split()[:MAX_WORDS]
    prefixes = " ".join('"{}"*'.format(word.replace('"', '""')) for word in words) or '""'
    found = _scan(log, "search MATCH :text", "snippet(search, 0, '', '', '…', 12)", prefixes, limit)
    if found or (text.isascii() and re.search("[a-zA-Z0-9]", text)):
        return found
    # The index knows no symbols, and no word boundaries in scripts that have no spaces.
    return _scan(log, "instr(text, :text)", "substr(text, max(1, instr(text, :text) - 20), 70)", text, limit)


def _scan(log: Log, condition: str, excerpt: str, text: str, limit: int | None) -> dict[int, Match]:
    """Read matches a page at a time from the latest, so that a common word costs no more than a rare one."""
    found: dict[int, Match] = {}
    before = LAST_ROW
    while rows := log.rows(
        tuple[int, int, int | None, str],
        f"""SELECT rowid, session, (SELECT position FROM turns WHERE id = search.rowid), {excerpt} FROM search
            WHERE {condition} AND rowid < :before ORDER BY rowid DESC LIMIT {PAGE_ROWS}""",
        {"text": text, "before": before},
    ):
        for _, session, turn, around in rows:
            found.setdefault(session, Match(turn, " ".join(around.replace("\n", " · ").split())))
            if len(found) == limit:
                return found
        before = rows[-1][0]
    return found
