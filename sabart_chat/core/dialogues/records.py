"""A conversation as a JSON value, in any of its usual shapes."""

from itertools import groupby

from msgspec import Struct

from sabart_chat.core.dialogues.dialogue import BadRecord, Dialogue

_ASSISTANT = {"assistant", "bot", "gpt", "model"}
_UNSPOKEN = {"system", "developer", "tool", "function"}


class Part(Struct):
    text: str = ""


class Message(Struct):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        content = self.content or ""
        return (content if isinstance(content, str) else " ".join(part.text for part in content)).strip()


class Utterance(Struct):
    message: str


class Record(Struct):
    turns: list[str] | None = None
    messages: list[Message] | None = None
    content: list[Utterance] | str | None = None  # Topical-Chat
    history: tuple[str, ...] = ()
    post: str | None = None
    response: str | None = None

    def dialogue(self, line: int) -> Dialogue:
        if self.turns is not None and self.response is None:
            return Dialogue.of(self.turns, line)
        if self.response is not None and (self.turns or self.post is not None):
            return Dialogue.exchange(self.turns or [*self.history, self.post or ""], self.response, line)
        if self.post is not None:
            return Dialogue(Dialogue.of([*self.history, self.post], line).turns, line, unanswered=True)
        if self.messages is not None:
            return _chat(self.messages, line)
        if isinstance(self.content, list):
            return Dialogue.of((utterance.message for utterance in self.content), line)
        raise BadRecord(line, 'expected "turns", "messages", or "post" and "response"')


def _chat(messages: list[Message], line: int) -> Dialogue:
    """Messages in a row from one role are one turn. Only the assistant's are replies, if it speaks."""
    spoken = (message for message in messages if message.text and message.role.lower() not in _UNSPOKEN)
    runs = [
        (role, " ".join(message.text for message in run))
        for role, run in groupby(spoken, lambda message: message.role.lower())
    ]
    turns = [text for _, text in runs]
    if _ASSISTANT.isdisjoint(role for role, _ in runs):
        return Dialogue.of(turns, line)
    marked = tuple(i for i, (role, _) in enumerate(runs) if i and role in _ASSISTANT)
    return Dialogue.of(turns, line, marked)
