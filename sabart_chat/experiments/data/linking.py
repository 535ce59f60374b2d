"""Which retrieved triples a reference reply makes use of."""

from collections.abc import Sequence

from sabart_chat.core.graph import Subgraph
from sabart_chat.knowledge.words import find_concepts


def linked(post: str, reply: str, subgraphs: Sequence[Subgraph]) -> list[Subgraph]:
    """The graph cut down to its *linked* triples: those whose far end the reply names and the post lacks."""
    neighbours = {neighbour for subgraph in subgraphs for neighbour in subgraph.neighbours}
    new = {mention.concept for mention in find_concepts(reply, neighbours)}
    if new:
        new -= {mention.concept for mention in find_concepts(post, new)}
    narrowed = (
        Subgraph(graph.concept, tuple(t for t in graph.triples if t.far_end(graph.concept) in new))
        for graph in subgraphs
    )
    return [subgraph for subgraph in narrowed if subgraph.triples]
