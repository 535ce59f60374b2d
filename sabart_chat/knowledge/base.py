"""`KnowledgeBase`: the one door to a graph, for retrieval, browsing and editing."""

import difflib
from collections.abc import Collection

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import MAX_MENTIONS, Mention, Subgraph, Triple
from sabart_chat.core.progress import Progress, silent
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.edited import EditedGraph, Stats
from sabart_chat.knowledge.index import Index
from sabart_chat.knowledge.indexing import base_form
from sabart_chat.knowledge.mentions import find_mentions
from sabart_chat.knowledge.naming import MAX_NAME_CHARACTERS, concept_name, relation_name
from sabart_chat.knowledge.personal import Edits, Personal
from sabart_chat.knowledge.words import matches_at, tokenize

NEAR_MATCHES = 5
NEAR_MATCH_POOL = 3000


class KnowledgeBase:
    """Any thread may use it. Each call sees the edits made so far, by any process."""

    def __init__(self, name: str, index: Index) -> None:
        self.name = name
        self._index = index
        self._personal = Personal()
        self._latest = 0, EditedGraph(index, Edits())

    @classmethod
    def open(cls, name: str | None = None, progress: Progress = silent) -> "KnowledgeBase":
        """The knowledge base of that name, or the one in use."""
        name = catalog.existing(catalog.in_use() if name is None else name)
        return cls(name, catalog.open_index(name, progress))

    def mentions(self, text: str) -> list[Mention]:
        """Eq. 1: every mention, in order. They never overlap."""
        return find_mentions(text, self._graph)

    def subgraph(self, concept: str, without: Collection[str] = ()) -> Subgraph:
        """Eq. 2: one triple for each of the 32 strongest neighbours that are not in `without`."""
        return self._graph.subgraph(concept, frozenset(without)) if without else self._graph.subgraph(concept)

    def retrieve(self, post: str) -> list[Subgraph]:
        """The subgraphs of the last 8 distinct mentions."""
        graph = self._graph
        concepts = dict.fromkeys(mention.concept for mention in find_mentions(post, graph))
        return [graph.subgraph(concept) for concept in list(concepts)[-MAX_MENTIONS:]]

    def resolve(self, text: str) -> str | None:
        """The concept that `text` names as a whole, read as a post would be: "Dogs" is "dog"."""
        tokens = tokenize(concept_name(text))
        matches = matches_at(tokens, 0, self._graph.look_up)
        return next((concept.name for concept, last in matches if last == len(tokens) - 1), None)

    def require(self, text: str) -> str:
        """`resolve`, or an error that offers near matches."""
        if concept := self.resolve(text):
            return concept
        near = ", ".join(self.near_matches(text))
        raise SabartError(f"{text!r} is not in {self.name}." + (near and f" Near matches: {near}."))

    def search(self, text: str, limit: int = 50) -> list[str]:
        """What `text` names, then the best connected concepts with a word that starts with it."""
        found = [self.resolve(text), *self._graph.containing(concept_name(text), limit)]
        return list(dict.fromkeys(filter(None, found)))[:limit]

    def near_matches(self, text: str) -> list[str]:
        """Concepts that a misspelt or unknown `text` may have meant."""
        name, graph = concept_name(text)[:MAX_NAME_CHARACTERS], self._graph
        pool = {
            found for start in ("", name[:1], name[:3]) for found in graph.containing(start, NEAR_MATCH_POOL)
        }
        alike = difflib.get_close_matches(name, pool, NEAR_MATCHES, cutoff=0.65)
        parts = [mention.concept for mention in find_mentions(name, graph)]
        return list(dict.fromkeys(alike + parts))[:NEAR_MATCHES]

    def triples(self, concept: str) -> list[Triple]:
        """All of a concept's triples, strongest first."""
        return self._graph.triples(concept)

    def between(self, a: str, b: str) -> list[Triple]:
        """The triples that join two concepts in either direction, strongest first."""
        return self._graph.between(a, b)

    def stats(self) -> Stats:
        return self._graph.stats()

    def edits(self) -> Edits:
        return self._graph.edits

    @property
    def _graph(self) -> EditedGraph:
        revision = self._personal.revision()
        if revision != self._latest[0]:
            self._latest = revision, EditedGraph(self._index, self._personal.edits(self.name))
        return self._latest[1]
