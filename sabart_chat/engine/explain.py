"""Did the knowledge matter? Where the decoder looked, and what changes when a part is taken away."""

import re
from collections.abc import Iterator, Sequence
from threading import Event
from typing import Literal

import numpy as np
from msgspec.structs import replace

from sabart_chat.core.explanation import Effect, Explanation, Source, WordAttention
from sabart_chat.core.reply import Reply
from sabart_chat.core.tokens import Tokens
from sabart_chat.decoding.backend import Floats
from sabart_chat.engine.memory import Memories
from sabart_chat.engine.pins import Pin
from sabart_chat.engine.plan import Plan
from sabart_chat.engine.writing import score, write

Removal = tuple[Literal["subgraph", "focus", "graph"], str, float | None, Plan]


def as_it_was(plan: Plan, reply: Reply) -> Plan:
    """The plan with the reply's own knowledge, which the knowledge base may no longer give."""
    subgraphs = tuple(weighted.subgraph for weighted in reply.subgraphs)
    forced_from = [appearance.subgraph for appearance in reply.appearances if appearance.forced]
    pins = (Pin(reply.pinned, forced_from[0]),) if reply.pinned and forced_from else ()
    return replace(plan, subgraphs=subgraphs, focus=reply.focus, pins=pins)


def without_graph(plan: Plan) -> Plan:
    return replace(plan, subgraphs=(), focus=None, pins=())


def explain(memories: Memories, plan: Plan, reply: Reply, stop: Event | None) -> Explanation:
    log_probs, attention = score(memories, plan, reply.text)
    log_prob = float(log_probs.sum())
    removals = list(_removals(plan, reply))
    texts = write(memories, [reduced for *_, reduced in removals], stop)
    effects = tuple(
        Effect(
            kind, label, weight, log_prob - float(score(memories, reduced, reply.text).log_probs.sum()), text
        )
        for (kind, label, weight, reduced), text in zip(removals, texts, strict=True)
    )
    return Explanation(log_prob, *_heat_map(memories, plan, reply.text, attention), effects)


def _removals(plan: Plan, reply: Reply) -> Iterator[Removal]:
    """A focus or pin goes with the last subgraph that holds its triple."""
    for weighted in reply.subgraphs:
        rest = tuple(subgraph for subgraph in plan.subgraphs if subgraph.concept != weighted.concept)
        left = {triple for subgraph in rest for triple in subgraph.triples}
        focus = plan.focus if plan.focus in left else None
        pins = tuple(pin for pin in plan.pins if pin.triple in left)
        yield (
            "subgraph",
            weighted.concept,
            weighted.weight,
            replace(plan, subgraphs=rest, focus=focus, pins=pins),
        )
    if plan.focus:
        weight = sum(
            (subgraph.weight or 0) * (weighted.weight or 0)
            for subgraph in reply.subgraphs
            for weighted in subgraph.triples
            if weighted.triple == plan.focus
        )
        yield "focus", str(plan.focus), weight, replace(plan, focus=None, pins=())
    if plan.subgraphs:
        yield "graph", "the whole graph", None, without_graph(plan)


def _heat_map(
    memories: Memories, plan: Plan, text: str, attention: Floats
) -> tuple[tuple[Source, ...], tuple[WordAttention, ...]]:
    """A source's share is the sum over its states; a written word's row is the mean over its tokens."""
    tokens = plan.runtime.tokens
    knowledge = [Source("graph", "graph")] * bool(plan.subgraphs) + [Source("focus", str(plan.focus))] * bool(
        plan.focus
    )
    columns: list[tuple[Source, Sequence[int]]] = []
    start = 0
    for source, part in zip(knowledge, memories.memory(plan), strict=False):
        columns.append((source, range(start, start + len(part))))
        start += len(part)
    words = _words(tokens, plan.source.ids)
    columns += [(Source("word", word), [start + place for place in places]) for word, places in words]
    markers = set(range(len(plan.source.ids))).difference(*(places for _, places in words))
    columns.append((Source("markers", "turn markers"), [start + place for place in markers]))

    shares = np.stack([attention[:, list(places)].sum(1) for _, places in columns], 1)
    rows = (
        WordAttention(word, tuple(shares[places].mean(0).astype(float).round(5).tolist()))
        for word, places in _words(tokens, tokens.pieces(text))
    )
    return tuple(source for source, _ in columns), tuple(rows)


def _words(tokens: Tokens, ids: Sequence[int]) -> list[tuple[str, list[int]]]:
    """Each word with the places of its tokens. Special tokens belong to none."""
    groups: list[list[int]] = []
    for place, token in enumerate(ids):
        if spelling := tokens.spelling(token):
            if not groups or groups[-1][-1] != place - 1 or re.match(r"\s", spelling):
                groups.append([])
            groups[-1].append(place)
    return [(tokens.text([ids[place] for place in places]), places) for places in groups]
