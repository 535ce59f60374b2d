"""Items, the people who judge them, and their votes."""

import re
from typing import Literal

from msgspec import Struct

from sabart_chat.studies.names import BadValue, folded

Side = Literal["a", "b"]
Choice = Literal["a", "b", "tie", "both-bad"]
Judge = Literal["person", "model"]
Kind = Literal["compared", "identical", "screening", "live"]

CHOICES: tuple[Choice, ...] = ("a", "b", "tie", "both-bad")
SWAPPED: dict[Choice, Choice] = {"a": "b", "b": "a", "tie": "tie", "both-bad": "both-bad"}


def read_choice(text: str) -> Choice:
    """A choice as a person or a model may write it."""
    spelt = re.sub(r"both[\s_]*bad", "both-bad", folded(text.strip()))
    for choice in CHOICES:
        if spelt == choice:
            return choice
    raise BadValue(f"the choice is {text[:40]!r}, and must be one of {', '.join(CHOICES)}")


def as_seen(choice: Choice, first: Side) -> Choice:
    """Turn a choice between the item's a and b into one between the screen's A and B, or back."""
    return choice if first == "a" else SWAPPED[choice]


class Item(Struct, frozen=True, gc=False):
    """Two systems' replies to one conversation."""

    key: str
    """Unique in its study."""
    turns: tuple[str, ...]
    """As far back as the systems read. The last turn is the post."""
    system_a: str
    system_b: str
    reply_a: str
    reply_b: str
    conversation: str
    """Items that share it are not independent."""
    kind: Kind = "compared"
    """Identical items are counted but never shown. In a screening item, `reply_a` is the right
    answer to the first criterion. Live items come from a blind chat and are reported apart."""

    @property
    def prompt(self) -> str:
        return "\n".join(self.turns)


class Vote(Struct, frozen=True, gc=False):
    item: str
    annotator: str
    """A pseudonym when read from a study; a name or a pseudonym when given to one."""
    criterion: str
    choice: Choice
    """In the item's terms: "a" is `system_a`, wherever it stood on the screen."""
    first: Side | None = None
    """The reply that was shown first, under the label A, if that is known."""
    seconds: float | None = None
    """Time on this criterion. An item's time is the sum over its criteria."""
    reason: str = ""


class Assignment(Struct, frozen=True):
    """One place in one annotator's queue."""

    seat: int
    position: int
    item: str
    first: Side


class Annotator(Struct, frozen=True):
    pseudonym: str
    name: str
    """For the researcher's eyes only. Reports and exports use the pseudonym."""
    judge: Judge
    seat: int | None
    """Which queue is theirs. None for someone whose votes were only imported or live."""
    token: str
    """The secret in their link and their packet."""
    consented: bool
    withdrawn: bool
    excluded: bool
    """They missed more screening items than the plan allows, so their votes must not count."""
