"""One column of a comparison, in full."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from sabart_chat.core.reply import Reply
from sabart_chat.tui.explain.exchange import exchange_text
from sabart_chat.tui.page import Page
from sabart_chat.tui.widgets.chrome import KeyBar, TitleBar
from sabart_chat.tui.widgets.knowledge_panel import KnowledgePanel


class DetailScreen(Page[None]):
    HELP = "One system's reply, with every subgraph and triple behind it."
    DEFAULT_CSS = """
    DetailScreen {
        align-horizontal: center;
        & > .pane { max-width: 100; }  /* or a triple would stand far from its bar */
        & > VerticalScroll { height: auto; max-height: 40%; padding: 0 1; }
    }
    """
    AUTO_FOCUS = "KnowledgePanel"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,tab", "step(1)", "other systems", key_display="← →", priority=True),
        Binding("left,shift+tab", "step(-1)", show=False, priority=True),
        Binding("escape,ctrl+o", "dismiss", "back", tooltip="Go back to the columns"),
    ]

    def __init__(self, post: str, replies: Sequence[Reply], shown: int) -> None:
        super().__init__()
        self._post, self._replies, self._shown = post, replies, shown

    def compose(self) -> ComposeResult:
        yield TitleBar()
        with VerticalScroll(classes="pane", can_focus=False):
            yield Static(id="exchange")
        yield KnowledgePanel()
        yield KeyBar()

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        self._shown = (self._shown + step) % len(self._replies)
        reply = self._replies[self._shown]
        title = self.query_one(TitleBar)
        title.subject, title.detail = reply.system, f"{self._shown + 1} of {len(self._replies)}"
        self.query_one("#exchange", Static).update(exchange_text(self._post, reply))
        self.query_one(KnowledgePanel).show(reply)
