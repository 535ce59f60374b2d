"""One message, and a named column for each system."""

from collections.abc import Sequence
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from sabart_chat.core.reply import Reply
from sabart_chat.core.variants import VARIANTS, System
from sabart_chat.history.comparison import check_systems, lineup
from sabart_chat.tui.background import reporting_errors
from sabart_chat.tui.compare.base import SideBySide
from sabart_chat.tui.saving import save
from sabart_chat.tui.widgets.dialogs import Prompt


class CompareScreen(SideBySide):
    """Adds its turns to the conversation that it is given, and is dismissed with any unsent text."""

    SUBJECT = "Compare"
    HELP = """
    Every system gets the same conversation and the same decoding. The conversation goes on from the \
column marked ●, and words that differ from it are underlined. "=" names an earlier column with the \
identical reply.

    Below each reply stand the retrieved concepts that appear in it (✓), then its heaviest subgraphs and \
triples. Neither attention nor a word that appears is proof of use.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f2", "systems", "systems", tooltip="Change which systems are compared"),
        Binding("pageup", "page(-1)", show=False, tooltip="Show the turn before", priority=True),
        Binding("pagedown", "page(1)", show=False, tooltip="Show the turn after", priority=True),
        Binding("escape", "stop", "stop", tooltip="Stop the replies"),  # or the next line would replace it
        Binding("escape", "back", "back", tooltip="Stop the replies, or go back to the chat"),
    ]

    def on_mount(self) -> None:
        self.idle()
        self._complete_last_turn()

    async def take(self, post: str, replies: Sequence[Reply]) -> None:
        turns = self.conversation.turns
        followed = turns[-1].reply.system if turns else None
        # The first reply is the chosen one, so the conversation stays with its system.
        replies = sorted(replies, key=lambda reply: reply.system != followed)
        await save(
            self, self.conversation, lambda: self.conversation.add_turn(post, *replies, origin="compared")
        )
        self.idle()

    def waiting(self) -> None:
        self.present_texts([(name, "…") for name in self.systems], "$muted")

    def idle(self) -> None:
        if self.conversation.turns:
            self._show_turn(len(self.conversation.turns) - 1)
            return
        self.history.show(self.conversation.turns)
        self.present_texts([(name, System.parse(name).variant.summary) for name in self.systems], "$muted")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            # Opened on its own, it has only the app's blank screen beneath it.
            return not self.busy and self.app.screen_stack.index(self) > 1
        return not self.busy if action in ("systems", "page") else super().check_action(action, parameters)

    def action_page(self, step: int) -> None:
        if 0 <= self.position + step < len(self.conversation.turns):
            self._show_turn(self.position + step)

    def action_back(self) -> None:
        self.dismiss(self.input.text)

    @work
    async def action_systems(self) -> None:
        hint = f"Two to five of {', '.join(VARIANTS)} or PATH:VARIANT, with commas between."
        if names := await self.app.push_screen_wait(Prompt("Systems", ", ".join(self.systems), hint)):
            with reporting_errors(self):
                self.systems = check_systems(filter(str.strip, names.split(",")))
                self.idle()
                self._complete_last_turn()

    def _show_turn(self, position: int) -> None:
        answers = lineup(self.conversation.turns[position], self.systems).values()
        self.present(position, [answer for answer in answers if answer is not None])

    @work(exclusive=True, group="compare")
    async def _complete_last_turn(self) -> None:
        """Ask the systems that have not answered the last post, under its chosen reply's settings."""
        if not self.conversation.turns:
            return
        turn = self.conversation.turns[-1]
        if missing := [system for system, answer in lineup(turn, self.systems).items() if answer is None]:
            with reporting_errors(self), self.working():
                turns, chosen = self.conversation.context(-1), turn.reply
                replies = await self.compare(turns, missing, chosen.steering, chosen.decoding)
                await save(self, self.conversation, lambda: self.conversation.add_compared(replies))
            self.idle()
