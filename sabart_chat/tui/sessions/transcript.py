"""A session to read. It imports no Textual, so that `sessions show` prints it too."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from sabart_chat.core.text import printable
from sabart_chat.history.store import Session
from sabart_chat.history.transcript import Line

_STYLES = {"post": "bold", "reply": "", "alternative": "dim"}


def transcript_view(session: Session, lines: Iterable[Line]) -> RenderableType:
    rows: list[RenderableType] = [Text(printable(session.title), "bold"), Text(session.summary(), "dim")]
    for line in lines:
        speaker = f"{line.speaker}, not chosen" if line.kind == "alternative" else line.speaker
        said = Text(style=_STYLES[line.kind])
        said.append(f"{printable(speaker)}: ", "italic").append(printable(line.text))
        rows += [Text(), said] if line.kind == "post" else [said]
        if line.remarks:
            rows.append(Padding(Text(printable(" · ".join(line.remarks)), "dim"), (0, 0, 0, 2), expand=False))
    return Group(*rows)
