"""Which retrieved triples a reference reply makes use of."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from sabart_chat.core.graph import Subgraph
from sabart_chat.knowledge.words import find_concepts


class Links(NamedTuple):
    retrieved: set[str]
    """Every neighbour in the graph."""
    used: set[str]
    """Those that the reply names and the post lacks."""
    subgraphs: list[Subgraph]
    """The graph cut down to its *linked* triples, which reach those."""


def find_links(post: str, reply: str, subgraphs: Sequence[Subgraph]) -> Links:
    neighbours = [subgraph.neighbours for subgraph in subgraphs]
    retrieved = set[str]().union(*neighbours)
    used = {mention.concept for mention in find_concepts(reply, retrieved)} if retrieved else set()
    used.difference_update(subgraph.concept for subgraph in subgraphs)
    if used:
        used.difference_update(mention.concept for mention in find_concepts(post, used))
    narrowed = [
        Subgraph(subgraph.concept, tuple(compress(subgraph.triples, map(used.__contains__, ends))))
        for subgraph, ends in zip(subgraphs, neighbours, strict=True)
        if used and not used.isdisjoint(ends)
    ]
    return Links(retrieved, used, narrowed)


def linked(post: str, reply: str, subgraphs: Sequence[Subgraph]) -> list[Subgraph]:
    """The graph cut down to its linked triples. It is empty unless the pair is linked."""
    return find_links(post, reply, subgraphs).subgraphs
