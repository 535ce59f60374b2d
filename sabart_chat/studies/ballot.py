"""One annotator's queue. It is all that any voting interface gets, and it names no system.

Here "a" and "b" mean the replies as labelled on the screen, and an item is its place in the queue.
"""

from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.text import printable
from sabart_chat.studies.design import Criterion
from sabart_chat.studies.house_style import matched, tidy
from sabart_chat.studies.store import Study, from_json
from sabart_chat.studies.votes import CHOICES, Annotator, Choice, Item, Side, Vote, as_seen

MAX_REASON_CHARACTERS = 2_000
MAX_ITEM_SECONDS = 300  # any longer was a break


class Card(Struct, frozen=True):
    item: int
    """Counts from 1."""
    turns: tuple[str, ...]
    reply_a: str
    reply_b: str


class Answer(Struct, frozen=True, forbid_unknown_fields=True):
    """What an annotator has said about one card so far."""

    item: int
    choices: dict[str, Choice] = {}
    """By the criterion's name."""
    reason: Annotated[str, Meta(max_length=MAX_REASON_CHARACTERS)] = ""
    seconds: Annotated[float, Meta(ge=0)] | None = None


class Rules(Struct, frozen=True):
    instructions: str
    consent: str
    criteria: tuple[Criterion, ...]
    choices: tuple[Choice, ...]
    reason_required: bool

    @classmethod
    def of(cls, study: Study) -> "Rules":
        design, plan = study.design, study.plan
        choices = CHOICES[:2] if plan.forced_choice else CHOICES
        return cls(design.instructions, design.consent, design.criteria, choices, plan.reason_required)

    def complete(self, answer: Answer) -> bool:
        return len(answer.choices) == len(self.criteria) and not self.lacks_only_reason(answer)

    def lacks_only_reason(self, answer: Answer) -> bool:
        return self.reason_required and not answer.reason and len(answer.choices) == len(self.criteria)


class Ballot:
    def __init__(self, study: Study, annotator: Annotator) -> None:
        self.annotator = annotator
        self.rules = Rules.of(study)
        self._database = study.database

    @classmethod
    def for_token(cls, study: Study, token: str) -> "Ballot | None":
        holder = next(
            (one for one in study.annotators() if one.token == token and one.seat is not None), None
        )
        return cls(study, holder) if holder else None

    @cached_property
    def size(self) -> int:
        sql = "SELECT max(position) FROM assignments WHERE seat = ?"
        return self._database.query(sql, (self.annotator.seat,))[0][0] or 0

    def card(self, position: int) -> Card:
        item, first = self._assigned(position)
        replies = (item.reply_a, item.reply_b) if first == "a" else (item.reply_b, item.reply_a)
        return Card(position, tuple(map(tidy, item.turns)), *matched(*replies))

    def cards(self) -> list[Card]:
        return [self.card(position) for position in range(1, self.size + 1)]

    def answers(self) -> dict[int, Answer]:
        """By position, for the cards that have any vote."""
        rows = self._database.query(
            """SELECT position, assignments.first, criterion, choice, reason, seconds FROM annotators
            JOIN assignments USING (seat)
            JOIN votes ON votes.item = assignments.item AND annotator = annotators.id WHERE token = ?""",
            (self.annotator.token,),
        )
        answers: dict[int, Answer] = {}
        for position, first, criterion, choice, reason, seconds in rows:
            earlier = answers.get(position, Answer(position))
            choices = {**earlier.choices, criterion: as_seen(choice, first)}
            answers[position] = Answer(position, choices, reason, (earlier.seconds or 0) + (seconds or 0))
        return answers

    def consent(self) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE annotators SET consented = coalesce(consented, CURRENT_TIMESTAMP) WHERE token = ?",
                (self.annotator.token,),
            )

    def record(self, answer: Answer) -> None:
        """Store an answer in place of the annotator's earlier one. It is on disk when this returns."""
        votes = self.votes(answer)
        with self._database.transaction() as connection:
            voter = connection.execute(
                "SELECT id, consented FROM annotators WHERE token = ? AND seat IS NOT NULL",
                (self.annotator.token,),
            ).fetchone()
            if voter is None:
                raise SabartError("Your part in this study has ended, so the answer was not saved.")
            if not voter["consented"]:
                raise SabartError("Please agree to take part first.")
            connection.executemany(
                "REPLACE INTO votes VALUES ((SELECT id FROM items WHERE key = ?), ?, ?, ?, ?, ?, ?)",
                [(v.item, voter["id"], v.criterion, v.choice, v.first, v.seconds, v.reason) for v in votes],
            )

    def votes(self, answer: Answer) -> list[Vote]:
        """An answer in the study's terms, once it is known to keep the rules."""
        item, first = self._assigned(answer.item)
        asked = [criterion.name for criterion in self.rules.criteria]
        for criterion, choice in answer.choices.items():
            if criterion not in asked:
                raise SabartError(f"Item {answer.item}: {criterion!r} is not one of {', '.join(asked)}.")
            if choice not in self.rules.choices:
                raise SabartError(f"Item {answer.item}: this study takes only a or b, not {choice}.")
        each = min(answer.seconds, MAX_ITEM_SECONDS) / max(len(answer.choices), 1) if answer.seconds else None
        reason = printable(answer.reason).strip()
        return [
            Vote(item.key, self.annotator.pseudonym, criterion, as_seen(choice, first), first, each, reason)
            for criterion, choice in answer.choices.items()
        ]

    def _assigned(self, position: int) -> tuple[Item, Side]:
        if not 1 <= position <= self.size:
            raise SabartError(f"There is no item {position}: they run from 1 to {self.size}.")
        ((json, first),) = self._database.query(
            "SELECT json, first FROM assignments JOIN items ON id = item WHERE seat = ? AND position = ?",
            (self.annotator.seat, position),
        )
        return from_json(json, Item), first
