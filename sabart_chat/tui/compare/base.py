"""What the named and the blind comparison share: one history, one input, and a choice among columns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from sabart_chat.core.reply import Reply
from sabart_chat.core.request import Decoding, Steering
from sabart_chat.history.conversation import Conversation
from sabart_chat.tui.background import in_background, reporting_errors
from sabart_chat.tui.compare.column import asked_with
from sabart_chat.tui.compare.columns import Columns
from sabart_chat.tui.compare.detail import DetailScreen
from sabart_chat.tui.compare.shared_history import SharedHistory
from sabart_chat.tui.explain.screen import ExplainScreen
from sabart_chat.tui.page import Page
from sabart_chat.tui.saving import save
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.message_input import MessageInput
from sabart_chat.tui.widgets.progress import ProgressFeed, ProgressLine
from sabart_chat.tui.widgets.text import plain

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine


class SideBySide(Page[str]):
    """A subclass logs each round's replies in `take`, and says which to show through `present`."""

    SUBJECT: ClassVar[str]
    AUTO_FOCUS = "MessageInput"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "step(1)", "choose", tooltip="Choose the next reply to go on from", priority=True),
        Binding("shift+tab", "step(-1)", show=False, tooltip="Choose the previous reply", priority=True),
        Binding("ctrl+o", "open", "open", tooltip="Open the reply in full"),
        Binding("f3", "explain", "explain", tooltip="Did the knowledge matter to this reply?"),
        Binding("ctrl+up,alt+up", "scroll_columns(-1)", show=False, tooltip="Scroll long replies up"),
        Binding("ctrl+down,alt+down", "scroll_columns(1)", show=False, tooltip="Scroll long replies down"),
        Binding("escape", "stop", "stop", tooltip="Stop the replies"),
    ]

    def __init__(
        self,
        engine: "Engine",
        conversation: Conversation,
        systems: Sequence[str],
        *,
        decoding: Decoding | None = None,
        steering: Steering | None = None,
        draft: str = "",
        feed: ProgressFeed | None = None,
    ) -> None:
        super().__init__()
        self.engine, self.conversation, self.systems = engine, conversation, list(systems)
        self.decoding, self.steering = decoding or Decoding(), steering or Steering()
        self._feed = feed or ProgressFeed()
        self._draft = draft
        self.history = SharedHistory()
        self.columns = Columns()
        self.input = MessageInput("Say something to every system", conversation.earlier_posts())
        self.progress = ProgressLine(self._feed)
        self.busy = False
        self.position = len(conversation.turns) - 1
        """The turn on the screen."""
        self.shown: list[int] = []
        """That turn's answers, column by column. Empty while there is nothing to choose from."""
        self._cursor = 0
        self._labels: Sequence[str] = ()

    def compose(self) -> ComposeResult:
        yield TitleBar(self.SUBJECT if self.conversation.logged else f"{self.SUBJECT} · not logged")
        yield self.history
        yield self.columns
        yield self.progress
        yield self.input
        yield KeyBar("ctrl+j", "enter")

    def on_mount(self) -> None:
        self.input.put(self._draft)
        self._load()

    async def take(self, post: str, replies: Sequence[Reply]) -> None:
        raise NotImplementedError

    def waiting(self) -> None:
        """Draw the columns as they stand while replies are written."""
        raise NotImplementedError

    def idle(self) -> None:
        """Draw the screen as it stands between rounds."""
        raise NotImplementedError

    def present(self, position: int, answers: Sequence[int], labels: Sequence[str] = ()) -> None:
        """Show some answers of a turn, its chosen one among them."""
        self.position, self.shown, self._labels = position, list(answers), labels
        turns = self.conversation.turns
        self._cursor = self.shown.index(turns[position].chosen)
        self.history.show(turns[:position], turns[position].post)
        self._draw()

    def present_texts(self, texts: Sequence[tuple[str, str]], style: str = "") -> None:
        self.shown = []
        self.columns.show_texts(texts, style)
        self.query_one(TitleBar).detail = self.input.border_title = self.input.border_subtitle = ""
        self.refresh_bindings()

    @contextmanager
    def working(self, label: str = "Writing the replies") -> Iterator[None]:
        """Enter it in a worker of the group "compare", which escape cancels."""
        self.busy = True
        self.refresh_bindings()
        try:
            with self.progress.showing(label):
                yield
        finally:
            self.busy = False
            self.refresh_bindings()

    async def compare(
        self, turns: Sequence[str], systems: Sequence[str], steering: Steering, decoding: Decoding
    ) -> list[Reply]:
        return await in_background(
            lambda stop: self.engine.compare(turns, systems, steering=steering, decoding=decoding, stop=stop)
        )

    def on_message_input_submitted(self, event: MessageInput.Submitted) -> None:
        if self.busy:
            self.input.give_back(event.text)
            self.notify("Wait for the replies, or stop them with escape.")
        else:
            self.busy = True  # now, as a second message may arrive before the worker starts
            self._ask(event.text)

    def on_columns_clicked(self, event: Columns.Clicked) -> None:
        if self.check_action("step", ()):
            self.action_step(event.column - self._cursor)
            if event.twice:
                self.action_open()

    def on_saved_late(self) -> None:
        if not self.busy:
            self.idle()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("step", "open", "explain"):
            return bool(self.shown) and not self.busy
        return self.busy if action == "stop" else True

    def action_step(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self.shown)
        if step and self._at_last_turn:
            self._choose(self.shown[self._cursor])
        else:
            self._draw()

    def action_scroll_columns(self, step: int) -> None:
        self.columns.scroll_relative(y=step * (self.columns.size.height // 2), animate=False)

    def action_open(self) -> None:
        post = self.conversation.turns[self.position].post
        self.app.push_screen(DetailScreen(post, self._replies, self._cursor))

    def action_explain(self) -> None:
        turns = self.conversation.context(self.position)
        self.app.push_screen(ExplainScreen(self.engine, turns, self._replies[self._cursor], feed=self._feed))

    def action_stop(self) -> None:
        self.workers.cancel_group(self, "compare")

    @property
    def _replies(self) -> list[Reply]:
        answers = self.conversation.turns[self.position].answers
        return [answers[index].reply for index in self.shown]

    @property
    def _at_last_turn(self) -> bool:
        return self.position == len(self.conversation.turns) - 1

    def _draw(self) -> None:
        self.columns.show(self._replies, self._cursor, self._labels)
        chosen = self.conversation.turns[self.position].reply
        self.query_one(TitleBar).detail = asked_with(chosen)
        earlier = f"Turn {self.position + 1} of {len(self.conversation.turns)} went on"
        self.input.border_title = plain(f"{'Go on' if self._at_last_turn else earlier} from {chosen.system}")
        mark = "◆ pinned" if chosen.steering.pin else "★ focus"
        self.input.border_subtitle = Content.assemble(("differs", "underline"), f" from ●  ✓ appears  {mark}")
        self.refresh_bindings()

    @work
    async def _load(self) -> None:
        """Load every system while the first message is typed."""
        with self.progress.showing("Loading"), reporting_errors(self):
            await in_background(lambda _: list(map(self.engine.load, self.systems)))

    @work
    async def _choose(self, answer: int) -> None:
        with reporting_errors(self):
            await save(self, self.conversation, partial(self.conversation.choose, answer))
        if self.shown and self._at_last_turn and answer == self.shown[self._cursor]:  # no later key moved it
            self.present(self.position, self.shown, self._labels)

    @work(exclusive=True, group="compare")
    async def _ask(self, post: str) -> None:
        conversation, length = self.conversation, len(self.conversation.turns)
        try:
            with reporting_errors(self), self.working():
                await save(self, conversation, partial(conversation.send, post))
                turns = [*conversation.utterances(), post]
                self.history.show(conversation.turns, post)
                self.waiting()
                await self.take(post, await self.compare(turns, self.systems, self.steering, self.decoding))
        finally:
            if len(conversation.turns) == length and self.is_attached:
                self.input.give_back(post)
                self.idle()
