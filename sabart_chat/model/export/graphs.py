"""BART's own layers and the graph heads, wired into the graphs that ONNX Runtime runs.

Beams are the query positions of one sequence. The cache only grows and a mask marks each beam's
ancestors, so nothing is reordered or tiled, and one graph serves the prefix, a step and teacher forcing.
The embedding `table` is an input, so that it can be memory-mapped and shared between graphs.

Shapes: B memories, N new tokens, T cached tokens, L memory states, H heads of width D, E = H*D.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sabart_chat.model.heads import Graph, word_vectors


def _fuse(*parts: Any, first_scale: float = 1.0) -> nn.Linear:
    """Several projections as one. The first is a query or a key, and takes attention's 1/√D."""
    scales = [first_scale] + [1.0] * (len(parts) - 1)
    fused = nn.Linear(parts[0].in_features, sum(part.out_features for part in parts))
    fused.weight.data = torch.cat([part.weight * scale for part, scale in zip(parts, scales, strict=True)])
    fused.bias.data = torch.cat([part.bias * scale for part, scale in zip(parts, scales, strict=True)])
    return fused


def _split_heads(x: Tensor, head_width: int) -> Tensor:
    """[B, N, E] -> [B, H, N, D]."""
    return x.reshape(x.shape[0], x.shape[1], x.shape[2] // head_width, head_width).transpose(1, 2)


def _read(weights: Tensor, values: Tensor) -> Tensor:
    return (weights @ values).transpose(1, 2).flatten(2)


class Layer(nn.Module):
    def __init__(self, bart_layer: Any) -> None:
        super().__init__()
        self.bart = bart_layer
        attention = bart_layer.self_attn
        self.qkv = _fuse(attention.q_proj, attention.k_proj, attention.v_proj, first_scale=attention.scaling)

    def attend_to_self(self, x: Tensor, mask: Tensor | None = None, *past: Tensor) -> tuple[Tensor, ...]:
        attention = self.bart.self_attn
        q, k, v = _split_heads(self.qkv(x), attention.head_dim).split(attention.num_heads, 1)
        if past:
            k, v = torch.cat([past[0], k], 2), torch.cat([past[1], v], 2)
        scores = q @ k.transpose(2, 3)  # exported SDPA would copy the whole cache to transpose it
        weights = (scores if mask is None else scores + mask).softmax(-1)
        return self.bart.self_attn_layer_norm(x + attention.out_proj(_read(weights, v))), k, v

    def attend_to_memory(
        self, x: Tensor, mask: Tensor, keys: Tensor, values: Tensor
    ) -> tuple[Tensor, Tensor]:
        attention = self.bart.encoder_attn
        weights = (_split_heads(attention.q_proj(x), attention.head_dim) @ keys + mask).softmax(-1)
        return self.bart.encoder_attn_layer_norm(x + attention.out_proj(_read(weights, values))), weights

    def feed_forward(self, x: Tensor) -> Tensor:
        bart = self.bart
        fed: Tensor = bart.final_layer_norm(x + bart.fc2(bart.activation_fn(bart.fc1(x))))
        return fed


class Stack(nn.Module):
    def __init__(self, bart_stack: Any) -> None:
        super().__init__()
        positions = bart_stack.embed_positions
        self.positions = nn.Parameter(positions.weight[positions.offset :].clone())
        self.scale: float = bart_stack.embed_tokens.embed_scale
        self.norm = bart_stack.layernorm_embedding
        self.layers: Any = nn.ModuleList(map(Layer, bart_stack.layers))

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
    def __init__(self, bart_decoder: Any) -> None:
        super().__init__()
        attentions = [layer.encoder_attn for layer in bart_decoder.layers]
        self.shape = (len(attentions), attentions[0].num_heads, attentions[0].head_dim)
        self.keys = _fuse(*(_fuse(a.k_proj, first_scale=a.scaling) for a in attentions))
        self.values = _fuse(*(a.v_proj for a in attentions))

    def forward(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """[L, E] -> every layer's keys [layers, H, D, L] and values [layers, H, L, D]."""
        keys = self.keys(memory).T.unflatten(0, self.shape)
        return keys, self.values(memory).unflatten(1, self.shape).permute(1, 2, 0, 3)


class Decoder(Stack):
    def forward(
        self,
        table: Tensor,
        ids: Tensor,  # [B, N]
        positions: Tensor,  # [N]
        mask: Tensor,  # [B, 1, N, T + N] added to the scores
        memory_mask: Tensor,  # [B, 1, 1, L]
        past: list[Tensor],  # keys and values of each layer, [B, H, T, D]
        cross: list[Tensor],  # keys and values of each layer, from `Cross`
    ) -> tuple[Tensor, ...]:
        """The states [B, N, E], the last cross-attention [B, N, L] and the longer cache."""
        x, cache, seen = self.embed(table, ids, positions), [], []
        for i, layer in enumerate(self.layers):
            x, *keys_and_values = layer.attend_to_self(x, mask, *past[2 * i : 2 * i + 2])
            x, weights = layer.attend_to_memory(x, memory_mask, *cross[2 * i : 2 * i + 2])
            x = layer.feed_forward(x)
            cache += keys_and_values
            seen.append(weights)
        return x, torch.cat(seen, 1).mean(1), *cache


class Shortlist(nn.Module):
    """Eq. 21 in two passes: a coarse one over the vocabulary, then exact logits for its best."""

    def __init__(self, bart: Any) -> None:
        super().__init__()
        self.coarse = nn.Parameter(bart.lm_head.weight.T.contiguous())

    def forward(self, table: Tensor, states: Tensor, count: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[R, E] -> log-probabilities and tokens [R, count], and the log of the normaliser [R, 1]."""
        logits = states @ self.coarse
        coarse, tokens = logits.log_softmax(-1).topk(count.shape[0])
        log_total = logits.gather(1, tokens[:, :1]) - coarse[:, :1]
        exact = (F.embedding(tokens, table).float() @ states[..., None])[..., 0] - log_total
        correction = (1 + (exact.exp() - coarse.exp()).sum(-1, keepdim=True)).log()
        log_probs, order = (exact - correction).topk(count.shape[0])
        return log_probs, tokens.gather(1, order), log_total + correction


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
