"""Rewrites linear layers to compute the same function with much less 8-bit rounding error.

A block of numbers is rounded on the scale of its largest, so a few large ones blur all the rest.
`calibration.txt`, a few model-written exchanges, only has to show which channels hold them.
"""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.core.tokens import Tokens

CALIBRATION = Path(__file__).with_name("calibration.txt")
GROUP = 16  # less than a block, so the exporter leaves these small products in fp32
SMOOTHING = 0.4  # 0 leaves differences of size in the activations, and 1 moves them all into the weights

Samples = dict[nn.Module, Tensor]
"""For each linear layer, its inputs on the calibration text: [tokens, channels]."""


class Split(nn.Module):
    """For BART's states, whose large values keep to a few channels.

    Those channels take an exact path of their own. The others are evened out, and their weights
    scaled to match.
    """

    def __init__(self, linear: Any, inputs: Tensor) -> None:
        super().__init__()
        self.loud = nn.Buffer(inputs.pow(4).mean(0).topk(min(GROUP, linear.in_features)).indices)
        self.exact = nn.Parameter(linear.weight[:, self.loud].T.contiguous())
        factors = (_channel_sizes(inputs) / _channel_sizes(linear.weight)) ** SMOOTHING
        self.shrink = nn.Parameter((1 / factors).index_fill(0, self.loud, 0))
        self.weight = nn.Parameter((linear.weight * factors).index_fill(1, self.loud, 0))
        self.bias = linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x * self.shrink, self.weight, self.bias) + x.index_select(-1, self.loud) @ self.exact


class Rotated(nn.Module):
    """For GELU's output, whose spikes fall anywhere: a Hadamard rotation spreads each over its group."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        rotation = torch.ones(1, 1)
        while len(rotation) < math.gcd(GROUP, linear.in_features):
            rotation = torch.kron(rotation, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
        self.rotation = nn.Parameter(rotation)
        self.weight, self.bias = nn.Parameter(self._rotate(linear.weight)), linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(self._rotate(x), self.weight, self.bias)

    def _rotate(self, x: Tensor) -> Tensor:
        return (x.reshape(-1, len(self.rotation)) @ self.rotation).reshape(x.shape)


def sample_inputs(bart: Any, tokens: Tokens) -> Samples:
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        module.register_forward_pre_hook(lambda linear, inputs: seen[linear].append(inputs[0][0]))
        for module in bart.model.modules()
        if isinstance(module, nn.Linear)
    ]
    for line in CALIBRATION.read_text(encoding="utf-8").splitlines():
        *turns, reply = line.split("|")
        written = [*tokens.layout.decoder_prefix, *tokens.pieces(reply)][: tokens.layout.max_source_tokens]
        bart.model(torch.tensor([tokens.source(turns).ids]), decoder_input_ids=torch.tensor([written]))
    for hook in hooks:
        hook.remove()
    return {linear: torch.cat(rows) for linear, rows in seen.items()}


def _channel_sizes(rows: Tensor) -> Tensor:
    """With a floor: a channel that was quiet here must not be blown up, in case it is loud elsewhere."""
    sizes = rows.square().mean(0).sqrt()
    return sizes.clamp(min=max(float(sizes.median()) / 2, 1e-6))
