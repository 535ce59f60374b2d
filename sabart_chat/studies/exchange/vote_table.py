"""The vote table: CSV with one vote a row."""

import csv
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

from sabart_chat.core.delimited import read_table
from sabart_chat.core.errors import SabartError
from sabart_chat.core.text import escape_formula, unescape_formula
from sabart_chat.studies.exchange.intake import Intake
from sabart_chat.studies.exchange.keys import file_id
from sabart_chat.studies.exchange.selection import Selection
from sabart_chat.studies.names import BadValue
from sabart_chat.studies.votes import Item, Vote

ITEM_COLUMNS = ("item", "prompt", "system_a", "system_b", "reply_a", "reply_b")
COLUMNS = (*ITEM_COLUMNS, "annotator", "criterion", "choice")
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False, "": False}


def read(path: Path, intake: Intake) -> None:
    item_cells, name = itemgetter(*ITEM_COLUMNS), cache(unescape_formula)
    previous, place = None, ("", False)
    for line, row in read_table(path, COLUMNS):
        try:
            if (cells := item_cells(row)) != previous:  # an item's votes mostly stand together
                label, prompt, a, b, reply_a, reply_b = map(unescape_formula, cells)
                conversation = unescape_formula(row.get("conversation", ""))
                place = intake.item(
                    label, prompt, (a, b), (reply_a, reply_b), conversation, _flag(row, "live")
                )
                previous = cells
            intake.vote(
                place,
                name(row["annotator"]),
                name(row["criterion"]),
                row["choice"],
                row.get("shown_first", ""),
                _seconds(row.get("seconds", "")),
                unescape_formula(row.get("reason", "")),
                _flag(row, "model_labelled"),
            )
        except BadValue as error:
            raise SabartError(f"{path}, line {line}: {error.cause}.") from None


def write(selection: Selection) -> Iterator[str]:
    """The nine columns, and then any optional one that has something in it."""
    optional: dict[str, Callable[[Item, Vote], object]] = {
        "conversation": lambda item, vote: item.conversation,
        "shown_first": lambda item, vote: vote.first,
        "seconds": lambda item, vote: None if vote.seconds is None else f"{vote.seconds:.3f}",
        "reason": lambda item, vote: vote.reason,
        "model_labelled": lambda item, vote: vote.annotator in selection.models and "yes",
        "live": lambda item, vote: item.kind == "live" and "yes",
    }
    extra = {name: cell for name, cell in optional.items() if any(cell(*pair) for pair in selection.votes)}
    # A writer hands back what its file's `write` returns, so this one turns a row into its line.
    line = csv.writer(SimpleNamespace(write=str)).writerow
    yield line([*COLUMNS, *extra])
    for item, vote in selection.votes:
        about = (file_id(item), item.prompt, item.system_a, item.system_b, item.reply_a, item.reply_b)
        more = (str(cell(item, vote) or "") for cell in extra.values())
        yield line(map(escape_formula, (*about, vote.annotator, vote.criterion, vote.choice, *more)))


def _flag(row: dict[str, str], column: str) -> bool:
    flag = _FLAGS.get(row.get(column, "").strip().lower())
    if flag is None:
        raise BadValue(f"{column} is {row[column][:40]!r}, and must be yes, no or blank")
    return flag


def _seconds(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text.strip() else None  # some locales save a decimal comma
    except ValueError:
        raise BadValue(f"{text[:40]!r} is not a number of seconds") from None
