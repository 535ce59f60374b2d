"""Replies side by side, with as much of their knowledge as the height allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from sabart_chat.core.reply import Reply
from sabart_chat.history.comparison import MOST_SYSTEMS
from sabart_chat.history.differences import differing_spans, first_alike
from sabart_chat.tui.compare import column
from sabart_chat.tui.compare.column import Block
from sabart_chat.tui.widgets.text import plain, subgraph_colours

PADDING_CELLS = 2

Layout = Callable[[int], list[Block]]
"""Each column's lines, given the width of one."""


class Columns(VerticalScroll, can_focus=False):
    DEFAULT_CSS = """
    Columns {
        layout: horizontal;
        height: 1fr;
        & > Static { width: 1fr; min-height: 100%; padding: 0 1; text-wrap: nowrap; text-overflow: clip; }
        & > .current { background: $surface; }
    }
    """

    @dataclass
    class Clicked(Message):
        column: int
        twice: bool

    def __init__(self) -> None:
        super().__init__()
        self._cells = [Static() for _ in range(MOST_SYSTEMS)]
        self._count = 0
        self._current: int | None = None
        self._lay_out: Layout = lambda width: []

    def compose(self) -> ComposeResult:
        yield from self._cells

    def show(self, replies: Sequence[Reply], current: int, labels: Sequence[str] = ()) -> None:
        """Words are marked where they differ from the `current` column. `labels` go before the names."""
        names = [" ".join([*labels[index : index + 1], reply.system]) for index, reply in enumerate(replies)]
        self._set(len(replies), current, partial(self._in_full, replies, names, current))

    def show_texts(self, texts: Sequence[tuple[str, str]], style: str = "") -> None:
        """Columns of a heading and a text, and nothing that could tell them apart."""

        def lay_out(width: int) -> list[Block]:
            return _aligned(
                [plain(name, "bold").wrap(width) for name, _ in texts],
                [column.rule(width)] * len(texts),
                [plain(text, style).wrap(width) for _, text in texts],
            )

        self._set(len(texts), None, lay_out)

    def on_resize(self) -> None:
        self._draw()

    def on_click(self, event: events.Click) -> None:
        for index, cell in enumerate(self._cells[: self._count]):
            if cell.region.contains_point(event.screen_offset):
                self.post_message(self.Clicked(index, event.chain > 1))

    def _set(self, count: int, current: int | None, lay_out: Layout) -> None:
        self._count, self._current, self._lay_out = count, current, lay_out
        self._draw()

    def _draw(self) -> None:
        if not self._count or not self.size.width:
            return
        columns = self._lay_out(self._width(self.size.width))
        if max(map(len, columns)) > self.size.height:
            columns = self._lay_out(self._width(self.size.width - self.styles.scrollbar_size_vertical))
        for index, cell in enumerate(self._cells):
            cell.display = index < self._count
            cell.set_class(index == self._current, "current")
        for cell, lines in zip(self._cells, columns, strict=False):
            cell.update(Content("\n").join(lines))

    def _width(self, total: int) -> int:
        return max(4, total // self._count - PADDING_CELLS)

    def _in_full(
        self, replies: Sequence[Reply], names: Sequence[str], current: int, width: int
    ) -> list[Block]:
        texts = [reply.text for reply in replies]
        twins = [replies[first].system if first < at else None for at, first in enumerate(first_alike(texts))]
        marks, colours = differing_spans(texts, current), subgraph_colours(*replies)
        top = _aligned(
            [column.heading(name, width, current=at == current) for at, name in enumerate(names)],
            [column.rule(width, current=at == current) for at in range(len(replies))],
            [column.said(*each, colours, width) for each in zip(replies, marks, twins, strict=True)],
            [column.rule(width)] * len(replies),
        )
        height = self.size.height - len(top[0])
        return _aligned(top, [column.knowledge(reply, colours, width, height) for reply in replies])


def _aligned(*rows: Sequence[Block]) -> list[Block]:
    """Stack each column's blocks, so that those of one row start level."""
    columns: list[Block] = [[] for _ in rows[0]]
    for blocks in rows:
        top = max(map(len, columns))
        for lines, block in zip(columns, blocks, strict=True):
            lines += [Content()] * (top - len(lines)) + block
    return columns
