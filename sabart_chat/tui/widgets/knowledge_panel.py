"""The subgraphs and weights behind one `Reply`."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sabart_chat.core.graph import Triple
from sabart_chat.core.reply import Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.tui.widgets.bars import bar, percent
from sabart_chat.tui.widgets.knowledge_notes import caveat, headline, passed_over
from sabart_chat.tui.widgets.text import plain, subgraph_colours

FEWEST_TRIPLES, MOST_TRIPLES = 2, 8  # shown before the fold, as the height allows


class Pick(NamedTuple):
    """What a row stands for: a subgraph, one of its triples, or its folded tail."""

    concept: str
    triple: Triple | None = None
    tail: bool = False


class KnowledgePanel(OptionList):
    """Call `show`; read `picked` for the row under the cursor. Enter or a click folds and unfolds."""

    DEFAULT_CSS = """
    KnowledgePanel {
        height: 1fr;
        padding: 0;
        scrollbar-gutter: stable;
        & > .option-list--option-disabled { color: $foreground; }
        &:blur > .option-list--option-highlighted { background: transparent; }
        &:focus:nocolor > .option-list--option-highlighted { text-style: reverse; }
    }
    """
    BINDING_GROUP_TITLE = "In the knowledge panel"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "select", "fold", tooltip="Fold or unfold a subgraph or its long tail"),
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
        legend = ["★ focus" * bool(reply.focus), "✓ appears", self._keys] if reply and reply.subgraphs else []
        self.border_subtitle = "  ".join(filter(None, legend))
        self._draw(None)

    def on_resize(self) -> None:
        self._draw(self.picked)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if (pick := self.picked) and not pick.triple:
            index, top = self.highlighted, self.scroll_y
            self._toggled ^= {pick}
            self._draw(pick)
            self.scroll_y, self.highlighted = top, min(index or 0, self.option_count - 1)

    def _draw(self, keep: Pick | None) -> None:
        if not self.size.width:
            return
        rows = list(self._rows(self.reply)) if self.reply else [(None, self._note(self._empty, "$muted"))]
        self._picks = [pick for pick, _ in rows]
        self.set_options(Option(content, disabled=pick is None) for pick, content in rows)
        first_triple = next((pick for pick in self._picks if pick and pick.triple), None)
        if start := keep if keep and keep in self._picks else first_triple:
            self.highlighted = self._picks.index(start)

    def _rows(self, reply: Reply) -> Iterator[tuple[Pick | None, Content]]:
        notes = [self._note(text, "") for text in [headline(reply)] if text]
        if reply.subgraphs and reply.no_triple_chance is not None:
            label = plain("chance that no triple applies", "$muted").truncate(
                self._width - 6, ellipsis=True, pad=True
            )
            notes.append(Content.assemble(" ", label, " ", percent(reply.no_triple_chance)))
        footnotes = [Content("\n") + self._note(text, "italic $muted") for text in [caveat(reply)] if text]
        yield from ((None, note) for note in notes)

        ranked = sorted(reply.subgraphs, key=lambda subgraph: -(subgraph.weight or 0))
        room = self.size.height - len(ranked) - sum(n.plain.count("\n") + 1 for n in notes + footnotes)
        fitting = ranked[: max(1, room // (FEWEST_TRIPLES + 2))]
        opened = [s for s in ranked if s in fitting or any(_marks(reply, s, t) != "  " for t in s.triples)]
        head = max(FEWEST_TRIPLES, min(MOST_TRIPLES, room // max(1, len(opened)) - 2))
        for subgraph in ranked:
            is_open = (subgraph in opened) != (Pick(subgraph.concept) in self._toggled)
            yield from self._subgraph_rows(reply, subgraph, head if is_open else 0)
        yield from ((None, note) for note in footnotes)

    def _subgraph_rows(
        self, reply: Reply, subgraph: WeightedSubgraph, head: int
    ) -> Iterator[tuple[Pick, Content]]:
        concept, colour = subgraph.concept, subgraph_colours(reply)[subgraph.concept]
        ink = "$muted 50%" if passed_over(reply) else colour
        arrow = plain(" ▼ " if head else " ▶ ", colour)
        yield Pick(concept), self._row(arrow, plain(concept, f"bold {colour}"), " ", subgraph.weight, ink)
        if not head:
            return
        tail = Pick(concept, tail=True)
        folded = 0
        for rank, weighted in enumerate(sorted(subgraph.triples, key=lambda t: -(t.weight or 0))):
            star, tick = marks = _marks(reply, subgraph, weighted)
            if rank >= head and marks == "  " and tail not in self._toggled:
                folded += 1
                continue
            label = plain(str(weighted.triple), "" if tick == " " else colour)
            row = self._row(
                plain(f"   {star} ", colour), label, tick, weighted.weight, f"{ink.split()[0]} 55%"
            )
            yield Pick(concept, weighted.triple), row
        if folded or tail in self._toggled:
            yield tail, plain(f"     … {folded} more" if folded else "     … fewer", "$muted")

    def _row(self, lead: Content, label: Content, tick: str, weight: float | None, ink: str) -> Content:
        """A label that wraps, with its mark, bar and number in columns on the right."""
        right = plain(f" {tick}", "bold")
        if weight is not None:
            cells = max(3, min(24, (self._width - 28) // 2))
            right += plain(f" {bar(weight, cells)}", ink) + plain(percent(weight).rjust(4 + (cells > 4)))
        width = max(4, self._width - lead.cell_length - right.cell_length)
        first, *rest = label.wrap(width)
        lines = [lead + first.truncate(width, pad=True) + right]
        return Content("\n").join(lines + [line.pad_left(lead.cell_length) for line in rest])

    def _note(self, text: str, style: str) -> Content:
        return Content("\n").join(
            line.pad_left(1) for line in plain(text, style).wrap(max(4, self._width - 1))
        )

    @property
    def _width(self) -> int:
        return self.size.width - self.styles.scrollbar_size_vertical


def _marks(reply: Reply, subgraph: WeightedSubgraph, weighted: WeightedTriple) -> str:
    """Two cells: whether the triple is the focus or pinned, and whether its far end appears in the reply."""
    triple = weighted.triple
    star = "★" if triple == reply.focus else "◆" if triple == reply.pinned else " "
    return star + ("✓" if triple.far_end(subgraph.concept) in reply.used else " ")
