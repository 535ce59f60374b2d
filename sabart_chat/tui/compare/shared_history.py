"""The conversation that all columns share."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sabart_chat.tui.widgets.text import plain

MOST_MESSAGES = 16


class SharedHistory(VerticalScroll, can_focus=False):
    """A line for each earlier message, and the post in full."""

    DEFAULT_CSS = """
    SharedHistory {
        height: auto;
        max-height: 15%;
        padding: 0 1;
        margin-bottom: 1;
        #earlier { color: $muted; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._earlier, self._post = Static(id="earlier"), Static()

    def compose(self) -> ComposeResult:
        yield self._earlier
        yield self._post

    def show(self, utterances: Sequence[str]) -> None:
        lines = [
            plain("bot  " if index % 2 else "you  ", "$muted") + plain(" ".join(text.split()))
            for index, text in list(enumerate(utterances))[-MOST_MESSAGES:]
        ]
        post = [lines.pop().stylize("bold", len("you  "))] if len(utterances) % 2 else []
        for part, shown in ((self._earlier, lines), (self._post, post)):
            part.update(Content("\n").join(shown))
            part.display = bool(shown)
        self.anchor()
