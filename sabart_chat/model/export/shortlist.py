"""Eq. 21 in two passes: a rough one over the vocabulary, then exact logits for its best tokens.

Shapes: R states of width E, V tokens, C candidates.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.model.export.calibration import Calibration
from sabart_chat.model.export.rounding import Rounded

COMMON_TOKENS = 8192  # BART numbers its tokens by frequency. The rest read half of a state
MIN_RARE_WIDTH = 384
DAMPING = 0.3  # of the median variance: states stray in directions that the sample did not show
PROJECTION_BLOCK = 128
INPUT_LEVELS = 18  # to a standard deviation, which leaves room for seven
WEIGHT_LEVELS = 63  # with more, a pair of products would overflow on CPUs without VNNI


class Shortlist(nn.Module):
    def __init__(self, head: Any, calibration: Calibration) -> None:
        super().__init__()
        sample, (count, width) = calibration.take(head), head.weight.shape
        states = sample.inputs[sample.token_costs > 0].float()
        centre, rare_width = states.mean(0), min(width, max(width // 2, MIN_RARE_WIDTH))
        basis = _basis(head.weight[COMMON_TOKENS:], states, rare_width)
        self.project = Rounded(basis, -basis @ centre, PROJECTION_BLOCK)
        weight, bias = head.weight @ basis.inverse(), head.weight @ centre
        widths = {range(min(count, COMMON_TOKENS)): width, range(COMMON_TOKENS, count): rare_width}
        self.tiers = nn.ModuleList(Tier(weight, bias, ids, read) for ids, read in widths.items() if ids)

    def forward(self, table: Tensor, states: Tensor, count: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[R, E] -> log-probabilities and tokens [R, C], and the log of the normaliser [R, 1]."""
        projected = self.project(states)
        found, left = zip(*(tier(projected, count.shape[0]) for tier in self.tiers), strict=True)
        tokens = torch.cat(found, 1)
        logits = (F.embedding(tokens, table).float() @ states[..., None])[..., 0]
        log_total = torch.cat([logits, *left], 1).logsumexp(1, keepdim=True)
        log_probs, order = (logits - log_total).topk(count.shape[0])
        return log_probs, tokens.gather(1, order), log_total


class Tier(nn.Module):
    """Rough logits for a run of tokens, from the first `width` coordinates of a state.

    A plain int8 product is twice as fast as one in blocks. Its inputs have one fixed scale, so a row
    does not depend on its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor, ids: range, width: int) -> None:
        super().__init__()
        self.ids = ids
        self.reach = 1 if width == weight.shape[1] else 2  # a rougher ranking needs more candidates
        read, unread = weight[ids, :width], weight[ids, width:]
        self.scales = nn.Buffer(read.abs().amax(1).clamp(min=1e-30) / WEIGHT_LEVELS)
        self.levels = nn.Buffer((read.T / self.scales).round().to(torch.int8).contiguous())
        # The rest acts as noise, which adds half its variance to the log of a token's mean odds.
        self.bias = nn.Buffer(bias[ids] + (unread * INPUT_LEVELS).square().sum(1) / 2)

    def forward(self, projected: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The best tokens, and the log of what the others add to the normaliser."""
        logits = self._multiply(projected[:, : len(self.levels)])
        log_shares, places = logits.log_softmax(1).topk(torch.sym_min(self.reach * count, len(self.ids)))
        log_total = logits.gather(1, places[:, :1]) - log_shares[:, :1]
        left = (1 - log_shares.exp().sum(1, keepdim=True)).clamp(min=1e-30)
        return places + self.ids.start, log_total + left.log()

    def _multiply(self, x: Tensor) -> Tensor:
        one, zero = torch.tensor(1.0), torch.tensor(128, dtype=torch.uint8)
        levels = torch.onnx.ops.symbolic("::QuantizeLinear", [x, one, zero], dtype=zero.dtype, shape=x.shape)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            [levels, self.levels, one, self.scales, zero, None, self.bias],
            dtype=x.dtype,
            shape=(x.shape[0], len(self.ids)),
            version=1,
        )


def _basis(embeddings: Tensor, states: Tensor, first: int) -> Tensor:
    """[E, E]: uncorrelated coordinates for a state, of which the `first` move those logits most."""
    spread = states.T.cov()
    spread.diagonal().add_(DAMPING * spread.diagonal().median() + 1e-12)
    root = torch.linalg.cholesky(spread)
    directions = torch.linalg.eigh(root.T @ (embeddings.T @ embeddings) @ root).eigenvectors.flip(1)
    # Within each part, a random rotation leaves no weight standing out, since the largest sets the scale.
    chance, sizes = torch.Generator().manual_seed(0), (first, len(root) - first)
    rotations = (torch.linalg.qr(torch.randn(size, size, generator=chance)).Q for size in sizes)
    basis: Tensor = INPUT_LEVELS * (directions @ torch.block_diag(*rotations)).T @ root.inverse()
    return basis
