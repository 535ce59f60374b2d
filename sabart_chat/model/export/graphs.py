"""BART's own layers and the graph heads, wired into the graphs that ONNX Runtime runs.

Beams are the query positions of one sequence. The cache only grows and a mask marks each beam's
ancestors, so nothing is reordered or tiled, and one graph serves the prefix, a step and teacher forcing.
The embedding `table` is an input, so that it can be memory-mapped and shared between graphs.

Shapes: B memories, N new tokens, T cached tokens, L memory states, H heads of width D, E = H*D.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.model.export.calibration import Calibration
from sabart_chat.model.export.rounding import Evened, Rounded
from sabart_chat.model.heads import Graph, word_vectors

BLOCK = 64  # a longer one is faster, but takes top-1 agreement with fp32 below 99%


def _evened(calibration: Calibration, *parts: Any) -> Evened:
    """One or more projections of the same input, as one."""
    weight, bias = torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
    return Evened(weight, bias, calibration.take(*parts), BLOCK)


def _output(attention: Any) -> Rounded:
    """Its inputs are even already: see `even_values`."""
    return Rounded(attention.out_proj.weight, attention.out_proj.bias, BLOCK)


def _attention(heads: int, inputs: list[Tensor | None], *cache_shapes: Any) -> Sequence[Tensor]:
    """ONNX Runtime's fused softmax(q kᵀ / √D + mask) v, in place of a dozen small operators.

    Inputs: q, k, v, two unused, the mask and the cache. Outputs: the result and the longer cache.
    """
    q = inputs[0]
    assert q is not None
    return torch.onnx.ops.symbolic_multi_out(
        "com.microsoft::MultiHeadAttention",
        inputs,
        {"num_heads": heads},
        dtypes=[q.dtype] * (1 + len(cache_shapes)),
        shapes=[q.shape, *cache_shapes],
        version=1,
    )


class Layer(nn.Module):
    def __init__(self, bart_layer: Any, calibration: Calibration) -> None:
        super().__init__()
        own = bart_layer.self_attn
        self.heads: int = own.num_heads
        self.qkv, self.out = _evened(calibration, own.q_proj, own.k_proj, own.v_proj), _output(own)
        self.fc1, self.fc2 = _evened(calibration, bart_layer.fc1), _evened(calibration, bart_layer.fc2)
        if memory := getattr(bart_layer, "encoder_attn", None):
            self.memory_query, self.memory_out = _evened(calibration, memory.q_proj), _output(memory)
        self.bart = bart_layer

    def attend_to_self(self, x: Tensor, mask: Tensor | None = None, *past: Tensor) -> tuple[Tensor, ...]:
        longer = [(*cached.shape[:2], cached.shape[2] + x.shape[1], cached.shape[3]) for cached in past]
        read, *cache = _attention(self.heads, [*self.qkv(x).chunk(3, -1), None, None, mask, *past], *longer)
        return self.bart.self_attn_layer_norm(x + self.out(read)), *cache

    def attend_to_memory(
        self, x: Tensor, mask: Tensor, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor]:
        q = self.memory_query(x)
        by_row = q.reshape(keys.shape[0], mask.shape[2], q.shape[2])
        (read,) = _attention(self.heads, [by_row, keys, values, None, None, mask])
        return self.bart.encoder_attn_layer_norm(x + self.memory_out(read.reshape(x.shape))), q

    def feed_forward(self, x: Tensor) -> Tensor:
        bart = self.bart
        fed: Tensor = bart.final_layer_norm(x + self.fc2(bart.activation_fn(self.fc1(x))))
        return fed


class Stack(nn.Module):
    def __init__(self, bart_stack: Any, calibration: Calibration) -> None:
        super().__init__()
        positions = bart_stack.embed_positions
        self.positions = nn.Parameter(positions.weight[positions.offset :].clone())
        self.scale: float = bart_stack.embed_tokens.embed_scale
        self.norm = bart_stack.layernorm_embedding
        self.layers: Any = nn.ModuleList(Layer(layer, calibration) for layer in bart_stack.layers)

    def embed(self, table: Tensor, ids: Tensor, positions: Tensor) -> Tensor:
        tokens = F.embedding(ids, table).float() * self.scale
        embedded: Tensor = self.norm(tokens + F.embedding(positions, self.positions))
        return embedded


class Encoder(Stack):
    def forward(self, table: Tensor, ids: Tensor) -> Tensor:
        """[L] -> [L, E]."""
        x = self.embed(table, ids, torch.arange(ids.shape[0]))[None]
        for layer in self.layers:
            x = layer.feed_forward(layer.attend_to_self(x)[0])
        return x[0]


class Cross(nn.Module):
    def __init__(self, bart_decoder: Any, calibration: Calibration) -> None:
        super().__init__()
        attentions = [layer.encoder_attn for layer in bart_decoder.layers]
        self.count = 2 * len(attentions)
        self.heads, self.depth = attentions[0].num_heads, attentions[0].head_dim
        parts = (part for attention in attentions for part in (attention.k_proj, attention.v_proj))
        self.project = _evened(calibration, *parts)

    def forward(self, states: Tensor, places: Tensor) -> Tensor:
        """[S, E] and each memory's places among them [B, L] -> keys and values [2 * layers, B, H, L, D]."""
        offsets = torch.arange(self.count * self.heads).view(self.count, 1, self.heads, 1)
        rows = places[:, None] * offsets.numel() + offsets
        return F.embedding(rows, self.project(states).reshape(-1, self.depth))


class CrossAttention(nn.Module):
    """The weights that the fused operator does not give away. Only explanations need them."""

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """[layers, N, E] and [layers, H, L, D] -> the mean over layers and heads, [N, L]."""
        heads, depth = keys.shape[1], keys.shape[3]
        scores = torch.unflatten(queries, 2, (heads, depth)).transpose(1, 2) @ keys.transpose(2, 3)
        return (scores / math.sqrt(depth)).softmax(-1).mean((0, 1))


class Decoder(Stack):
    def forward(
        self,
        table: Tensor,
        ids: Tensor,  # [B, N]
        positions: Tensor,  # [N]
        mask: Tensor,  # [B, 1, N, T + N] added to the scores
        memory_mask: Tensor,  # [B, 1, N, L], or [1, 1, B * N, L] where the memories share one row
        past: list[Tensor],  # keys and values of each layer, [B, H, T, D]
        cross: list[Tensor],  # keys and values of each layer, from `Cross`
    ) -> tuple[Tensor, ...]:
        """The states [B, N, E], the longer cache, and each layer's queries of the memory [B, N, E]."""
        x, cache, queries = self.embed(table, ids, positions), [], []
        for i, layer in enumerate(self.layers):
            x, *keys_and_values = layer.attend_to_self(x, mask, *past[2 * i : 2 * i + 2])
            x, query = layer.attend_to_memory(x, memory_mask, *cross[2 * i : 2 * i + 2])
            x = layer.feed_forward(x)
            cache += keys_and_values
            queries.append(query)
        return x, *cache, *queries


class Words(nn.Module):
    def forward(self, table: Tensor, pieces: Tensor, mask: Tensor) -> Tensor:
        return word_vectors(F.embedding(pieces, table).float(), mask)


class Head(nn.Module):
    """A graph head on one conversation."""

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(
        self, words: Tensor, nodes: Tensor, mentions: Tensor, mask: Tensor, text: Tensor
    ) -> list[Tensor]:
        text_mask = torch.ones(1, text.shape[0], dtype=torch.bool)
        aggregate = self.head(Graph(words, nodes, mentions, mask), text[None], text_mask)
        return [part[0] for part in aggregate if part is not None]
