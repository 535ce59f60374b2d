"""`Explanation`: evidence on whether the knowledge behind a reply mattered."""

from typing import Literal

from msgspec import Struct

WITHHELD = "(withheld by the guard)"
"""Stands for a text that the model wrote and the guard would not show."""


class Source(Struct, frozen=True):
    """Something in the decoder's memory: the graph, the focus, or one word of the conversation."""

    kind: Literal["graph", "focus", "word", "markers"]
    label: str


class WordAttention(Struct, frozen=True):
    word: str
    shares: tuple[float, ...]
    """Cross-attention while the word was written, one share for each source. They sum to 1."""


class Effect(Struct, frozen=True):
    """What happens when one part of the knowledge is taken away."""

    kind: Literal["subgraph", "focus", "graph"]
    label: str
    attention: float | None
    """The weight that the model gave this part, where it computes one."""
    log_prob_drop: float
    """In nats. Negative when the reply is likelier without the part."""
    reply_without: str


class Explanation(Struct, frozen=True):
    log_prob: float
    sources: tuple[Source, ...]
    words: tuple[WordAttention, ...]
    effects: tuple[Effect, ...]
