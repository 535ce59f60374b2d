"""The subgraphs and weights behind one `Reply`."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sabart_chat.core.reply import Reply
from sabart_chat.tui.widgets.knowledge_rows import KnowledgeRows, Pick, note


class KnowledgePanel(OptionList):
    """Call `show`; read `picked` for the row under the cursor. Enter or a click folds and unfolds."""

    DEFAULT_CSS = """
    KnowledgePanel {
        height: 1fr;
        padding: 0;
        scrollbar-gutter: stable;
        & > .option-list--option-disabled { color: $foreground; }
        &:blur > .option-list--option-highlighted { background: transparent; }
        &:focus:nocolor > .option-list--option-highlighted { text-style: bold underline; }
    }
    """
    BINDING_GROUP_TITLE = "In the knowledge panel"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "enter,space",
            "select",
            "fold",
            show=False,
            tooltip="Fold or unfold a subgraph or its long tail",
            system=True,
        ),
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def __init__(self, reply: Reply | None = None, *, empty: str = "", keys: str = "") -> None:
        """`empty` stands in for a reply, and `keys` joins the legend."""
        super().__init__(classes="pane")
        self.border_title = "Knowledge behind this reply"
        self._empty, self._keys = empty, keys
        self._picks: list[Pick | None] = []
        self.show(reply)

    @property
    def picked(self) -> Pick | None:
        return None if self.highlighted is None else self._picks[self.highlighted]

    def show(self, reply: Reply | None) -> None:
        self.reply = reply
        self._toggled: set[Pick] = set()
        self.show_keys(self._keys)
        self._draw(self.picked if self.has_focus else None)

    def show_keys(self, keys: str) -> None:
        self._keys, reply = keys, self.reply
        star = "◆ pinned" if reply and reply.pinned else "★ focus" if reply and reply.focus else ""
        legend = [star, "✓ appears", keys] if reply and reply.subgraphs else []
        self.border_subtitle = "  ".join(filter(None, legend))

    def on_resize(self) -> None:
        self._draw(self.picked)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if (pick := self.picked) and not pick.triple:
            top, unfolding_tail = self.scroll_y, pick.tail and pick not in self._toggled
            self._toggled ^= {pick}
            self._draw(pick)
            if unfolding_tail:  # stay at the first triples that came into view
                self.highlighted = event.option_index
            self.scroll_y = top
            self.scroll_to_highlight()

    def _draw(self, keep: Pick | None) -> None:
        if not self.size.width:
            return
        width = self.size.width - self.styles.scrollbar_size_vertical
        rows = [note(self._empty, "$muted", width)]
        if self.reply:
            rows = KnowledgeRows(self.reply, width).fitted(self.size.height, self._toggled)
        self._picks = [pick for pick, _ in rows]
        self.set_options(Option(content, disabled=pick is None) for pick, content in rows)
        first_triple = next((pick for pick in self._picks if pick and pick.triple), None)
        if start := keep if keep and keep in self._picks else first_triple:
            self.highlighted = self._picks.index(start)
