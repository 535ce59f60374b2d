"""Which pairs each step sees, and as what. Every draw follows from the seed and the step's number."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph_layout import Ids, Mask
from sabart_chat.core.variants import VARIANTS
from sabart_chat.experiments.data.replies import ReplyKind
from sabart_chat.experiments.data.tables import Tables
from sabart_chat.experiments.training.recipe import Recipe, Stage
from sabart_chat.experiments.training.splits import Split

BATCHES_SORTED_TOGETHER = 64
KIND_WEIGHTS = {ReplyKind.PLAIN: 1.0, ReplyKind.DULL: 0.3, ReplyKind.UNFIT: 0.0}


class Draws(NamedTuple):
    """Some pairs, and how each is to be shown to the model."""

    pairs: Ids
    context: Ids  # turns before the reply
    variant: Ids  # a place in the recipe's variants
    lowered: Mask  # [B, turns], counted back from the post
    linked_only: Mask  # its graph is cut down to the linked triples
    hidden: Mask  # it has no graph
    focus: Ids  # a triple, or -1

    def take(self, rows: Ids | slice) -> "Draws":
        return Draws._make(column[rows] for column in self)


def as_in_chat(split: Split, variant: int, turns: int) -> Draws:
    """Every pair with all its context, its whole graph and no focus, shortest first."""
    context = np.minimum(split.tables.pairs["context"][split.pairs], turns).astype(np.int64)
    never = np.zeros(len(context), bool)
    variants, no_focus = np.full(len(context), variant), np.full(len(context), -1)
    draws = Draws(split.pairs, context, variants, never[:, None].repeat(turns, 1), never, never, no_focus)
    return draws.take(np.argsort(lengths(split.tables, split.pairs, context).sum(0), kind="stable"))


def lengths(tables: Tables, pairs: Ids, context: Ids) -> Ids:
    """The tokens of each pair's context and of its reply, before any is cut: [2, B]."""
    reply, offsets = tables.pairs["reply"][pairs], tables.turns.offsets
    return np.stack([offsets[reply] - offsets[reply - context] + context, tables.turns.lengths(reply) + 1])


class Sampler:
    """The steps of one stage."""

    def __init__(self, split: Split, recipe: Recipe, number: int) -> None:
        self.split, self.recipe, self.number = split, recipe, number
        self.stage: Stage = recipe.stages[number]
        self.steps = self.stage.length(len(split.pairs))
        self.batch_size = min(self.stage.batch_size, len(split.pairs))
        self._weights = self._draw_weights()
        self._epoch: tuple[int, Ids, Ids] | None = None

    @cached_property
    def mean_lengths(self) -> NDArray[np.float64]:
        """The tokens of the context and of the reply in the average draw."""
        (tables, pairs), recipe = self.split, self.recipe
        limits, mean = [[recipe.max_source_tokens], [recipe.max_turn_tokens]], np.zeros(2)
        for turns, chance in enumerate(recipe.context_chances, 1):
            if chance:
                sizes = lengths(tables, pairs, np.minimum(tables.pairs["context"][pairs], turns))
                mean += chance * np.average(np.minimum(sizes, limits), 1, self._weights)
        return mean

    def draws(self, step: int) -> Draws:
        recipe, stage, links = self.recipe, self.stage, self.split.tables.links
        epoch, place = divmod(step, math.ceil(len(self.split.pairs) / self.batch_size))
        if self._epoch is None or self._epoch[0] != epoch:
            self._epoch = epoch, *self._batches(epoch)
        pairs, context = self._epoch[1][place], self._epoch[2][place]

        random = np.random.default_rng([recipe.seed, self.number, step, 0])
        shares = np.array([stage.shares.get(name, 1) for name in recipe.variants], float)
        variant = random.permutation(_in_proportion(shares, len(pairs), random))
        takes_focus = np.array([VARIANTS[name].focus for name in recipe.variants])[variant]
        linked, link_mask = links.padded(pairs)
        is_linked = link_mask[:, 0]
        some_link = linked[np.arange(len(pairs)), random.integers(link_mask.sum(1).clip(1))]

        def chance(share: float) -> Mask:
            return random.random(len(pairs)) < share

        turns = np.arange(len(recipe.context_chances))
        lowered = (random.random((len(pairs), len(turns))) < recipe.lower_case) & (turns % 2 == 0)
        linked_only = ~takes_focus & is_linked & chance(stage.linked_only)
        hidden = ~takes_focus & ~linked_only & ~chance(stage.whole_graph_chance(step / self.steps))
        focus = np.where(takes_focus & is_linked & chance(recipe.focus_chance), some_link, -1)
        return Draws(pairs, context, variant, lowered, linked_only, hidden, focus)

    def _batches(self, epoch: int) -> tuple[Ids, Ids]:
        """An epoch's pairs and their contexts, [batches, batch size], with like lengths together."""
        tables, chances = self.split.tables, self.recipe.context_chances
        random = np.random.default_rng([self.recipe.seed, self.number, epoch, 1])
        pairs = random.permutation(
            self.split.pairs[_in_proportion(self._weights, len(self._weights), random)]
        )
        pairs = np.resize(pairs, math.ceil(len(pairs) / self.batch_size) * self.batch_size)
        context = np.minimum(
            tables.pairs["context"][pairs], 1 + random.choice(len(chances), len(pairs), p=chances)
        )
        source, reply = lengths(tables, pairs, context)
        window = np.arange(len(pairs)) // (BATCHES_SORTED_TOGETHER * self.batch_size)
        # By bands of source length, then by reply, up and down in turn so that neighbours stay alike.
        band = (4 * np.log(source.clip(max=self.recipe.max_source_tokens))).astype(np.int64)
        order = np.lexsort((np.where(band % 2, reply, -reply), band, window))
        batches = random.permutation(order.reshape(-1, self.batch_size))
        return pairs[batches], context[batches]

    def _draw_weights(self) -> NDArray[np.float64]:
        tables, pairs = self.split
        weights = np.where(tables.links.lengths(pairs) > 0, self.stage.linked_weight, 1.0)
        if self.recipe.curate:
            weights *= np.array([KIND_WEIGHTS[kind] for kind in ReplyKind])[tables.pairs["kind"][pairs]]
            _, same, counts = np.unique(
                tables.pairs["checksum"][pairs], return_inverse=True, return_counts=True
            )
            weights /= np.sqrt(counts[same])
        if not weights.any():
            raise SabartError("Every reply holds profanity or a link, and this preset trains on none such.")
        return weights


def _in_proportion(weights: NDArray[np.float64], count: int, random: np.random.Generator) -> Ids:
    """Systematic sampling: each index within 1 of its expected count, so equal weights draw each once."""
    edges = weights.cumsum()
    points = (np.arange(count) + 1 - random.random()) * (edges[-1] / count)
    drawn: Ids = np.searchsorted(edges, points.clip(max=edges[-1]))
    return drawn
