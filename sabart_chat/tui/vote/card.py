"""A conversation above its two replies, which look exactly alike."""

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalScroll
from textual.widgets import Static

from sabart_chat.studies.ballot import Card
from sabart_chat.tui.widgets.text import plain


class CardView(VerticalScroll, can_focus=False):
    """As tall as it can be, with the replies at the foot, so the questions never move."""

    DEFAULT_CSS = """
    CardView {
        max-height: 26;
        align-vertical: bottom;
        .pane { padding: 0 1; }
        #replies { layout: grid; grid-size: 2 1; grid-rows: auto; }
        #replies .pane { min-height: 4; border-title-color: $accent; border-title-style: bold; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._turns = Static(id="turns", classes="pane")
        self._replies = [Static(id=f"reply-{label}", classes="pane") for label in "ab"]
        for pane, label in zip(self._replies, "AB", strict=True):
            pane.border_title = f"Reply {label}"

    def compose(self) -> ComposeResult:
        yield self._turns
        yield HorizontalGroup(*self._replies, id="replies")

    def show(self, card: Card, of: int) -> None:
        turns = Table.grid(padding=(0, 2))
        turns.add_column(style="dim", no_wrap=True)
        turns.add_column(overflow="fold")
        for later, turn in reversed(list(enumerate(reversed(card.turns)))):
            turns.add_row("Replier" if later % 2 else "Speaker", Text(turn, "" if later else "bold"))
        self._turns.update(turns)
        self._turns.border_title = f"Item {card.item} of {of}"
        for pane, reply in zip(self._replies, (card.reply_a, card.reply_b), strict=True):
            pane.update(plain(reply))
        self.scroll_end(animate=False)
