"""Table 5: the systems' replies to a few posts, with the concepts marked."""

import random
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Mention
from sabart_chat.experiments.evaluation.items import Item
from sabart_chat.knowledge.words import find_concepts


class Marked(Struct, frozen=True):
    label: str
    text: str
    concepts: list[Mention]


class Case(Struct, frozen=True):
    line: int
    """In the saved files, from 1."""
    post: Marked
    """Marks the mentions."""
    replies: list[Marked]
    """Each marks the retrieved concepts that the post lacks."""


def draw_lines(items: Sequence[Item], count: int, seed: int = 0) -> list[int]:
    """Posts with a graph, from short to long. The draw never sees a reply, so it cannot flatter a system."""
    by_length = sorted((len(item.post), line) for line, item in enumerate(items, 1) if item.graph)
    bands = np.array_split([line for _, line in by_length], count) if count else []
    draws = random.Random(seed)
    return [draws.choice(band.tolist()) for band in bands if len(band)]


def check_lines(lines: Sequence[int], items: Sequence[Item]) -> None:
    if outside := [line for line in lines if not 1 <= line <= len(items)]:
        raise SabartError(f"There is no case {outside[0]}: the pairs are numbered from 1 to {len(items):,}.")


def case(line: int, items: Sequence[Item], replies: Mapping[str, Sequence[str]]) -> Case:
    item = items[line - 1]
    post = _marked(f"Post {line}", item.post, [subgraph.concept for subgraph in item.graph])
    texts = {name: lines[line - 1] for name, lines in replies.items()}
    return Case(line, post, [_marked(name, text, item.used_by(text)) for name, text in texts.items()])


def _marked(label: str, text: str, concepts: Collection[str]) -> Marked:
    text = " ".join(text.split())
    return Marked(label, text, find_concepts(text, concepts))
