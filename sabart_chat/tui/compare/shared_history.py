"""The conversation that all columns share."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sabart_chat.history.turns import Turns
from sabart_chat.tui.widgets.text import plain

MOST_TURNS = 8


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

    def show(self, earlier: Turns, post: str | None = None) -> None:
        lines = [
            _line(speaker, text)
            for turn in earlier[-MOST_TURNS:]
            for speaker, text in (("you", turn.post), ("app" if turn.reply.guarded else "bot", turn.said))
        ]
        last = [] if post is None else [_line("you", post).stylize("bold", len("you  "))]
        for part, shown in ((self._earlier, lines), (self._post, last)):
            part.update(Content("\n").join(shown))
            part.display = bool(shown)
        self.anchor()


def _line(speaker: str, text: str) -> Content:
    return plain(f"{speaker}  ", "$muted") + plain(" ".join(text.split()))
