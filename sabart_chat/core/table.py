"""A table of results, and its forms for the terminal, papers and spreadsheets."""

import csv
import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from sabart_chat.core.text import escape_formula, printable

if TYPE_CHECKING:
    import rich.table

_NUMBER = re.compile(r"[-+]?[\d,]*\.?\d+(e[-+]?\d+)?%?")


class Table(Struct, frozen=True):
    """Cells are plain text, already rounded. Each form does its own escaping."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __rich__(self) -> "rich.table.Table":
        from rich import box, table
        from rich.text import Text

        drawn = table.Table(
            title=Text(printable(self.title), "bold") if self.title else None,
            caption=Text(printable(self.note), "dim") if self.note else None,
            title_justify="left",
            caption_justify="left",
            box=box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
        )
        for index, column in enumerate(self.columns):
            cells = [row[index] for row in self.rows if row[index]]
            numeric = 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)
            drawn.add_column(Text(printable(column)), justify="right" if numeric else "left", overflow="fold")
        for row in self.rows:
            drawn.add_row(*(Text(printable(cell)) for cell in row))
        return drawn

    def to_markdown(self) -> str:
        from tabulate import tabulate

        header, *rows = ([escape_markdown(cell) for cell in row] for row in (self.columns, *self.rows))
        title = self.title and f"**{escape_markdown(self.title)}**"
        body = tabulate(rows, header, "github", disable_numparse=True)
        return "\n\n".join(filter(None, (title, body, escape_markdown(self.note)))) + "\n"

    def to_latex(self) -> str:
        """A booktabs tabular, with the title and note as comments."""
        from tabulate import tabulate

        header, *rows = ([_one_line(cell) for cell in row] for row in (self.columns, *self.rows))
        comments = "".join(f"% {_one_line(text)}\n" for text in (self.title, self.note) if text)
        body = tabulate(rows, header, "latex_booktabs", disable_numparse=True)
        # LaTeX would read a row's leading [ or * as an option of the line break before it.
        return comments + re.sub(r"(?m)^ (?=[\[*])", " {}", body) + "\n"

    def to_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [cell if _NUMBER.fullmatch(cell) else escape_formula(printable(cell)) for cell in row]
            for row in (self.columns, *self.rows)
        )
        return text.getvalue()


def escape_markdown(text: str) -> str:
    """One line of Markdown that renders as `text`, with no markup, link or HTML in it."""
    return re.sub(r"[\\`*_\[\]<>|&~#$]", r"\\\g<0>", _one_line(text))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
