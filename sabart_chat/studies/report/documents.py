"""The report as Markdown, LaTeX, CSV, JSON and one self-contained web page."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from sabart_chat.core.table import Table, escape_markdown
from sabart_chat.core.text import printable
from sabart_chat.studies.report import charts, conclusions, tables
from sabart_chat.studies.report.results import Comparison, Findings, Report

FLOAT_ROWS = 50  # a float cannot break across pages
LATEX_STYLE = r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"
LATEX_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"  # shrinks, never enlarges


def to_markdown(report: Report) -> str:
    def blocks(findings: Findings) -> Iterator[str]:
        yield conclusions.summary(findings)
        yield "\n".join(f"- {escape_markdown(line)}" for line in _conclusions(findings))
        yield from (table.to_markdown().rstrip() for table in _marked_tables(report, findings))

    parts = [f"# Study {escape_markdown(report.study)}"]
    parts += [f"> **{caution}**" for caution in conclusions.cautions(report)]
    if report.comparisons:
        parts += [*blocks(report), "## Methods", escape_markdown(report.methods)]
    if report.live:
        parts += [f"## {conclusions.LIVE_TITLE}", *blocks(report.live)]
    return "\n\n".join(parts) + "\n"


def to_latex(report: Report) -> str:
    """Paragraphs and floats to `\\input` into a paper that loads booktabs and graphicx."""
    from tabulate import LATEX_ESCAPE_RULES

    def escape(text: str) -> str:
        return " ".join(printable(text).split()).translate(str.maketrans(LATEX_ESCAPE_RULES))

    def blocks(findings: Findings) -> Iterator[str]:
        yield from map(escape, _conclusions(findings))
        for table in _marked_tables(report, findings):
            caption = f"\\caption{{{escape(table.title)}. {escape(table.note)}}}"
            for start in range(0, len(table.rows), FLOAT_ROWS):
                tabular = Table("", table.columns, table.rows[start : start + FLOAT_ROWS]).to_latex()
                fitted = f"{LATEX_FIT}{{%\n{tabular.rstrip()}}}"
                yield "\n".join((r"\begin{table*}", LATEX_STYLE, fitted, caption, r"\end{table*}"))

    parts = [f"% Study {report.study}. Needs \\usepackage{{booktabs,graphicx}}."]
    parts += [f"\\textbf{{{escape(caution)}}}" for caution in conclusions.cautions(report)]
    if report.comparisons:
        parts += [f"\\paragraph{{Methods.}} {escape(report.methods)}", *blocks(report)]
    if report.live:
        parts += [f"\\paragraph{{{conclusions.LIVE_TITLE}.}}", *blocks(report.live)]
    return "\n\n".join(parts) + "\n"


def to_csv(report: Report) -> str:
    """A row for each comparison, with the fields of the JSON form."""
    records = [
        {
            **_flat(comparison),
            "live": findings is not report,
            "interim": findings is report and report.interim,
            "model_labelled": findings.models > 0,
        }
        for findings in filter(None, (report, report.live))
        for comparison in findings.comparisons
    ]
    rows = [["" if value is None else str(value) for value in record.values()] for record in records]
    return Table("", list(records[0]), rows).to_csv()


def to_html(report: Report) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("report.html")
    return template.render(report=report, charts=charts, conclusions=conclusions, tables=tables) + "\n"


def to_json(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"


class Document(NamedTuple):
    suffix: str
    write: Callable[[Report], str]


DOCUMENTS = {
    "markdown": Document(".md", to_markdown),
    "latex": Document(".tex", to_latex),
    "csv": Document(".csv", to_csv),
    "json": Document(".json", to_json),
    "html": Document(".html", to_html),
}


def _conclusions(findings: Findings) -> Iterator[str]:
    return (
        f"On {one.criterion}, {one.system_a} vs {one.system_b}. {one.conclusion}"
        for one in findings.comparisons
    )


def _marked_tables(report: Report, findings: Findings) -> list[Table]:
    """A table gets copied into a paper alone, so its title carries the cautions."""
    marks = ["live votes"] if findings is not report else ["interim"] * report.interim
    marks += ["model-labelled"] * bool(findings.models)
    suffix = f" ({', '.join(marks)})" if marks else ""
    return [replace(table, title=table.title + suffix) for table in tables.all_tables(findings)]


def _flat(comparison: Comparison) -> dict[str, object]:
    fields, share = asdict(comparison), comparison.preference
    del fields["preference"]
    return {**fields, "preference": share.rate, "preference_low": share.low, "preference_high": share.high}
