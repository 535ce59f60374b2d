"""Chat, vote, then see who wrote what."""

import random
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import work
from textual.binding import Binding, BindingType

from sabart_chat.core.reply import Reply
from sabart_chat.history.comparison import draw_pair
from sabart_chat.studies.design import PAPER_CRITERIA, Criterion
from sabart_chat.studies.house_style import matched, same_reply
from sabart_chat.studies.live import record_live
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Choice
from sabart_chat.tui.background import reporting_errors
from sabart_chat.tui.compare.base import SideBySide
from sabart_chat.tui.saving import save
from sabart_chat.tui.vote.questions import Questions

SIDES = ("A", "B")


class BlindScreen(SideBySide):
    """Votes go to `study` under `annotator`, unless the conversation is not logged."""

    SUBJECT = "Blind comparison"
    DEFAULT_CSS = "BlindScreen.voting Columns { max-height: 12; }"  # keeps the questions near the replies
    HELP = """
    Each message gets two replies, from systems and on sides drawn at random. Answer each question, press \
enter, and then see who wrote what. The conversation goes on from the winner of the first question, or from \
the reply that you then choose.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "vote", "vote", tooltip="Cast the vote and see who wrote what", priority=True),
        Binding("escape", "stop", "stop", tooltip="Stop the replies"),
        Binding("escape", "skip", "skip", tooltip="Stop, or reveal without voting", priority=True),
    ]

    def __init__(self, *arguments: Any, study: str, annotator: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._study, self._annotator = study, annotator
        self._criteria = _criteria(study)
        self._questions = Questions(self._criteria, self._answer).add_class("pane")
        self._choices: dict[str, Choice] = {}
        self._voting_since: float | None = None
        self.draw = random.Random()

    def on_mount(self) -> None:
        self._questions.display, self._questions.border_title = False, "Your vote"
        self.mount(self._questions, before=self.input)
        self.idle()

    def idle(self) -> None:
        self._let_type()
        self.history.show(self.conversation.turns)
        self.present_texts([(side, "Send a message, then vote on two replies.") for side in SIDES], "$muted")

    def waiting(self) -> None:
        self.input.disabled = True  # or the letters of a message typed ahead would land as votes
        self.present_texts([(side, "…") for side in SIDES], "$muted")

    async def take(self, post: str, replies: Sequence[Reply]) -> None:
        # Every system was asked, so that the wait says nothing about which two were drawn.
        a, b = draw_pair(replies, _votable, self.draw)
        others = (reply for reply in replies if reply is not a and reply is not b)
        add = partial(self.conversation.add_turn, post, a, b, *others, origin="compared")
        await save(self, self.conversation, add)
        if not _votable(a, b):
            self._reveal("No two models' replies differ, so there is nothing to vote on.")
            return
        self._choices, self._voting_since = {}, time.monotonic()
        self._questions.show({})
        self.input.display, self._questions.display = False, True
        self._questions.focus()
        self.add_class("voting")
        self.present_texts(list(zip(SIDES, matched(a.text, b.text), strict=True)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("vote", "skip"):
            return self._voting_since is not None and not self.busy
        return super().check_action(action, parameters)

    def action_vote(self) -> None:
        if len(self._choices) < len(self._criteria):
            self.notify("Answer every question first.")
            return
        self.busy = True  # now, or a second enter would vote again
        self._cast(dict(self._choices))

    @work(group="compare")
    async def _cast(self, choices: Mapping[str, Choice]) -> None:
        with reporting_errors(self), self.working("Keeping the vote"):
            await save(self, self.conversation, partial(self._record, choices))
            kept = f"Vote kept in the study “{self._study}”."
            self._reveal(kept if self.conversation.logged else "Not logged, so the vote was not kept.")

    def action_skip(self) -> None:
        self._reveal("Skipped.")

    def _answer(self, criterion: str, choice: Choice) -> None:
        self._choices[criterion] = choice
        self._questions.show(self._choices, after=criterion)

    def _record(self, choices: Mapping[str, Choice]) -> None:
        self.conversation.choose(int(choices[self._criteria[0].name] == "b"))
        if not self.conversation.logged:
            return
        turns = self.conversation.turns
        a, b = (answer.reply for answer in turns[-1].answers[:2])
        read = turns.since_guard().utterances()[:-1][-max(a.reading.turns, b.reading.turns) :]
        seconds = self._voting_since and time.monotonic() - self._voting_since
        study = Study.open_or_create(self._study)
        record_live(study, self._annotator, f"session-{self.conversation.id}", read, (a, b), choices, seconds)

    def _reveal(self, outcome: str) -> None:
        self._let_type()
        self.present(len(self.conversation.turns) - 1, [0, 1], [f"{side}:" for side in SIDES])
        self.notify(outcome, timeout=3)

    def _let_type(self) -> None:
        self._voting_since = None
        self.remove_class("voting")
        self._questions.display, self.input.display, self.input.disabled = False, True, False
        self.input.focus()


def _criteria(study: str) -> Sequence[Criterion]:
    """A study that only gathers votes knows its criteria by name alone, so they need wording."""
    usual = {criterion.name: criterion.question for criterion in PAPER_CRITERIA}
    known = Study.open(study).design.criteria if Study.exists(study) else ()
    return [
        Criterion(each.name, each.question or usual.get(each.name, f"Which reply is better on {each.name}?"))
        for each in known or PAPER_CRITERIA
    ]


def _votable(a: Reply, b: Reply) -> bool:
    """A guarded reply is the application's fixed answer, which says nothing about its system."""
    return not (a.guarded or b.guarded or same_reply(a.text, b.text))
