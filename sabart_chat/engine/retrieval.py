"""The graph behind one reply: what the conversation mentions, after a person's changes."""

from collections.abc import Collection, Sequence

from sabart_chat.core.graph import MAX_MENTIONS, Mention, Subgraph
from sabart_chat.core.request import Steering
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.naming import concept_name
from sabart_chat.knowledge.words import find_concepts


def concepts_meant(kb: KnowledgeBase, texts: Sequence[str]) -> list[str]:
    """Each text as typed and as the knowledge base spells it. A word that it lacks can still be banned."""
    typed = [concept_name(text) for text in texts]
    return list(dict.fromkeys(filter(None, [*typed, *map(kb.resolve, typed)])))


def retrieve(
    kb: KnowledgeBase, turns: Sequence[str], post_start: int, steering: Steering, banned: Collection[str]
) -> tuple[tuple[Subgraph, ...], tuple[Mention, ...]]:
    """Eq. 1-2: the subgraphs, and where the part of the post that the model reads names them."""
    *earlier, post = turns
    mentions = [mention for mention in kb.mentions(post) if mention.start >= post_start]
    looked_at = earlier[max(0, len(earlier) - steering.lookback) :]
    groups = (
        [mention.concept for turn in looked_at for mention in kb.mentions(turn)],
        [mention.concept for mention in mentions],
        [kb.require(text) for text in steering.add],
    )
    concepts: list[str] = []
    for group in groups:  # the last ones survive the cut, so each group outranks the one before
        concepts = [concept for concept in concepts if concept not in group] + list(dict.fromkeys(group))
    dropped = concepts_meant(kb, steering.drop)
    concepts = [c for c in concepts if c not in dropped and not names_any(c, banned)][-MAX_MENTIONS:]
    subgraphs = [subgraph for concept in concepts if (subgraph := _subgraph(kb, concept, banned)).triples]
    kept = {subgraph.concept for subgraph in subgraphs}
    return tuple(subgraphs), tuple(mention for mention in mentions if mention.concept in kept)


def without_banned(subgraphs: Sequence[Subgraph], banned: Collection[str]) -> tuple[Subgraph, ...]:
    """A given graph, less the banned concepts and any subgraph that is left empty."""
    kept = (
        Subgraph(s.concept, tuple(t for t in s.triples if not names_any(f"{t.head}, {t.tail}", banned)))
        for s in subgraphs
    )
    return tuple(subgraph for subgraph in kept if subgraph.triples)


def names_any(text: str, concepts: Collection[str]) -> bool:
    return bool(concepts and find_concepts(text, concepts))


def _subgraph(kb: KnowledgeBase, concept: str, banned: Collection[str]) -> Subgraph:
    """Banning "coffee" also takes out "coffee shop", and the next strongest neighbours move up."""
    without: set[str] = set()
    while True:
        subgraph = kb.subgraph(concept, without)
        if not (unwanted := {n for n in subgraph.neighbours if names_any(n, banned)} - without):
            return subgraph
        without |= unwanted
