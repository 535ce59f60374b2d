"""Figure 3: how many retrieved concepts the replies use, as more are retrieved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct

from sabart_chat.experiments.metrics.sample import Sample
from sabart_chat.experiments.metrics.scoring import Resampling, Score, score_samples

MAX_GROUPS = 8
BINS_IN_GROUP = 4


class Group(Struct, frozen=True):
    """The pairs that retrieve from `low` to `high` concepts."""

    low: int
    high: int
    pairs: int
    used: dict[str, float]
    """Each system's mean number of concepts in a reply."""

    @property
    def label(self) -> str:
        return f"{self.low}-{self.high}" if self.high > self.low else str(self.low)


class KnowledgeUse(Struct, frozen=True):
    bin_width: int
    distribution: list[float]
    """Panel (a): the share of the pairs in each bin of concepts retrieved, from 0."""
    groups: list[Group]
    """Panels (b) and (c). A group without pairs is left out."""
    overall: dict[str, Score]
    """Panel (d)."""


def knowledge_use(retrieved: Sequence[int], samples: Mapping[str, Sample], seed: int = 0) -> KnowledgeUse:
    counts = np.array(retrieved)
    width = 1 << (max(counts.max().item() - 1, 0) // MAX_GROUPS).bit_length()  # a power of two
    highs = -(-counts // width) * width  # pairs that retrieve nothing are a group of their own
    used = {name: np.array(sample.concepts_used) for name, sample in samples.items()}
    groups = []
    for high in np.unique(highs).tolist():
        members = highs == high
        means = {name: each[members].mean().item() for name, each in used.items()}
        groups.append(Group(max(0, high - width + 1), high, members.sum().item(), means))

    bin_width = max(1, width // BINS_IN_GROUP)
    distribution = np.bincount(counts // bin_width) / len(counts)
    unreferenced = {name: replace(sample, references=()) for name, sample in samples.items()}
    scores = score_samples(unreferenced, Resampling(seed=seed))
    return KnowledgeUse(
        bin_width, distribution.tolist(), groups, {n: s["concepts"] for n, s in scores.items()}
    )
