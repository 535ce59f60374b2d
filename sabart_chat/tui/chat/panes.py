"""The transcript beside the selected reply's knowledge, and the keys that act on that reply."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from sabart_chat.history.conversation import Conversation
from sabart_chat.history.turn import Answer
from sabart_chat.tui.background import reporting_errors
from sabart_chat.tui.chat.steering_panel import SteeringPanel
from sabart_chat.tui.chat.transcript import Transcript
from sabart_chat.tui.chat.welcome import Welcome
from sabart_chat.tui.saving import save
from sabart_chat.tui.widgets.dialogs import Prompt


class Panes(Horizontal):
    DEFAULT_CSS = """
    Panes {
        & > Transcript, & > Welcome { width: 1fr; }
        & > SteeringPanel { width: 50%; max-width: 72; }
    }
    """
    BINDING_GROUP_TITLE = "On the selected reply, in either pane"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "left", "flip(-1)", "flip", tooltip="Flip between its versions", key_display="← →", priority=True
        ),
        Binding("right", "flip(1)", show=False, priority=True),
        Binding("c,y", "copy", "copy", tooltip="Copy the reply"),
        Binding("f", "flag", "flag", tooltip="Flag the reply, or clear its flag"),
        Binding("n", "note", "note", tooltip="Write a note on the reply"),
    ]

    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self.conversation = conversation
        self.transcript, self.panel, self._welcome = Transcript(), SteeringPanel(), Welcome()
        self._waiting: Sequence[str] = ()
        self._system = ""
        self._hide_last = False

    def compose(self) -> ComposeResult:
        yield from (self._welcome, self.transcript, self.panel)

    @property
    def answer(self) -> Answer | None:
        """The selected reply."""
        if selection := self.transcript.selection:
            return self.transcript.turns[selection.position].answers[selection.answer]
        return None

    def show(self, system: str, waiting: Sequence[str] = (), hide_last: bool = False) -> None:
        """Go to the end of the conversation, after which stand the posts that wait for a reply."""
        self._system, self._waiting, self._hide_last = system, waiting, hide_last
        self.redraw(to_end=True)

    def redraw(self, to_end: bool = False) -> None:
        turns = self.conversation.turns[: -1 if self._hide_last else None]
        self.transcript.display = bool(turns or self._waiting)
        self._welcome.display = not self.transcript.display
        self.transcript.show(turns, self._waiting, self._system, to_end=to_end)
        self._follow_selection()

    def on_transcript_moved(self) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        reply = self.answer.reply if self.answer else None
        self.panel.can_focus = reply is not None
        if reply is not self.panel.reply:
            self.panel.show(reply)
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        selection = self.transcript.selection
        if action == "flip":
            return selection is not None and len(self.transcript.turns[selection.position].answers) > 1
        return selection is not None

    def action_flip(self, step: int) -> None:
        if not (selection := self.transcript.selection):
            return
        position, conversation = selection.position, self.conversation
        if position == len(conversation.turns) - 1 and not self._waiting:
            self._change(lambda: conversation.choose(conversation.turns[-1].chosen + step), to_end=True)
        else:  # a later message has been sent, so flipping only looks
            answers = self.transcript.turns[position].answers
            self.transcript.select(position, (selection.answer + step) % len(answers))

    def action_copy(self) -> None:
        if self.answer:
            self.app.copy_to_clipboard(self.answer.reply.text)
            self.notify("Copied the reply.", timeout=2)

    def action_flag(self) -> None:
        if (selection := self.transcript.selection) and self.answer:
            self._change(partial(self.conversation.flag, *selection, not self.answer.flagged))

    @work
    async def action_note(self) -> None:
        if (selection := self.transcript.selection) and self.answer:
            write = partial(self.conversation.note, *selection)
            prompt = Prompt(
                "Note on this reply", self.answer.note, "Exports carry it. An empty note removes it."
            )
            if (note := await self.app.push_screen_wait(prompt)) is not None:
                self._change(partial(write, note))

    @work
    async def _change(self, change: Callable[[], object], to_end: bool = False) -> None:
        with reporting_errors(self):
            await save(self, self.conversation, change)
            self.redraw(to_end)
