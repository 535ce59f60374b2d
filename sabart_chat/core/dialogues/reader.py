"""Reads a dialogue file of any format, plain or compressed, as a stream. Its content tells the format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from sabart_chat.core.dialogues import (
    ccm,
    daily_dialog,
    json_document,
    json_lines,
    parlai_fields,
    parlai_numbered,
    session_export,
    tabbed,
    table,
)
from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue, Pair
from sabart_chat.core.dialogues.lines import filled_lines
from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import open_text

OPENING_CHARACTERS = 65_536


class Format(Protocol):
    def recognises(self, path: Path, opening: str) -> bool:
        """Whether a file that starts with `opening`, after any blank space, is in this format."""

    def read(self, path: Path) -> Iterator[Dialogue]: ...


# The first that recognises a file reads it.
FORMATS: tuple[Format, ...] = (
    ccm, session_export, json_document, json_lines, parlai_fields, daily_dialog, table, parlai_numbered,
    tabbed,
)  # fmt: skip


def read_pairs(path: Path, triples: Path | None = None) -> Iterator[Pair]:
    """Each reply with its context, in the file's order. With `triples`, CCM records bring their graphs."""
    for dialogue in read_dialogues(path, triples):
        yield from dialogue.pairs()


def read_dialogues(path: Path, triples: Path | None = None) -> Iterator[Dialogue]:
    """Each conversation that holds a reply. A file with none is an error."""
    found = _format_of(path)
    if found is None:
        raise SabartError(
            f"{path} is in no dialogue format. Use JSON Lines of turns, messages or post and response, "
            "CSV or TSV with the columns post and response, DailyDialog or ParlAI text, or CCM records."
        )
    if triples and found is not ccm:
        raise SabartError(f"{path} does not hold CCM records, so it has no graphs of its own.")
    dialogues = ccm.read_with_graphs(path, triples) if triples else found.read(path)
    yield from _checked(path, _answered(dialogues), "replies")


def read_prompts(path: Path) -> Iterator[tuple[str, ...]]:
    """Conversations to reply to: one post a line, a `post` column, or any dialogue format."""
    return (dialogue.prompt for dialogue in _checked(path, _prompts(path), "prompts"))


def _answered(dialogues: Iterator[Dialogue]) -> Iterator[Dialogue]:
    """Those that hold a reply, each with the number of its conversation."""
    previous, conversation = None, 0
    for dialogue in dialogues:
        if dialogue.unanswered:
            raise BadRecord(dialogue.line, "it has a post and no response")
        if dialogue.replies:
            conversation += previous is not None and not dialogue.continues(previous)
            yield replace(dialogue, conversation=conversation)
            previous = dialogue


def _prompts(path: Path) -> Iterator[Dialogue]:
    if found := _format_of(path):
        yield from found.read(path)
    elif table.is_table(path, _opening(path)):
        yield from (Dialogue.of([row["post"]], line) for line, row in table.rows(path, "post"))
    else:
        yield from (Dialogue.of([post], line) for line, post in filled_lines(path))


def _format_of(path: Path) -> Format | None:
    opening = _opening(path)
    return next((found for found in FORMATS if found.recognises(path, opening)), None)


def _opening(path: Path) -> str:
    if not path.is_file():  # a pipe would lose the opening that is read here
        raise SabartError(f"{path} is missing, or is not a regular file.")
    with open_text(path) as file:
        opening = file.read(OPENING_CHARACTERS).lstrip()
    if not opening:
        raise SabartError(f"{path} is empty.")
    return opening


def _checked(path: Path, dialogues: Iterator[Dialogue], wanted: str) -> Iterator[Dialogue]:
    empty = True
    try:
        for dialogue in dialogues:
            if dialogue.turns:
                empty = False
                yield dialogue
    except BadRecord as error:
        raise SabartError(f"{path}, {error}.") from None
    if empty:
        raise SabartError(f"{path} holds no {wanted}.")
