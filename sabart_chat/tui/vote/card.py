"""A conversation above its two replies, which look exactly alike."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalScroll
from textual.widgets import Static

from sabart_chat.studies.ballot import Card
from sabart_chat.tui.widgets.text import plain


class CardView(VerticalScroll, can_focus=False):
    """Of a steady height, with the replies at the foot, so the questions never move."""

    DEFAULT_CSS = """
    CardView {
        max-height: 20;
        align-vertical: bottom;
        & > Static { padding: 0 2; }
        #replies { layout: grid; grid-size: 2 1; grid-rows: auto; margin-top: 1; }
        #replies .pane { height: 100%; min-height: 4; padding: 0 1; border-title-style: bold; }
    }
    """

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._earlier, self._post = Static(), Static()
        self._replies = [Static(id=f"reply-{label}", classes="pane") for label in "ab"]
        for pane, label in zip(self._replies, "AB", strict=True):
            pane.border_title = f"Reply {label}"

    def compose(self) -> ComposeResult:
        yield self._earlier
        yield self._post
        yield HorizontalGroup(*self._replies, id="replies")

    def show(self, card: Card, of: int) -> None:
        self.border_title = f"Item {card.item} of {of}"
        *earlier, post = card.turns
        speakers = [("Replier", "Speaker")[back % 2] for back in reversed(range(len(earlier)))]
        self._earlier.update(_spoken(speakers, earlier))
        self._post.update(_spoken(["Speaker"], [post], "bold"))
        for pane, reply in zip(self._replies, (card.reply_a, card.reply_b), strict=True):
            pane.update(plain(reply))
        self.call_after_refresh(self._scroll_to_post)

    def _scroll_to_post(self) -> None:
        self.scroll_to(y=self._post.virtual_region.y, animate=False, immediate=True)
        self.border_subtitle = "page up and down show more" if self.max_scroll_y else ""


def _spoken(speakers: Sequence[str], turns: Sequence[str], style: str = "") -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for speaker, turn in zip(speakers, turns, strict=True):
        table.add_row(speaker, Text(turn, style))
    return table
