"""What slow work is doing, in one line."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from textual.content import Content
from textual.widget import Widget

from sabart_chat.tui.widgets.bars import bar, percent
from sabart_chat.tui.widgets.text import plain

_FRAMES_A_SECOND = 8
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class ProgressFeed:
    """A `Progress` for any thread. It keeps only the latest report, which the screen reads when it draws."""

    def __init__(self) -> None:
        self.latest: tuple[str, int, int | None] | None = None

    def __call__(self, label: str, done: int, total: int | None) -> None:
        self.latest = None if done == total else (label, done, total)


class ProgressLine(Widget):
    """Hidden except inside `showing`."""

    DEFAULT_CSS = "ProgressLine { display: none; height: 1; padding: 0 1; text-wrap: nowrap; }"

    def __init__(self, feed: ProgressFeed) -> None:
        super().__init__()
        self._feed = feed
        self._labels: list[str] = []

    @contextmanager
    def showing(self, label: str) -> Iterator[None]:
        """Show the feed's reports, and `label` while there is none."""
        self._labels.append(label)
        self._update()
        try:
            yield
        finally:
            self._labels.remove(label)
            self._update()

    def _update(self) -> None:
        self.display = bool(self._labels)
        self.auto_refresh = 1 / _FRAMES_A_SECOND if self._labels else None
        if not self._labels:
            self._feed.latest = None

    def render(self) -> Content:
        label, done, total = self._feed.latest or ("".join(self._labels[-1:]), 0, None)
        frame = _SPINNER[int(time.monotonic() * _FRAMES_A_SECOND) % len(_SPINNER)]
        line = plain(f"{frame} ", "$accent") + plain(f"{label}… ", "$muted")
        if total:
            line += plain(bar(done / total, 16), "$accent on $panel") + plain(f" {percent(done / total)}")
        return line
