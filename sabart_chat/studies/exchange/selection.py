"""What an export draws on: the votes that a report counts, under pseudonyms."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import msgspec

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.names import folded
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Item, Vote


class Selection:
    def __init__(self, study: Study, criterion: str | None = None, live: bool = False) -> None:
        """With `live`, the votes of blind chats in place of the study's own."""
        self.study, self.design = study, study.design
        self._criterion = criterion and folded(criterion)
        self._kind = "live" if live else "compared"

    @cached_property
    def items(self) -> list[Item]:
        items = [item for item in self.study.items() if item.kind == self._kind]
        if not items:
            hint = "" if self._kind == "live" else " Add --live for the votes of blind chats."
            raise SabartError(f"{self.study.name} has no {self._kind} items.{hint}")
        return items

    @cached_property
    def votes(self) -> list[tuple[Item, Vote]]:
        items = {item.key: item for item in self.items}
        votes = [vote for vote in self.study.counted_votes() if vote.item in items]
        if self._criterion:
            votes = [vote for vote in votes if folded(vote.criterion) == self._criterion]
            if not votes:
                raise SabartError(f"{self.study.name} has no votes on {self._criterion!r}.")
        return [(items[vote.item], vote) for vote in votes]

    @cached_property
    def models(self) -> set[str]:
        return {annotator.pseudonym for annotator in self.study.annotators() if annotator.judge == "model"}


def json_list(values: Iterable[object]) -> Iterator[str]:
    """One JSON list, an element a line, without holding it all in memory."""
    yield "["
    for place, value in enumerate(values):
        yield ("," if place else "") + "\n" + msgspec.json.encode(value).decode()
    yield "\n]\n"
