"""The search for a reply that must name a concept.

A model that has been shown the concept will put it anywhere ("That is a great verb"), and one that has
not will never get to it. So two decoders read each draft. The guide, which sees the concept, proposes
lead-ins: the words up to it. The judge, which does not, tries the concept after every one of them,
picks its form, and finishes the sentence.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from threading import Event

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.core.errors import Stopped
from sabart_chat.core.request import Decoding
from sabart_chat.decoding.backend import Decoder
from sabart_chat.decoding.constraints import Constraints
from sabart_chat.decoding.search import Option
from sabart_chat.decoding.spellings import Spellings, TokenIds

MIN_LEAD_INS = 10  # live at once
NAMING_DRAFTS = 4  # live beside them; they also take the places that lead-ins leave
MAX_LEAD_IN = 14  # tokens
CANDIDATES = 12  # next tokens that are looked at
DRAFTS_PER_LEAD_IN = 2
GUIDE_SHARE = 0.7  # of a lead-in's promise; the judge's share keeps it sensible

# A fit is the judge's log-probability, in nats, with these weights and rewards. Under a mean instead, a
# run-on reply would win by diluting the concept's cost.
CONCEPT_WEIGHT = 1.5  # of the concept's tokens and the next one
LEAD_IN_REWARD = 0.9  # for each token before the concept
ENDING_REWARD = 0.7  # for each other token
OPENING_COST = 3.0  # a concept that opens its sentence is most often tacked on
LUCK = 2.0  # times the temperature; with less, retrying mostly gives the same reply
HOPELESS = 1.0  # this far behind the best finished reply


class Draft(Struct, frozen=True, gc=False):
    tokens: TokenIds = ()
    parent: int = 0
    """Its place among the drafts of the step before."""
    fit: float = 0.0
    promise: float = 0.0
    """What a lead-in is ranked by: its log-probability under both decoders."""
    start: int | None = None
    """Where the concept starts, once it has."""
    stop: int | None = None
    """Where it stops, once it is whole."""

    def then(self, token: int, gain: float, place: int) -> "Draft":
        reward = LEAD_IN_REWARD if self.start is None else ENDING_REWARD
        return replace(self, tokens=(*self.tokens, token), parent=place, fit=self.fit + gain + reward)


class ForcedSearch:
    """Lead-ins come first among the drafts, so each has the same place in both decoders."""

    def __init__(
        self, decoding: Decoding, constraints: Constraints, concept: Spellings, guide: Decoder, judge: Decoder
    ) -> None:
        self._decoding, self._constraints, self._concept = decoding, constraints, concept
        self._guide, self._judge = guide, judge
        self._width = max(MIN_LEAD_INS, 2 * decoding.beams)
        self._longest = min(MAX_LEAD_IN, decoding.max_tokens // 2)  # leaves room to finish the sentence
        self._random = np.random.default_rng(decoding.seed)
        self._best: Draft | None = None

    def run(self, width_multiple: int, stop: Event | None = None) -> TokenIds | None:
        """None if the concept cannot be written within the limits."""
        lead_ins: list[Draft] = [Draft()]
        naming: list[Draft] = []
        while not (stop and stop.is_set()):
            judged = _likeliest(self._judge)
            drafts = [
                longer
                for place, draft in enumerate([*lead_ins, *naming])
                for longer in self._name(draft, place, judged[place])
            ]
            drafts = self._unfinished(sorted(drafts, key=attrgetter("fit"), reverse=True))
            lead_ins = self._lead_on(lead_ins)
            naming = _shortlist(drafts, self._width + NAMING_DRAFTS - len(lead_ins))
            if not lead_ins and not naming:
                return self._best.tokens if self._best else None
            for decoder, live in ((self._guide, lead_ins), (self._judge, [*lead_ins, *naming])):
                if row := live + live[:1] * (-len(live) % width_multiple):
                    parents, tokens = [draft.parent for draft in row], [draft.tokens[-1] for draft in row]
                    decoder.advance([0], np.array([parents]), np.array([tokens]))
        raise Stopped

    def _lead_on(self, lead_ins: Sequence[Draft]) -> list[Draft]:
        if not lead_ins or len(lead_ins[0].tokens) == self._longest:
            return []
        guided, longer = _likeliest(self._guide), []
        for place, draft in enumerate(lead_ins):
            options = [o for o in self._free(guided[place], draft) if o[1] != self._constraints.end]
            judged = self._scored(place, [token for _, token in options])
            for (hope, token), (gain, _) in zip(options, judged, strict=True):
                promise = draft.promise + GUIDE_SHARE * hope + (1 - GUIDE_SHARE) * gain
                longer.append(replace(draft.then(token, gain, place), promise=promise))
        ranked = sorted(filter(self._may_win, longer), key=lambda d: d.promise + self._luck(), reverse=True)
        # Two that end alike offer the concept the same place, so only the better is kept.
        return _varied(ranked, lambda draft: draft.tokens[-2:], 1)[: self._width]

    def _name(self, draft: Draft, place: int, likeliest: Iterable[Option]) -> Iterator[Draft]:
        """Begin the concept, go on with it, or go on with its sentence."""
        so_far, count = draft.tokens, len(draft.tokens)
        if draft.stop is not None:
            weight = CONCEPT_WEIGHT if count == draft.stop else 1.0
            for gain, token in self._endings(draft, place, likeliest):
                yield draft.then(token, weight * gain, place)
            return
        start = count if draft.start is None else draft.start
        room = self._decoding.max_tokens - start
        if draft.start is None:
            opens = not so_far or self._constraints.ends_sentence(so_far)
            draft = replace(draft, fit=draft.fit + self._luck() - OPENING_COST * opens, start=start)
            allowed = self._constraints.allowed_after(so_far, last=False)
            tokens = [token for token in self._concept.first_tokens(so_far) if allowed(token)]
        else:  # a begun concept is finished even if that quotes the conversation
            onward = self._concept.next_tokens(so_far[start:], room)
            tokens = [token for token in onward if not self._constraints.breaks_ban((*so_far, token))]
        for gain, token in self._scored(place, tokens):
            longer = draft.then(token, CONCEPT_WEIGHT * gain, place)
            if self._concept.is_whole(longer.tokens[start:]):
                yield replace(longer, stop=count + 1)
            if self._concept.next_tokens(longer.tokens[start:], room):
                yield longer

    def _endings(self, draft: Draft, place: int, likeliest: Iterable[Option]) -> Iterable[Option]:
        so_far, end = draft.tokens, self._constraints.end
        if self._constraints.ends_sentence(so_far) and self._constraints.allowed_after(so_far, False)(end):
            return self._scored(place, [end])
        options = self._free(likeliest, draft)
        if len(so_far) == draft.stop:
            options = (option for option in options if not self._concept.spoilt_by(option[1]))
        return islice(options, DRAFTS_PER_LEAD_IN + 1)  # one more, since one may be the end

    def _unfinished(self, ranked: Sequence[Draft]) -> list[Draft]:
        """Notes the best finished reply, and returns the drafts that may yet beat it."""
        end = self._constraints.end
        ended = next((draft for draft in ranked if draft.tokens[-1] == end), None)
        if ended and self._may_win(ended):
            self._best = ended
        if ranked and len(ranked[0].tokens) == self._decoding.max_tokens:
            cut_short = (d for d in ranked if d.stop is not None and not self._constraints.was_said(d.tokens))
            self._best = self._best or next(cut_short, None)
            return []
        return [draft for draft in ranked if draft.tokens[-1] != end and self._may_win(draft, HOPELESS)]

    def _may_win(self, draft: Draft, slack: float = 0.0) -> bool:
        return self._best is None or draft.fit + slack > self._best.fit

    def _free(self, options: Iterable[Option], draft: Draft) -> Iterator[Option]:
        """What the model may say by itself: not the concept, which would then stand twice."""
        allowed = self._constraints.allowed_after(draft.tokens, last=False)
        return (o for o in options if allowed(o[1]) and not self._concept.echoed_by((*draft.tokens, o[1])))

    def _scored(self, place: int, tokens: list[int]) -> list[Option]:
        return list(zip(self._judge.score(0, place, tokens).tolist(), tokens, strict=True))

    def _luck(self) -> float:
        """Zero, but for sampling: with Gumbel noise on the scores, taking the best is drawing one."""
        sampling = self._decoding.strategy == "sample"
        return LUCK * self._decoding.temperature * self._random.gumbel() if sampling else 0.0


def _likeliest(decoder: Decoder) -> list[list[Option]]:
    gains, tokens = (rows[0].tolist() for rows in decoder.likeliest(CANDIDATES))
    return [list(zip(*row, strict=True)) for row in zip(gains, tokens, strict=True)]


def _shortlist(ranked: Sequence[Draft], room: int) -> list[Draft]:
    """A half-written concept has yet to pay for its rest, so it must not crowd out the whole ones."""
    kept = _varied(ranked, lambda d: (d.tokens[: d.start], d.stop is None), DRAFTS_PER_LEAD_IN)
    begun, whole = [d for d in kept if d.stop is None], [d for d in kept if d.stop is not None]
    return [*begun[: max(room // 2, room - len(whole))], *whole][:room]


def _varied(ranked: Iterable[Draft], kind: Callable[[Draft], Hashable], most: int) -> list[Draft]:
    kept, counts = [], Counter[Hashable]()
    for draft in ranked:
        counts[key := kind(draft)] += 1
        if counts[key] <= most:
            kept.append(draft)
    return kept
