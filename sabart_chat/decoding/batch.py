"""Runs several searches in step on one backend, so that they share each pass over the weights."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from threading import Event

import numpy as np

from sabart_chat.core.errors import Stopped
from sabart_chat.decoding.backend import Backend, Decoder, Memory
from sabart_chat.decoding.search import BeamSearch, Option

FIRST_LOOK = 12  # enough candidates for nearly every step; more are fetched when constraints bar them


def run_searches(
    backend: Backend,
    prefix: Sequence[int],
    jobs: Sequence[tuple[Memory, BeamSearch]],
    stop: Event | None = None,
) -> None:
    """Advance every search until it is over."""
    by_width: dict[int, list[tuple[Memory, BeamSearch]]] = defaultdict(list)
    for job in jobs:
        width = job[1].width
        by_width[width + -width % backend.width_multiple].append(job)
    for width, alike in by_width.items():
        memories, searches = zip(*alike, strict=True)
        _run(backend.start(memories, prefix), list(searches), width, stop)


def _run(decoder: Decoder, searches: list[BeamSearch], width: int, stop: Event | None) -> None:
    while not (stop and stop.is_set()):
        step = _Step(decoder)
        for place, search in enumerate(searches):
            search.advance(partial(step.ranked, place))
        kept = _fill_gaps([bool(search.live) for search in searches])
        if not kept:
            return
        searches = [searches[place] for place in kept]
        rows = [search.live + search.live[:1] * (width - len(search.live)) for search in searches]
        parents = np.array([[hypothesis.parent for hypothesis in row] for row in rows])
        tokens = np.array([[hypothesis.tokens[-1] for hypothesis in row] for row in rows])
        decoder.advance(kept, parents, tokens)
    raise Stopped


def _fill_gaps(alive: list[bool]) -> list[int]:
    """The places that go on. The last ones move into the gaps, so that a backend copies least."""
    count = sum(alive)
    movers = (place for place in range(count, len(alive)) if alive[place])
    return [place if alive[place] else next(movers) for place in range(count)]


class _Step:
    """One step's candidates for the whole batch, fetched once for each depth."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._looks: dict[int, tuple[list[list[list[float]]], list[list[list[int]]]]] = {}

    def ranked(self, memory: int, hypothesis: int) -> Iterator[Option]:
        count = FIRST_LOOK
        options = self._likeliest(count, memory, hypothesis)
        yield from options
        while len(options) == count:
            seen = {token for _, token in options}
            count *= 6
            options = self._likeliest(count, memory, hypothesis)
            yield from (option for option in options if option[1] not in seen)

    def _likeliest(self, count: int, memory: int, hypothesis: int) -> list[Option]:
        if count not in self._looks:
            log_probs, tokens = self._decoder.likeliest(count)
            self._looks[count] = log_probs.tolist(), tokens.tolist()
        all_log_probs, all_tokens = self._looks[count]
        return list(zip(all_log_probs[memory][hypothesis], all_tokens[memory][hypothesis], strict=True))
