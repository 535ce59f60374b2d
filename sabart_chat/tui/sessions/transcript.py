"""A session to read. It imports no Textual, so that `sessions show` prints it too."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from sabart_chat.core.text import printable
from sabart_chat.history.store import Session
from sabart_chat.history.transcript import Line


def transcript_view(session: Session, lines: Iterable[Line]) -> RenderableType:
    rows: list[RenderableType] = [Text(printable(session.title), "bold"), Text(session.summary(), "dim")]
    for line in lines:
        speaker, text = f"{printable(line.speaker)}: ", printable(line.text)
        if line.kind == "post":
            rows += [Text(), Text(speaker + text, "bold")]
        elif line.kind == "reply":
            rows.append(Text.assemble((speaker, "cyan"), text))
        else:
            rows.append(_indented(Text.assemble((speaker, "italic"), text, style="dim"), 2))
        if line.remarks:
            remarks = Text(printable(" · ".join(line.remarks)), "dim")
            rows.append(_indented(remarks, 4 if line.kind == "alternative" else 2))
    return Group(*rows)


def _indented(text: Text, cells: int) -> Padding:
    return Padding(text, (0, 0, 0, cells), expand=False)
