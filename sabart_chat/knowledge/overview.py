"""What each knowledge base holds. One that cannot be opened is listed with its problem."""

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.edited import Stats


class Entry(Struct, frozen=True):
    name: str
    in_use: bool
    stats: Stats | None
    problem: str | None = None


def overview(progress: Progress = silent) -> list[Entry]:
    entries, in_use = [], catalog.in_use()
    for name in catalog.names():
        try:
            entries.append(Entry(name, name == in_use, KnowledgeBase.open(name, progress).stats()))
        except SabartError as error:
            entries.append(Entry(name, name == in_use, None, str(error)))
    return entries
