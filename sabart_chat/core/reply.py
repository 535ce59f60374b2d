"""`Reply`: the one value that the screen, the log, `--json` and the Python API all carry."""

import msgspec
from msgspec import Struct, field

from sabart_chat.core.graph import Mention, Subgraph, Triple
from sabart_chat.core.request import Decoding, Steering


# A long session holds a million of these, and none can be part of a cycle.
class WeightedTriple(Struct, frozen=True, gc=False):
    head: str
    relation: str
    tail: str
    weight: float | None
    """Eq. 13: its share of its subgraph. None where the variant has no attention."""

    @property
    def triple(self) -> Triple:
        return Triple(self.head, self.relation, self.tail)


class WeightedSubgraph(Struct, frozen=True):
    concept: str
    weight: float | None
    """Eq. 18: its share of the graph. None where the variant has no attention."""
    triples: tuple[WeightedTriple, ...]
    """In the order of retrieval, not of weight."""

    @property
    def subgraph(self) -> Subgraph:
        return Subgraph(self.concept, tuple(weighted.triple for weighted in self.triples))


class Appearance(Struct, frozen=True):
    """A retrieved neighbour that `text[start:end]` of the reply names. It is no proof of use."""

    concept: str
    subgraph: str
    start: int
    end: int
    forced: bool = False


class Reading(Struct, frozen=True):
    """How much of the conversation fitted into the model."""

    turns: int = 1
    """The number of latest turns that were read, the post included."""
    post_start: int = 0
    """The model read `post[post_start:]`, counted in the post without surrounding whitespace."""


class Reply(Struct, frozen=True, kw_only=True):
    variant: str
    text: str = field(name="reply")
    system: str
    """The variant's name, or PATH:VARIANT for another checkpoint's."""
    subgraphs: tuple[WeightedSubgraph, ...] = ()
    focus: Triple | None = None
    no_triple_chance: float | None = None
    """The chance that no triple applies. Only a variant with a focus computes it."""
    mentions: tuple[Mention, ...] = ()
    """Where the post, without surrounding whitespace, names the subgraphs' concepts."""
    used: tuple[str, ...] = ()
    """The retrieved neighbours that the reply names and the post does not."""
    appearances: tuple[Appearance, ...] = ()
    pinned: Triple | None = None
    """The triple that `steering.pin` came to mean, if it had any effect."""
    guarded: bool = False
    """True when the text is the application's fixed answer, not the model's."""
    guard_kind: str | None = None
    notices: tuple[str, ...] = ()
    """Sentences for the user, such as that a pin had no effect."""
    reading: Reading = Reading()
    steering: Steering = Steering()
    decoding: Decoding = Decoding()
    checkpoint: str = ""
    """A digest of the weights."""
    knowledge_base: str = ""
    backend: str = ""
    seconds: float = 0.0

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Reply":
        return msgspec.json.decode(text, type=cls)
