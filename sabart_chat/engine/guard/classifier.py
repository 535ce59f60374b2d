"""The chance of each label for a short passage: a sentence encoder with the fitted probe merged in."""

import functools
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import build_once, digest
from sabart_chat.core.hub import fetch
from sabart_chat.core.paths import cache_dir
from sabart_chat.core.progress import Progress, silent
from sabart_chat.decoding.onnx_session import Session
from sabart_chat.engine.guard.labels import KINDS, LABELS
from sabart_chat.engine.guard.passages import passages

ENCODER = "intfloat/e5-small-v2"
REVISION = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
PROBE = Path(__file__).with_name("probe.safetensors")
NETWORK_FORMAT = 2
MAX_TOKENS = 128  # only a passage of noise, such as a long link, has more
NOTABLE = 0.01  # a sentence this likely to be of a kind is also read with each neighbour
REMEMBERED_PASSAGES = 4096  # a post is read again with each reply to it


class Classifier:
    def __init__(self, progress: Progress = silent, probe: Path = PROBE) -> None:
        folder = cache_dir() / f"guard-{NETWORK_FORMAT}-{digest([probe])[:16]}"
        build_once(folder, lambda draft: _build(probe, draft, progress))
        try:
            self._session = Session(folder / "network.onnx")
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception:  # neither library's failures have a base class of their own
            raise SabartError(f"The guard's files are damaged. Delete {folder} and start again.") from None
        self._tokenizer.encode_special_tokens = True  # a typed "[SEP]" is text
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._passage_chances = functools.lru_cache(REMEMBERED_PASSAGES)(self._read)

    def chances(self, text: str, thorough: bool = False) -> NDArray[np.float32]:
        """A row for each passage of the text, and a column for each label.

        Pairs of sentences cost twice what the sentences do, so only a thorough reading takes them all.
        """
        found = passages(text) if thorough else passages(text, self._notable)
        rows = [row for passage in found for row in self._passage_chances(passage)]
        return np.array(rows, np.float32).reshape(-1, len(LABELS))

    def _notable(self, sentence: str) -> bool:
        return any(row[: len(KINDS)].sum() >= NOTABLE for row in self._passage_chances(sentence))

    def _read(self, passage: str) -> list[NDArray[np.float32]]:
        # One passage to a run: in a batch, rounding would depend on the neighbours.
        encoded = self._tokenizer.encode(passage)
        parts = [encoded, *encoded.overflowing]
        return [self._session.run({"ids": np.array([part.ids], np.int64)})[0][0] for part in parts]


def _build(probe: Path, folder: Path, progress: Progress) -> None:
    from sabart_chat.engine.guard.network import write_network

    encoder = fetch(ENCODER, "model.safetensors", REVISION, progress)
    tokenizer = fetch(ENCODER, "tokenizer.json", REVISION, progress)
    progress("Preparing the guard", 0, None)
    write_network(encoder, probe, folder)
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
