"""A reply's knowledge, laid out as rows of labels, marks, bars and numbers."""

from collections.abc import Collection, Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from sabart_chat.core.graph import Triple
from sabart_chat.core.reply import Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.tui.widgets.bars import bar, percent
from sabart_chat.tui.widgets.knowledge_notes import caveat, headline, heaviest_first, passed_over, star, tick
from sabart_chat.tui.widgets.text import plain, subgraph_colours

_HEADS = (8, 6, 5, 4, 3, 2)  # how many triples may stand before the fold
_TRIPLE_INDENT = 5
Marks = tuple[str, str]


class Pick(NamedTuple):
    """What a row stands for: a subgraph, one of its triples, or its folded tail."""

    concept: str
    triple: Triple | None = None
    tail: bool = False


Row = tuple[Pick | None, Content]


def note(text: str, style: str, width: int) -> Row:
    return None, Content("\n").join(line.pad_left(1) for line in plain(text, style).wrap(max(4, width - 1)))


class KnowledgeRows:
    """Heaviest first. A marked triple is never folded away unless the user folds it."""

    def __init__(self, reply: Reply, width: int) -> None:
        self._reply, self._width = reply, width
        self._ranked = {
            subgraph: [
                (weighted, (star(reply, weighted.triple), tick(reply, subgraph.concept, weighted.triple)))
                for weighted in heaviest_first(subgraph.triples)
            ]
            for subgraph in heaviest_first(reply.subgraphs)
        }

    def fitted(self, height: int, toggled: Collection[Pick]) -> list[Row]:
        """As much as fits in `height`, but for the folds that the user has `toggled`."""
        above, below = list(self._headlines()), []
        if text := caveat(self._reply):
            below.append(note(f"\n{text}", "italic $muted", self._width))
        opened, head = self._plan(height - sum(row.plain.count("\n") + 1 for _, row in above + below))
        rows = above
        for subgraph in self._ranked:
            is_open = (subgraph.concept in opened) != (Pick(subgraph.concept) in toggled)
            rows += self._subgraph(subgraph, head * is_open, Pick(subgraph.concept, tail=True) in toggled)
        return rows + below

    def _plan(self, room: int) -> tuple[set[str], int]:
        """Which subgraphs open and how many triples each shows: as many subgraphs as fit, then triples."""
        label_cells = max(4, self._width - _TRIPLE_INDENT - self._columns(" ", 1, "").cell_length)
        lines = {  # for each subgraph and each length of its head, with the line of its tail
            subgraph.concept: {
                head: 1
                + sum(ceil(cell_len(str(each.triple)) / label_cells) for each, _ in _unfolded(triples, head))
                for head in _HEADS
            }
            for subgraph, triples in self._ranked.items()
        }
        marked = {s.concept for s, triples in self._ranked.items() if _unfolded(triples, 0)}
        for heaviest, head in product(range(max(len(lines), 1), 0, -1), _HEADS):
            opened = {*list(lines)[:heaviest], *marked}
            if len(lines) + sum(lines[concept][head] for concept in opened) <= room:
                break
        return opened, head

    def _headlines(self) -> Iterator[Row]:
        reply = self._reply
        if text := headline(reply):
            yield note(text, "", self._width)
        if reply.subgraphs and reply.no_triple_chance is not None:
            label = plain(" chance that no triple applies", "$muted")
            yield (
                None,
                label.truncate(self._width - 4, ellipsis=True, pad=True) + percent(reply.no_triple_chance),
            )

    def _subgraph(self, subgraph: WeightedSubgraph, head: int, whole: bool) -> Iterator[Row]:
        concept, colour = subgraph.concept, subgraph_colours(self._reply)[subgraph.concept]
        strong, weak = ("$muted 50%", "$muted 30%") if passed_over(self._reply) else (colour, f"{colour} 55%")
        arrow = plain(" ▼ " if head else " ▶ ", colour)
        yield Pick(concept), self._row(arrow, plain(concept, f"bold {colour}"), " ", subgraph.weight, strong)
        if not head:
            return
        triples = self._ranked[subgraph]
        shown = triples if whole else _unfolded(triples, head)
        for weighted, (starred, ticked) in shown:
            label = plain(str(weighted.triple), colour if ticked else "")
            lead = plain(f"{starred} ".rjust(_TRIPLE_INDENT), colour)
            yield Pick(concept, weighted.triple), self._row(lead, label, ticked or " ", weighted.weight, weak)
        if (folded := len(triples) - len(shown)) or whole:
            yield (
                Pick(concept, tail=True),
                plain(f"     … {folded} more" if folded else "     … fewer", "$muted"),
            )

    def _row(self, lead: Content, label: Content, mark: str, weight: float | None, ink: str) -> Content:
        """A label that wraps, with its mark, bar and number in columns on the right."""
        right = self._columns(mark, weight, ink)
        width = max(4, self._width - lead.cell_length - right.cell_length)
        first, *rest = label.wrap(width)
        lines = [lead + first.truncate(width, pad=True) + right]
        return Content("\n").join(lines + [line.pad_left(lead.cell_length + 2) for line in rest])

    def _columns(self, mark: str, weight: float | None, ink: str) -> Content:
        if weight is None:
            return plain(f" {mark}", "bold")
        cells = max(3, min(24, (self._width - 30) // 2))
        return Content.assemble((f" {mark} ", "bold"), plain(bar(weight, cells), ink), f" {percent(weight)}")


def _unfolded(triples: list[tuple[WeightedTriple, Marks]], head: int) -> list[tuple[WeightedTriple, Marks]]:
    return triples[:head] + [(weighted, marks) for weighted, marks in triples[head:] if any(marks)]
