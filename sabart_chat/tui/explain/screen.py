"""The screen that works out and shows the evidence on one reply."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from rich.console import Group
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.tui.background import in_background
from sabart_chat.tui.explain.exchange import exchange_text
from sabart_chat.tui.explain.views import explanation_views
from sabart_chat.tui.page import Page
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.progress import ProgressFeed, ProgressLine
from sabart_chat.tui.widgets.text import plain

if TYPE_CHECKING:
    from sabart_chat.engine.engine import Engine


class ExplainScreen(Page[None]):
    """`turns` is what `reply` answered: the conversation before it, then its post."""

    HELP = """
    Three kinds of evidence on one reply, the strongest first.

    The table takes away one part of the knowledge at a time, and shows how much less likely the reply \
becomes and what the bot says instead. The heat map and the pseudo graph show attention: where the model \
looked, which is no proof that it used what it saw.
    """
    DEFAULT_CSS = """
    ExplainScreen {
        VerticalScroll { padding: 0 0 0 1; scrollbar-gutter: stable; }
        #exchange { margin-bottom: 1; }
        ProgressLine { padding: 0; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,f3", "dismiss", "back", tooltip="Go back"),
        Binding("down", "scroll_down", "scroll", key_display="↑ ↓", priority=True),
    ]

    def __init__(
        self, engine: "Engine", turns: Sequence[str], reply: Reply, *, feed: ProgressFeed | None = None
    ) -> None:
        super().__init__()
        self._engine, self._turns, self._reply = engine, turns, reply
        self._progress = ProgressLine(feed or ProgressFeed())
        self._views = Static(id="views")

    def compose(self) -> ComposeResult:
        reply = self._reply
        yield TitleBar("Did the knowledge matter?", reply.system)
        with VerticalScroll(classes="pane"):
            yield Static(exchange_text(self._turns[-1], reply), id="exchange")
            yield self._progress
            yield self._views
        yield KeyBar()

    def action_scroll_down(self) -> None:
        self.query_one(VerticalScroll).scroll_down(animate=False)

    @work
    async def on_mount(self) -> None:
        try:
            with self._progress.showing("Taking the knowledge away, part by part"):
                explanation = await in_background(
                    lambda stop: self._engine.explain(self._turns, self._reply, stop)
                )
        except SabartError as error:
            self._views.update(plain(str(error), "$error"))
        else:
            self._views.update(Group(*explanation_views(self._reply, explanation)))
