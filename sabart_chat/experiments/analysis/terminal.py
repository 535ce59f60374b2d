"""Draws an analysis in text. Marks differ in shape as well as colour, so it reads the same in a file."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import plotext
import rich.table
from rich.console import RenderableType
from rich.text import Text

from sabart_chat.core.table import Table
from sabart_chat.core.text import printable
from sabart_chat.experiments.analysis.analysis import Analysis
from sabart_chat.experiments.analysis.cases import Case, Marked
from sabart_chat.experiments.analysis.embeddings import EmbeddingMap
from sabart_chat.experiments.analysis.knowledge_use import KnowledgeUse
from sabart_chat.experiments.plots import built_plot, new_plot

WIDTH = 78
BAR_WIDTH = 20
MARKS = (("o", "blue"), ("x", "red"), ("+", "green"), ("#", "magenta"), ("=", "cyan"), ("*", "orange"))


def draw(analysis: Analysis) -> Iterator[RenderableType]:
    yield analysis.title
    yield from _knowledge_use(analysis.knowledge_use)
    if analysis.embeddings:
        yield from _embeddings(analysis.embeddings)
    else:
        yield "\nNo Figure 4: it needs a --variant, and more than a few words and concepts."
    if analysis.cases:
        yield _heading("Table 5: cases. [Marked] are a post's mentions and a reply's retrieved concepts.")
        yield _cases(analysis.cases)


def _knowledge_use(use: KnowledgeUse) -> Iterator[RenderableType]:
    yield _heading("Figure 3(a): share of the pairs (%), by concepts retrieved")
    new_plot(WIDTH, 10)
    starts = [index * use.bin_width for index in range(len(use.distribution))]
    plotext.bar(starts, [100 * share for share in use.distribution], width=0.5, color="blue")
    plotext.xticks([group.high for group in use.groups], [str(group.high) for group in use.groups])
    yield built_plot()

    yield _heading("Figure 3(b): pairs in each group")
    pairs = [group.pairs for group in use.groups]
    rows = zip((group.label for group in use.groups), map("{:,}".format, pairs), _bars(pairs), strict=True)
    yield Table("", ["Retrieved", "Pairs", ""], list(rows))

    yield _heading("Figure 3(c): concepts used in a reply, by concepts retrieved")
    new_plot(WIDTH, 16)
    places, key = list(range(len(use.groups))), []
    for name, (marker, colour) in zip(use.overall, cycle(MARKS)):
        used = [group.used[name] for group in use.groups]
        plotext.plot(places, used, marker=marker, color=colour)
        key.append(f"{marker} {printable(name)}")
    plotext.xticks(places, [f"≤{group.high}" for group in use.groups])
    yield built_plot()
    yield "   ".join(key)  # plotext's own legend would cover the lines
    numbers = [[group.label, *map("{:.2f}".format, group.used.values())] for group in use.groups]
    yield Table("", ["Retrieved", *use.overall], numbers)

    yield _heading("Figure 3(d): concepts used in a reply, over all pairs")
    means = [score.value for score in use.overall.values()]
    intervals = ("{:.3f}-{:.3f}".format(*s.interval) if s.interval else "" for s in use.overall.values())
    table = zip(use.overall, map("{:.3f}".format, means), intervals, _bars(means), strict=True)
    yield Table("", ["System", "Mean", "95% interval", ""], list(table))


def _embeddings(embeddings: EmbeddingMap) -> Iterator[RenderableType]:
    yield _heading("Figure 4: t-SNE of the posts' words (o) and the retrieved concepts (x)")
    new_plot(WIDTH, 24)
    for points, (marker, colour) in zip((embeddings.words, embeddings.concepts), MARKS, strict=False):
        plotext.scatter([p.x for p in points], [p.y for p in points], marker=marker, color=colour)
    yield built_plot()
    yield f"Mixing: {embeddings.mixing:.2f}, where 0 is apart and 1 is mixed as if at random."


def _cases(cases: Sequence[Case]) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(overflow="fold", max_width=WIDTH // 3)
    grid.add_column(overflow="fold")
    for case in cases:
        grid.add_row()
        grid.add_row(Text(case.post.label, "bold"), _marked(case.post))
        for reply in case.replies:
            grid.add_row(Text(printable(reply.label)), _marked(reply))
    return grid


def _marked(marked: Marked) -> Text:
    text, drawn, end = printable(marked.text), Text(), 0
    for mention in marked.concepts:
        drawn.append(text[end : mention.start]).append(f"[{text[mention.start : mention.end]}]", "bold red")
        end = mention.end
    return drawn.append(text[end:])


def _heading(text: str) -> Text:
    return Text(f"\n{text}", "bold")


def _bars(values: Sequence[float]) -> list[str]:
    return ["█" * round(BAR_WIDTH * value / (max(values) or 1)) for value in values]
