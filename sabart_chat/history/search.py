"""Finds the sessions that hold some words."""

import re

from sabart_chat.history.log import Log

MAX_WORDS = 20
PAGE_ROWS = 200
LAST_ROW = 2**63 - 1


def find_excerpts(log: Log, text: str, limit: int | None) -> dict[int, str]:
    """The words around the latest match of each session, by id. What was typed is never query syntax."""
    words = text.replace("\0", " ").split()[:MAX_WORDS]
    found: dict[int, str] = {}
    if any(map(str.isalnum, text)):
        prefixes = " ".join('"{}"*'.format(word.replace('"', '""')) for word in words)
        found = _scan(log, "snippet(search, 0, '', '', '…', 12)", "search MATCH :text", prefixes, limit)
    if not found and not (text.isascii() and re.search("[a-zA-Z0-9]", text)):
        # The index knows no symbols, and no word boundaries in scripts that have no spaces.
        found = _scan(
            log, "substr(text, max(1, instr(text, :text) - 20), 70)", "instr(text, :text)", text, limit
        )
    return found


def _scan(log: Log, excerpt: str, condition: str, text: str, limit: int | None) -> dict[int, str]:
    """Read matches a page at a time from the latest, so that a common word costs no more than a rare one."""
    found: dict[int, str] = {}
    before = LAST_ROW
    while rows := log.query(
        f"""SELECT rowid, session, {excerpt} FROM search WHERE {condition} AND rowid < :before
            ORDER BY rowid DESC LIMIT {PAGE_ROWS}""",
        {"text": text, "before": before},
    ):
        for _, session, around in rows:
            found.setdefault(session, " ".join(around.replace("\n", " · ").split()))
            if len(found) == limit:
                return found
        before = rows[-1]["rowid"]
    return found
