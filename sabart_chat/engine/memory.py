"""From a plan to the decoder's memory: the text, the graph as a head reads it, and the focus."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace

from sabart_chat.core.graph import Subgraph, Triple
from sabart_chat.core.graph_layout import GraphLayout, lay_out, pad
from sabart_chat.decoding.backend import Floats, GraphReading, Memory
from sabart_chat.engine.pins import Pin, with_pin
from sabart_chat.engine.plan import Plan
from sabart_chat.engine.retrieval import names_any
from sabart_chat.engine.runtime import Runtime

FOCUS_THRESHOLD = 0.1
FOCUS_NEW_TO_TURNS = 2


def word_vectors(runtime: Runtime, words: Sequence[str]) -> Floats:
    return runtime.backend.embed_words(*pad([runtime.tokens.word_pieces(word) for word in words]))


class Memories:
    """Serves one batch on one checkpoint. What its plans share is computed once."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._encode = cache(runtime.backend.encode)
        self._encode_focus = cache(runtime.backend.encode_focus)
        self._graphs: dict[tuple[Subgraph, ...], tuple[GraphLayout, Floats]] = {}
        self._readings: dict[tuple[str, tuple[int, ...], tuple[Subgraph, ...]], GraphReading] = {}

    def settle(self, plan: Plan, own_focus: bool = True) -> Plan:
        """Apply the pin, or let the model choose its own focus."""
        if plan.pins:
            pin = self._heaviest_pin(plan)
            if plan.system.variant.focus:
                return replace(plan, pins=(pin,), subgraphs=with_pin(plan.subgraphs, pin), focus=pin.triple)
            return replace(plan, pins=(pin,), subgraphs=with_pin((), pin))
        return replace(plan, focus=self._own_focus(plan)) if own_focus else plan

    def memory(self, plan: Plan) -> Memory:
        """Eq. 23: [graph slots; focus; text]."""
        parts = []
        if reading := self.reading(plan):
            parts.append(reading.slots)
        if plan.focus:
            parts.append(self._encode_focus(plan.system.variant.name, self.runtime.tokens.fact(plan.focus)))
        return [*parts, self._encode(plan.source.ids)]

    def reading(self, plan: Plan) -> GraphReading | None:
        if not plan.subgraphs:
            return None
        variant, ids, subgraphs = key = plan.system.variant.name, plan.source.ids, plan.subgraphs
        if key not in self._readings:
            if subgraphs not in self._graphs:
                layout = lay_out([subgraphs])
                self._graphs[subgraphs] = layout, word_vectors(self.runtime, layout.words)
            backend = self.runtime.backend
            self._readings[key] = backend.read_graph(variant, *self._graphs[subgraphs], self._encode(ids))
        return self._readings[key]

    def _heaviest_pin(self, plan: Plan) -> Pin:
        reading = self.reading(plan) if len(plan.pins) > 1 else None
        if reading is None or reading.within is None or reading.between is None:
            return plan.pins[0]
        weights = {
            Pin(triple, subgraph.concept): reading.between[k] * reading.within[k, j]
            for k, subgraph in enumerate(plan.subgraphs)
            for j, triple in enumerate(subgraph.triples)
        }
        return max(plan.pins, key=weights.__getitem__)

    def _own_focus(self, plan: Plan) -> Triple | None:
        """The likeliest triple that is not negated and would add something, if it is likely enough."""
        reading = self.reading(plan)
        if reading is None or reading.choice is None:
            return None
        chances = np.exp(reading.choice[:-1]).reshape(len(plan.subgraphs), -1)
        likely: list[list[int]] = np.argwhere(chances > FOCUS_THRESHOLD).tolist()
        for k, j in sorted(likely, key=lambda at: -chances[tuple(at)]):
            triple, neighbour = plan.subgraphs[k].triples[j], plan.subgraphs[k].neighbours[j]
            said = any(names_any(turn, [neighbour]) for turn in plan.turns[-FOCUS_NEW_TO_TURNS:])
            if not said and not triple.negated:
                return triple
        return None
