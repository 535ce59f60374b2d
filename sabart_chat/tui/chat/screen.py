"""The chat screen: its keys, its settings and the way to the other screens."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec.structs import replace
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from sabart_chat.core.request import Steering
from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History
from sabart_chat.tui.background import in_background
from sabart_chat.tui.chat.settings import Settings, SettingsDialog, offered_systems
from sabart_chat.tui.chat.talk import Talk
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.dialogs import Choose
from sabart_chat.tui.widgets.progress import ProgressFeed

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine
    from sabart_chat.knowledge.base import KnowledgeBase

# The first to leave a key bar that is too narrow.
_SPARE_KEYS = ("ctrl+s", "f5", "f4", "l", "a", "d", "ctrl+j", "ctrl+n", "f3")


class ChatScreen(Screen[None]):
    HELP = """
    A small research model that makes things up. A mention, its subgraph and the words that name a neighbour \
share a colour. Bars are attention weights: a subgraph's share of the graph, a triple's of its subgraph.

    ★ the focus, a triple spelt out to the decoder    ◆ a pinned triple
    ✓ its concept appears in the reply, which is no proof of use
    An underlined word was forced by a pin.
    """
    AUTO_FOCUS = "MessageInput"
    BINDING_GROUP_TITLE = "Anywhere in the chat"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "stop", tooltip="Stop the reply, or go back to typing", system=True),
        Binding("escape", "back", "back", system=True),
        Binding("ctrl+r", "retry", "retry", tooltip="Try the selected reply again"),
        Binding("ctrl+e", "edit", show=False, tooltip="Edit the last message", priority=True),
        Binding("ctrl+n", "new", "new", tooltip="Start a new chat"),
        Binding("ctrl+o", "history", "history", tooltip="Browse, search and resume earlier chats"),
        Binding("f2", "compare", "compare", tooltip="Compare the variants side by side"),
        Binding("f3", "explain", "explain", tooltip="Explain the selected reply: did the knowledge matter?"),
        Binding("f4", "browse", "graph", tooltip="Browse and edit the knowledge graph"),
        Binding("f5", "variant", "variant", tooltip="Switch variant"),
        Binding("ctrl+s", "settings", "settings", tooltip="Change the decoding settings"),
        Binding("ctrl+up,alt+up", "select(-1)", show=False, tooltip="Select the reply before"),
        Binding("ctrl+down,alt+down", "select(1)", show=False, tooltip="Select the reply after"),
        Binding("pageup", "page(-1)", show=False, tooltip="Scroll back", priority=True, system=True),
        Binding("pagedown", "page(1)", show=False, tooltip="Scroll on", priority=True, system=True),
        # Backwards, so that the panel is one key from the input.
        Binding("tab", "app.focus_previous", show=False, tooltip="Go to the next pane", system=True),
        Binding("shift+tab", "app.focus_next", show=False),
    ]

    def __init__(
        self, engine: "Engine", conversation: Conversation, settings: Settings, feed: ProgressFeed
    ) -> None:
        """`feed` is the one that the engine reports to."""
        super().__init__()
        self.talk = Talk(engine, conversation, settings, feed)
        self._engine, self._feed = engine, feed
        self._title_bar = TitleBar()
        self._knowledge: KnowledgeBase | None = None
        self._systems = offered_systems(settings.system)

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self.talk, KeyBar(*_SPARE_KEYS))

    def on_mount(self) -> None:
        self.talk.open(self.talk.conversation)
        self._draw_title()
        self.call_after_refresh(self._load)

    def on_screen_resume(self) -> None:
        self.talk.catch_up()

    @work
    async def _load(self) -> None:
        with self.talk.showing_problems(), self.talk.progress.showing("Loading the model"):
            self._knowledge = await in_background(lambda _: self._engine.knowledge)
            self._draw_title()
            await in_background(lambda _: self._engine.load(self.talk.settings.system))

    def on_message_input_submitted(self) -> None:
        if not self._knowledge and not any(worker.node is self for worker in self.workers):  # loading failed
            self._load()

    def _draw_title(self) -> None:
        unlogged = "" if self.talk.conversation.logged else " · not logged"
        self._title_bar.subject = self.talk.settings.summary() + unlogged
        if self._knowledge:
            self._title_bar.detail = f"{self._knowledge.name} · {self._knowledge.stats().triples:,} triples"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        talk, answer = self.talk, self.talk.panes.answer
        match action:
            case "stop":
                return talk.replying
            case "back":
                return talk.editing or talk.troubled or self.focused is not talk.input
            case "retry":
                return answer is not None and not talk.replying
            case "edit":  # while there is text, the key goes to the end of the line
                return answer is not None and not talk.replying and not talk.input.text
            case "explain":
                return answer is not None and not answer.reply.guarded
            case "select":
                return answer is not None
        return True

    def action_stop(self) -> None:
        self.talk.stop()

    def action_back(self) -> None:
        self.talk.stop()
        if self.talk.editing and self.focused is self.talk.input:
            self.talk.edit(False)
        self.talk.input.focus()

    def action_retry(self) -> None:
        self.talk.retry()

    def action_edit(self) -> None:
        self.talk.edit(True)

    def action_select(self, step: int) -> None:
        self.talk.panes.transcript.action_step(step)

    def action_page(self, step: int) -> None:
        transcript = self.talk.panes.transcript
        transcript.scroll_lines(step * (transcript.size.height - 1))

    def action_new(self) -> None:
        with self.talk.showing_problems():
            self.talk.open(History().new(log=self.talk.conversation.logged))

    def action_variant(self) -> None:
        def switch(system: str | None) -> None:
            if system:
                self._apply(replace(self.talk.settings, system=system))

        self.app.push_screen(Choose("Variant", self._systems, self.talk.settings.system), switch)

    def action_settings(self) -> None:
        self.app.push_screen(SettingsDialog(self.talk.settings), self._apply)

    def _apply(self, settings: Settings | None) -> None:
        if settings:
            self.talk.settings = settings
            self.talk.redraw()
            self._draw_title()

    # The other screens are imported when they are opened, which keeps them out of the start-up time.

    def action_history(self) -> None:
        from sabart_chat.tui.sessions.screen import SessionsScreen

        def resume(conversation: Conversation | None) -> None:
            if conversation:
                self.talk.open(conversation)

        self._visit(SessionsScreen(History(), self.talk.conversation), resume)

    def action_compare(self) -> None:
        from sabart_chat.history.comparison import MOST_SYSTEMS
        from sabart_chat.tui.compare.screen import CompareScreen

        talk = self.talk
        talk.stop()

        def come_back(draft: str | None) -> None:
            talk.editing = False
            talk.input.put(draft or "")
            talk.redraw()

        # Past five, an ablation gives up its column before the system without knowledge does.
        ranked = sorted(self._systems, key=lambda name: name not in (talk.settings.system, "no-kg"))
        screen = CompareScreen(
            self._engine,
            talk.conversation,
            [name for name in self._systems if name in ranked[:MOST_SYSTEMS]],
            decoding=talk.settings.decoding,
            steering=Steering(lookback=talk.settings.lookback),
            draft=talk.input.text,
            feed=self._feed,
        )
        self._visit(screen, come_back)

    def action_explain(self) -> None:
        from sabart_chat.tui.explain.screen import ExplainScreen

        if (selection := self.talk.panes.transcript.selection) and (answer := self.talk.panes.answer):
            turns = self.talk.conversation.context(selection.position)
            self._visit(ExplainScreen(self._engine, turns, answer.reply, feed=self._feed))

    def action_browse(self) -> None:
        from sabart_chat.tui.graph_browser.screen import GraphBrowser

        if self._knowledge:
            pick = self.talk.panes.panel.picked
            self._visit(GraphBrowser(self._knowledge, pick and pick.concept), lambda _: self._draw_title())
        else:
            self.notify("The knowledge base is not ready yet.")

    def _visit(self, screen: Screen[Any], then: Callable[[Any], None] | None = None) -> None:
        self.talk.stop()  # the other screen may change the conversation, and wants the engine to itself
        self.app.push_screen(screen, then)
