"""Linear layers whose weights and inputs are rounded to 8 bits, with as little harm as may be.

Each block of a row, of weights or of inputs, has its own scale. One scale for a whole tensor would
couple the rows of a batch, and its kernel overflows on CPUs without VNNI.

Shapes: K input channels, N output channels, T tokens.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.model.export.calibration import Sample

ZERO = 128  # the byte that stands for a level of zero
GROUP = 32  # channels that are rotated together
SIZE_FLOOR = 0.3  # of the mean: a channel that was quiet in the sample may be loud elsewhere
TOKEN_FLOOR = 0.02  # of the mean: the first token costs little, but its states are huge
DAMPING = 1.0  # the sample is small, so its correlations are half believed
CHUNK = 4096  # output channels rounded at once, which bounds memory
STRIDE = 64  # channels whose rounding errors are passed on in one product


class Rounded(nn.Module):
    """ONNX Runtime's MatMulNBits, which rounds inputs to 8 bits. `inputs` guide the weights' rounding."""

    def __init__(self, weight: Tensor, bias: Tensor, block: int, inputs: Tensor | None = None) -> None:
        super().__init__()
        count, width = weight.shape
        self.layout = {"N": count, "K": width, "bits": 8, "block_size": block, "accuracy_level": 4}
        feedback = None if inputs is None else _feedback(inputs)
        chunks = (_round(rows, block, feedback) for rows in weight.split(CHUNK))
        levels, scales = zip(*chunks, strict=True)
        self.levels, self.scales = nn.Buffer(torch.cat(levels)), nn.Buffer(torch.cat(scales))
        self.bias = nn.Buffer(bias.detach())

    def forward(self, x: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulNBits",
            [x, self.levels, self.scales, None, None, self.bias],
            dict(self.layout),
            dtype=x.dtype,
            shape=(*x.shape[:-1], len(self.levels)),
            version=1,
        )


class Evened(nn.Module):
    """The same function in a basis where no number stands out, since a block's largest sets its scale.

    The inputs are centred, each channel is scaled by what an error in it costs, and a Hadamard
    rotation spreads any spike over its group. That lets blocks be long, and long blocks are fast.
    """

    def __init__(self, weight: Tensor, bias: Tensor, sample: Sample, block: int) -> None:
        super().__init__()
        centre, factors, inputs = _balance(sample)
        # Without mixed signs, the rotation would gather a group's mean into one spike.
        signs = torch.randint(2, factors.shape, generator=torch.Generator().manual_seed(0)) * 2 - 1
        self.centre, self.factors = nn.Buffer(centre), nn.Buffer(signs * factors)
        self.rotation = nn.Buffer(_hadamard(math.gcd(GROUP, len(factors))))
        self.rounded = Rounded(
            self._rotate(weight / self.factors),
            bias + weight @ self.centre,
            block,
            self._rotate(inputs * self.factors),
        )

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.rounded(self._rotate((x - self.centre) * self.factors))
        return result

    def _rotate(self, x: Tensor) -> Tensor:
        return (x.reshape(-1, len(self.rotation)) @ self.rotation).reshape(x.shape)


def even_values(attention: Any, sample: Sample) -> None:
    """Centre and scale an attention's values, so that its output layer gets even inputs for free.

    Its result is a weighted mean of the values, so that layer can undo the change.
    """
    centre, factors, _ = _balance(sample)
    values, out = attention.v_proj, attention.out_proj
    values.weight.mul_(factors[:, None])
    values.bias.sub_(centre).mul_(factors)
    out.bias.add_(out.weight @ centre)
    out.weight.div_(factors)


def _balance(sample: Sample) -> tuple[Tensor, Tensor, Tensor]:
    """Each channel's centre and factor, and the centred inputs, each as large as it is costly."""
    counted = sample.token_costs > 0
    inputs, shares = sample.inputs[counted].float(), _relative(sample.token_costs[counted])
    centre = shares @ inputs / len(inputs)
    inputs = (inputs - centre) * (shares[:, None] + TOKEN_FLOOR).sqrt()
    costs, sizes = _relative(sample.channel_costs), _relative(inputs.square().sum(0))
    return centre, ((costs + SIZE_FLOOR) / (sizes + SIZE_FLOOR)) ** 0.25, inputs


def _round(weight: Tensor, block: int, feedback: Tensor | None) -> tuple[Tensor, Tensor]:
    """The levels, packed as MatMulNBits reads them, and each block's scale."""
    width = weight.shape[1]
    blocks = F.pad(weight, (0, -width % block)).view(len(weight), -1, block)
    peaks = blocks.gather(2, blocks.abs().argmax(2, keepdim=True))[..., 0]
    scales = torch.where(peaks == 0, 1, peaks / -ZERO)  # the levels reach one further below zero
    steps = scales.repeat_interleave(block, 1)[:, :width]
    if feedback is None:
        levels = (weight / steps).round().clamp(-ZERO, ZERO - 1)
    else:
        levels = _round_in_turn(weight.T.contiguous(), steps.T.contiguous(), feedback).T
    return (F.pad(levels, (0, -width % block)) + ZERO).to(torch.uint8).reshape(blocks.shape), scales


def _feedback(inputs: Tensor) -> Tensor:
    """[K, K]: how much of each earlier channel's error a channel can make up for, as they move together."""
    moments = inputs.T @ inputs
    moments.diagonal().add_(DAMPING * moments.diagonal().mean() + 1e-12)
    factor: Tensor = torch.linalg.cholesky(moments.flip(0, 1)).flip(0, 1)
    return (factor / factor.diagonal()).T.contiguous()


def _round_in_turn(weight: Tensor, steps: Tensor, feedback: Tensor) -> Tensor:
    """GPTQ (Frantar et al., 2023), on [K, N]: each channel makes up for the errors before it."""
    levels, errors = torch.empty_like(weight), torch.empty_like(weight)
    for first in range(0, len(weight), STRIDE):
        wanted = weight[first : first + STRIDE] + feedback[first : first + STRIDE, :first] @ errors[:first]
        for k, row in enumerate(wanted, first):
            row.addmv_(errors[first:k].T, feedback[k, first:k])
            levels[k] = row.div_(steps[k]).round_().clamp_(-ZERO, ZERO - 1)
            errors[k] = weight[k] - row * steps[k]
    return levels


def _hadamard(size: int) -> Tensor:
    rotation = torch.ones(1, 1)
    while len(rotation) < size:
        rotation = torch.kron(rotation, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
    return rotation


def _relative(values: Tensor) -> Tensor:
    return values / values.mean().clamp(min=1e-30)
