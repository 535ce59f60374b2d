"""The two searches for a reply that must name a concept.

A model that has been shown the concept will put it anywhere ("That is a great verb"), and one that has
not will never get to it. So the first only proposes lead-ins, the words up to the concept. The second
judges how well the concept fits after each, picks its form, and finishes the sentence.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from sabart_chat.core.request import Decoding
from sabart_chat.decoding.constraints import Constraints
from sabart_chat.decoding.search import Hypothesis, NextTokens, Option
from sabart_chat.decoding.spellings import Spellings, TokenIds

MIN_BEAMS = 4
MAX_LEAD_IN = 11  # tokens
DRAFTS_PER_LEAD_IN = 2

# A fit is a log-probability, in nats, with these weights and rewards. Under a mean instead, a run-on
# reply would win by diluting the concept's cost.
PROPOSAL_WEIGHT = 1.5  # of the concept's first token, in choosing lead-ins
CONCEPT_WEIGHT = 3.0  # of the concept's tokens and the next one, in choosing the reply
LEAD_IN_REWARD = 0.9  # for each token before the concept
ENDING_REWARD = 0.5  # for each other token
OPENING_COST = 4.0  # a concept that opens its sentence is most often tacked on
LUCK = 2.0  # times the temperature; with less, retrying mostly gives the same reply
HOPELESS = 1.0  # this far behind the best finished reply


class LeadInSearch:
    """Beam search that stops short of the concept, and notes how likely it is to come next."""

    def __init__(self, decoding: Decoding, constraints: Constraints, concept: Spellings) -> None:
        self._constraints, self._concept = constraints, concept
        self._longest = min(MAX_LEAD_IN, decoding.max_tokens // 2)  # leaves room to finish the sentence
        self._luck = _luck(decoding)
        self._noted: list[tuple[float, Hypothesis]] = []
        self.width = max(decoding.beams, MIN_BEAMS)
        self.live = [Hypothesis()]

    def advance(self, next_tokens: NextTokens) -> None:
        candidates = []
        for place, hypothesis in enumerate(self.live):
            tokens, log_prob = hypothesis.tokens, hypothesis.log_prob
            gain = max(next_tokens.score(place, self._concept.first_tokens(tokens)))
            self._noted.append((log_prob + PROPOSAL_WEIGHT * gain + LEAD_IN_REWARD * len(tokens), hypothesis))
            if len(tokens) < self._longest:
                options = _free_options(next_tokens.ranked(place), tokens, self._constraints, self._concept)
                going_on = islice((o for o in options if o[1] != self._constraints.end), self.width)
                candidates += [
                    Hypothesis((*tokens, token), log_prob + gain, place) for gain, token in going_on
                ]
        self.live = self._distinct(sorted(candidates, key=lambda c: c.log_prob + self._luck(), reverse=True))

    def best(self) -> list[TokenIds]:
        noted = sorted(self._noted, key=lambda pair: pair[0], reverse=True)
        return [hypothesis.tokens for hypothesis in self._distinct(hypothesis for _, hypothesis in noted)]

    def _distinct(self, ranked: Iterable[Hypothesis]) -> list[Hypothesis]:
        """Two that end alike offer the concept the same place, so only the better is kept."""
        by_ending: dict[TokenIds, Hypothesis] = {}
        for hypothesis in ranked:
            by_ending.setdefault(hypothesis.tokens[-2:], hypothesis)
        return list(by_ending.values())[: self.width]


class Draft(Hypothesis, frozen=True):
    fit: float = 0.0
    start: int | None = None
    """Where the concept starts, once it has."""
    stop: int | None = None
    """Where it stops, once it is whole."""

    def then(self, token: int, gain: float, place: int, weight: float = 1.0) -> "Draft":
        fit = self.fit + weight * gain + (LEAD_IN_REWARD if self.start is None else ENDING_REWARD)
        return replace(
            self, tokens=(*self.tokens, token), log_prob=self.log_prob + gain, parent=place, fit=fit
        )


class FittingSearch:
    """Follows each lead-in, writes the concept after it, and ends the reply with that sentence."""

    def __init__(
        self, decoding: Decoding, constraints: Constraints, concept: Spellings, lead_ins: Collection[TokenIds]
    ) -> None:
        self._decoding, self._constraints, self._concept = decoding, constraints, concept
        luck = _luck(decoding)
        self._lead_ins = {ids: CONCEPT_WEIGHT * luck() for ids in sorted({(), *lead_ins})}
        self._drafts = [Draft()]
        self.width = max(len(lead_ins), 3 * max(decoding.beams, MIN_BEAMS))
        self.best: Draft | None = None
        """None if the concept cannot be written within the limits."""

    @property
    def live(self) -> list[Hypothesis]:
        return [*self._drafts]

    def advance(self, next_tokens: NextTokens) -> None:
        drafts = [new for place in range(len(self._drafts)) for new in self._extend(place, next_tokens)]
        drafts.sort(key=attrgetter("fit"), reverse=True)
        whole = [draft for draft in drafts if draft.stop is not None]
        ended = next((draft for draft in whole if draft.tokens[-1] == self._constraints.end), None)
        if ended and not (self.best and self.best.fit >= ended.fit):
            self.best = ended
        if drafts and len(drafts[0].tokens) == self._decoding.max_tokens:
            self.best = self.best or next(
                (d for d in whole if not self._constraints.was_said(d.tokens)), None
            )
            self._drafts = []
            return
        drafts = [d for d in drafts if d.tokens[-1] != self._constraints.end and not self._hopeless(d)]
        # A half-written concept has yet to pay for its rest, so it must not crowd out the whole ones.
        leading = [draft for draft in drafts if draft.start is None]
        begun = _varied(draft for draft in drafts if draft.start is not None and draft.stop is None)
        whole = _varied(draft for draft in drafts if draft.stop is not None)
        room = self.width - len(leading)
        self._drafts = [*leading, *begun[: max(room - room // 2, room - len(whole))], *whole][: self.width]

    def _hopeless(self, draft: Draft) -> bool:
        return self.best is not None and draft.fit < self.best.fit - HOPELESS

    def _extend(self, place: int, next_tokens: NextTokens) -> Iterator[Draft]:
        def scored(tokens: list[int]) -> Iterable[Option]:
            return zip(next_tokens.score(place, tokens), tokens, strict=True) if tokens else ()

        draft = self._drafts[place]
        so_far, count = draft.tokens, len(draft.tokens)
        if draft.stop is not None:
            weight = CONCEPT_WEIGHT if count == draft.stop else 1.0
            for gain, token in self._endings(draft, place, next_tokens):
                yield draft.then(token, gain, place, weight)
        elif draft.start is not None:  # a begun concept is finished even if that quotes the conversation
            tokens = self._concept.next_tokens(so_far[draft.start :])
            tokens = [token for token in tokens if not self._constraints.breaks_ban((*so_far, token))]
            yield from self._spell(draft, place, scored(tokens))
        else:
            onward = {ids[count] for ids in self._lead_ins if len(ids) > count and ids[:count] == so_far}
            yield from (draft.then(token, gain, place) for gain, token in scored(sorted(onward)))
            if so_far in self._lead_ins:
                opens = not so_far or self._constraints.ends_sentence(so_far)
                fit = draft.fit + self._lead_ins[so_far] - OPENING_COST * opens
                allowed = self._constraints.allowed_after(so_far, last=False)
                tokens = [token for token in self._concept.first_tokens(so_far) if allowed(token)]
                yield from self._spell(replace(draft, fit=fit, start=count), place, scored(tokens))

    def _spell(self, draft: Draft, place: int, options: Iterable[Option]) -> Iterator[Draft]:
        for gain, token in options:
            longer = draft.then(token, gain, place, CONCEPT_WEIGHT)
            begun = longer.tokens[longer.start :]
            if self._concept.is_whole(begun):
                yield replace(longer, stop=len(longer.tokens))
            if self._concept.next_tokens(begun):
                yield longer

    def _endings(self, draft: Draft, place: int, next_tokens: NextTokens) -> Iterable[Option]:
        so_far, end = draft.tokens, self._constraints.end
        if self._constraints.ends_sentence(so_far) and self._constraints.allowed_after(so_far, False)(end):
            return [(next_tokens.score(place, [end])[0], end)]
        options = _free_options(next_tokens.ranked(place), so_far, self._constraints, self._concept)
        if len(so_far) == draft.stop:
            options = (option for option in options if not self._concept.spoilt_by(option[1]))
        return islice(options, DRAFTS_PER_LEAD_IN + 1)  # one more, since one may be the end


def _free_options(
    ranked: Iterable[Option], so_far: TokenIds, constraints: Constraints, concept: Spellings
) -> Iterator[Option]:
    """What the model may say by itself: not the concept, which would then stand twice."""
    allowed = constraints.allowed_after(so_far, last=False)
    return (
        (gain, token) for gain, token in ranked if allowed(token) and not concept.echoed_by((*so_far, token))
    )


def _varied(ranked: Iterable[Draft]) -> list[Draft]:
    kept, counts = [], Counter[TokenIds]()
    for draft in ranked:
        counts[lead_in := draft.tokens[: draft.start]] += 1
        if counts[lead_in] <= DRAFTS_PER_LEAD_IN:
            kept.append(draft)
    return kept


def _luck(decoding: Decoding) -> Callable[[], float]:
    """Zero, but for sampling: with Gumbel noise on the scores, taking the best is drawing one."""
    random = np.random.default_rng(decoding.seed)
    return lambda: LUCK * decoding.temperature * random.gumbel() if decoding.strategy == "sample" else 0.0
