"""Cross-attention as a heat map: the reply's words across, and what the decoder could look at down."""

from bisect import bisect
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from sabart_chat.core.explanation import Explanation
from sabart_chat.core.text import printable

LABEL_CELLS = 16
NUMBER_CELLS = 3
WORD_ROWS = 12
# One scale for every reply, so that two maps can be compared. It doubles, as most shares are small.
THRESHOLDS = (0.02, 0.04, 0.08, 0.16)
SHADES = "·░▒▓█"
KINDS = {"graph": "graph", "focus": "focus", "word": "conversation", "markers": "turn markers"}

Row = tuple[str, list[float]]
"""A label, and a share for each word of the reply."""


class HeatMap:
    """A reply too wide for the screen goes on in a further block."""

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        self._words = [printable(attention.word).strip() for attention in explanation.words]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        totals, heat = self._totals(), self._heat()
        room = max(options.max_width - LABEL_CELLS - 1, NUMBER_CELLS)
        widths = [min(max(cell_len(word), NUMBER_CELLS), room) for word in self._words]
        for block in _blocks(widths, room):
            yield _line("", [(self._words[i], widths[i]) for i in block], "bold")
            for label, shares in totals:
                yield _line(f"{label} %", [(f"{shares[i] * 100:.0f}", widths[i]) for i in block])
            yield Text()
            for label, shares in heat:
                cells = [(_shade(shares[i], widths[i]), widths[i]) for i in block]
                yield _line(label, cells, "cyan")
            yield Text()
        legend = Text()
        for shade, bound in zip(SHADES, ("under 2%", *(f"from {t:.0%}" for t in THRESHOLDS)), strict=True):
            legend.append(shade, "cyan").append(f" {bound}  ")
        yield legend
        yield Text(
            "Each column splits the cross-attention while that word was written. Attention shows where "
            "the model looked. It is no proof that the model used what it saw.",
            "dim",
        )

    def _totals(self) -> list[Row]:
        """The split among the kinds of source. Each column sums to 1."""
        return [(label, self._shares(found)) for kind, label in KINDS.items() if (found := self._find(kind))]

    def _heat(self) -> list[Row]:
        """The knowledge, then the conversation's most attended words in their order, then its others."""
        sources = self._explanation.sources
        peaks = {source: max(self._shares([source]), default=0) for source in self._find("word")}
        words = sorted(peaks, key=lambda source: -peaks[source])
        shown = min(WORD_ROWS, sum(peak >= THRESHOLDS[0] for peak in peaks.values()))
        if shown == len(words) - 1:  # one word is not worth folding
            shown += 1
        rows = [(kind, self._shares(found)) for kind in ("graph", "focus") if (found := self._find(kind))]
        rows += [
            (f"“{printable(sources[i].label).strip()}”", self._shares([i])) for i in sorted(words[:shown])
        ]
        if rest := words[shown:]:
            # Their largest, since a sum would outshine any single word.
            columns = zip(*(self._shares([source]) for source in rest), strict=True)
            rows.append((f"any of {len(rest)} more", [max(column) for column in columns]))
        return rows

    def _find(self, kind: str) -> list[int]:
        return [index for index, source in enumerate(self._explanation.sources) if source.kind == kind]

    def _shares(self, sources: Sequence[int]) -> list[float]:
        return [sum(word.shares[source] for source in sources) for word in self._explanation.words]


def _shade(share: float, width: int) -> str:
    level = bisect(THRESHOLDS, share)
    return SHADES[level] * (width if level else 1)


def _blocks(widths: Sequence[int], room: int) -> Iterator[range]:
    start = 0
    for end in range(1, len(widths) + 1):
        if end == len(widths) or sum(widths[start : end + 1]) + end - start > room:
            yield range(start, end)
            start = end


def _line(label: str, cells: Sequence[tuple[str, int]], style: str = "") -> Text:
    texts = [(Text(label), LABEL_CELLS), *((Text(cell, style), width) for cell, width in cells)]
    for text, width in texts:
        text.truncate(width, overflow="ellipsis", pad=True)
    return Text(" ", no_wrap=True).join(text for text, _ in texts)
