"""The exact backend: any encoder-decoder from transformers, in fp32, on any device."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sabart_chat.core.graph_layout import GraphLayout, Ids, Mask
from sabart_chat.core.variants import Variant
from sabart_chat.decoding.backend import Floats, Forced, GraphReading, Memory
from sabart_chat.model.heads import Graph
from sabart_chat.model.sabart import Sabart


class TorchBackend:
    name = "torch"
    shares_out = False
    width_multiple = 1

    def __init__(self, model: Sabart) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model = model.to(self._device)

    def loading(self, variant: Variant) -> nullcontext[None]:
        return nullcontext()

    def encode(self, ids: Sequence[int]) -> Floats:
        return _array(self._encode(ids))

    def encode_focus(self, variant: str, ids: Sequence[int]) -> Floats:
        return _array(self._encode(ids) + self._model.heads[variant].get_parameter("focus"))

    def embed_words(self, pieces: Ids, mask: Mask) -> Floats:
        return _array(self._model.embed_words(self._tensor(pieces), self._tensor(mask)))

    def read_graph(self, variant: str, graph: GraphLayout, words: Floats, text: Floats) -> GraphReading:
        tensors = Graph(*map(self._tensor, (words, graph.nodes, graph.mentions, graph.mask)))
        text_mask = self._tensor([[True] * len(text)])
        aggregate = self._model.heads[variant](tensors, self._tensor(text)[None], text_mask)
        return GraphReading(*(_array(part[0]) for part in aggregate if part is not None))

    def start(self, memories: Sequence[Memory], prefix: Sequence[int]) -> "TorchDecoder":
        joined = [self._tensor(np.concatenate(memory)) for memory in memories]
        masks = [torch.ones_like(states[:, 0], dtype=torch.long) for states in joined]
        return TorchDecoder(
            self._model.backbone,
            pad_sequence(joined, batch_first=True),
            pad_sequence(masks, batch_first=True),
            self._tensor([list(prefix)] * len(memories)),
        )

    def force(self, memory: Memory, ids: Sequence[int]) -> Forced:
        tokens = self._tensor(list(ids))
        output = self._model.backbone(
            encoder_outputs=(self._tensor(np.concatenate(memory))[None],),
            decoder_input_ids=tokens[None, :-1],
            output_attentions=True,
            use_cache=False,
        )
        log_probs = output.logits[0].log_softmax(-1).gather(1, tokens[1:, None])[:, 0]
        return Forced(_array(log_probs), _array(torch.cat(output.cross_attentions).mean((0, 1))))

    def _encode(self, ids: Sequence[int]) -> Tensor:
        tokens = self._tensor([list(ids)])
        return self._model.encode(tokens, torch.ones_like(tokens))[0]

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self._device)


class TorchDecoder:
    """Each hypothesis is a row of the batch, with its own copy of the memory and the cache."""

    def __init__(self, backbone: Any, memory: Tensor, mask: Tensor, prefix: Tensor) -> None:
        self._backbone, self._memory, self._mask = backbone, memory, mask
        self._cache: Any = None
        self._feed(prefix, width=1)

    def likeliest(self, count: int) -> tuple[Floats, Ids]:
        best = self._log_probs.topk(min(count, self._log_probs.shape[-1]))
        return _array(best.values), best.indices.cpu().numpy()

    def score(self, memory: int, hypothesis: int, tokens: Sequence[int]) -> Floats:
        return _array(self._log_probs[memory, hypothesis, list(tokens)])

    def advance(self, kept: Sequence[int], parents: Ids, tokens: Ids) -> None:
        device, width = self._memory.device, self._log_probs.shape[1]
        rows = torch.as_tensor(np.array(kept)[:, None] * width + parents, device=device).flatten()
        self._memory, self._mask = self._memory[rows], self._mask[rows]
        self._cache.reorder_cache(rows)
        self._feed(torch.as_tensor(tokens, device=device).reshape(-1, 1), tokens.shape[1])

    def _feed(self, ids: Tensor, width: int) -> None:
        output = self._backbone(
            encoder_outputs=(self._memory,),
            attention_mask=self._mask,
            decoder_input_ids=ids,
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        self._log_probs: Tensor = output.logits[:, -1].log_softmax(-1).unflatten(0, (-1, width))


def _array(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy()
