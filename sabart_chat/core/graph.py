"""Triples and subgraphs, and the shape of graph that the heads read."""

import re

from msgspec import Struct

MAX_MENTIONS = 8
MAX_NEIGHBOURS = 32

# Eq. 4 flattens a relation into exactly two words. The shipped weights were trained on these.
RELATION_WORDS = {
    "RelatedTo": "related to", "IsA": "is a", "PartOf": "part of", "HasA": "has a",
    "UsedFor": "used for", "CapableOf": "capable of", "AtLocation": "found at",
    "Causes": "leads to", "HasSubevent": "comes with", "HasFirstSubevent": "starts with",
    "HasLastSubevent": "ends with", "HasPrerequisite": "depends on",
    "HasProperty": "described as", "MotivatedByGoal": "motivated by",
    "ObstructedBy": "blocked by", "Desires": "wishes for", "CreatedBy": "created by",
    "Synonym": "same as", "Antonym": "opposite of", "DistinctFrom": "distinct from",
    "DerivedFrom": "derived from", "SymbolOf": "symbol of", "DefinedAs": "defined as",
    "MannerOf": "way of", "LocatedNear": "located near", "HasContext": "used in",
    "SimilarTo": "similar to", "MadeOf": "made of", "ReceivesAction": "can be",
    "CausesDesire": "calls for", "InstanceOf": "instance of", "Entails": "results in",
    "FormOf": "form of", "NotDesires": "not wanting", "NotCapableOf": "incapable of",
    "NotHasProperty": "is not", "NotUsedFor": "not for",
}  # fmt: skip


class Triple(Struct, frozen=True, order=True, gc=False):
    head: str
    relation: str
    tail: str

    def flatten(self) -> tuple[str, str, str, str]:
        """Eq. 4: the head, two relation words and the tail."""
        first, second = RELATION_WORDS.get(self.relation, "related to").split()
        return self.head, first, second, self.tail

    def far_end(self, concept: str) -> str:
        """The neighbour that this triple joins to `concept`."""
        return self.tail if self.head == concept else self.head

    @property
    def negated(self) -> bool:
        return bool(re.match("Not(?![a-z])", self.relation))

    def __str__(self) -> str:
        spoken = RELATION_WORDS.get(self.relation) or re.sub("(?<=.)(?=[A-Z])", " ", self.relation).lower()
        return f"{self.head} {spoken} {self.tail}"


class Subgraph(Struct, frozen=True):
    """Eq. 2: the triples that touch one mentioned concept, strongest first."""

    concept: str
    triples: tuple[Triple, ...]

    @property
    def neighbours(self) -> list[str]:
        return [triple.far_end(self.concept) for triple in self.triples]


class Mention(Struct, frozen=True):
    """Eq. 1: a concept named by `text[start:end]`."""

    concept: str
    start: int
    end: int
