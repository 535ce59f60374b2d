"""Draws prompts, with a seed, until each pair of systems has enough replies that differ."""

import math
import random
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.request import MAX_TURN_CHARACTERS
from sabart_chat.studies.design import Plan, StudySystem
from sabart_chat.studies.house_style import same_reply
from sabart_chat.studies.sampling.contestants import Contestant, Entry
from sabart_chat.studies.sampling.forecast import best_yield
from sabart_chat.studies.sampling.giveaways import giveaways
from sabart_chat.studies.sampling.prompts import Prompt, Prompts
from sabart_chat.studies.votes import Item

BATCH = 16


@dataclass
class PairSample:
    a: Contestant
    b: Contestant
    waiting: deque[int]
    """The prompts that it may still draw. Unless prompts are reused, all pairs share one queue."""
    drawn: list[tuple[int, Item]] = field(default_factory=list)
    """Each item with its prompt's number, the identical ones too."""
    tried: int = 0
    differing: int = 0

    @property
    def record(self) -> str:
        return f"{self.a.name} and {self.b.name} differ on {self.differing:,} of {self.tried:,} drawn"

    def until(self, differing: int) -> list[tuple[int, Item]]:
        """All that was drawn until that many items had differed."""
        places = [place for place, (_, item) in enumerate(self.drawn) if item.kind == "compared"]
        return self.drawn[: places[differing - 1] + 1]


class Sample:
    """Prompts that repeat, name a system or set off the guard are left out and counted."""

    def __init__(self, prompts: Prompts, pairs: Sequence[tuple[Contestant, Contestant]], plan: Plan) -> None:
        self.prompts, self.plan = prompts, plan
        self.left_out = Counter(prompts.left_out)
        self.systems: dict[str, StudySystem] = {}
        self._random = random.Random(plan.seed)
        self._entries: dict[tuple[str, int], Entry] = {}
        self._giveaway = giveaways(contestant.name for pair in pairs for contestant in pair)
        order = deque(self._order())
        self._usable = len(order)
        self.pairs = [PairSample(a, b, deque(order) if plan.reuse_prompts else order) for a, b in pairs]

    def draw(self, progress: Progress = silent, *, allow_fewer: bool = False) -> None:
        """Ends when the prompts run out. Unless `allow_fewer`, it gives up once it is plain that they will.

        The pair with the fewest items always draws next.
        """
        wanted = self.plan.items * len(self.pairs)
        while short := [pair for pair in self.pairs if pair.differing < self.plan.items and pair.waiting]:
            pair = min(short, key=lambda pair: pair.differing)
            # Past halfway it is better to finish, so that the researcher can take what there is.
            if not allow_fewer and 2 * len(pair.waiting) > self._usable:
                self._require_prompts(short)
            progress("Finding replies that differ", sum(pair.differing for pair in self.pairs), wanted)
            fair_share = len(pair.waiting) // (4 * len(short)) + 1
            size = min(BATCH, fair_share, self.plan.items - pair.differing)
            numbers = [pair.waiting.popleft() for _ in range(size)]
            for entries in zip(numbers, self._ask(pair.a, numbers), self._ask(pair.b, numbers), strict=True):
                self._add(pair, *entries)
        progress("Finding replies that differ", wanted, wanted)

    @property
    def shortest(self) -> PairSample:
        return min(self.pairs, key=lambda pair: pair.differing)

    @property
    def shortfall(self) -> str | None:
        """If the prompts ran out, a sentence that says so."""
        pair = self.shortest
        if pair.differing == self.plan.items:
            return None
        return f"The {self._usable:,} prompts ran out: {pair.record}, and {self.plan.items:,} are wanted."

    def remedies(self, fewer: str | None) -> str:
        """What to do about too few prompts. `fewer` is what --allow-fewer would take, if it would help."""
        ways = ["Give more prompts"]
        if len(self.pairs) > 1 and not self.plan.reuse_prompts:
            ways.append("add --reuse-prompts")
        if fewer:
            ways.append(f"add --allow-fewer to take {fewer}")
        return f"{', or '.join(ways)}."

    def _require_prompts(self, short: Sequence[PairSample]) -> None:
        pooled = 1 if self.plan.reuse_prompts else len(short)
        needs = [(self.plan.items - p.differing) / best_yield(p.differing, p.tried, pooled) for p in short]
        if self.plan.reuse_prompts:
            lacking = max(need - len(pair.waiting) for need, pair in zip(needs, short, strict=True))
        else:
            lacking = sum(needs) - len(short[0].waiting)
        if lacking > 0:
            each = f" for each of {len(self.pairs)} pairs" * (len(self.pairs) > 1)
            worst = min(short, key=lambda pair: best_yield(pair.differing, pair.tried))
            so_far = f" ({worst.record} so far)" * (worst.differing < worst.tried)
            raise SabartError(
                f"--items {self.plan.items}{each} needs at least {self._usable + math.ceil(lacking):,} "
                f"prompts{so_far}, and there are {self._usable:,}. {self.remedies('what there is')}"
            )

    def _order(self) -> list[int]:
        """A random order in which every conversation gives one prompt before any gives a second."""
        usable: dict[tuple[str, ...], int] = {}
        for number, prompt in enumerate(self.prompts.all):
            if max(map(len, prompt.turns)) > MAX_TURN_CHARACTERS:
                self.left_out["overlong prompts"] += 1
            elif usable.setdefault(prompt.turns, number) != number:
                self.left_out["repeated prompts"] += 1
        given: Counter[str] = Counter()
        rounds = {}
        for number in self._random.sample(list(usable.values()), len(usable)):
            conversation = self.prompts.all[number].study_conversation
            rounds[number] = given[conversation]
            given[conversation] += 1
        return sorted(rounds, key=rounds.__getitem__)

    def _ask(self, contestant: Contestant, numbers: list[int]) -> list[Entry]:
        if new := [number for number in numbers if (contestant.name, number) not in self._entries]:
            for number, entry in zip(new, contestant.answer(self.prompts, new), strict=True):
                self._entries[contestant.name, number] = entry
        return [self._entries[contestant.name, number] for number in numbers]

    def _add(self, pair: PairSample, number: int, a: Entry, b: Entry) -> None:
        prompt = self.prompts.all[number]
        turns = _as_read(prompt, a, b)
        pair.tried += 1
        if a.guarded or b.guarded:
            self.left_out["prompts on which the guard stepped in"] += 1
        elif any(map(self._giveaway.search, (*turns, a.text, b.text))):
            self.left_out["items that name a system"] += 1
        elif max(len(a.text), len(b.text)) > MAX_TURN_CHARACTERS:
            self.left_out["overlong replies"] += 1
        else:
            differ = not same_reply(a.text, b.text)
            key = f"{self._random.getrandbits(48):012x}"
            texts = (pair.a.name, pair.b.name, a.text, b.text)
            item = Item(
                f"i{key}", turns, *texts, prompt.study_conversation, "compared" if differ else "identical"
            )
            pair.drawn.append((number, item))
            pair.differing += differ
            self.systems.update({a.system.name: a.system, b.system.name: b.system})


def _as_read(prompt: Prompt, *entries: Entry) -> tuple[str, ...]:
    """As much of the conversation as either system is known to have read."""
    readings = [entry.reading for entry in entries if entry.reading]
    if not readings:
        return prompt.turns
    *earlier, post = prompt.turns[-max(reading.turns for reading in readings) :]
    start = min(reading.post_start for reading in readings)
    return (*earlier, f"…{post.strip()[start:]}" if start else post)
