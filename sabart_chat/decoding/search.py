"""The search for one reply. Beam search, greedy search and sampling are all this one loop.

It ranks, ends and stops as the beam search of transformers does. Greedy search is a beam of one.
Sampling is a beam of one whose next token is drawn.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter

import numpy as np
from msgspec import Struct

from sabart_chat.core.request import Decoding
from sabart_chat.decoding.constraints import Constraints

SAMPLING_CANDIDATES = 50

Option = tuple[float, int]
"""A log-probability and its token."""


class Hypothesis(Struct, frozen=True, gc=False):
    tokens: tuple[int, ...] = ()
    log_prob: float = 0.0
    parent: int = 0
    """Its place among the hypotheses of the step before."""


Ranking = Callable[[int], Iterable[Option]]
"""Every token that may follow the hypothesis at a place, likeliest first, computed only as it is read."""


class BeamSearch:
    def __init__(self, decoding: Decoding, constraints: Constraints) -> None:
        self._decoding, self._constraints = decoding, constraints
        self._random = np.random.default_rng(decoding.seed) if decoding.strategy == "sample" else None
        self.width = 1 if decoding.strategy in ("greedy", "sample") else decoding.beams
        self.live = [Hypothesis()]
        """Empty when the search is over."""
        self.finished: list[Hypothesis] = []
        """Best first."""

    def advance(self, ranking: Ranking) -> None:
        extensions = [self._extend(live, place, ranking(place)) for place, live in enumerate(self.live)]
        candidates = heapq.merge(*extensions, key=attrgetter("log_prob"), reverse=True)
        best = list(islice(candidates, self.width))
        if best and len(best[0].tokens) == self._decoding.max_tokens:
            self._finish(best)
            self.live = []
            return
        end = self._constraints.end
        self.live = [*islice((c for c in chain(best, candidates) if c.tokens[-1] != end), self.width)]
        self._finish([c for c in best if c.tokens[-1] == end])
        if len(self.finished) == self.width and not self._may_improve():
            self.live = []

    def _extend(self, hypothesis: Hypothesis, place: int, ranked: Iterable[Option]) -> Iterator[Hypothesis]:
        tokens = hypothesis.tokens
        allowed = self._constraints.allowed_after(tokens, last=len(tokens) + 1 == self._decoding.max_tokens)
        for gain, token in self._choose(option for option in ranked if allowed(option[1])):
            yield Hypothesis((*tokens, token), hypothesis.log_prob + gain, place)

    def _choose(self, options: Iterable[Option]) -> Iterable[Option]:
        if self._random is None:
            return options
        pool = list(islice(options, SAMPLING_CANDIDATES))
        chances = np.exp((np.array([gain for gain, _ in pool]) - pool[0][0]) / self._decoding.temperature)
        nucleus = np.cumsum(chances)
        nucleus = nucleus[: np.searchsorted(nucleus, self._decoding.top_p * nucleus[-1]) + 1]
        return [pool[np.searchsorted(nucleus, self._random.random() * nucleus[-1])]]

    def _finish(self, ended: list[Hypothesis]) -> None:
        if ended:
            self.finished = sorted(self.finished + ended, key=_merit, reverse=True)[: self.width]

    def _may_improve(self) -> bool:
        return bool(self.live) and _merit(self.live[0]) > _merit(self.finished[-1])


def _merit(hypothesis: Hypothesis) -> float:
    return hypothesis.log_prob / len(hypothesis.tokens)
