"""Works out which triple a pin means."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph, Triple
from sabart_chat.core.request import Steering
from sabart_chat.engine.retrieval import names_any
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.naming import concept_name

NEAR_TRIPLES = 3


class Pin(Struct, frozen=True):
    triple: Triple
    subgraph: str
    """The concept whose subgraph holds the triple."""

    @property
    def concept(self) -> str:
        """What the reply should name."""
        return self.triple.far_end(self.subgraph)


def possible_pins(
    kb: KnowledgeBase, steering: Steering, subgraphs: Sequence[Subgraph], banned: Collection[str]
) -> tuple[Pin, ...]:
    """Every triple that the pin may mean, in the order of retrieval. The model's weights then choose."""
    if steering.pin is None:
        return ()
    retrieved = [Pin(triple, subgraph.concept) for subgraph in subgraphs for triple in subgraph.triples]
    mentioned = [subgraph.concept for subgraph in subgraphs]
    wanted = steering.pin if isinstance(steering.pin, Triple) else _read(kb, steering.pin, retrieved)
    if isinstance(wanted, Triple):
        pins = [pin for pin in retrieved if pin.triple == wanted][:1] or [_look_up(kb, wanted, mentioned)]
    else:
        pins = [pin for pin in retrieved if pin.concept == wanted and not pin.triple.negated]
        pins = pins or [_reaching(kb, wanted, mentioned, banned)]
    triple = pins[0].triple
    if names_any(f"{triple.head}, {triple.tail}", banned):
        raise SabartError(f"'{triple}' cannot be pinned while one of its concepts is banned.")
    if triple.negated and steering.force:
        raise SabartError(f"'{triple}' is negated, and the model would state its opposite. Pin another fact.")
    return tuple(pins)


def with_pin(subgraphs: Sequence[Subgraph], pin: Pin) -> tuple[Subgraph, ...]:
    """The graph, with the pinned triple added if retrieval did not find it."""
    triples = {subgraph.concept: subgraph.triples for subgraph in subgraphs}
    if pin.triple not in triples.setdefault(pin.subgraph, ()):
        triples[pin.subgraph] += (pin.triple,)
    return tuple(Subgraph(*item) for item in triples.items())


def _read(kb: KnowledgeBase, text: str, retrieved: Sequence[Pin]) -> Triple | str:
    """A concept, or a triple written as "exam HasPrerequisite study" or "exam depends on study"."""
    name = concept_name(text)
    if any(pin.concept == name for pin in retrieved):
        return name
    if not kb.resolve(name):
        with suppress(SabartError):  # it has no relation in it, so it was meant as a concept
            return kb.read_fact(text)
    return kb.require(name)


def _look_up(kb: KnowledgeBase, triple: Triple, mentioned: Sequence[str]) -> Pin:
    head, tail = kb.require(triple.head), kb.require(triple.tail)
    joining = kb.between(head, tail)
    if triple not in joining:
        near = "; ".join(map(str, (joining or kb.subgraph(head).triples)[:NEAR_TRIPLES]))
        raise SabartError(f"'{triple}' is not in the knowledge base. It has: {near}.")
    return Pin(triple, tail if tail in mentioned and head not in mentioned else head)


def _reaching(kb: KnowledgeBase, concept: str, mentioned: Sequence[str], banned: Collection[str]) -> Pin:
    """A fact that joins the concept to the post, or else its strongest one."""
    if names_any(concept, banned):
        raise SabartError(f"{concept!r} cannot be both pinned and banned.")
    joining = [triple for mention in mentioned for triple in kb.between(mention, concept)]
    for triple in joining or kb.triples(concept):
        if not triple.negated and not names_any(triple.far_end(concept), banned):
            return Pin(triple, triple.far_end(concept))
    raise SabartError(f"{concept!r} has only negated or banned facts here, so it cannot be pinned.")
