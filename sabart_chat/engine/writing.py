"""Writes the texts of settled plans, and scores given ones."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from threading import Event
from typing import TypeVar, cast

from msgspec.structs import replace

from sabart_chat.core.graph import Triple
from sabart_chat.core.tokens import Tokens
from sabart_chat.decoding.backend import Forced, Memory
from sabart_chat.decoding.batch import run_searches
from sabart_chat.decoding.constraints import Constraints
from sabart_chat.decoding.forcing import FittingSearch, LeadInSearch
from sabart_chat.decoding.search import BeamSearch, Search
from sabart_chat.decoding.spellings import Spellings
from sabart_chat.engine.memory import Memories
from sabart_chat.engine.pins import Pin
from sabart_chat.engine.plan import Plan
from sabart_chat.knowledge.words import inflections, phrasings

S = TypeVar("S", bound=Search)

MAX_SCORED_TOKENS = 512


def write(memories: Memories, plans: Sequence[Plan], stop: Event | None) -> list[str]:
    """One text for each plan. One whose forced concept cannot fit is written as if it had none."""
    written = _force(memories, {place: plan for place, plan in enumerate(plans) if plan.forced}, stop)
    batch = _Batch(memories)
    searches = {
        place: batch.add(plan, memories.memory(plan), BeamSearch)
        for place, plan in enumerate(plans)
        if place not in written
    }
    batch.run(stop)
    written |= {place: search.finished[0].tokens for place, search in searches.items()}
    return [memories.runtime.tokens.text(written[place]) for place in range(len(plans))]


def score(memories: Memories, plan: Plan, text: str) -> Forced:
    """Each token of the text and the end token. The decoder's prefix is given, so it is never scored."""
    tokens = memories.runtime.tokens
    prefix, scored = tokens.layout.decoder_prefix, [*tokens.pieces(text), tokens.layout.end]
    forced = memories.runtime.backend.force(memories.memory(plan), [*prefix, *scored[:MAX_SCORED_TOKENS]])
    return Forced(forced.log_probs[len(prefix) - 1 :], forced.attention[len(prefix) - 1 :])


class _Batch:
    """Searches that run in step. Those that must agree, as all variants do on an empty graph, are one."""

    def __init__(self, memories: Memories) -> None:
        self._runtime = memories.runtime
        self._jobs: dict[Hashable, tuple[Memory, Search]] = {}

    def add(self, plan: Plan, memory: Memory, kind: Callable[..., S], *arguments: Hashable) -> S:
        key = (*map(id, memory), plan.turns, plan.banned, plan.request.decoding, kind, *arguments)
        if key not in self._jobs:
            self._jobs[key] = memory, kind(plan.request.decoding, _constraints(plan), *arguments)
        return cast(S, self._jobs[key][1])

    def run(self, stop: Event | None) -> None:
        prefix = self._runtime.tokens.layout.decoder_prefix
        run_searches(self._runtime.backend, prefix, list(self._jobs.values()), stop)


def _force(memories: Memories, plans: dict[int, Plan], stop: Event | None) -> dict[int, tuple[int, ...]]:
    """Find lead-ins with the pin in view, then let the model judge and finish them without it."""
    leading, fitting, spell = _Batch(memories), _Batch(memories), cache(_spellings)
    spellings = {place: spell(plan.forced, memories.runtime.tokens) for place, plan in plans.items()}
    proposals = {
        place: [leading.add(plan, view, LeadInSearch, spellings[place]) for view in _views(memories, plan)]
        for place, plan in plans.items()
    }
    leading.run(stop)
    searches = {}
    for place, plan in plans.items():
        lead_ins = frozenset(lead_in for search in proposals[place] for lead_in in search.best())
        unaware = memories.memory(replace(plan, subgraphs=(), focus=None))
        searches[place] = fitting.add(plan, unaware, FittingSearch, spellings[place], lead_ins)
    fitting.run(stop)
    return {place: search.best.tokens for place, search in searches.items() if search.best}


def _views(memories: Memories, plan: Plan) -> Iterable[Memory]:
    """The pin with the conversation, its concept with the post, and the pin alone: each leads elsewhere.

    The model reads the pin in the part before the text. Repeating that multiplies its attention weight.
    """
    pin, source = plan.pins[0], plan.runtime.tokens.source
    concept = Pin(Triple(pin.concept, "RelatedTo", pin.concept), pin.concept)
    with_post = replace(plan, source=source(plan.turns[-1:]), subgraphs=(), pins=(concept,))
    alone = replace(plan, source=source([""]), subgraphs=())
    for view, repeats in ((plan, 5), (memories.settle(with_post), 8), (memories.settle(alone), 3)):
        *graph, pinned, text = memories.memory(view)
        yield [*graph, *[pinned] * repeats, text]


def _spellings(concept: str, tokens: Tokens) -> Spellings:
    return Spellings({phrasing for form in inflections(concept) for phrasing in phrasings(form)}, tokens)


def _constraints(plan: Plan) -> Constraints:
    decoding = plan.request.decoding
    return Constraints(
        plan.runtime.tokens,
        plan.source.ids,
        decoding.min_tokens,
        banned={form for concept in plan.banned for form in inflections(concept)},
        said=() if decoding.strategy == "plain" else plan.turns,
    )
