"""`KnowledgeBase`: the one door to a graph, for retrieval, browsing and editing."""

import zlib
from collections.abc import Collection

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import MAX_MENTIONS, Mention, Subgraph, Triple
from sabart_chat.core.progress import Progress, silent
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.edited import EditedGraph, Stats
from sabart_chat.knowledge.harm import HARMFUL, is_harmful
from sabart_chat.knowledge.index import Index
from sabart_chat.knowledge.mentions import find_mentions
from sabart_chat.knowledge.naming import MAX_NAME_CHARACTERS, clean, concept_name, fault, split_fact
from sabart_chat.knowledge.near_matches import near_matches
from sabart_chat.knowledge.personal import Edits, Personal
from sabart_chat.knowledge.words import base_form, matches_at, tokenize


class Fact(Struct, frozen=True):
    """A triple as it stands among those of one concept."""

    head: str
    relation: str
    tail: str
    own: bool
    """Whether a person added it."""
    retrieved: bool
    """Whether it is in the concept's subgraph."""

    @property
    def triple(self) -> Triple:
        return Triple(self.head, self.relation, self.tail)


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

    @property
    def fingerprint(self) -> str:
        """It changes whenever retrieval could: on a new import, or an edit."""
        return f"{zlib.crc32(repr((self._index.stamp, self.edits())).encode()):08x}"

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
        missing = f"{text!r} is not in the knowledge base {self.name}."
        raise SabartError(missing + (near and f" Near matches: {near}."))

    def search(self, text: str, limit: int = 50) -> list[str]:
        """What `text` names, then the best connected concepts with a word that starts with it."""
        name = concept_name(text)
        found = [self.resolve(text), *self._graph.containing(name, limit)]
        if base_form(name) != name:
            found += self._graph.containing(base_form(name), limit)
        return list(dict.fromkeys(filter(None, found)))[:limit]

    def near_matches(self, text: str) -> list[str]:
        """Concepts that a misspelt or unknown `text` may have meant."""
        return near_matches(concept_name(text)[:MAX_NAME_CHARACTERS], self._graph)

    def triples(self, concept: str) -> list[Triple]:
        """All of a concept's triples, strongest first."""
        return self._graph.triples(concept)

    def facts(self, concept: str) -> list[Fact]:
        """A concept's triples for browsing: those of its subgraph, then the rest."""
        graph = self._graph
        own, retrieved = set(graph.edits.added), set(graph.subgraph(concept).triples)
        triples = sorted(graph.triples(concept), key=lambda triple: triple not in retrieved)
        return [Fact(t.head, t.relation, t.tail, t in own, t in retrieved) for t in triples]

    def between(self, a: str, b: str) -> list[Triple]:
        """The triples that join two concepts in either direction, strongest first."""
        return self._graph.between(a, b)

    def stats(self) -> Stats:
        return self._graph.stats()

    def edits(self) -> Edits:
        """The facts that a person has added to this knowledge base, and those they removed."""
        return self._graph.edits

    def read_fact(self, fact: Triple | str) -> Triple:
        """A fact in this graph's names, held or not: "Dogs used for guarding" is dog UsedFor guard."""
        written, graph = clean(split_fact(fact) if isinstance(fact, str) else fact), self._graph
        if written in graph.edits.removed or written in graph.between(written.head, written.tail):
            return written
        return self._as_mentioned(written)

    def add(self, fact: Triple | str, *, keep_harmful: bool = False) -> Triple:
        """Add a fact, ahead of all others on its two concepts, and return it as it is stored."""
        written = clean(split_fact(fact) if isinstance(fact, str) else fact)
        triple = self._as_mentioned(written)
        harm = HARMFUL if not keep_harmful and (is_harmful(written) or is_harmful(triple)) else None
        if reason := fault(triple) or harm:
            raise SabartError(f"Cannot add that fact: {reason}.")
        self._personal.record(self.name, triple, removed=False)
        return triple

    def remove(self, fact: Triple | str) -> Triple:
        triple = self.read_fact(fact)
        held = self.between(triple.head, triple.tail)
        if triple not in held:
            others = "; ".join(map(str, held))
            raise SabartError(
                f"{self.name} has no fact {str(triple)!r}." + (others and f" It has: {others}.")
            )
        if self._graph.is_indexed(triple):
            self._personal.record(self.name, triple, removed=True)
        else:
            self._personal.forget(self.name, triple)
        return triple

    def restore(self, fact: Triple | str) -> Triple:
        """Put a removed fact back at its old rank."""
        triple = self.read_fact(fact)
        if triple not in self.edits().removed:
            raise SabartError(f"{str(triple)!r} is not among the facts removed from {self.name}.")
        self._personal.forget(self.name, triple)
        return triple

    def _as_mentioned(self, triple: Triple) -> Triple:
        head, tail = (self.resolve(end) or base_form(end) for end in (triple.head, triple.tail))
        return Triple(head, triple.relation, tail)

    @property
    def _graph(self) -> EditedGraph:
        revision = self._personal.revision()
        if revision != self._latest[0]:
            self._latest = revision, EditedGraph(self._index, self._personal.edits(self.name))
        return self._latest[1]
