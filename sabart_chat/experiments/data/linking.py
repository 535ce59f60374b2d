"""Which retrieved triples a reference reply makes use of."""

from collections.abc import Sequence
from functools import lru_cache

from sabart_chat.core.graph import Subgraph
from sabart_chat.knowledge.words import find_concepts


def linked(post: str, reply: str, subgraphs: Sequence[Subgraph]) -> list[Subgraph]:
    """The graph cut down to its *linked* triples: those whose far end the reply names and the post lacks."""
    new = {mention.concept for mention in find_concepts(reply, neighbours(subgraphs))}
    new.difference_update(subgraph.concept for subgraph in subgraphs)
    if new:
        new.difference_update(mention.concept for mention in find_concepts(post, new))
    return [
        Subgraph(graph.concept, tuple(t for t in graph.triples if t.far_end(graph.concept) in new))
        for graph in subgraphs
        if new and not new.isdisjoint(_neighbours(graph))
    ]


def neighbours(subgraphs: Sequence[Subgraph]) -> set[str]:
    return set().union(*map(_neighbours, subgraphs))


@lru_cache(maxsize=1 << 14)
def _neighbours(subgraph: Subgraph) -> frozenset[str]:
    return frozenset(subgraph.neighbours)
