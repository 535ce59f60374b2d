"""Votes cast in a blind chat. They are stored as live items, which reports keep apart."""

import secrets
from collections.abc import Mapping, Sequence

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.studies.design import StudySystem
from sabart_chat.studies.merge import merge
from sabart_chat.studies.roster import Roster
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Choice, Item, Side, Vote, as_seen


def record_live(
    study: Study,
    annotator: str,
    conversation: str,
    turns: Sequence[str],
    shown: tuple[Reply, Reply],
    choices: Mapping[str, Choice],
    seconds: float | None = None,
) -> None:
    """Store one round, durably. `shown` and `choices` (by criterion) are in the screen's order."""
    a, b = sorted(shown, key=lambda reply: reply.system)
    first: Side = "a" if a is shown[0] else "b"
    key = f"live-{secrets.token_hex(6)}"
    item = Item(key, tuple(turns), a.system, b.system, a.text, b.text, conversation, "live")
    each = seconds and seconds / len(choices)
    votes = [
        Vote(key, annotator, criterion, as_seen(choice, first), first, each)
        for criterion, choice in choices.items()
    ]
    if (known := Roster(study).find(annotator)) and known.withdrawn:
        raise SabartError(f"{annotator} has withdrawn from {study.name}, so the vote was not kept.")
    merge(study, [item], votes, systems=[StudySystem.behind(reply) for reply in (a, b)])
