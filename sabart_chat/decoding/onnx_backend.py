"""The fast backend: a BART checkpoint's quantised graphs on ONNX Runtime. It needs no torch.

`model/export/graphs.py` defines the graphs and their shapes.
"""

import functools
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph_layout import GraphLayout, Ids, Mask
from sabart_chat.core.variants import Variant
from sabart_chat.decoding.backend import Floats, Forced, GraphReading, Memory
from sabart_chat.decoding.onnx_memory import in_given_order, lay_out_memories
from sabart_chat.decoding.onnx_session import Session

ROUNDED_GRAPHS = ("encoder", "cross", "decoder", "shortlist")
"""The others are small, and keep to one thread: in fp32, how a sum is shared out would change replies."""
HIDDEN = np.float32(-1e9)
RESCORED = 72  # candidates whose exact logits correct the normaliser when a given token is scored


class OnnxBackend:
    name = "onnx"
    shares_out = True
    width_multiple = 2  # MatMulNBits takes rows in pairs, and rounds an odd last one differently

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sessions: dict[str, Session] = {}
        self.table = self._load("table.npy")

    @contextmanager
    def loading(self, variant: Variant) -> Iterator[None]:
        head = ("words", variant.name) if variant.uses_graph else ()
        with ThreadPoolExecutor() as pool:
            opened = pool.map(self._open, {*ROUNDED_GRAPHS, *head} - self._sessions.keys())
            try:
                yield
            finally:  # damage removes the folder, so its message goes before any of the caller's
                list(opened)

    def encode(self, ids: Sequence[int]) -> Floats:
        states: Floats = self.run("encoder", table=self.table, ids=np.array(ids, np.int64))[0]
        return states

    def encode_focus(self, variant: str, ids: Sequence[int]) -> Floats:
        return self.encode(ids) + self._load(f"{variant}.focus.npy")

    def embed_words(self, pieces: Ids, mask: Mask) -> Floats:
        words: Floats = self.run("words", table=self.table, pieces=pieces, mask=mask)[0]
        return words

    def read_graph(self, variant: str, graph: GraphLayout, words: Floats, text: Floats) -> GraphReading:
        arrays = {"nodes": graph.nodes, "mentions": graph.mentions, "mask": graph.mask}
        return GraphReading(*self.run(variant, words=words, text=text, **arrays))

    def start(self, memories: Sequence[Memory], prefix: Sequence[int]) -> "OnnxDecoder":
        decoder = OnnxDecoder(self, memories)
        decoder.read(prefix, scored=slice(-1, None))
        return decoder

    def force(self, memory: Memory, ids: Sequence[int]) -> Forced:
        decoder = OnnxDecoder(self, [memory])
        decoder.read(ids[:-1], scored=slice(None))
        log_probs = np.concatenate([decoder.score(0, place, [token]) for place, token in enumerate(ids[1:])])
        return Forced(log_probs, in_given_order(decoder.cross_attention(), memory))

    def run(self, graph: str, **inputs: Any) -> list[Any]:
        return (self._sessions.get(graph) or self._open(graph)).run(inputs)

    def _open(self, graph: str) -> Session:
        try:
            session = Session(self._folder / f"{graph}.onnx", threaded=graph in ROUNDED_GRAPHS)
        except SabartError:
            raise self._damaged() from None
        return self._sessions.setdefault(graph, session)

    def _load(self, name: str) -> Floats:
        try:
            return np.asarray(np.load(self._folder / name, mmap_mode="r"))
        except (OSError, ValueError, EOFError):
            raise self._damaged() from None

    def _damaged(self) -> SabartError:
        shutil.rmtree(self._folder, ignore_errors=True)
        return SabartError(f"The prepared model in {self._folder} was damaged. Start again to rebuild it.")


class OnnxDecoder:
    states: Floats  # [B, N, E] each hypothesis's last state
    _mask: Floats  # [B, N, T] which cached tokens are its ancestors
    _log_totals: Floats | None  # [B, N] the log of its softmax's denominator, once known

    def __init__(self, backend: OnnxBackend, memories: Sequence[Memory]) -> None:
        self._backend = backend
        states, places, visible = lay_out_memories(memories)
        self._cross = list(backend.run("cross", states=_even(states), places=places)[0])
        self._memory_mask = np.where(visible, np.float32(0), HIDDEN)
        _, heads, _, depth = self._cross[0].shape
        self._past = [np.zeros((len(memories), heads, 0, depth), np.float32)] * len(self._cross)
        self._names = [f"{group}{i}" for group in ("past", "cross") for i in range(len(self._cross))]

    def read(self, ids: Sequence[int], scored: slice) -> None:
        """Read the first tokens. The `scored` ones become the hypotheses."""
        count, batch = len(ids), len(self._memory_mask)
        causal = np.triu(np.full((count, count), HIDDEN), 1)
        self._feed(np.tile(ids, (batch, 1)), np.arange(count), np.tile(causal, (batch, 1, 1)))
        self.states, self._mask = self.states[:, scored], self._mask[:, scored]

    def cross_attention(self) -> Floats:
        """Of the tokens last read, over a lone memory: [N, L]."""
        queries, keys = np.concatenate(self._queries), np.concatenate(self._cross[::2])
        attention: Floats = self._backend.run("cross-attention", queries=queries, keys=keys)[0]
        return attention

    def advance(self, kept: Sequence[int], parents: Ids, tokens: Ids) -> None:
        batch, width = tokens.shape
        if batch < len(self._memory_mask):
            self._memory_mask = _keep(self._memory_mask, kept)
            self._past = [_keep(array, kept) for array in self._past]
            if len(self._cross[0]) > 1:  # a shared row stays whole
                self._cross = [_keep(array, kept) for array in self._cross]
        ancestors = self._mask[np.array(kept)[:, None], parents]
        itself = np.broadcast_to(_only_itself(width), (batch, width, width))
        self._feed(tokens, np.full(width, self._position), np.concatenate([ancestors, itself], 2))

    def likeliest(self, count: int) -> tuple[Floats, Ids]:
        batch, width, _ = self.states.shape
        outputs = self._backend.run(
            "shortlist",
            table=self._backend.table,
            states=_even(self.states.reshape(batch * width, -1)),
            count=np.empty(min(count, len(self._backend.table)), np.float32),
        )
        log_probs, tokens, log_totals = (rows[: batch * width].reshape(batch, width, -1) for rows in outputs)
        if self._log_totals is None:
            self._log_totals = log_totals[..., 0]
        return log_probs, tokens

    def score(self, memory: int, hypothesis: int, tokens: Sequence[int]) -> Floats:
        if self._log_totals is None:
            self.likeliest(RESCORED)
        assert self._log_totals is not None
        logits = self._backend.table[list(tokens)].astype(np.float32) @ self.states[memory, hypothesis]
        log_probs: Floats = logits - self._log_totals[memory, hypothesis]
        return log_probs

    def _feed(self, ids: Ids, positions: Ids, mask: Floats) -> None:
        memory_mask = self._memory_mask.repeat(len(positions), 0)
        self.states, *rest = self._backend.run(
            "decoder",
            table=self._backend.table,
            ids=ids,
            positions=positions,
            mask=mask[:, None],
            memory_mask=memory_mask.reshape(len(self._cross[0]), 1, -1, memory_mask.shape[1]),
            **dict(zip(self._names, self._past + self._cross, strict=True)),
        )
        self._past, self._queries = rest[: len(self._past)], rest[len(self._past) :]
        self._mask, self._position = mask, positions[-1] + 1
        self._log_totals = None


def _even(rows: Floats) -> Floats:
    """See `OnnxBackend.width_multiple`."""
    return np.concatenate([rows, rows[:1]]) if len(rows) % 2 else rows


def _keep(array: Floats, kept: Sequence[int]) -> Floats:
    """`array[kept]` in place, copying only the rows that move."""
    moved = [place for place, source in enumerate(kept) if place != source]
    array[moved] = array[[kept[place] for place in moved]]
    return array[: len(kept)]


@functools.cache
def _only_itself(width: int) -> Floats:
    return np.where(np.eye(width, dtype=bool), np.float32(0), HIDDEN)
