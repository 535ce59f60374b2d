"""Exports and quantises each graph of a checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress
from sabart_chat.core.tokens import Tokens
from sabart_chat.core.variants import VARIANTS
from sabart_chat.model.export import graphs
from sabart_chat.model.export.calibration import Calibration
from sabart_chat.model.export.rounding import even_values
from sabart_chat.model.export.shortlist import Shortlist
from sabart_chat.model.sabart import Sabart

OPSET = 20


class Input(NamedTuple):
    example: Tensor
    free_axes: Sequence[int] = ()


class Part(NamedTuple):
    module: nn.Module
    inputs: dict[str, Input | list[Input]]


def export(model: Sabart, tokens: Tokens, folder: Path, progress: Progress, label: str) -> None:
    """The model is changed on the way, though not what it computes."""
    bart = model.backbone
    embeddings = bart.get_input_embeddings().weight
    if not torch.equal(embeddings, bart.lm_head.weight) or bart.final_logits_bias.any():
        raise SabartError("This BART has an output layer of its own, so it needs --backend torch.")
    table = embeddings.half()
    np.save(folder / "table.npy", table.numpy())
    for name, head in model.heads.items():
        if VARIANTS[name].focus:
            np.save(folder / f"{name}.focus.npy", head.get_parameter("focus").numpy())
    calibration = Calibration(bart, tokens)
    for attention in (module for module in bart.modules() if hasattr(module, "v_proj")):
        even_values(attention, calibration.take(attention.out_proj))
    parts = _parts(model, Input(table), calibration)
    for done, (name, part) in enumerate(parts.items()):
        progress(label, done, len(parts))
        # Weights in a file of their own are mapped, which is quicker than parsing them.
        _convert(part).save(folder / f"{name}.onnx", external_data=True)
    progress(label, len(parts), len(parts))


def _parts(model: Sabart, table: Input, calibration: Calibration) -> dict[str, Part]:
    def example(*shape: int, free: Sequence[int], kind: torch.dtype = torch.float32) -> Input:
        return Input(torch.zeros(shape, dtype=kind), free)

    bart = model.backbone
    width, layers = bart.config.d_model, bart.config.decoder_layers
    heads = bart.config.decoder_attention_heads
    depth, ids, flags = width // heads, torch.long, torch.bool
    decoder_inputs: dict[str, Input | list[Input]] = {
        "table": table,
        "ids": example(2, 3, free=[0, 1], kind=ids),
        "positions": example(3, free=[0], kind=ids),
        "mask": example(2, 1, 3, 8, free=[0, 2, 3]),
        "memory_mask": example(2, 1, 3, 7, free=[0, 2, 3]),
        "past": [example(2, heads, 5, depth, free=[0, 2]) for _ in range(2 * layers)],
        "cross": [example(2, heads, 7, depth, free=[0, 2]) for _ in range(2 * layers)],
    }
    head_inputs: dict[str, Input | list[Input]] = {
        "words": example(9, width, free=[0]),
        "nodes": example(1, 3, 5, 4, free=[1, 2], kind=ids),
        "mentions": example(1, 3, free=[1], kind=ids),
        "mask": example(1, 3, 5, free=[1, 2], kind=flags),
        "text": example(7, width, free=[0]),
    }
    return {
        "encoder": Part(
            graphs.Encoder(bart.get_encoder(), calibration),
            {"table": table, "ids": example(7, free=[0], kind=ids)},
        ),
        "cross": Part(
            graphs.Cross(bart.get_decoder(), calibration),
            {"states": example(6, width, free=[0]), "places": example(2, 7, free=[0, 1], kind=ids)},
        ),
        "cross-attention": Part(
            graphs.CrossAttention(),
            {
                "queries": example(layers, 3, width, free=[1]),
                "keys": example(layers, heads, 7, depth, free=[2]),
            },
        ),
        "decoder": Part(graphs.Decoder(bart.get_decoder(), calibration), decoder_inputs),
        "shortlist": Part(
            Shortlist(bart.lm_head, calibration),
            {"table": table, "states": example(3, width, free=[0]), "count": example(5, free=[0])},
        ),
        "words": Part(
            graphs.Words(),
            {
                "table": table,
                "pieces": example(9, 3, free=[0, 1], kind=ids),
                "mask": example(9, 3, free=[0, 1], kind=flags),
            },
        ),
        **{name: Part(graphs.Head(head), head_inputs) for name, head in model.heads.items()},
    }


def _convert(part: Part) -> torch.onnx.ONNXProgram:
    def each(field: Any) -> tuple[Any, ...]:
        return tuple(list(map(field, i)) if isinstance(i, list) else field(i) for i in part.inputs.values())

    names = [
        name
        for group, given in part.inputs.items()
        for name in ([f"{group}{i}" for i in range(len(given))] if isinstance(given, list) else [group])
    ]
    with torch.no_grad():
        program = torch.onnx.export(
            part.module.eval(),
            each(lambda given: given.example),
            dynamic_shapes=each(lambda given: dict.fromkeys(given.free_axes, torch.export.Dim.DYNAMIC)),
            input_names=names,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    return program
