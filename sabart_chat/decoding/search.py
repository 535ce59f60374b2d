"""The search for one reply. Beam search, greedy search and sampling are all this one loop.

It ranks, ends and stops as the beam search of transformers does. Greedy search is a beam of one.
Sampling is a beam of one whose next token is drawn.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from operator import attrgetter
from typing import Protocol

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


class NextTokens(Protocol):
    """The model's view of what may follow each hypothesis of one search."""

    def ranked(self, hypothesis: int) -> Iterable[Option]:
        """The whole vocabulary, likeliest first, computed only as far as it is read."""

    def score(self, hypothesis: int, tokens: Sequence[int]) -> list[float]: ...


class Search(Protocol):
    """What a batch advances, one token at a time."""

    width: int
    """The most hypotheses that are ever live."""

    @property
    def live(self) -> list[Hypothesis]:
        """Empty when the search is over."""

    def advance(self, next_tokens: NextTokens) -> None: ...


class BeamSearch:
    def __init__(self, decoding: Decoding, constraints: Constraints) -> None:
        self._decoding, self._constraints = decoding, constraints
        self._random = np.random.default_rng(decoding.seed) if decoding.strategy == "sample" else None
        self.width = 1 if decoding.strategy in ("greedy", "sample") else decoding.beams
        self.live = [Hypothesis()]
        self.finished: list[Hypothesis] = []
        """Best first."""

    def advance(self, next_tokens: NextTokens) -> None:
        candidates = [
            candidate
            for place, hypothesis in enumerate(self.live)
            for candidate in self._extend(hypothesis, place, next_tokens)
        ]
        candidates.sort(key=attrgetter("log_prob"), reverse=True)
        if candidates and len(candidates[0].tokens) == self._decoding.max_tokens:
            self._finish(candidates[: self.width])
            self.live = []
            return
        end = self._constraints.end
        self.live = [*islice((c for c in candidates if c.tokens[-1] != end), self.width)]
        self._finish([c for c in candidates[: self.width] if c.tokens[-1] == end])
        if len(self.finished) == self.width and not self._may_improve():
            self.live = []

    def _extend(self, hypothesis: Hypothesis, place: int, next_tokens: NextTokens) -> list[Hypothesis]:
        tokens = hypothesis.tokens
        allowed = self._constraints.allowed_after(tokens, last=len(tokens) + 1 == self._decoding.max_tokens)
        options = self._choose(next_tokens.ranked(place), allowed)
        return [Hypothesis((*tokens, token), hypothesis.log_prob + gain, place) for gain, token in options]

    def _choose(self, ranked: Iterable[Option], allowed: Callable[[int], bool]) -> list[Option]:
        options = (option for option in ranked if allowed(option[1]))
        if self._random is None:
            return list(islice(options, self.width + 1))  # one more, since one may be the end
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
