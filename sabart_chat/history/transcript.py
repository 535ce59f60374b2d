"""A conversation as lines to read. The terminal and the Markdown export dress the same lines."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from sabart_chat.history.turn import Answer, Turn


class Line(Struct, frozen=True):
    kind: Literal["post", "reply", "alternative"]
    """An alternative is a reply that the conversation did not go on from."""
    speaker: str
    text: str
    remarks: tuple[str, ...] = ()


def transcript(turns: Iterable[Turn], unanswered: str) -> Iterator[Line]:
    """Each post, then its chosen reply, then its other replies."""
    for turn in turns:
        yield Line("post", "you", turn.post)
        for answer in sorted(turn.answers, key=lambda answer: answer is not turn.answer):
            reply = answer.reply
            kind: Literal["reply", "alternative"] = "reply" if answer is turn.answer else "alternative"
            yield Line(kind, reply.system, reply.text, _remarks(answer))
    if unanswered:
        yield Line("post", "you", unanswered, ("got no reply",))


def _remarks(answer: Answer) -> tuple[str, ...]:
    reply, without = answer.reply, answer.without_knowledge
    remarks = (
        answer.origin == "retried" and "retried",
        reply.guarded and "a fixed answer, not the model's",
        reply.pinned and f"pinned: {reply.pinned}",
        reply.steering.ban and f"banned: {', '.join(reply.steering.ban)}",
        reply.focus and reply.focus != reply.pinned and f"focus: {reply.focus}",
        reply.used and f"concepts that appear: {', '.join(reply.used)}",
        without and f"without knowledge: {'the same' if without == reply.text else f'“{without}”'}",
        answer.flagged and "flagged",
        answer.note and f"note: {answer.note}",
    )
    return tuple(remark for remark in remarks if isinstance(remark, str) and remark)
