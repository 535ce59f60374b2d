"""Sessions as Markdown, to read, and as JSON Lines, to train or run studies on."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import MAX_LINE_CHARACTERS, replacing
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.table import escape_markdown
from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History, Session
from sabart_chat.history.transcript import transcript
from sabart_chat.history.turn import Turn
from sabart_chat.history.turns import Turns

# A record's plain `turns` repeat text that its `exchanges` hold, so these get half of a line.
RECORD_BYTES = MAX_LINE_CHARACTERS // 2 - 2000


class Record(Struct, frozen=True, kw_only=True):
    """One line of JSON: a session, or a stretch of one."""

    version: int = 2
    session: int
    title: str
    started: datetime
    first_exchange: int
    turns: list[str]
    """Each post and its chosen reply, unless that is the guard's: these are learnt as the model's words."""
    exchanges: list[Turn]


def record(session: Session, turns: Turns, first_exchange: int = 0) -> Record:
    return Record(
        session=session.id,
        title=session.title,
        started=session.started,
        first_exchange=first_exchange,
        turns=Turns(turn for turn in turns if not turn.reply.guarded).utterances(),
        exchanges=list(turns),
    )


def records(session: Session, conversation: Conversation) -> Iterator[Record]:
    """A record ends before its line gets too long to read, and where its `turns` would have a gap."""
    turns, start = conversation.turns, 0
    sizes = [len(msgspec.json.encode(turn)) for turn in turns]
    for end in range(1, len(turns) + 1):
        if (
            end == len(turns)
            or sum(sizes[start : end + 1]) > RECORD_BYTES
            or (turns[end - 1].reply.guarded and not turns[end].reply.guarded)
        ):
            yield record(session, turns[start:end], start)
            start = end


def to_jsonl(session: Session, conversation: Conversation) -> str:
    return msgspec.json.Encoder().encode_lines(records(session, conversation)).decode()


def to_markdown(session: Session, conversation: Conversation) -> str:
    blocks = [f"# {escape_markdown(session.title)}", session.summary()]
    for line in transcript(conversation.turns, conversation.unanswered):
        text = "<br>".join(map(escape_markdown, line.text.splitlines()))
        rows = [
            f"**{escape_markdown(line.speaker)}:** {text}",
            *(f"- {escape_markdown(remark)}" for remark in line.remarks),
        ]
        blocks.append("\n".join(f"> {row}" if line.kind == "alternative" else row for row in rows))
    return "\n\n".join(blocks) + "\n\n"


FORMATS: dict[str, Callable[[Session, Conversation], str]] = {"markdown": to_markdown, "jsonl": to_jsonl}
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".jsonl": "jsonl", ".json": "jsonl"}


def export(
    history: History,
    sessions: Sequence[Session],
    path: Path,
    format: str | None = None,
    progress: Progress = silent,
) -> None:
    """Write a file that only its owner can read. Unless a format is given, its suffix says which."""
    format = format or _SUFFIXES.get(path.suffix.lower())
    if format is None:
        raise SabartError(f"End the name of {path} in .md or .jsonl, to say which format you want.")
    if path.resolve() == history.path.resolve():
        raise SabartError(f"{path} is the history itself. Export to another file.")
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8", newline="") as file:
            for done, session in enumerate(sessions, 1):
                file.write(FORMATS[format](session, history.open(session.id)))
                progress("Exporting sessions", done, len(sessions))
