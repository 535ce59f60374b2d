"""Who takes part in a study: joining, taking a queue, and withdrawing."""

import hashlib
import re
import secrets
import sqlite3
from itertools import count

from msgspec.structs import replace

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.design import Plan
from sabart_chat.studies.names import checked, folded
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Annotator, Judge

PSEUDONYM = re.compile(r"rater-[0-9a-f]{8}")


class Roster:
    """Finds annotators by name, in any letter case, or by pseudonym."""

    def __init__(self, study: Study) -> None:
        self.annotators, self._study = study.annotators(), study.name
        self._known = {key: one for one in self.annotators for key in (folded(one.name), one.pseudonym)}

    @property
    def seated(self) -> list[Annotator]:
        return [annotator for annotator in self.annotators if annotator.seat is not None]

    def free_queues(self, plan: Plan) -> list[int]:
        holders = {annotator.seat: annotator for annotator in self.seated}
        empty = [queue for queue in range(plan.annotators) if queue not in holders]
        return empty + [
            queue for queue in range(plan.annotators) if queue in holders and holders[queue].excluded
        ]

    def find(self, name: str) -> Annotator | None:
        name = checked("annotator", name)
        return self._known.get(folded(name)) or self._known.get(_tombstone(name))

    def require(self, name: str) -> Annotator:
        if (annotator := self.find(name)) is None:
            raise SabartError(f"{self._study} has no annotator named {name!r}. `study show` lists them.")
        return annotator

    def enrol(self, connection: sqlite3.Connection, name: str, judge: Judge) -> Annotator:
        """The annotator of that name, who is added if new. A pseudonym stays one, so exports round-trip."""
        if known := self.find(name):
            return known
        name = checked("annotator", name)
        pseudonym = folded(name)
        while not PSEUDONYM.fullmatch(pseudonym) or pseudonym in self._known:
            pseudonym = f"rater-{secrets.token_hex(4)}"
        new = Annotator(pseudonym, name, judge, None, secrets.token_hex(16), False, False, False)
        connection.execute(
            "INSERT INTO annotators (pseudonym, name, judge, token) VALUES (?, ?, ?, ?)",
            (new.pseudonym, new.name, new.judge, new.token),
        )
        self._known[folded(name)] = self._known[pseudonym] = new
        return new


def queue_for(study: Study, name: str) -> int:
    """The queue that is theirs or would be. An excluded annotator's goes to whoever replaces them."""
    plan, roster = study.plan, Roster(study)
    if known := roster.find(name):
        if known.seat is not None:
            return known.seat
        if known.withdrawn or known.excluded:
            raise SabartError(f"{name} no longer takes part in {study.name}.")
    if free := roster.free_queues(plan):
        return free[0]
    names = ", ".join(annotator.name for annotator in roster.seated)
    raise SabartError(
        f"Every queue of {study.name} is taken, by {names}. To carry on, give your own name. "
        "To replace someone, use `study withdraw`."
    )


def seat(study: Study, name: str) -> Annotator:
    """The annotator of that name, who takes a free queue if they have none."""
    with study.database.transaction() as connection:
        queue = queue_for(study, name)
        annotator = Roster(study).enrol(connection, name, study.plan.judge)
        connection.execute("UPDATE annotators SET seat = NULL WHERE seat = ?", (queue,))
        connection.execute("UPDATE annotators SET seat = ? WHERE token = ?", (queue, annotator.token))
    return replace(annotator, seat=queue)


def seat_guests(study: Study) -> list[Annotator]:
    """Everyone with a queue, after giving each free one to a new guest-1, guest-2 and so on."""
    roster = Roster(study)
    unused = (name for number in count(1) if not roster.find(name := f"guest-{number}"))
    for _ in range(study.plan.annotators - len(roster.seated)):
        seat(study, next(unused))
    return Roster(study).seated


def withdraw(study: Study, name: str) -> int:
    """Erase an annotator's name, votes, reasons and live chats, and free their queue. Counts the votes."""
    with study.database.transaction() as connection:
        annotator = Roster(study).require(name)
        if annotator.withdrawn:
            return 0
        erased = connection.execute(
            "DELETE FROM votes WHERE annotator = (SELECT id FROM annotators WHERE token = ?)",
            (annotator.token,),
        ).rowcount
        connection.execute("DELETE FROM items WHERE kind = 'live' AND id NOT IN (SELECT item FROM votes)")
        connection.execute(
            "UPDATE annotators SET name = ?, seat = NULL, withdrawn = CURRENT_TIMESTAMP WHERE token = ?",
            (_tombstone(annotator.name), annotator.token),
        )
    study.database.scrub()
    return erased


def _tombstone(name: str) -> str:
    """Stands in for a withdrawn name, so that importing an old file cannot bring the votes back."""
    return hashlib.sha256(folded(name).encode()).hexdigest()
