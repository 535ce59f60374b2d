"""An annotator's way through their queue: where they are, and what comes next."""

import time

from msgspec.structs import replace

from sabart_chat.studies.ballot import Answer, Ballot
from sabart_chat.studies.votes import Choice


class Sitting:
    """It starts after the last answer. `position` is None at the end of the queue."""

    def __init__(self, ballot: Ballot) -> None:
        self.ballot = ballot
        self._answers = ballot.answers()
        self.go(self.next_open(max(self._answers, default=1) - 1) or self.next_open(0))

    @property
    def answer(self) -> Answer:
        assert self.position is not None
        return self._answers.get(self.position, Answer(self.position))

    @property
    def done(self) -> int:
        return sum(map(self.ballot.rules.complete, self._answers.values()))

    def go(self, position: int | None) -> None:
        self.position = position if position is not None and position <= self.ballot.size else None
        self._since = time.monotonic()

    def next_open(self, after: int) -> int | None:
        for position in range(after + 1, self.ballot.size + 1):
            if position not in self._answers or not self.ballot.rules.complete(self._answers[position]):
                return position
        return None

    def choose(self, criterion: str, choice: Choice) -> None:
        self._save(replace(self.answer, choices={**self.answer.choices, criterion: choice}))

    def explain(self, reason: str) -> None:
        """A reason is stored with the votes, so one that comes before any waits for the first."""
        self._save(replace(self.answer, reason=reason.strip()))

    def _save(self, answer: Answer) -> None:
        now = time.monotonic()
        answer = replace(answer, seconds=(answer.seconds or 0) + now - self._since)
        self.ballot.record(answer)
        self._answers[answer.item], self._since = answer, now
