"""Keeps other people's text inert in terminals and spreadsheets."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def printable(text: str) -> str:
    """Disarm escape sequences and direction overrides. The length is kept, so spans still hold."""
    return _CONTROLS.sub(lambda match: " " if match[0] == "\r" else "\ufffd", text)


def escape_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would evaluate."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """The exact inverse of `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
