"""Checks and gathers the votes of one file, before any of them touches the study."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.studies.design import Design
from sabart_chat.studies.exchange.keys import Keys
from sabart_chat.studies.names import BadValue, checked, folded
from sabart_chat.studies.votes import SWAPPED, Choice, Item, Kind, Side, Vote, read_choice

MAX_VOTES = 5_000_000
REPORT_EVERY = 100_000


class Intake:
    def __init__(self, design: Design, stored: Sequence[Item], progress: Progress = silent) -> None:
        self.stored, self.keys = stored, Keys(stored)
        self.votes: list[Vote] = []
        self.models: set[str] = set()
        self._systems = _Names("system", (system.name for system in design.systems))
        self._criteria = _Names("criterion", (criterion.name for criterion in design.criteria))
        self._annotators = _Names("annotator", ())
        self._progress = progress

    def item(
        self,
        label: str,
        prompt: str,
        systems: tuple[str, str],
        replies: tuple[str, str],
        conversation: str = "",
        live: bool = False,
    ) -> tuple[str, bool]:
        """The place that `vote` takes for this item."""
        a, b = self._systems[systems[0]], self._systems[systems[1]]
        if a == b:
            raise BadValue(f"both systems are {a!r}")
        kind: Kind = "live" if live else "compared"
        return self.keys.place(
            Item(checked("item", label), (prompt,), a, b, *replies, conversation.strip(), kind)
        )

    def vote(
        self,
        place: tuple[str, bool],
        annotator: str,
        criterion: str,
        choice: str,
        first: str = "",
        seconds: float | None = None,
        reason: str = "",
        model: bool = False,
    ) -> None:
        key, swapped = place
        if seconds is not None and not 0 <= seconds < math.inf:
            raise BadValue(f"{seconds} is not a number of seconds")
        annotator = self._annotators[annotator]
        chosen, side = _choice(choice, swapped), _side(first, swapped)
        self.votes.append(Vote(key, annotator, self._criteria[criterion], chosen, side, seconds, reason))
        if model:
            self.models.add(annotator)
        if len(self.votes) > MAX_VOTES:
            raise SabartError(f"One file can hold at most {MAX_VOTES:,} votes.")
        if len(self.votes) % REPORT_EVERY == 0:
            self._progress("Reading votes", len(self.votes), None)


class _Names(dict[str, str]):
    """Each spelling's name. Those that differ in letter case, width or spacing mean the first one met."""

    def __init__(self, what: str, known: Iterable[str]) -> None:
        super().__init__((name, name) for name in known)
        self._what = what
        self._by_fold = {folded(name): name for name in self}

    def __missing__(self, spelling: str) -> str:
        name = checked(self._what, spelling)
        self[spelling] = self._by_fold.setdefault(folded(name), name)
        return self[spelling]


@cache
def _choice(text: str, swapped: bool) -> Choice:
    return SWAPPED[read_choice(text)] if swapped else read_choice(text)


@cache
def _side(text: str, swapped: bool) -> Side | None:
    side = text.strip().lower()
    if side not in ("a", "b", ""):
        raise BadValue(f"the reply shown first is {text[:40]!r}, and must be a, b or blank")
    return None if not side else "a" if (side == "a") != swapped else "b"
