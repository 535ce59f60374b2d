"""Puts a text and what lay behind it into a `Reply`."""

import math
from itertools import repeat
from operator import attrgetter

from msgspec.structs import replace

from sabart_chat.core.graph import Triple
from sabart_chat.core.reply import Appearance, Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.decoding.backend import GraphReading
from sabart_chat.engine.plan import Plan
from sabart_chat.knowledge.words import find_concepts, phrasings


def describe(plan: Plan, reading: GraphReading | None, text: str) -> Reply:
    subgraphs = _weigh(plan, reading) if reading else ()
    appearances = _appearances(plan, subgraphs, text)
    notices = []
    if plan.request.steering.pin is not None and not plan.pins:
        notices.append(f"{plan.system.variant.name} reads no graph, so the pin has no effect.")
    if plan.forced and not any(appearance.forced for appearance in appearances):
        notices.append(f"No reply of this length could name {plan.forced!r}.")
    return replace(
        _bare(plan, text),
        subgraphs=subgraphs,
        focus=plan.focus,
        no_triple_chance=math.exp(reading.choice[-1]) if reading and reading.choice is not None else None,
        mentions=tuple(m for m in plan.mentions if any(s.concept == m.concept for s in subgraphs)),
        used=tuple(dict.fromkeys(appearance.concept for appearance in appearances)),
        appearances=appearances,
        pinned=plan.pins[0].triple if plan.pins else None,
        notices=tuple(notices),
    )


def describe_guarded(plan: Plan, kind: str, text: str) -> Reply:
    return replace(_bare(plan, text), guarded=True, guard_kind=kind)


def _bare(plan: Plan, text: str) -> Reply:
    return Reply(
        variant=plan.system.variant.name,
        text=text,
        system=plan.system.name,
        reading=plan.source.reading,
        steering=plan.request.steering,
        decoding=plan.request.decoding,
        checkpoint=plan.runtime.digest,
        backend=plan.runtime.backend.name,
    )


def _weigh(plan: Plan, reading: GraphReading) -> tuple[WeightedSubgraph, ...]:
    between = repeat(None) if reading.between is None else reading.between.astype(float).round(6).tolist()
    within = (
        repeat(repeat(None)) if reading.within is None else reading.within.astype(float).round(6).tolist()
    )
    return tuple(
        WeightedSubgraph(
            subgraph.concept,
            weight,
            tuple(
                WeightedTriple(t.head, t.relation, t.tail, w)
                for t, w in zip(subgraph.triples, row, strict=False)
            ),
        )
        for subgraph, weight, row in zip(plan.subgraphs, between, within, strict=False)
    )


def _appearances(plan: Plan, subgraphs: tuple[WeightedSubgraph, ...], text: str) -> tuple[Appearance, ...]:
    """The neighbours that the text names and the post does not, and the forced concept."""
    found = find_concepts(
        text, {neighbour for subgraph in plan.subgraphs for neighbour in subgraph.neighbours}
    )
    echoed = {mention.concept for mention in find_concepts(plan.turns[-1], {m.concept for m in found})}
    forced = find_concepts(text, phrasings(plan.forced)) if plan.forced else []
    appearances = [
        Appearance(plan.pins[0].concept, plan.pins[0].subgraph, m.start, m.end, forced=True) for m in forced
    ] + [
        Appearance(m.concept, _origin(m.concept, subgraphs, plan.focus), m.start, m.end)
        for m in found
        if m.concept not in echoed and not any(m.start < f.end and f.start < m.end for f in forced)
    ]
    return tuple(sorted(appearances, key=attrgetter("start")))


def _origin(concept: str, subgraphs: tuple[WeightedSubgraph, ...], focus: Triple | None) -> str:
    """Of the subgraphs that reach the concept, the focus's, else the one that gives it most weight."""
    reaching = [
        (weighted.triple == focus, (subgraph.weight or 0) * (weighted.weight or 0), subgraph.concept)
        for subgraph in subgraphs
        for weighted in subgraph.triples
        if concept != subgraph.concept and concept in (weighted.head, weighted.tail)
    ]
    return max(reaching, default=(False, 0, concept))[2]
