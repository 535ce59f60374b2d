"""The search for one reply. Beam search, greedy search and sampling are all this one loop.

It ranks, ends and stops as the beam search of transformers does. Greedy search is a beam of one.
Sampling is a beam of one whose next token is drawn. With a required word it is grid beam search
(Hokamp and Liu, ACL 2017): hypotheses that have the word get a beam of their own, so the word goes
where it costs least and the sentence is then finished around it.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from operator import attrgetter
from typing import Protocol

import numpy as np

from sabart_chat.core.request import Decoding
from sabart_chat.decoding.constraints import Constraints, Hypothesis

SAMPLING_CANDIDATES = 50
MIN_REQUIRING_BEAMS = 4  # narrower, a required word finds no place where it fits
TOKEN_REWARD = 0.6  # nats: with a required word, a token that costs more than this is padding

Option = tuple[float, int]
"""A log-probability and its token."""


class NextTokens(Protocol):
    """The model's view of what may follow each hypothesis of one search."""

    def ranked(self, hypothesis: int) -> Iterable[Option]:
        """The whole vocabulary, likeliest first, computed only as far as it is read."""

    def score(self, hypothesis: int, tokens: Sequence[int]) -> list[float]: ...


class Search:
    def __init__(self, decoding: Decoding, constraints: Constraints) -> None:
        self._decoding, self._constraints = decoding, constraints
        self._random = np.random.default_rng(decoding.seed) if decoding.strategy == "sample" else None
        self._beams = 1 if decoding.strategy in ("greedy", "sample") else decoding.beams
        if constraints.required:
            self._beams = max(self._beams, MIN_REQUIRING_BEAMS)
        self.width = self._beams * (2 if constraints.required else 1)
        """The most hypotheses that are ever live."""
        self.live = [Hypothesis()]
        """Empty when the search is over."""
        self.finished: list[Hypothesis] = []
        """Best first."""

    def advance(self, next_tokens: NextTokens) -> None:
        candidates = [
            candidate
            for place, hypothesis in enumerate(self.live)
            for candidate in self._extend(hypothesis, place, next_tokens)
        ]
        candidates.sort(key=attrgetter("log_prob"), reverse=True)
        complete, lacking = self._split(candidates)
        end, beams = self._constraints.end, self._beams
        self.live = [*islice((c for c in complete if c.tokens[-1] != end), beams)]

        if candidates and len(candidates[0].tokens) == self._decoding.max_tokens:
            standing = [c for c in complete if self._constraints.may_stand(c.tokens)]
            self._finish(standing[:beams] or ([] if self.finished else candidates[:1]))
            self.live = []
            return
        self._finish([c for c in complete[:beams] if c.tokens[-1] == end])
        if len(self.finished) == beams and not self._may_improve():
            self.live = []
        # A required word starts in the first half, which leaves room to finish the sentence around it.
        if lacking and (not complete or 2 * len(lacking[0].tokens) <= self._decoding.max_tokens):
            self.live += lacking[:beams]

    def _extend(self, hypothesis: Hypothesis, place: int, next_tokens: NextTokens) -> list[Hypothesis]:
        tokens, log_prob, _, owed = hypothesis
        room = self._decoding.max_tokens - len(tokens)
        allowed = self._constraints.allowed_after(tokens, last=room == 1)
        required = self._constraints.required
        if owed:  # a begun word is finished even if that quotes the conversation
            options, words = [], [owed]
        else:
            options = self._choose(next_tokens.ranked(place), allowed)
            chosen = [(token,) for _, token in options]
            spellings = required.spellings_after(tokens) if required and not required.occur_in(tokens) else []
            words = [
                word for word in spellings if len(word) <= room and allowed(word[0]) and word not in chosen
            ]
        gains = next_tokens.score(place, [word[0] for word in words]) if words else []
        steps = [*((gain, (token,)) for gain, token in options), *zip(gains, words, strict=True)]
        return [Hypothesis((*tokens, word[0]), log_prob + gain, place, word[1:]) for gain, word in steps]

    def _choose(self, ranked: Iterable[Option], allowed: Callable[[int], bool]) -> list[Option]:
        options = (option for option in ranked if allowed(option[1]))
        if self._random is None:
            return list(islice(options, self._beams + 1))  # one more, since one may be the end
        pool = list(islice(options, SAMPLING_CANDIDATES))
        chances = np.exp((np.array([gain for gain, _ in pool]) - pool[0][0]) / self._decoding.temperature)
        nucleus = np.cumsum(chances)
        nucleus = nucleus[: np.searchsorted(nucleus, self._decoding.top_p * nucleus[-1]) + 1]
        return [pool[np.searchsorted(nucleus, self._random.random() * nucleus[-1])]]

    def _split(self, candidates: list[Hypothesis]) -> tuple[list[Hypothesis], list[Hypothesis]]:
        """Those that have the required word, or have begun it, and the rest."""
        required = self._constraints.required
        if required is None:
            return candidates, []
        complete: list[Hypothesis] = []
        lacking: list[Hypothesis] = []
        for candidate in candidates:
            (complete if candidate.owed or required.occur_in(candidate.tokens) else lacking).append(candidate)
        return complete, lacking

    def _finish(self, ended: list[Hypothesis]) -> None:
        if ended:
            self.finished = sorted(self.finished + ended, key=self._merit, reverse=True)[: self._beams]

    def _may_improve(self) -> bool:
        return bool(self.live) and self._merit(self.live[0]) > self._merit(self.finished[-1])

    def _merit(self, hypothesis: Hypothesis) -> float:
        if self._constraints.required:  # under a mean, a run-on reply would win by diluting the word's cost
            return hypothesis.log_prob + TOKEN_REWARD * len(hypothesis.tokens)
        return hypothesis.log_prob / len(hypothesis.tokens)
