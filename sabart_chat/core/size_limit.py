"""Refuses an input as soon as it outgrows its limit, before it can fill the memory."""

from sabart_chat.core.errors import SabartError


class SizeLimit:
    def __init__(self, source: object, rows: int, noun: str, characters: int) -> None:
        self._rows_left, self._characters_left = rows, characters
        self._refusal = (
            f"Over the limit of {rows:,} {noun} or {characters:,} characters. Use part of {source}."
        )

    def count(self, characters: int, rows: int = 1) -> None:
        self._rows_left -= rows
        self._characters_left -= characters
        if self._rows_left < 0 or self._characters_left < 0:
            raise SabartError(self._refusal)
