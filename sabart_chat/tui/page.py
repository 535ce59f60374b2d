"""The base of every screen that can be left."""

from typing import TypeVar

from textual.await_complete import AwaitComplete
from textual.screen import Screen

T = TypeVar("T")


class Page(Screen[T]):
    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Textual closes whichever screen is on top, so a repeated key would close the one beneath too."""
        return super().dismiss(result) if self.is_active else AwaitComplete.nothing()
