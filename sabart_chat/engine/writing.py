"""Writes the texts of settled plans, and scores given ones."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from threading import Event

from msgspec.structs import replace

from sabart_chat.core.graph import Triple
from sabart_chat.decoding.backend import Floats, Forced, Memory
from sabart_chat.decoding.batch import run_searches
from sabart_chat.decoding.constraints import Constraints
from sabart_chat.decoding.forcing import ForcedSearch
from sabart_chat.decoding.search import BeamSearch
from sabart_chat.decoding.spellings import Spellings, TokenIds
from sabart_chat.engine.memory import Memories
from sabart_chat.engine.pins import Pin
from sabart_chat.engine.plan import Plan
from sabart_chat.knowledge.words import inflections, phrasings

MAX_SCORED_TOKENS = 512
# Repeating a part of the decoder's memory multiplies its attention weight.
PIN_REPEATS = 2
CONCEPT_REPEATS = 10


def write(memories: Memories, plans: Sequence[Plan], stop: Event | None) -> list[str]:
    """One text for each plan. One whose forced concept cannot fit is written as if it had none."""
    written = _force(memories, {place: plan for place, plan in enumerate(plans) if plan.forced}, stop)
    written |= _search(
        memories, {place: plan for place, plan in enumerate(plans) if place not in written}, stop
    )
    return [memories.runtime.tokens.text(written[place]) for place in range(len(plans))]


def score(memories: Memories, plan: Plan, text: str) -> Forced:
    """Each token of the text and the end token. The decoder's prefix is given, so it is never scored."""
    tokens = memories.runtime.tokens
    prefix, scored = tokens.layout.decoder_prefix, [*tokens.pieces(text), tokens.layout.end]
    forced = memories.runtime.backend.force(memories.memory(plan), [*prefix, *scored[:MAX_SCORED_TOKENS]])
    return Forced(forced.log_probs[len(prefix) - 1 :], forced.attention[len(prefix) - 1 :])


def _search(memories: Memories, plans: dict[int, Plan], stop: Event | None) -> dict[int, TokenIds]:
    runtime = memories.runtime
    jobs = [
        (places, memory, BeamSearch(plan.request.decoding, _constraints(plan)))
        for places, plan, memory in _distinct(plans, memories.memory)
    ]
    run_searches(runtime.backend, runtime.tokens.layout.decoder_prefix, [job[1:] for job in jobs], stop)
    return {place: search.finished[0].tokens for places, _, search in jobs for place in places}


def _force(memories: Memories, plans: dict[int, Plan], stop: Event | None) -> dict[int, TokenIds]:
    backend, tokens = memories.runtime.backend, memories.runtime.tokens
    written: dict[int, TokenIds] = {}
    for places, plan, guiding in _distinct(plans, partial(_guiding_memory, memories)):
        forms = {phrasing for form in inflections(plan.pins[0].concept) for phrasing in phrasings(form)}
        guide = backend.start([guiding], tokens.layout.decoder_prefix)
        judge = backend.start([guiding[-1:]], tokens.layout.decoder_prefix)  # the text alone
        search = ForcedSearch(
            plan.request.decoding, _constraints(plan), Spellings(forms, tokens), guide, judge
        )
        if reply := search.run(backend.width_multiple, stop):
            written |= dict.fromkeys(places, reply)
    return written


def _distinct(
    plans: dict[int, Plan], memory_of: Callable[[Plan], Memory]
) -> Iterable[tuple[list[int], Plan, Memory]]:
    """Plans that must agree, as all variants do on an empty graph, are written once, for all their places."""
    groups: dict[Hashable, tuple[list[int], Plan, Memory]] = {}
    for place, plan in plans.items():
        memory = memory_of(plan)
        key = (*map(id, memory), plan.turns, plan.banned, plan.request.decoding)
        groups.setdefault(key, ([], plan, memory))[0].append(place)
    return groups.values()


def _guiding_memory(memories: Memories, plan: Plan) -> Memory:
    """The pin and its concept alone, each as the variant's focus or graph, and then the text."""
    pin = plan.pins[0]
    concept = Pin(Triple(pin.concept, "RelatedTo", pin.concept), pin.concept)
    parts: list[Floats] = []
    for shown, repeats in ((pin, PIN_REPEATS), (concept, CONCEPT_REPEATS)):
        *_, part, text = memories.memory(memories.settle(replace(plan, subgraphs=(), pins=(shown,))))
        parts += [part] * repeats
    return [*parts, text]


def _constraints(plan: Plan) -> Constraints:
    decoding = plan.request.decoding
    return Constraints(
        plan.runtime.tokens,
        plan.source.ids,
        decoding.min_tokens,
        banned={form for concept in plan.banned for form in inflections(concept)},
        said=() if decoding.strategy == "plain" else plan.turns,
    )
