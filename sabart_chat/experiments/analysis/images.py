"""Draws an analysis as image files for a paper."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

from sabart_chat.core.files import replacing
from sabart_chat.core.text import printable
from sabart_chat.experiments.analysis.analysis import Analysis
from sabart_chat.experiments.analysis.cases import Case, Marked
from sabart_chat.experiments.analysis.embeddings import EmbeddingMap
from sabart_chat.experiments.analysis.knowledge_use import KnowledgeUse

STYLE = {
    "text.parse_math": False,  # a "$" in a reply is a dollar
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "legend.frameon": False,
    "font.size": 9,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
RETRIEVED, USED = "Concepts retrieved", "Concepts used in a reply"
CASE_COLUMNS = 80
NAME_COLUMNS = 24


def save_images(analysis: Analysis, folder: Path, suffix: str = "png") -> list[Path]:
    saved = []
    with matplotlib.rc_context(STYLE):
        for name, figure in _figures(analysis):
            saved.append(folder / f"{name}.{suffix}")
            with replacing(saved[-1]) as draft:
                figure.savefig(draft, dpi=150, bbox_inches="tight")
    return saved


def _figures(analysis: Analysis) -> Iterator[tuple[str, Figure]]:
    title = _drawable(analysis.title)
    yield "figure-3", _knowledge_use(analysis.knowledge_use, title)
    if analysis.embeddings:
        yield "figure-4", _embeddings(analysis.embeddings)
    if analysis.cases:
        yield "table-5", _cases(analysis.cases, title)


def _knowledge_use(use: KnowledgeUse, title: str) -> Figure:
    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle(title)
    a, b, c, d = figure.subplots(2, 2).flat
    edges = [index * use.bin_width for index in range(len(use.distribution) + 1)]
    a.stairs(use.distribution, edges, fill=True, color="slategrey")
    a.set(title="(a) Knowledge in a pair", xlabel=RETRIEVED, ylabel="Share of the pairs")

    labels = [group.label for group in use.groups]
    b.bar_label(b.bar(labels, [group.pairs for group in use.groups], color="slategrey"))
    b.set(title="(b) The groups", xlabel=RETRIEVED, ylabel="Pairs")

    names, lines = [textwrap.fill(_drawable(name), NAME_COLUMNS) for name in use.overall], []
    for name, marker in zip(use.overall, cycle("osD^vPX")):
        lines += c.plot(labels, [group.used[name] for group in use.groups], marker=marker, markersize=4)
    figure.legend(lines, names, loc="outside lower center", ncols=min(len(names), 6))
    c.set(title="(c) Use in each group", xlabel=RETRIEVED, ylabel=USED)
    for axes in b, c:
        axes.tick_params("x", labelsize=8, labelrotation=30)

    for place, (score, line) in enumerate(zip(use.overall.values(), lines, strict=True)):
        low, high = score.interval or (score.value, score.value)
        d.barh(place, score.value, color=line.get_color())
        d.hlines(place, low, high, color="black")
        d.annotate(f"{score.value:.2f}", (high, place), (4, 0), textcoords="offset points", va="center")
    d.set_yticks(range(len(names)), names)
    d.invert_yaxis()
    d.set(title="(d) Use over all pairs", xlabel=f"{USED}, with a 95% interval")
    return figure


def _embeddings(embeddings: EmbeddingMap) -> Figure:
    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = figure.subplots()
    for points, label, marker, colour in (
        (embeddings.words, "Words of the posts", "o", "tab:blue"),
        (embeddings.concepts, "Retrieved concepts", "x", "tab:red"),
    ):
        axes.scatter([p.x for p in points], [p.y for p in points], 14, colour, marker=marker, label=label)
    axes.set_title(f"t-SNE of the embeddings. Mixing: {embeddings.mixing:.2f} (0 apart, 1 at random)")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _cases(cases: Sequence[Case], title: str) -> Figure:
    """In a fixed-width font, so that the marked letters can be laid over gaps in the others."""
    rows: list[tuple[str, str, str]] = []
    for case in cases:
        rows.append(("", "", ""))
        for marked in case.post, *case.replies:
            rows += _wrapped(marked)
    figure = Figure(figsize=(8, 0.19 * len(rows)))
    figure.text(0, 1, title, va="bottom")
    for index, (label, plain, bold) in enumerate(rows, 1):
        y = 1 - index / len(rows)
        figure.text(0.13, y, label, ha="right", color="dimgrey")
        figure.text(0.15, y, plain, family="monospace")
        figure.text(0.15, y, bold, family="monospace", weight="bold", color="tab:red")
    return figure


def _wrapped(marked: Marked) -> Iterator[tuple[str, str, str]]:
    """Each line's label, its unmarked letters and its marked ones."""
    is_marked = {index for mention in marked.concepts for index in range(mention.start, mention.end)}
    text, start = _drawable(marked.text), 0
    for line in textwrap.wrap(text, CASE_COLUMNS) or [""]:
        start = text.index(line, start)
        plain = "".join(" " if i in is_marked else letter for i, letter in enumerate(line, start))
        bold = "".join(letter if i in is_marked else " " for i, letter in enumerate(line, start))
        yield "" if start else _drawable(marked.label), plain, bold
        start += len(line)


def _drawable(text: str) -> str:
    """A letter that the font lacks would bring a warning, and a box too wide for the marks to line up."""
    font = get_font(findfont("DejaVu Sans Mono"))
    return "".join(c if c == "\n" or font.get_char_index(ord(c)) else "\ufffd" for c in printable(text))
