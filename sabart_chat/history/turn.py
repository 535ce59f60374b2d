"""One exchange of a conversation: a post, every reply that it got, and the one to go on from."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, field

from sabart_chat.core.reply import Reply

Origin = Literal["first", "retried", "steered", "compared"]
"""How a reply came about. "steered" follows a pin, a ban or a changed mention."""


def now() -> datetime:
    return datetime.now(UTC)


class Answer(Struct, frozen=True):
    """A reply, with what became known about it afterwards."""

    reply: Reply
    origin: Origin = "first"
    flagged: bool = False
    note: str = ""
    without_knowledge: str | None = None
    """What the same system says with no graph. None until that has been worked out."""

    @property
    def untouched(self) -> bool:
        steering = self.reply.steering  # a ban may outlast the turn in which it was made
        steered = steering.pin or steering.ban or steering.add or steering.drop
        return self.origin in ("first", "compared") and not (steered or self.reply.guarded)


class Turn(Struct, frozen=True):
    post: str
    answers: tuple[Answer, ...]
    """At least one, oldest first."""
    chosen: int = 0
    time: datetime = field(default_factory=now)

    @property
    def answer(self) -> Answer:
        return self.answers[self.chosen]

    @property
    def reply(self) -> Reply:
        """The reply that the conversation went on from."""
        return self.answer.reply

    @property
    def said(self) -> str:
        return self.reply.text

    @property
    def untouched(self) -> bool:
        """Nobody retried or steered it, and the guard did not step in: a fair sample for a study."""
        return all(answer.untouched for answer in self.answers)
