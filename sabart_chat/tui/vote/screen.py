"""The voting screen: a conversation, two replies and the questions."""

import asyncio
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Static

from sabart_chat.core.errors import SabartError
from sabart_chat.core.text import printable
from sabart_chat.studies.ballot import Ballot, Rules
from sabart_chat.studies.roster import Roster, queue_for, seat
from sabart_chat.studies.sitting import Sitting
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Choice
from sabart_chat.tui.background import reporting_errors
from sabart_chat.tui.vote.card import CardView
from sabart_chat.tui.vote.questions import LABELS, Questions
from sabart_chat.tui.vote.welcome import WelcomeScreen
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.dialogs import LineInput
from sabart_chat.tui.widgets.text import plain


class VoteScreen(Screen[None]):
    """It never shows the study's name, which may well name the systems."""

    DEFAULT_CSS = """
    VoteScreen {
        align-horizontal: center;
        & > CardView, & > Questions, & > LineInput, & > Static { max-width: 120; }
        LineInput, LineInput:focus { padding: 0 3 !important; background: $background; }
        LineInput:focus { background: $panel; }
        #status { padding: 0 3; color: $success; height: 1; }
        #end { display: none; padding: 1 3; text-align: center; }
        &.ended > CardView, &.ended > Questions, &.ended > LineInput { display: none; }
        &.ended #end { display: block; }
    }
    """
    HELP = "Answer each question with one key. Every answer is saved at once, so you can quit at any time."
    AUTO_FOCUS = "Questions"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r,R", "explain", "reason", tooltip="Give a reason for this item", priority=True),
        Binding("left,backspace", "step(-1)", "back", tooltip="The item before", priority=True),
        Binding("right,s,S", "step(1)", "skip", tooltip="The next item, answered or not", priority=True),
        Binding("enter", "revisit", "answer them", tooltip="At the end, go to skipped items", priority=True),
        Binding("enter,escape", "leave_reason", "done", tooltip="Save the reason", priority=True),
        Binding("question_mark", "instructions", "instructions", tooltip="The instructions", priority=True),
        Binding("pageup", "read(-1)", show=False, tooltip="Scroll a long item up"),
        Binding("pagedown", "read(1)", show=False, tooltip="Scroll a long item down"),
    ]

    def __init__(self, study: Study, annotator: str) -> None:
        super().__init__()
        queue_for(study, annotator)  # someone who can have no queue hears so before the screen opens
        self._study, self._annotator, self._rules = study, annotator, Rules.of(study)
        self._sitting: Sitting | None = None
        self._card = CardView()
        self._questions = Questions(self._rules.criteria, self._choose, self._rules.choices)
        need = "required" if self._rules.reason_required else "optional"
        self._reason = LineInput(placeholder=f"Your reason ({need}): press r, type it, and press enter")
        self._reason.select_on_focus = False

    def compose(self) -> ComposeResult:
        yield TitleBar("Which reply is better?")
        yield self._card
        yield self._questions
        yield self._reason
        yield Static(id="end", classes="pane")
        yield Static(id="status")
        yield KeyBar("question_mark")

    def on_mount(self) -> None:
        known = Roster(self._study).find(self._annotator)
        if known and known.consented:
            self._start(True)
        else:
            self.app.push_screen(WelcomeScreen(self._rules, consented=False), self._start)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._sitting is None:
            return False
        typing = self.focused is self._reason  # its `has_focus` lags behind a burst of keys
        if typing or action == "leave_reason":
            return typing and action == "leave_reason"
        ended = self._sitting.position is None
        if action == "revisit":
            return ended and self._sitting.next_open(0) is not None
        return not (ended and (action == "explain" or (action, parameters) == ("step", (1,))))

    def action_step(self, step: int) -> None:
        with reporting_errors(self):
            if self.sitting.position:
                self._save_reason()
            self._go(max((self.sitting.position or self.sitting.ballot.size + 1) + step, 1))

    def action_revisit(self) -> None:
        self._go(self.sitting.next_open(0))

    def action_explain(self) -> None:
        self.set_focus(self._reason)

    async def action_leave_reason(self) -> None:
        # In a burst of keys, the letters before this one must be in, and the votes after it must wait.
        typed = asyncio.Event()
        self._reason.call_later(typed.set)
        await typed.wait()
        with reporting_errors(self):
            was_complete = self._rules.complete(self.sitting.answer)
            self._save_reason()
            self.set_focus(self._questions)
            self._carry_on(advance=not was_complete)

    def action_instructions(self) -> None:
        self.app.push_screen(WelcomeScreen(self._rules, consented=True))

    def action_read(self, pages: int) -> None:
        self._card.scroll_relative(y=pages * (self._card.size.height - 2), animate=False)

    @property
    def sitting(self) -> Sitting:
        assert self._sitting is not None
        return self._sitting

    def _start(self, agreed: bool | None) -> None:
        if not agreed:
            return self.app.exit()
        try:
            ballot = Ballot(self._study, seat(self._study, self._annotator))
            ballot.consent()
        except SabartError as error:
            return self.app.exit(return_code=1, message=printable(str(error)))
        self._sitting = Sitting(ballot)
        return self._go(self._sitting.position)

    def _choose(self, criterion: str, choice: Choice) -> None:
        if self._sitting is None or self._sitting.position is None:
            return
        with reporting_errors(self):
            was_complete = self._rules.complete(self.sitting.answer)
            self._save_reason()
            self.sitting.choose(criterion, choice)
            self._questions.show(self.sitting.answer.choices, after=criterion)
            self._carry_on(advance=not was_complete or criterion == self._rules.criteria[-1].name)
            if self._sitting.position and self._rules.lacks_only_reason(self.sitting.answer):
                self.set_focus(self._reason)

    def _save_reason(self) -> None:
        if self._reason.value.strip() != self.sitting.answer.reason:
            self.sitting.explain(self._reason.value)

    def _carry_on(self, advance: bool) -> None:
        """Say what is stored, and move on from an item that is complete."""
        answer = self.sitting.answer
        if answer.choices:
            chosen = (answer.choices.get(criterion.name) for criterion in self._rules.criteria)
            said = [LABELS[choice] for choice in chosen if choice] + ["your reason"] * bool(answer.reason)
            self.query_one("#status", Static).update(plain(f"✓ Saved item {answer.item}: {', '.join(said)}"))
        if advance and self._rules.complete(answer):
            self._go(self.sitting.next_open(answer.item))

    def _go(self, position: int | None) -> None:
        sitting, size = self.sitting, self.sitting.ballot.size
        sitting.go(position)
        self.query_one(TitleBar).detail = f"{sitting.done} of {size} done"
        self.set_class(sitting.position is None, "ended")
        if sitting.position is None:
            self.set_focus(None)
            self.query_one("#end", Static).update(_farewell(size - sitting.done))
        else:
            self._card.show(sitting.ballot.card(sitting.position), size)
            self._questions.show(sitting.answer.choices)
            self._reason.value = sitting.answer.reason
            self.set_focus(self._questions)
        self.refresh_bindings()


def _farewell(skipped: int) -> str:
    if skipped:
        return (
            f"You have reached the end. Items that you skipped: {skipped}.\nPress enter to answer them now."
        )
    return "All done. Thank you!\nYour answers are saved. Press ctrl+q to leave."
