"""Shows each linear layer some dialogue, to learn what it reads and where an error would matter.

`calibration.txt` holds model-written dialogues, one a line. Only averages over it are used.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.core.graph_layout import pad
from sabart_chat.core.tokens import Tokens

CALIBRATION = Path(__file__).with_name("calibration.txt")
BATCH = 8


class Sample(NamedTuple):
    """Shapes: T tokens, K input channels. A cost is how far an error there moves the model's predictions."""

    inputs: Tensor  # [T, K]
    token_costs: Tensor  # [T] zero for padding
    channel_costs: Tensor  # [K]


class _Record:
    """What one linear layer met. Its costs are squared gradients."""

    def __init__(self, linear: Any) -> None:
        self.inputs: list[Tensor] = []
        self.token_costs: list[Tensor] = []
        self.input_costs = torch.zeros(linear.in_features)
        self.output_costs = torch.zeros(linear.out_features)

    def note_inputs(self, linear: nn.Module, arguments: tuple[Tensor]) -> None:
        self.inputs.append(arguments[0].detach().flatten(0, 1).bfloat16())  # to spare memory

    def note_costs(self, linear: nn.Module, input_gradients: Any, output_gradients: Any) -> None:
        of_inputs, of_outputs = (g[0].flatten(0, 1).square() for g in (input_gradients, output_gradients))
        self.token_costs.append(of_inputs.sum(1))
        self.input_costs += of_inputs.sum(0)
        self.output_costs += of_outputs.sum(0)


class Calibration:
    """The costs are Fisher information, since the labels are drawn from the model itself."""

    def __init__(self, bart: Any, tokens: Tokens) -> None:
        linears = (module for module in bart.modules() if isinstance(module, nn.Linear))
        self._records = {linear: _Record(linear) for linear in linears}
        with ExitStack() as hooks, torch.enable_grad():
            for stack in (bart.get_encoder(), bart.get_decoder()):
                hooks.enter_context(stack.layernorm_embedding.register_forward_hook(_start_gradients))
            for linear, record in self._records.items():
                hooks.enter_context(linear.register_forward_pre_hook(record.note_inputs))
                hooks.enter_context(linear.register_full_backward_hook(record.note_costs))
            _run_both_ways(bart, tokens)
        # Of rounding the inputs and the weights. They are taken now, since the export rescales some weights.
        self._channel_costs = {
            linear: record.input_costs + record.output_costs @ linear.weight.square()
            for linear, record in self._records.items()
        }

    def take(self, *linears: Any) -> Sample:
        """The sample of one layer, or of several that read the same inputs."""
        records = [self._records.pop(linear) for linear in linears]
        return Sample(
            torch.cat(records[0].inputs),
            torch.stack([torch.cat(record.token_costs) for record in records]).sum(0),
            torch.stack([self._channel_costs[linear] for linear in linears]).sum(0),
        )


def _run_both_ways(bart: Any, tokens: Tokens) -> None:
    chance, exchanges = torch.Generator().manual_seed(0), _exchanges(tokens)
    for first in range(0, len(exchanges), BATCH):
        batch = zip(*exchanges[first : first + BATCH], strict=True)
        (sources, source_mask), (replies, predicting) = (map(torch.from_numpy, pad(rows)) for rows in batch)
        predicting[:, : len(tokens.layout.decoder_prefix) - 1] = False  # the prefix is given
        logits = bart(sources, source_mask, replies, use_cache=False).logits[predicting]
        labels = torch.multinomial(logits.softmax(-1), 1, generator=chance)[:, 0]
        F.cross_entropy(logits, labels, reduction="sum").backward()


def _start_gradients(module: nn.Module, arguments: Any, output: Tensor) -> None:
    """The weights are frozen, so nothing else would ask for them."""
    output.requires_grad_()


def _exchanges(tokens: Tokens) -> list[tuple[Sequence[int], Sequence[int]]]:
    """Sorted by length, which spares padding."""
    layout = tokens.layout
    dialogues = [line.split("|") for line in CALIBRATION.read_text(encoding="utf-8").splitlines()]
    exchanges: list[tuple[Sequence[int], Sequence[int]]] = [
        (
            tokens.source(turns[:end]).ids,
            [*layout.decoder_prefix, *tokens.pieces(turns[end])][: layout.max_source_tokens],
        )
        for turns in dialogues
        for end in range(1, len(turns))
    ]
    return sorted(exchanges, key=lambda exchange: (len(exchange[0]) // 8, len(exchange[1])))
