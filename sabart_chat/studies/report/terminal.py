"""The report for a terminal of 80 columns or more. Its charts also read without colour."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace
from rich import table as rich_table
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from sabart_chat.core.table import Table
from sabart_chat.core.text import printable
from sabart_chat.studies.report import charts, conclusions, tables
from sabart_chat.studies.report.results import Comparison, Findings, Ranking, Report

MOST_COLUMNS = 100
MOST_ANNOTATORS = 12
BAR_CELLS = 36
WHISKER_CELLS = 24
LABEL_CELLS = 18
A_STYLE, TIE_STYLE, B_STYLE = "cyan", "bright_black", "yellow"


class TerminalReport:
    def __init__(self, report: Report) -> None:
        self.report = report

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        narrowed = options.update_width(min(options.max_width, MOST_COLUMNS))
        for part in _report(self.report):
            yield from console.render(part, narrowed)


def _report(report: Report) -> Iterator[RenderableType]:
    yield _text(f"Study {report.study}", "bold")
    yield from (_text(caution, "bold red") for caution in conclusions.cautions(report))
    if report.comparisons:
        yield from _findings(report)
        yield from _section("Methods", _text(report.methods))
    if report.live:
        yield from _section(conclusions.LIVE_TITLE)
        yield from _findings(report.live)


def _findings(findings: Findings) -> Iterator[RenderableType]:
    yield _text(conclusions.summary(findings), "dim")
    yield from _section("Results", *_results(findings))
    if not findings.votes:
        return
    for table in tables.pair_tables(findings):
        yield from _section(table.title, *_under_pairs(table), note=table.note)
    for ranking in findings.rankings:
        table = tables.ranking(ranking)
        yield from _section(table.title, _forest(ranking, table), note=table.note)
    for table in (tables.bias(findings), _busiest(tables.annotators(findings))):
        yield from _section(table.title, _plain(table), note=table.note)


def _section(title: str, *body: RenderableType, note: str = "") -> Iterator[RenderableType]:
    yield Text()
    yield Rule(_text(title, "bold"), align="left", style="dim")
    yield from body
    if note:
        yield _text(note, "dim")


def _results(findings: Findings) -> Iterator[RenderableType]:
    yield Text.assemble(("█", A_STYLE), " A wins   ", ("░", TIE_STYLE), " ties   ", ("▓", B_STYLE), " B wins")
    width = _label_width([one.criterion for one in findings.comparisons])
    for pair, comparisons in charts.by_pair(findings):
        yield Text()
        yield _pair(*pair)
        for one in comparisons:
            counts = f"{one.wins_a:,} · {one.ties:,} · {one.wins_b:,}"
            yield _row([_text(one.criterion), _bar(one), Text(counts)], [width, BAR_CELLS, len(counts)])
            yield Padding(_text(one.conclusion, "" if one.winner else "dim"), (0, 0, 0, 4), expand=False)


def _bar(one: Comparison) -> Text:
    if not one.items:
        return Text("·" * BAR_CELLS, "dim")
    a, not_b = (round(BAR_CELLS * items / one.items) for items in (one.wins_a, one.wins_a + one.ties))
    return Text.assemble(
        ("█" * a, A_STYLE), ("░" * (not_b - a), TIE_STYLE), ("▓" * (BAR_CELLS - not_b), B_STYLE)
    )


def _under_pairs(table: Table) -> Iterator[RenderableType]:
    """Systems' names head their rows, since as columns they would leave the numbers no room."""
    header, rows = table.columns[2:], table.rows
    numbers = [max(map(len, column)) for column in zip(header[1:], *(row[3:] for row in rows), strict=True)]
    widths = [_label_width([header[0], *(row[2] for row in rows)]), *numbers]
    yield _row([Text(cell, "bold") for cell in ("", *header[1:])], widths)
    for pair, grouped in groupby(rows, lambda row: row[:2]):
        yield _pair(*pair)
        yield from (_row([_text(cell) for cell in row[2:]], widths) for row in grouped)


def _forest(ranking: Ranking, table: Table) -> rich_table.Table:
    rows = [[*row, _whisker(three)] for row, three in zip(table.rows, charts.whiskers(ranking), strict=True)]
    drawn = _plain(replace(table, columns=[*table.columns, ""], rows=rows))
    drawn.columns[-1].style, drawn.columns[-1].justify = A_STYLE, "left"
    return drawn


def _whisker(points: Sequence[float]) -> str:
    low, middle, high = (round(point * (WHISKER_CELLS - 1)) for point in points)
    return " " * low + "─" * (middle - low) + "●" + "─" * (high - middle)


def _busiest(table: Table) -> Table:
    if len(table.rows) <= MOST_ANNOTATORS:
        return table
    note = f"{table.note} These are the busiest of {len(table.rows):,}; the other formats list all."
    return replace(table, rows=table.rows[:MOST_ANNOTATORS], note=note)


def _plain(table: Table) -> rich_table.Table:
    drawn = rich_table.Table(box=None, pad_edge=False)
    drawn.add_column(table.columns[0], overflow="fold")
    for column in table.columns[1:]:
        drawn.add_column(column, justify="right", no_wrap=True)
    for row in table.rows:
        drawn.add_row(*map(_text, row))
    return drawn


def _row(cells: Sequence[Text], widths: Sequence[int]) -> Padding:
    grid = rich_table.Table.grid(padding=(0, 2, 0, 0))
    for index, width in enumerate(widths):
        grid.add_column(width=width, justify="right" if index else "left", overflow="fold")
    grid.add_row(*cells)
    return Padding(grid, (0, 0, 0, 2), expand=False)


def _label_width(labels: Sequence[str]) -> int:
    return min(max(map(cell_len, labels)), LABEL_CELLS)


def _pair(a: str, b: str) -> Text:
    return Text.assemble(_text(a, A_STYLE), (" vs ", "dim"), _text(b, B_STYLE))


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
