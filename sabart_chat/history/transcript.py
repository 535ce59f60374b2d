"""A conversation as lines to read. The terminal and the Markdown export dress the same lines."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from sabart_chat.core.explanation import WITHHELD
from sabart_chat.history.turn import Answer, Turn


class Line(Struct, frozen=True):
    kind: Literal["post", "reply", "alternative"]
    """An alternative is a reply that the conversation did not go on from."""
    speaker: str
    text: str
    remarks: tuple[str, ...] = ()


def transcript(turns: Iterable[Turn], unanswered: str) -> Iterator[Line]:
    """Each post, then its chosen reply, then its other replies, the identical ones together."""
    for turn in turns:
        yield Line("post", "you", turn.post)
        yield Line("reply", _speaker(turn.answer), turn.reply.text, _remarks(turn.answer))
        others: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        for index, answer in enumerate(turn.answers):
            if index != turn.chosen:
                others.setdefault((answer.reply.text, _remarks(answer)), []).append(_speaker(answer))
        for (text, remarks), systems in others.items():
            yield Line("alternative", f"{', '.join(systems)} (not chosen)", text, remarks)
    if unanswered:
        yield Line("post", "you", unanswered, ("got no reply",))


def _speaker(answer: Answer) -> str:
    return f"app for {answer.reply.system}" if answer.reply.guarded else answer.reply.system


def _remarks(answer: Answer) -> tuple[str, ...]:
    reply, without = answer.reply, answer.without_knowledge
    unquoted = {reply.text: "the same", WITHHELD: WITHHELD}
    remarks = (
        answer.origin == "retried" and "retried",
        reply.guarded and "a fixed answer, not the model's",
        reply.pinned and f"pinned: {reply.pinned}",
        reply.steering.ban and f"banned: {', '.join(reply.steering.ban)}",
        reply.focus and reply.focus != reply.pinned and f"focus: {reply.focus}",
        reply.used and f"concepts that appear: {', '.join(reply.used)}",
        without and f"without knowledge: {unquoted.get(without, f'“{without}”')}",
        answer.flagged and "flagged",
        answer.note and f"note: {answer.note}",
    )
    return tuple(remark for remark in remarks if isinstance(remark, str) and remark)
