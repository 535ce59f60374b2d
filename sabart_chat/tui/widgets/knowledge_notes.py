"""How every view orders, marks and words a reply's knowledge, claiming no more than the model computed."""

from collections.abc import Iterable
from typing import TypeVar

from sabart_chat.core.graph import Triple
from sabart_chat.core.reply import Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.core.variants import VARIANTS

Weighted = TypeVar("Weighted", WeightedSubgraph, WeightedTriple)


def heaviest_first(parts: Iterable[Weighted]) -> list[Weighted]:
    return sorted(parts, key=lambda part: -(part.weight or 0))


def star(reply: Reply, triple: Triple) -> str:
    """The mark of a pinned triple or of the focus, or nothing."""
    return "◆" if triple == reply.pinned else "★" if triple == reply.focus else ""


def tick(reply: Reply, concept: str, triple: Triple) -> str:
    """The mark of a triple of `concept` whose far end appears in the reply, or nothing."""
    return "✓" if triple.far_end(concept) in reply.used else ""


def passed_over(reply: Reply) -> bool:
    """Whether a variant that picks a fact to talk about had some, and picked none."""
    return bool(reply.subgraphs) and VARIANTS[reply.variant].focus and reply.focus is None


def headline(reply: Reply) -> str | None:
    """Why there are no bars, or why they are dimmed."""
    if reply.guarded:
        return "This answer is the application's, not the model's. No knowledge lies behind it."
    if not VARIANTS[reply.variant].uses_graph:
        return f"{reply.variant} reads no knowledge graph, so a pin has no effect."
    if not reply.subgraphs:
        left = " is left" if reply.steering.drop or reply.steering.ban else ""
        return f"No known concept{left} in this message, so the reply drew on no triples."
    if not passed_over(reply):
        return None
    if (reply.no_triple_chance or 0) >= 0.5:
        return "The model thinks that no triple applies."
    return "No triple became the focus."


def caveat(reply: Reply) -> str | None:
    """How to read the bars."""
    variant = VARIANTS[reply.variant]
    if not reply.subgraphs:
        return None
    if not variant.dynamic:
        return f"{variant.name} takes a plain mean of these triples. It has no attention."
    if not variant.focus:
        return f"In {variant.name}, weights within a subgraph do not depend on the message."
    return "Neither attention nor a word that appears is proof of use."
