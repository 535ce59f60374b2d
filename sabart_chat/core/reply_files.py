"""Reads an outside system's replies: plain lines, JSON Lines, or a table with a `reply` column."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from sabart_chat.core.delimited import read_table
from sabart_chat.core.dialogues import json_lines, table
from sabart_chat.core.dialogues.dialogue import BadRecord
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import read_lines


class ReplyRow(NamedTuple):
    line: int
    post: str | None
    """What it answers, if the file says."""
    reply: str
    guarded: bool = False
    """It is the guard's fixed answer, as `reply --json` marks one."""


class _Record(Struct):
    guarded: bool = False
    reply: str | None = None
    response: str | None = None
    post: str | None = None
    turns: list[str] = []


def read_reply_rows(path: Path) -> Iterator[ReplyRow]:
    """In plain text, a blank line is an empty reply."""
    suffixes = set(map(str.lower, path.suffixes))
    opening = next((line.lstrip() for line in read_lines(path) if line.strip()), "")
    if json_lines.recognises(path, opening) or not suffixes.isdisjoint({".json", ".jsonl"}):
        return _json_rows(path)
    if not table.is_table(path, opening):
        return (ReplyRow(line, None, text.strip()) for line, text in enumerate(read_lines(path), 1))
    rows = read_table(path, ["response"], table.ALIASES)
    return (ReplyRow(line, row.get("post"), row["response"].strip()) for line, row in rows)


def _json_rows(path: Path) -> Iterator[ReplyRow]:
    try:
        for line, record in json_lines.decode_lines(path, _Record):
            reply = record.response if record.reply is None else record.reply
            if reply is None:
                raise BadRecord(line, 'expected "reply" or "response"')
            post = record.turns[-1] if record.turns else record.post
            yield ReplyRow(line, post, reply.strip(), record.guarded)
    except BadRecord as error:
        raise SabartError(f"{path}, {error}.") from None
