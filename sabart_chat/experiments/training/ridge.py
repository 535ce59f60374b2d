"""Starts the paper's heads where the decoder can read them.

From a scaled identity, the decoder ignores a head's slots and training does not recover. So the
projection starts as the ridge-regression map from the word vectors of flattened triples to the
encoder's states for those words, which the decoder already knows how to read.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from sabart_chat.core.graph_layout import pad
from sabart_chat.core.progress import Progress
from sabart_chat.core.tokens import Tokens
from sabart_chat.experiments.data.tables import Tables
from sabart_chat.model.heads import Slots, W
from sabart_chat.model.sabart import Sabart

TRIPLES = 2048
BATCH = 256
PENALTY = 0.01  # for each word in the sample; word vectors have unit variance


@torch.no_grad()
def ridge_start(
    model: Sabart, slots: Iterable[Slots], tables: Tables, tokens: Tokens, progress: Progress
) -> float:
    """Set each of `slots`, and return the fit's R² on the triples that it was fitted to."""
    sample = np.random.default_rng(0).permutation(len(tables.nodes))[:TRIPLES]
    examples = []
    for start in range(0, len(sample), BATCH):
        examples.append(_examples(model.eval(), sample[start : start + BATCH].tolist(), tables, tokens))
        progress("Fitting the heads' start", min(start + BATCH, len(sample)), len(sample))
    vectors, states = (torch.cat(column).cpu().double() for column in zip(*examples, strict=True))
    x, y = ((values - values.mean(0)).flatten(0, 1) for values in (vectors, states))
    weights = torch.linalg.solve(x.T @ x + PENALTY * len(x) * torch.eye(x.shape[1]), x.T @ y)
    place = states.mean(0) - vectors.mean(0) @ weights  # an intercept for each of the W words
    for each in slots:
        each.project.copy_(weights.T.float())
        each.place.copy_(place.float().repeat(len(each.place) // W, 1))
    return float(1 - (y - x @ weights).square().sum() / y.square().sum())


def _examples(model: Sabart, triples: list[int], tables: Tables, tokens: Tokens) -> tuple[Tensor, Tensor]:
    """Each word's vector, and the mean of the encoder's states over its pieces: [triples, W, E] twice."""
    device, layout = model.backbone.device, tokens.layout
    spelt = [[tables.words[word] for word in tables.nodes[triple]] for triple in triples]
    facts = pad(
        [tokens.join([[piece for word in words for piece in word]])[0] for words in spelt], layout.pad
    )
    states = model.encode(*(torch.from_numpy(array).to(device) for array in facts))
    spans = torch.zeros(len(triples), W, states.shape[1])
    for row, words in enumerate(spelt):
        edges = np.cumsum([len(layout.source_prefix), *map(len, words)])
        for place, (start, end) in enumerate(pairwise(edges)):
            spans[row, place, start:end] = 1 / max(end - start, 1)
    pieces = pad([word for words in spelt for word in words])
    vectors = model.embed_words(*(torch.from_numpy(array).to(device) for array in pieces))
    return vectors.unflatten(0, (-1, W)), spans.to(device) @ states
