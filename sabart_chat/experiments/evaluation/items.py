"""The pairs of an experiment, each with the graph that knowledge use is measured against."""

import heapq
import random
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from sabart_chat.core.dialogues.dialogue import Pair
from sabart_chat.core.dialogues.reader import read_pairs
from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph
from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.request import Decoding
from sabart_chat.experiments.data.linking import linked
from sabart_chat.knowledge.base import KnowledgeBase

MAX_PAIRS = 50_000

RETRIEVALS = {
    "post": "Graphs are retrieved from the post alone, as in a chat.",
    "given": "Graphs are the records' own, which the paper says were retrieved with the references.",
    "oracle": "ORACLE: it has seen the answers. These are upper bounds, out of reach in a chat.",
}


class Setup(Struct, frozen=True):
    """All that the systems of an experiment have in common."""

    data: Path
    retrieval: str = "post"
    triples: Path | None = None
    """The triple file that CCM records index. With it, their own graphs replace retrieval."""
    limit: int | None = None
    """Use a random sample of this many pairs, drawn with the decoding's seed."""
    decoding: Decoding = Decoding(strategy="plain")

    def __post_init__(self) -> None:
        if self.retrieval not in RETRIEVALS:
            raise SabartError(f"{self.retrieval!r} is no retrieval. Use one of {', '.join(RETRIEVALS)}.")
        if self.retrieval == "given" and self.triples is None:
            raise SabartError("--retrieval given needs --triples FILE, the triples that the records index.")
        if self.retrieval == "post" and self.triples is not None:
            raise SabartError("--triples brings the records' own graphs. Add --retrieval given or oracle.")
        if self.limit is not None and not 1 <= self.limit <= MAX_PAIRS:
            raise SabartError(f"The limit must be from 1 to {MAX_PAIRS:,} pairs.")


class Item(Struct, frozen=True):
    place: int
    """Among all the pairs of its file, from 0."""
    conversation: int
    turns: tuple[str, ...]
    reference: str
    graph: tuple[Subgraph, ...]

    @property
    def post(self) -> str:
        return self.turns[-1]

    @property
    def linked(self) -> tuple[Subgraph, ...]:
        return tuple(linked(self.post, self.reference, self.graph))

    def used_by(self, reply: str) -> set[str]:
        """The neighbours in the graph that `reply` names and the post does not."""
        return neighbours(linked(self.post, reply, self.graph))


def neighbours(graph: Sequence[Subgraph]) -> set[str]:
    return {neighbour for subgraph in graph for neighbour in subgraph.neighbours}


def load_items(setup: Setup, knowledge: KnowledgeBase, progress: Progress = silent) -> tuple[list[Item], int]:
    """The items in the file's order, and the number of pairs in the whole file."""
    pairs, in_file = _sample(setup, progress)
    items = []
    for done, (place, pair) in enumerate(pairs, 1):
        graph = tuple(knowledge.retrieve(pair.turns[-1])) if pair.subgraphs is None else pair.subgraphs
        item = Item(place, pair.conversation, pair.turns, pair.reply, graph)
        if setup.retrieval != "oracle" or item.linked:
            items.append(item)
        progress("Retrieving", done, len(pairs))
    if not items:
        raise SabartError(f"No reference in {setup.data} names a retrieved concept: the oracle has no pairs.")
    return items, in_file


def _sample(setup: Setup, progress: Progress) -> tuple[list[tuple[int, Pair]], int]:
    """Keeps the pairs with the highest draws, so that a file of any size streams through."""
    draws = random.Random(setup.decoding.seed)
    kept: list[tuple[float, int, Pair]] = []
    for place, pair in enumerate(read_pairs(setup.data, setup.triples)):
        if len(kept) < (setup.limit or MAX_PAIRS):
            heapq.heappush(kept, (draws.random(), place, pair))
        elif setup.limit:
            heapq.heappushpop(kept, (draws.random(), place, pair))
        else:
            raise SabartError(f"{setup.data} has over {MAX_PAIRS:,} pairs. Take a sample with --limit.")
        if (place + 1) % MAX_PAIRS == 0:
            progress(f"Reading {setup.data.name}", place, None)
    return sorted((place, pair) for _, place, pair in kept), place + 1
