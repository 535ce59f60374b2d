"""The graph heads: from retrieved triples and the encoded conversation to extra decoder memory.

Equation numbers are those of Tang et al. (ACL 2023). Two choices differ from the paper:
- A word's vector is the layer-normed mean of its pieces, not a new token (Eq. 5), so any knowledge
  base works without retraining.
- One linear map, `Slots`, takes aggregated word vectors into the space of the encoder's output.

Shapes: B batch, K subgraphs, J triples in each, W = 4 words in a triple, U distinct words,
E model width, L tokens. A pseudo node (Eq. 3) is W rows of a table of words. Every map and mean
over nodes is linear, so it is taken on the U words and the [B, K, J, W, E] tensor is never built.
"""

from collections.abc import Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.core.variants import VARIANTS, Variant

W = 4
MASKED = -1e4


class Graph(NamedTuple):
    words: Tensor  # [U, E] a vector for each distinct word in the batch
    nodes: Tensor  # [B, K, J, W] Eq. 3-4: each flattened triple, as rows of `words`
    mentions: Tensor  # [B, K] Eq. 1: each subgraph's concept, as a row of `words`
    mask: Tensor  # [B, K, J] true where there is a triple

    def pool(self, weights: Tensor) -> Tensor:
        """The weighted sum of all pseudo nodes: [B, K, J] -> [B, W, E]."""
        rows = self.nodes.flatten(1, 2).transpose(1, 2)  # [B, W, K*J]
        shares = weights.flatten(1)[:, None].expand_as(rows)
        per_word = shares.new_zeros(rows.shape[0], W, self.words.shape[0]).scatter_add(2, rows, shares)
        return per_word.to(self.words.dtype) @ self.words

    def project(self, weight: Tensor) -> Tensor:
        """A linear map of each flattened pseudo node: [D, W*E] -> [B, K, J, D]."""
        parts = weight.chunk(W, 1)
        mapped = [F.embedding(self.nodes[..., w], F.linear(self.words, part)) for w, part in enumerate(parts)]
        return sum(mapped[1:], mapped[0])


class Aggregate(NamedTuple):
    slots: Tensor  # [B, 4 or 8, E] the graph's part of Eq. 23; mask it out where the graph is empty
    within: Tensor | None = None  # [B, K, J] Eq. 13: a triple's weight in its subgraph
    between: Tensor | None = None  # [B, K] Eq. 18: a subgraph's weight in the graph
    choice: Tensor | None = None  # [B, K*J + 1] log P(the reply uses this triple); last: none does


def word_vectors(pieces: Tensor, mask: Tensor) -> Tensor:
    """Eq. 3 and 5: embedded pieces [U, P, E] and their mask [U, P] -> [U, E]."""
    mean = (pieces * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    return F.layer_norm(mean, mean.shape[-1:])


def static_mean(graph: Graph) -> Tensor:
    """Eq. 11: ε, [B, W, E]."""
    present = graph.mask.float()
    return graph.pool(present / present.sum((1, 2), keepdim=True).clamp(min=1))


def _softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.float().masked_fill(~mask, MASKED).softmax(-1)


class Slots(nn.Module):
    """Maps aggregated word vectors into the encoder's output space and marks their places."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.project = nn.Parameter(0.3 * torch.eye(width))
        self.place = nn.Parameter(torch.zeros(count, width))

    def forward(self, *parts: Tensor) -> Tensor:
        return F.linear(torch.cat(parts, 1), self.project) + self.place


class StaticHead(nn.Module):
    """`no-dy-agg`: the memory is [ε; H]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.slots = Slots(width, W)

    def forward(self, graph: Graph, text: Tensor, text_mask: Tensor) -> Aggregate:
        return Aggregate(self.slots(static_mean(graph)))


class PaperHead(nn.Module):
    """`sabart`: the memory is [root; ε; H] (Eq. 23). `no-st-agg` has neither ε nor q.

    Eq. 14 and 19 are linear in [node; q], so q adds one number to every score and softmax cancels
    it. The equations stand as published: these weights cannot depend on the post.
    """

    def __init__(self, width: int, static: bool) -> None:
        super().__init__()
        self.query = nn.Linear(2 * width, width) if static else None
        self.score_triple = nn.Linear((W + static) * width, 1, bias=False)
        self.score_subgraph = nn.Linear((W + static) * width, 1, bias=False)
        self.slots = Slots(width, W * (1 + static))

    def forward(self, graph: Graph, text: Tensor, text_mask: Tensor) -> Aggregate:
        static, q = [], None
        if self.query is not None:
            static = [static_mean(graph)]
            q = self.query(torch.cat([text[:, 0], static[0].amax(1)], -1))  # Eq. 15-16, [B, E]
        within = _softmax(self._score(self.score_triple, graph, q), graph.mask)  # Eq. 13-14
        # Eq. 19 scores a weighted mean of nodes (Eq. 12), which is the same mean of their scores.
        subgraph_scores = (within * self._score(self.score_subgraph, graph, q)).sum(-1)
        between = _softmax(subgraph_scores, graph.mask.any(-1))  # Eq. 18
        root = graph.pool(between[..., None] * within)  # Eq. 12 and 17
        return Aggregate(self.slots(root, *static), within, between)

    @staticmethod
    def _score(linear: nn.Linear, graph: Graph, q: Tensor | None) -> Tensor:
        """W [node; q] for every node: [B, K, J]."""
        node_width = W * graph.words.shape[1]
        scores = graph.project(linear.weight[:, :node_width]).squeeze(-1)
        return scores if q is None else scores + F.linear(q, linear.weight[:, node_width:])[..., None]


class PlusHead(nn.Module):
    """`sabart-plus`: the same hierarchy, scored against the conversation and free to choose no triple."""

    def __init__(self, width: int, static: bool, hidden: int = 256) -> None:
        super().__init__()
        self.locate = nn.Linear(width, width, bias=False)
        self.context = nn.Linear(3 * width, 2 * hidden)
        self.triple = nn.Linear(W * width, 2 * hidden)
        self.score = nn.Linear(hidden, 1)
        self.none = nn.Linear(width, 1)
        self.static = static
        self.slots = Slots(width, W * (1 + static))
        self.focus = nn.Parameter(torch.zeros(width))  # added to each state of an encoded focus

    def forward(self, graph: Graph, text: Tensor, text_mask: Tensor) -> Aggregate:
        static = static_mean(graph)
        scores = self._score(graph, text, text_mask, static).float().masked_fill(~graph.mask, MASKED)
        choice = torch.cat([scores.flatten(1), self.none(text[:, 0]).float()], 1).log_softmax(-1)
        within, between = scores.softmax(-1), scores.logsumexp(-1).softmax(-1)  # Eq. 13 and 18
        root = graph.pool(between[..., None] * within)  # Eq. 12 and 17
        return Aggregate(self.slots(root, *[static] * self.static), within, between, choice)

    def _score(self, graph: Graph, text: Tensor, text_mask: Tensor, static: Tensor) -> Tensor:
        """In place of Eq. 14: each triple against its mention as the conversation uses it, [B, K, J]."""
        mentions = self.locate(F.embedding(graph.mentions, graph.words))  # [B, K, E]
        places = _softmax(mentions @ text.transpose(1, 2) / text.shape[-1] ** 0.5, text_mask[:, None])
        in_context = places.to(text.dtype) @ text  # [B, K, E]
        whole = torch.cat([text[:, 0], static.amax(1)], -1)[:, None].expand(-1, in_context.shape[1], -1)
        query, shift = self.context(torch.cat([in_context, whole], -1))[:, :, None].chunk(2, -1)
        key, value = (graph.project(self.triple.weight) + self.triple.bias).chunk(2, -1)
        match = (query * key).sum(-1) / key.shape[-1] ** 0.5
        scores: Tensor = match + self.score(F.gelu(value + shift)).squeeze(-1)
        return scores


def make_head(variant: Variant, width: int) -> nn.Module:
    if variant.focus:
        return PlusHead(width, variant.static)
    return PaperHead(width, variant.static) if variant.dynamic else StaticHead(width)


def make_heads(variants: Iterable[str], width: int) -> nn.ModuleDict:
    """`no-kg` has no head: its memory is H alone."""
    return nn.ModuleDict(
        {name: make_head(VARIANTS[name], width) for name in variants if VARIANTS[name].uses_graph}
    )
