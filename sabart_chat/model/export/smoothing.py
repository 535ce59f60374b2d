"""Evens out the channels that enter a quantised layer, as SmoothQuant does (Xiao et al., ICML 2023).

A few channels of BART's states are far larger than the rest, and would set the scale of every block
that holds one. Dividing them down, and multiplying their weights up, computes the same function
with less than half the rounding error. `calibration.txt`, a few model-written exchanges, only has
to show which channels those are.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sabart_chat.core.tokens import Tokens

STRENGTH = 0.35  # 0 leaves the outliers in the activations, and 1 moves them all into the weights
CALIBRATION = Path(__file__).with_name("calibration.txt")

Sizes = dict[nn.Module, Tensor]
"""For each linear layer, the root mean square of each channel of its input."""


class Smoothed(nn.Module):
    def __init__(self, linear: Any, input_sizes: Tensor) -> None:
        super().__init__()
        weight_sizes = linear.weight.square().mean(0).sqrt()
        factors = (_floored(input_sizes) / _floored(weight_sizes)) ** STRENGTH
        self.shrink = nn.Parameter(1 / factors)
        self.weight, self.bias = nn.Parameter(linear.weight * factors), linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x * self.shrink, self.weight, self.bias)


def measure_inputs(bart: Any, tokens: Tokens) -> Sizes:
    squares: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        module.register_forward_pre_hook(lambda linear, inputs: squares[linear].append(inputs[0][0].square()))
        for module in bart.model.modules()
        if isinstance(module, nn.Linear)
    ]
    for line in CALIBRATION.read_text(encoding="utf-8").splitlines():
        *turns, reply = line.split("|")
        written = [*tokens.layout.decoder_prefix, *tokens.pieces(reply)]
        bart.model(torch.tensor([tokens.source(turns).ids]), decoder_input_ids=torch.tensor([written]))
    for hook in hooks:
        hook.remove()
    return {linear: torch.cat(rows).mean(0).sqrt() for linear, rows in squares.items()}


def _floored(sizes: Tensor) -> Tensor:
    """A channel that was quiet here must not be blown up, in case it is loud elsewhere."""
    return sizes.clamp(min=max(float(sizes.median()) / 2, 1e-6))
