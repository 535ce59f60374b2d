"""A request, checked and resolved into everything that decides its reply."""

from collections.abc import Sequence

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Mention, Subgraph, Triple
from sabart_chat.core.request import Request, check_turn
from sabart_chat.core.tokens import Source
from sabart_chat.core.variants import System
from sabart_chat.engine.pins import Pin, possible_pins
from sabart_chat.engine.retrieval import concepts_meant, retrieve, without_banned
from sabart_chat.engine.runtime import Runtime
from sabart_chat.knowledge.base import KnowledgeBase


class Plan(Struct, frozen=True):
    request: Request
    system: System
    runtime: Runtime
    turns: tuple[str, ...]
    source: Source
    banned: tuple[str, ...] = ()
    subgraphs: tuple[Subgraph, ...] = ()
    mentions: tuple[Mention, ...] = ()
    pins: tuple[Pin, ...] = ()
    """What the pin may mean. One at most, once the plan is settled."""
    focus: Triple | None = None

    @property
    def forced(self) -> str | None:
        """The concept that the reply must name."""
        return self.pins[0].concept if self.pins and self.request.steering.force else None


def checked_turns(turns: str | Sequence[str]) -> tuple[str, ...]:
    conversation = [turns] if isinstance(turns, str) else turns
    if not conversation:
        raise SabartError("There is no turn to reply to.")
    *earlier, post = conversation
    return (*(check_turn(turn) for turn in earlier if turn.strip()), check_turn(post))


def make_plan(request: Request, system: System, runtime: Runtime, kb: KnowledgeBase) -> Plan:
    turns = checked_turns(request.turns)
    source = runtime.tokens.source(turns)
    steering = request.steering
    banned = tuple(concepts_meant(kb, steering.ban))
    if not system.variant.uses_graph:
        return Plan(request, system, runtime, turns, source, banned)
    if request.subgraphs is None:
        subgraphs, mentions = retrieve(kb, turns, source.reading.post_start, steering, banned)
    else:
        subgraphs, mentions = without_banned(request.subgraphs, banned), ()
    pins = possible_pins(kb, steering, subgraphs, banned)
    return Plan(request, system, runtime, turns, source, banned, subgraphs, mentions, pins)
