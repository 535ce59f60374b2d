"""The systems of a study, as things that answer prompts: variants, a control, and frozen replies."""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph
from sabart_chat.core.reply import Reading, Reply
from sabart_chat.core.request import Decoding, Request
from sabart_chat.studies.design import StudySystem
from sabart_chat.studies.sampling.prompts import Prompts
from sabart_chat.studies.sampling.reply_files import read_replies

Generate = Callable[[Iterable[Request]], Iterable[Reply]]
Retrieve = Callable[[str], Sequence[Subgraph]]

DONOR_TRIES = 200


class Entry(Struct, frozen=True):
    """One system's reply to one prompt."""

    text: str
    system: StudySystem
    reading: Reading | None = None
    """None where it is not known how much the system read."""
    guarded: bool = False


class Contestant(Protocol):
    @property
    def name(self) -> str: ...

    def answer(self, prompts: Prompts, numbers: Sequence[int]) -> Iterable[Entry]:
        """Its replies to the prompts at those places in `prompts.all`."""


class Generated(Struct, frozen=True):
    name: str
    system: str
    decoding: Decoding
    generate: Generate
    retrieve: Retrieve | None = None
    """Given this, it is a control: it answers each post with the graph of another."""

    def answer(self, prompts: Prompts, numbers: Sequence[int]) -> Iterator[Entry]:
        requests = [
            Request(
                prompts.all[n].turns, self.system, decoding=self.decoding, subgraphs=self._graph(prompts, n)
            )
            for n in numbers
        ]
        for reply in self.generate(requests):
            system = StudySystem.behind(reply, self.name, control=self.retrieve is not None)
            yield Entry(reply.text, system, reply.reading, reply.guarded)

    def _graph(self, prompts: Prompts, number: int) -> tuple[Subgraph, ...] | None:
        if self.retrieve is None:
            return None
        draw = random.Random(f"{self.decoding.seed}/{number}")
        own = {subgraph.concept for subgraph in self.retrieve(prompts.all[number].turns[-1])}
        for donor in draw.sample(prompts.all, min(DONOR_TRIES, len(prompts.all))):
            graph = tuple(self.retrieve(donor.turns[-1]))
            if graph and own.isdisjoint(subgraph.concept for subgraph in graph):
                return graph
        raise SabartError(
            f"The control finds no post with other concepts than prompt {number + 1}. Add prompts."
        )


class Frozen(Struct, frozen=True):
    """Replies that were made elsewhere, one for each prompt."""

    system: StudySystem
    replies: Sequence[str]
    guarded: frozenset[int] = frozenset()
    """The places of those that are the guard's fixed answers."""

    @classmethod
    def from_file(cls, name: str, path: Path, prompts: Prompts) -> "Frozen":
        rows = read_replies(path, prompts)
        replies = [row.reply for row in rows]
        guarded = frozenset(place for place, row in enumerate(rows) if row.guarded)
        digest = hashlib.sha256("\0".join(replies).encode()).hexdigest()[:12]
        return cls(StudySystem(name, "file", digest=digest), replies, guarded)

    @classmethod
    def reference(cls, prompts: Prompts) -> "Frozen":
        replies = [prompt.response for prompt in prompts.all if prompt.response is not None]
        if len(replies) < len(prompts.all):
            raise SabartError("--reference needs prompts that come with a reply. Use --dialogues FILE.")
        return cls(StudySystem("reference", "reference"), replies)

    @property
    def name(self) -> str:
        return self.system.name

    def answer(self, prompts: Prompts, numbers: Sequence[int]) -> Iterator[Entry]:
        return (Entry(self.replies[n], self.system, guarded=n in self.guarded) for n in numbers)
