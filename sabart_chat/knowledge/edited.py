"""An index as one person sees it: their own facts on top, and their removals gone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain

from msgspec import Struct

from sabart_chat.core.graph import MAX_NEIGHBOURS, Subgraph, Triple
from sabart_chat.knowledge.index import Concept, Index
from sabart_chat.knowledge.personal import Edits
from sabart_chat.knowledge.words import ConceptSet


class Stats(Struct, frozen=True):
    triples: int
    concepts: int
    relations: int

    def __str__(self) -> str:
        counts = {"triple": self.triples, "concept": self.concepts, "relation": self.relations}
        return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


class EditedGraph:
    """It never changes, so it can cache. An edit makes a new one."""

    def __init__(self, index: Index, edits: Edits) -> None:
        self._index = index
        self.edits = edits
        self._own: dict[str, list[Triple]] = defaultdict(list)
        for triple in edits.added:
            self._own[triple.head].append(triple)
            self._own[triple.tail].append(triple)
        self._own_concepts = ConceptSet(self._own)
        self._superseded = frozenset((*edits.added, *edits.removed))
        self._thinned = {end for triple in edits.removed for end in (triple.head, triple.tail)}
        self.subgraph = lru_cache(maxsize=1 << 14)(self._subgraph)

    def is_own(self, concept: str) -> bool:
        return concept in self._own

    def look_up(self, key: str) -> tuple[Concept | None, bool]:
        found, continues = self._index.look_up(key)
        if found and found.name in self._thinned and not self.has(found.name):
            found = None
        own, own_continues = self._own_concepts.look_up(key)
        if own and not found:
            found = Concept(own, len(self._own[own]))
        return found, continues or own_continues

    def has(self, concept: str) -> bool:
        return bool(self.subgraph(concept).triples)

    def _subgraph(self, concept: str, without: Collection[str] = ()) -> Subgraph:
        """Eq. 2: the strongest triple of each of the strongest neighbours."""

        def strongest(indexed: Iterator[Triple]) -> tuple[Triple, ...]:
            by_neighbour: dict[str, Triple] = {}
            for triple in self._with_edits(concept, indexed):
                if (neighbour := triple.far_end(concept)) not in without:
                    by_neighbour.setdefault(neighbour, triple)
                    if len(by_neighbour) == MAX_NEIGHBOURS:
                        break
            return tuple(by_neighbour.values())

        return Subgraph(concept, self._index.ranked(concept, strongest))

    def triples(self, concept: str) -> list[Triple]:
        return self._index.ranked(concept, lambda indexed: list(self._with_edits(concept, indexed)))

    def between(self, a: str, b: str) -> list[Triple]:
        return [triple for triple in self._with_edits(a, self._index.between(a, b)) if triple.far_end(a) == b]

    def is_indexed(self, triple: Triple) -> bool:
        return triple in self._index.between(triple.head, triple.tail)

    def containing(self, text: str, limit: int) -> list[str]:
        """Concepts with a word that starts with `text`: a person's own, then the best connected."""
        own = (name for name in self._own if f" {text}" in f" {name}")
        indexed = self._index.containing(text, limit)
        kept = (name for name in indexed if name not in self._thinned or self.has(name))
        return list(dict.fromkeys(chain(own, kept)))[:limit]

    def stats(self) -> Stats:
        relations = Counter(self._index.relation_counts())
        relations.update(triple.relation for triple in self.edits.added)
        relations.subtract(triple.relation for triple in self._superseded if self.is_indexed(triple))
        touched = self._thinned.union(self._own)
        gained = sum(self.has(name) - bool(self._index.triple_count(name)) for name in touched)
        return Stats(relations.total(), self._index.concept_count + gained, len(+relations))

    def _with_edits(self, concept: str, indexed: Iterable[Triple]) -> Iterable[Triple]:
        if concept not in self._own and concept not in self._thinned:
            return indexed
        return chain(
            self._own.get(concept, ()), (triple for triple in indexed if triple not in self._superseded)
        )
