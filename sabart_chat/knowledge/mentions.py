"""Eq. 1: which concepts a post mentions, where its words could name several."""

from collections.abc import Sequence
from typing import Protocol

from sabart_chat.core.graph import Mention, Subgraph
from sabart_chat.knowledge.index import Concept
from sabart_chat.knowledge.lexicon import lemmas
from sabart_chat.knowledge.stop_words import STOP_WORDS
from sabart_chat.knowledge.words import Token, is_stop_word, matches_at, tokenize

MIN_PHRASE_NEIGHBOURS = 5
"""A phrase with this many is always taken."""
MAX_HIDDEN_RATIO = 10
"""A smaller one is taken unless it would hide a word with over this many times its neighbours."""

# The relations whose head, and those whose tail, is something that one does.
_ACTION_HEADS = frozenset(
    {"HasPrerequisite", "HasSubevent", "HasFirstSubevent", "HasLastSubevent", "MotivatedByGoal", "Causes"}
)
_ACTION_TAILS = _ACTION_HEADS - {"Causes"} | {"UsedFor", "CapableOf", "CausesDesire"}


class Graph(Protocol):
    def look_up(self, key: str) -> tuple[Concept | None, bool]: ...
    def is_own(self, concept: str) -> bool: ...
    def subgraph(self, concept: str) -> Subgraph: ...


def find_mentions(text: str, graph: Graph) -> list[Mention]:
    tokens, mentions, first = tokenize(text), [], 0
    while first < len(tokens):
        last = first
        for concept, end in reversed(list(matches_at(tokens, first, graph.look_up))):
            if graph.is_own(concept.name) or _worth_taking(concept, tokens[first : end + 1], graph):
                # "play guitar" is also about a guitar, but "New York" is not about York.
                last = end - 1 if end > first and _is_action(graph.subgraph(concept.name)) else end
                mentions.append(Mention(concept.name, tokens[first].start, tokens[last].end))
                break
        first = last + 1
    return mentions


def _worth_taking(concept: Concept, tokens: Sequence[Token], graph: Graph) -> bool:
    if len(tokens) == 1:
        word = tokens[0].word  # "saws" names a saw, but "finding" does not name "found"
        return not is_stop_word(word) and (concept.name in lemmas(word) or not is_stop_word(concept.name))
    if all(
        token.word in STOP_WORDS or (len(token.word) > 1 and is_stop_word(token.word)) for token in tokens
    ):
        return False
    telling = [token for token in tokens if not is_stop_word(token.word)]
    if concept.degree >= MIN_PHRASE_NEIGHBOURS and tokens[0] in telling and tokens[-1] in telling:
        return True
    hidden = (word for token in telling for word, _ in matches_at([token], 0, graph.look_up))
    return all(word.degree <= MAX_HIDDEN_RATIO * concept.degree for word in hidden)


def _is_action(subgraph: Subgraph) -> bool:
    votes = sum(
        triple.relation in (_ACTION_HEADS if triple.head == subgraph.concept else _ACTION_TAILS)
        for triple in subgraph.triples
    )
    return 2 * votes > len(subgraph.triples)
