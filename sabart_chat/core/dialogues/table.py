"""CSV or TSV with a header that names a post and a response."""

from collections.abc import Iterator
from pathlib import Path

from sabart_chat.core.delimited import NoHeader, read_table
from sabart_chat.core.dialogues.dialogue import Dialogue

ALIASES = {
    **dict.fromkeys(("prompt", "input", "question", "query", "user", "message", "context"), "post"),
    **dict.fromkeys(("reply", "output", "answer", "target", "reference", "assistant"), "response"),
}


def recognises(path: Path, opening: str) -> bool:
    try:
        read(path)
    except NoHeader:
        return False
    return True


def read(path: Path) -> Iterator[Dialogue]:
    rows = read_table(path, ("post", "response"), ALIASES)
    return (Dialogue.exchange([row["post"]], row["response"], line) for line, row in rows)
