"""What every dialogue format is read into."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from sabart_chat.core.files import MAX_LINE_CHARACTERS
from sabart_chat.core.graph import Subgraph

MAX_CONTEXT_TURNS = 32  # more than a model reads; keeps a long conversation's pairs linear in its length


class Pair(Struct, frozen=True):
    """A reference reply, and what came before it."""

    turns: tuple[str, ...]
    """The last one is the post."""
    reply: str
    conversation: int
    """Counts from 0 in its file. Pairs that share it are not independent."""
    subgraphs: tuple[Subgraph, ...] | None = None
    """The record's own graph, if it has one and its triple file was given."""


class Dialogue(Struct, frozen=True):
    turns: tuple[str, ...]
    """None is blank."""
    line: int
    """Where it starts in its file."""
    marked: tuple[int, ...] | None = None
    """The turns that the file marks as replies. None in a conversation between equals."""
    subgraphs: tuple[Subgraph, ...] | None = None
    unanswered: bool = False
    """It is a post that lacks its response: a fine prompt, but a broken pair."""
    conversation: int = 0
    """As in `Pair`. The reader sets it."""

    @classmethod
    def of(cls, turns: Iterable[str], line: int, marked: tuple[int, ...] | None = None) -> "Dialogue":
        return cls(_spoken(turns), line, marked)

    @classmethod
    def exchange(cls, context: Iterable[str], reply: str, line: int) -> "Dialogue":
        """One reply and its context."""
        spoken = _spoken(context)
        if not spoken or not reply.strip():
            raise BadRecord(line, f"the {'response' if spoken else 'post'} is blank")
        return cls((*spoken, reply.strip()), line, (len(spoken),))

    @property
    def replies(self) -> Sequence[int]:
        """Which turns to learn or to score: those marked, or else each after the first."""
        return range(1, len(self.turns)) if self.marked is None else self.marked

    @property
    def prompt(self) -> tuple[str, ...]:
        """The conversation, less its last turn if that is marked as a reply."""
        return self.turns[:-1] if self.marked and self.marked[-1] == len(self.turns) - 1 else self.turns

    def continues(self, previous: "Dialogue") -> bool:
        """Whether it goes on from `previous` or answers the same post, as pairs cut from one talk do."""
        return self.marked is not None and (
            previous.turns[-1] in self.turns[-3:-1] or previous.turns[:-1] == self.turns[:-1]
        )

    def pairs(self) -> Iterator[Pair]:
        for index in self.replies:
            context = self.turns[max(0, index - MAX_CONTEXT_TURNS) : index]
            yield Pair(context, self.turns[index], self.conversation, self.subgraphs)


class BadRecord(Exception):
    """Raised by a format with the line and the cause. The reader adds the file's name."""

    def __init__(self, line: int, cause: object) -> None:
        super().__init__(f"line {line}: {cause}")
        self.cause = cause


def check_size(characters: int, line: int) -> None:
    """For the formats in which a conversation can span lines, and so escapes their limit."""
    if characters > MAX_LINE_CHARACTERS:
        raise BadRecord(line, f"the conversation is over {MAX_LINE_CHARACTERS:,} characters long")


def _spoken(turns: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, turns)))
