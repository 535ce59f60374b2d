"""Writes the texts of settled plans, and scores given ones."""

from collections.abc import Hashable, Sequence
from threading import Event

from sabart_chat.decoding.backend import Forced, Memory
from sabart_chat.decoding.batch import run_searches
from sabart_chat.decoding.constraints import Constraints
from sabart_chat.decoding.search import Search
from sabart_chat.engine.memory import Memories
from sabart_chat.engine.plan import Plan
from sabart_chat.knowledge.words import inflections

MAX_SCORED_TOKENS = 512


def write(memories: Memories, plans: Sequence[Plan], stop: Event | None) -> list[str]:
    """One text for each plan. Plans that must agree, as all variants do on an empty graph, share a search."""
    jobs: dict[Hashable, tuple[Memory, Search]] = {}
    searches = []
    for plan in plans:
        memory = memories.memory(plan)
        key = (*map(id, memory), plan.turns, plan.banned, plan.forced, plan.request.decoding)
        if key not in jobs:
            jobs[key] = memory, Search(plan.request.decoding, _constraints(plan))
        searches.append(jobs[key][1])
    tokens = memories.runtime.tokens
    run_searches(memories.runtime.backend, tokens.layout.decoder_prefix, list(jobs.values()), stop)
    return [tokens.text(search.finished[0].tokens) for search in searches]


def score(memories: Memories, plan: Plan, text: str) -> Forced:
    """Each token of the text and the end token. The decoder's prefix is given, so it is never scored."""
    tokens = memories.runtime.tokens
    prefix, scored = tokens.layout.decoder_prefix, [*tokens.pieces(text), tokens.layout.end]
    forced = memories.runtime.backend.force(memories.memory(plan), [*prefix, *scored[:MAX_SCORED_TOKENS]])
    return Forced(forced.log_probs[len(prefix) - 1 :], forced.attention[len(prefix) - 1 :])


def _constraints(plan: Plan) -> Constraints:
    decoding = plan.request.decoding
    return Constraints(
        plan.runtime.tokens,
        plan.source.ids,
        decoding.min_tokens,
        banned={form for concept in plan.banned for form in inflections(concept)},
        required=inflections(plan.forced) if plan.forced else (),
        said=() if decoding.strategy == "plain" else plan.turns,
    )
