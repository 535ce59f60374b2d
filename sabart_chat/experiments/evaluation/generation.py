"""Asks one system for its reply to each item, and for its probability of each reference."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.core.graph import Triple
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.reply import Reply
from sabart_chat.core.request import Decoding, Request, Steering
from sabart_chat.core.variants import System
from sabart_chat.engine.engine import Engine
from sabart_chat.experiments.evaluation.items import Item, Setup

T = TypeVar("T")

WEIGHTS_ONLY = Decoding(strategy="greedy", min_tokens=0, max_tokens=1)


class Generated(Struct, frozen=True):
    checkpoint: str
    backend: str
    version: str
    replies: list[str]
    log_probs: list[list[float]]
    """Of each token of each reference, without a focus of the system's own."""


def generate(
    engine: Engine, system: str, items: Sequence[Item], setup: Setup, progress: Progress = silent
) -> Generated:
    def watched(label: str, results: Iterable[T]) -> Iterable[T]:
        for done, result in enumerate(results, 1):
            progress(f"{system}: {label}", done, len(items))
            yield result

    engine.load(system)
    requests = [Request(item.turns, system, decoding=setup.decoding, subgraphs=item.graph) for item in items]
    if setup.retrieval == "oracle" and System.parse(system).variant.focus:
        weighed = engine.replies(replace(request, decoding=WEIGHTS_ONLY) for request in requests)
        pins = map(_likeliest_linked, watched("weighing triples", weighed), items)
        requests = [
            replace(request, steering=Steering(pin=pin, force=False))
            for pin, request in zip(pins, requests, strict=True)
        ]
    elif setup.retrieval == "oracle":
        requests = [
            replace(request, subgraphs=item.linked) for request, item in zip(requests, items, strict=True)
        ]

    references = zip(requests, (item.reference for item in items), strict=True)
    log_probs = list(watched("perplexity", engine.log_probs(references, own_focus=False)))
    texts = []
    for reply in watched("replying", engine.replies(requests)):
        texts.append(" ".join(reply.text.split()))  # one line of a file
    return Generated(reply.checkpoint, reply.backend, version("sabart-chat"), texts, log_probs)


def _likeliest_linked(reply: Reply, item: Item) -> Triple:
    linked = {(subgraph.concept, triple) for subgraph in item.linked for triple in subgraph.triples}
    return max(
        ((subgraph.weight or 0) * (weighted.weight or 0), weighted.triple)
        for subgraph in reply.subgraphs
        for weighted in subgraph.triples
        if (subgraph.concept, weighted.triple) in linked
    )[1]
