"""Turns drawn pairs into padded tensors, by look-ups in the prepared tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sabart_chat.core.graph_layout import Ids, Mask, pad
from sabart_chat.core.tokens import Tokens
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.data.tables import Tables
from sabart_chat.experiments.training.sampling import Draws, lengths

IGNORED = -100  # the label that cross-entropy skips


class Padded(NamedTuple):
    ids: Tensor
    mask: Tensor

    @classmethod
    def of(cls, arrays: tuple[Ids, Mask]) -> "Padded":
        return cls(*map(torch.from_numpy, arrays))


class Group(NamedTuple):
    """The pairs of a batch that one head reads, and their graphs as `heads.Graph` has them."""

    rows: Tensor
    nodes: Tensor
    mentions: Tensor
    mask: Tensor
    linked: Tensor  # [B, K, J] for the loss alone: the head never sees it


class Batch(NamedTuple):
    source: Padded
    decoder_ids: Tensor
    labels: Tensor
    words: Padded  # the pieces of each distinct word in the graphs
    groups: dict[str, Group]
    focus_rows: Tensor
    facts: Padded | None


class Batcher:
    def __init__(self, tables: Tables, tokens: Tokens, variants: Sequence[str], max_tokens: int) -> None:
        self.tables, self.tokens, self.variants, self.max_tokens = tables, tokens, variants, max_tokens

    def scored_tokens(self, draws: Draws) -> int:
        return int(self._lengths(draws)[1].sum())

    def all_tokens(self, draws: Draws) -> int:
        return int(self._lengths(draws).sum())

    def batches(self, draws: Draws) -> Iterator[Batch]:
        """The draws in order, in as few batches as hold at most `max_tokens` each with their padding."""
        sizes, start = self._lengths(draws), 0
        while start < len(draws.pairs):
            widths = np.maximum.accumulate(sizes[:, start : start + self.max_tokens], 1).sum(0)
            rows = max(1, int((widths * np.arange(1, len(widths) + 1) <= self.max_tokens).sum()))
            yield self._batch(draws.take(slice(start, start + rows)))
            start += rows

    def _lengths(self, draws: Draws) -> Ids:
        layout = self.tokens.layout
        limits = [[layout.max_source_tokens], [layout.max_turn_tokens]]
        return np.minimum(lengths(self.tables, draws.pairs, draws.context), limits)

    def _batch(self, draws: Draws) -> Batch:
        layout = self.tokens.layout
        rows = self.tables.pairs["reply"][draws.pairs].tolist()
        sources = list(map(self._source, rows, draws.context.tolist(), draws.lowered.tolist()))
        # A reply that is cut has no end token: the model must not learn to stop there.
        replies = [[*self.tables.turns[row], layout.end][: layout.max_turn_tokens] for row in rows]
        decoder_ids, _ = pad([[*layout.decoder_prefix, *reply[:-1]] for reply in replies], layout.pad)
        unscored = [IGNORED] * (len(layout.decoder_prefix) - 1)
        labels, _ = pad([unscored + reply for reply in replies], IGNORED)
        focus_rows = np.flatnonzero(draws.focus >= 0)
        facts = [self.tokens.fact(self.tables.triples[triple]) for triple in draws.focus[focus_rows]]
        return Batch(
            Padded.of(pad(sources, layout.pad)),
            torch.from_numpy(decoder_ids),
            torch.from_numpy(labels),
            *self._graphs(draws),
            torch.from_numpy(focus_rows),
            Padded.of(pad(facts, layout.pad)) if facts else None,
        )

    def _source(self, reply: int, context: int, lowered: list[bool]) -> list[int]:
        tables = self.tables
        turns = [
            (lowered[back] and tables.lowered[reply - 1 - back]) or tables.turns[reply - 1 - back]
            for back in reversed(range(context))
        ]
        return self.tokens.join(turns)[0]

    def _graphs(self, draws: Draws) -> tuple[Padded, dict[str, Group]]:
        tables = self.tables
        uses_graph = np.array([VARIANTS[name].uses_graph for name in self.variants])[draws.variant]
        entries, filled = tables.subgraphs.padded(
            *tables.graphs.padded(draws.pairs, uses_graph & ~draws.hidden)
        )
        mentions, triples, mask = entries[..., 0], entries[..., 1:], filled[..., 1:]
        links, link_mask = tables.links.padded(draws.pairs)
        linked = mask & (triples[..., None] == np.where(link_mask, links, -1)[:, None, None]).any(-1)
        mask = np.where(draws.linked_only[:, None, None], linked, mask)
        nodes, _ = tables.nodes.padded(triples, mask)

        # Number the words that occur from 0, so that only those are embedded.
        occurs = np.zeros(max(len(tables.words), 1), bool)
        occurs[nodes] = occurs[mentions] = True
        renumbered = occurs.cumsum() - 1
        groups = {}
        for place, name in enumerate(self.variants):
            rows = np.flatnonzero((draws.variant == place) & mask.any((1, 2)))
            if len(rows):
                arrays = rows, renumbered[nodes[rows]], renumbered[mentions[rows]], mask[rows], linked[rows]
                groups[name] = Group(*map(torch.from_numpy, arrays))
        return Padded.of(tables.words.padded(np.flatnonzero(occurs))), groups
