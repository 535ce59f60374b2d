"""The loss of a batch whose rows belong to several variants: one pass of the backbone serves them all."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.training.batches import IGNORED, Batch
from sabart_chat.model.heads import MASKED, Graph
from sabart_chat.model.sabart import Sabart


class Losses(NamedTuple):
    """Sums, so that a step is the same however it is split among passes and processes."""

    reply: Tensor  # Eq. 24, over tokens
    choice: Tensor  # over the `sabart-plus` pairs


class Objective(nn.Module):
    def __init__(self, model: Sabart, choice_dropout: float = 0.0) -> None:
        super().__init__()
        self.model = model
        self.choice_dropout = nn.Dropout(choice_dropout)

    def forward(self, batch: Batch) -> Losses:
        text, text_mask = self.model.encode(*batch.source), batch.source.mask
        choice = text.new_zeros((), dtype=torch.float32)
        slots, focus = [], []
        focus_marks = torch.zeros_like(text[:, :1])  # each row's own head's
        words = self.model.embed_words(*batch.words)
        for name, group in batch.groups.items():
            head, chooses = self.model.heads[name], VARIANTS[name].focus
            noise = self.choice_dropout if chooses else nn.Identity()
            graph = Graph(noise(words), group.nodes, group.mentions, group.mask)
            aggregate = head(graph, noise(text[group.rows]), text_mask[group.rows])
            slots.append((group.rows, aggregate.slots, text_mask.new_ones(aggregate.slots.shape[:2])))
            if chooses:
                choice = choice + _choice_loss(aggregate.choice, group.linked)
                focus_marks[group.rows] = head.get_parameter("focus").to(text.dtype)
        if batch.facts:
            facts = self.model.encode(*batch.facts) + focus_marks[batch.focus_rows]
            focus.append((batch.focus_rows, facts, batch.facts.mask))
        parts = [_spread(part, text) for part in (slots, focus) if part] + [(text, text_mask)]
        memory, memory_mask = (torch.cat(column, 1) for column in zip(*parts, strict=True))  # Eq. 23
        logits = self.model.logits(memory, memory_mask, batch.decoder_ids).flatten(0, 1).float()
        return Losses(
            F.cross_entropy(logits, batch.labels.flatten(), ignore_index=IGNORED, reduction="sum"), choice
        )


def _choice_loss(choice: Tensor, linked: Tensor) -> Tensor:
    """Any linked triple is a right choice. Where there is none, choosing none is."""
    right = torch.cat([linked.flatten(1), ~linked.flatten(1).any(1, keepdim=True)], 1)
    return -choice.masked_fill(~right, MASKED).logsumexp(1).sum()


def _spread(parts: list[tuple[Tensor, Tensor, Tensor]], text: Tensor) -> tuple[Tensor, Tensor]:
    """States that only some rows have, as (rows, states, mask), in one block that masks out the rest."""
    batch, _, width = text.shape
    block = text.new_zeros(batch, max(states.shape[1] for _, states, _ in parts), width)
    block_mask = text.new_zeros(block.shape[:2], dtype=torch.bool)
    for rows, states, mask in parts:
        block[rows, : states.shape[1]] = states.to(block.dtype)
        block_mask[rows, : states.shape[1]] = mask
    return block, block_mask
