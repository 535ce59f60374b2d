"""CSV or TSV with a header that names a post and a response."""

from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.delimited import NoHeader, column_name, read_table
from sabart_chat.core.dialogues.dialogue import Dialogue

ALIASES = {
    **dict.fromkeys(
        ("prompt", "input", "question", "query", "user", "message", "context", "source", "src"), "post"
    ),
    **dict.fromkeys(("reply", "output", "answer", "target", "tgt", "reference", "assistant"), "response"),
    # Beside a reference, one of these makes the file ambiguous, so the wrong column is never scored.
    **dict.fromkeys(
        ("generated", "generation", "prediction", "hypothesis", "candidate", "completion"), "response"
    ),
}


def recognises(path: Path, opening: str) -> bool:
    try:
        read(path)
    except NoHeader:
        return False
    return True


def is_table(path: Path, opening: str) -> bool:
    """For a file of one text a row, where a comma alone does not tell a table from plain lines."""
    return not {".csv", ".tsv"}.isdisjoint(map(str.lower, path.suffixes)) or has_tabbed_header(opening)


def has_tabbed_header(opening: str) -> bool:
    """Whether the first line names a column, as "id<tab>post" does, and so is no post itself."""
    names = {column_name(cell.strip('"'), ALIASES) for cell in opening.partition("\n")[0].split("\t")}
    return len(names) > 1 and not names.isdisjoint({"post", "response"})


def read(path: Path) -> Iterator[Dialogue]:
    pairs = rows(path, "post", "response")
    return (Dialogue.exchange([row["post"]], row["response"], line) for line, row in pairs)


def rows(path: Path, *columns: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Exact names win: beside a `post` column, a `user` column is only who wrote it."""
    try:
        return read_table(path, columns)
    except NoHeader:
        return read_table(path, columns, ALIASES)
