"""From text to the token ids that the model reads, and back."""

import functools
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from tokenizers import Tokenizer

from sabart_chat.core.checkpoint import Layout
from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.core.reply import Reading


class Source(Struct, frozen=True):
    ids: tuple[int, ...]
    reading: Reading


class Tokens:
    """A backbone's tokenizer under a checkpoint's layout. Training and chat share it."""

    def __init__(self, tokenizer_file: Path, layout: Layout) -> None:
        self.layout = layout
        try:
            self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        except Exception as error:  # tokenizers raises the base class
            raise SabartError(f"{tokenizer_file} is damaged ({error}). Delete it and start again.") from None
        self.tokenizer.encode_special_tokens = True  # a typed "</s>" is text
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.word_pieces = functools.lru_cache(maxsize=50_000)(self._word_pieces)
        self.spelling = functools.cache(self._spelling)

    def pieces(self, text: str) -> list[int]:
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def _word_pieces(self, word: str) -> list[int]:
        """The pieces of a word as it stands inside a sentence."""
        return self.pieces(" " + word)

    def source(self, turns: Sequence[str]) -> Source:
        """As many of the latest turns as fit, and the end of a long one."""
        layout = self.layout
        *earlier, post = turns[-layout.max_turns :]
        encoded = self.tokenizer.encode(post, add_special_tokens=False)
        ids, turns_read = self.join([*map(self.pieces, earlier), encoded.ids])
        unread = len(encoded.ids) - self._turn_limit
        return Source(tuple(ids), Reading(turns_read, encoded.offsets[unread][0] if unread > 0 else 0))

    def join(self, turns: Sequence[Sequence[int]]) -> tuple[list[int], int]:
        """`<s>turn</s>turn</s>post</s>` from tokenised turns, and how many of them it holds."""
        layout = self.layout
        kept = [[*turn[-self._turn_limit :], layout.end] for turn in turns[-layout.max_turns :]]
        while len(layout.source_prefix) + sum(map(len, kept)) > layout.max_source_tokens:
            kept.pop(0)
        return [*layout.source_prefix, *(token for turn in kept for token in turn)], len(kept)

    def fact(self, triple: Triple) -> tuple[int, ...]:
        """A focus, as the encoder reads it."""
        return tuple(self.join([self.word_pieces(" ".join(triple.flatten()))])[0])

    def text(self, ids: Sequence[int]) -> str:
        decoded: str = self.tokenizer.decode(list(ids), skip_special_tokens=True)
        return decoded.strip()

    def _spelling(self, token: int) -> str:
        """What a token adds to a text. Decoded alone, it could lose its leading space."""
        spelt: str = self.tokenizer.decode([*self.word_pieces("a"), token], skip_special_tokens=True)
        return spelt.lstrip()[1:]

    @property
    def _turn_limit(self) -> int:
        layout = self.layout
        return min(layout.max_turn_tokens, layout.max_source_tokens - len(layout.source_prefix) - 1)
