"""What search and the engine need from a model. Both backends are this, and nothing more.

Shapes: B memories, N hypotheses for each, L memory states, T tokens, E model width.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sabart_chat.core.graph_layout import GraphLayout, Ids, Mask
from sabart_chat.core.variants import Variant

Floats = NDArray[np.float32]

Memory = Sequence[Floats]
"""Eq. 23: the [L, E] parts that the decoder attends to, in order. Memories may share parts."""


class GraphReading(NamedTuple):
    """A head's output for one graph: `model.heads.Aggregate` without the batch axis."""

    slots: Floats
    within: Floats | None = None
    between: Floats | None = None
    choice: Floats | None = None


class Forced(NamedTuple):
    log_probs: Floats  # [T - 1] of each token after the first
    attention: Floats  # [T - 1, L] cross-attention at each of them, the mean over layers and heads


class Decoder(Protocol):
    """Hypotheses in progress. It starts with N = 1, just after the prefix."""

    def likeliest(self, count: int) -> tuple[Floats, Ids]:
        """Each hypothesis's best next tokens and their log-probabilities, best first: [B, N, count]."""

    def score(self, memory: int, hypothesis: int, tokens: Sequence[int]) -> Floats:
        """The log-probabilities of any next tokens."""

    def advance(self, kept: Sequence[int], parents: Ids, tokens: Ids) -> None:
        """Go on with the memories `kept`, in that order: extend `parents` by `tokens`, both [B, N]."""


class Backend(Protocol):
    name: str
    shares_out: bool
    """Whether batches may run side by side, each on a worker of its own."""
    width_multiple: int
    """N must be a multiple of this, or a row's result would depend on its place in the batch."""

    def loading(self, variant: Variant) -> AbstractContextManager[None]:
        """Loads what the variant still needs, while the caller does other work."""

    def encode(self, ids: Sequence[int]) -> Floats:
        """Eq. 10: [L, E]."""

    def encode_focus(self, variant: str, ids: Sequence[int]) -> Floats:
        """A flattened triple, marked as the focus: [L, E]."""

    def embed_words(self, pieces: Ids, mask: Mask) -> Floats:
        """Eq. 3: [U, E]."""

    def read_graph(self, variant: str, graph: GraphLayout, words: Floats, text: Floats) -> GraphReading:
        """Eq. 11-19."""

    def start(self, memories: Sequence[Memory], prefix: Sequence[int]) -> Decoder: ...

    def force(self, memory: Memory, ids: Sequence[int]) -> Forced:
        """Eq. 20-22 on a given text."""
