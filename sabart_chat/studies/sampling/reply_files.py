"""Reads an outside system's replies, and makes sure that they line up with the prompts."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.delimited import read_table
from sabart_chat.core.dialogues import json_lines, table
from sabart_chat.core.dialogues.dialogue import BadRecord
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import read_lines
from sabart_chat.studies.house_style import same_reply
from sabart_chat.studies.sampling.prompts import MAX_PROMPTS, Prompts

_Found = tuple[int, str | None, str]  # the line, the post if the file gives it, and the reply


class _Record(Struct):
    reply: str | None = None
    response: str | None = None
    post: str | None = None
    turns: list[str] = []


def read_replies(path: Path, prompts: Prompts) -> list[str]:
    """One for each prompt, in order. In plain text, a blank line is an empty reply."""
    try:
        found = list(islice(_read(path), 2 * MAX_PROMPTS))
    except BadRecord as error:
        raise SabartError(f"{path}, {error}.") from None
    while len(found) > len(prompts.all) and not found[-1][2]:
        found.pop()
    if len(found) != len(prompts.all):
        raise SabartError(
            f"{path} has {len(found):,} replies for {len(prompts.all):,} prompts. "
            "Give one for each that `study prompts` lists, in that order."
        )
    for (line, post, _), prompt in zip(found, prompts.all, strict=True):
        if post is not None and post != prompt.turns[-1] and not same_reply(post, prompt.turns[-1]):
            raise SabartError(
                f"{path}, line {line}: it answers {post[:60]!r}, not {prompt.turns[-1][:60]!r}."
            )
    return [reply for _, _, reply in found]


def _read(path: Path) -> Iterator[_Found]:
    opening = next((line.lstrip() for line in read_lines(path) if line.strip()), "")
    if json_lines.recognises(path, opening):
        for line, record in json_lines.decode_lines(path, _Record):
            reply = record.response if record.reply is None else record.reply
            if reply is None:
                raise BadRecord(line, 'expected "reply" or "response"')
            yield line, record.turns[-1] if record.turns else record.post, reply.strip()
    elif {".csv", ".tsv"}.isdisjoint(map(str.lower, path.suffixes)):
        yield from ((line, None, text.strip()) for line, text in enumerate(read_lines(path), 1))
    else:
        rows = read_table(path, ["response"], table.ALIASES)
        yield from ((line, row.get("post"), row["response"].strip()) for line, row in rows)
