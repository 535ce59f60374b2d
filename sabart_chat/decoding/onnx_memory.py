"""Lays out the keys and values of a batch's memories, for the ONNX decoder to attend to.

Attention does not care about order, so a memory's text, its last part, is laid first.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sabart_chat.core.graph_layout import Ids, Mask, pad
from sabart_chat.decoding.backend import Floats, Memory

# In a shared row, a memory's sums must be taken in the same order as in its own, or its reply could
# depend on its batch. ONNX Runtime adds up a softmax in 16 lanes, and a product in runs of 256.
LANES = 16
MAX_SHARED_STATES = 256


class MemoryLayout(NamedTuple):
    states: Floats  # [S, E] each distinct part, once
    places: Ids  # [B, L] among those, or [1, L] where all memories read one row
    visible: Mask  # [B, L] the places that belong to each memory


def lay_out_memories(memories: Sequence[Memory]) -> MemoryLayout:
    """The variants of a comparison have one text, so they share a row: each step then reads it once."""
    parts = {id(part): part for memory in memories for part in memory}
    starts = dict(zip(parts, accumulate(map(len, parts.values()), initial=0), strict=False))

    def places(*chosen: Floats) -> list[int]:
        return [starts[id(part)] + at for part in chosen for at in range(len(part))]

    states = np.concatenate(list(parts.values()))
    text = memories[0][-1]
    if len(memories) > 1 and all(memory[-1] is text for memory in memories):
        row, visible = _share(places(text), [places(*memory[:-1]) for memory in memories])
        if len(row) <= MAX_SHARED_STATES:
            return MemoryLayout(states, np.array([row]), visible)
    return MemoryLayout(states, *pad([places(memory[-1], *memory[:-1]) for memory in memories]))


def in_given_order(attention: Floats, memory: Memory) -> Floats:
    """Attention over a lone memory, [N, L], with its text last again."""
    return np.roll(attention, -len(memory[-1]), 1)


def _share(text: list[int], knowledge: list[list[int]]) -> tuple[list[int], Mask]:
    row, seen = list(text), []
    for own in knowledge:
        row += [0] * ((len(text) - len(row)) % LANES) if own else []
        seen.append([*range(len(text)), *range(len(row), len(row) + len(own))])
        row += own
    return row, np.array([np.isin(np.arange(len(row)), places) for places in seen])
