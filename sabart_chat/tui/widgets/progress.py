"""What slow work is doing, in one line."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from textual.content import Content
from textual.widget import Widget

from sabart_chat.tui.widgets.bars import bar, percent
from sabart_chat.tui.widgets.text import plain

_FRAMES_A_SECOND = 4
_SPINNER = "◐◓◑◒"


class ProgressFeed:
    """A `Progress` for any thread. It keeps only the latest report, which the screen reads when it draws."""

    def __init__(self) -> None:
        self.latest: tuple[str, int, int | None] | None = None

    def __call__(self, label: str, done: int, total: int | None) -> None:
        self.latest = None if done == total else (label, done, total)


class ProgressLine(Widget):
    """Hidden except inside `showing`, and then for the first moment: quick work makes nothing flicker."""

    DEFAULT_CSS = "ProgressLine { display: none; height: 1; padding: 0 1; text-wrap: nowrap; }"

    def __init__(self, feed: ProgressFeed) -> None:
        super().__init__()
        self._feed = feed
        self._labels: list[str] = []

    @contextmanager
    def showing(self, label: str) -> Iterator[None]:
        """Show the feed's reports, and `label` while there is none."""
        self._labels.append(label)
        timer = self.set_interval(1 / _FRAMES_A_SECOND, self._tick)
        try:
            yield
        finally:
            timer.stop()
            self._labels.remove(label)
            if not self._labels:
                self.display, self._feed.latest = False, None

    def _tick(self) -> None:
        self.display = bool(self._labels)
        self.refresh(layout=True)

    def render(self) -> Content:
        label, done, total = self._feed.latest or ("".join(self._labels[:1]), 0, None)
        frame = _SPINNER[int(time.monotonic() * _FRAMES_A_SECOND) % len(_SPINNER)]
        line = plain(f"{frame} ", "$accent") + plain(f"{label}… ", "$muted")
        if total:
            line += plain(bar(done / total, 16), "$accent on $panel") + plain(f" {percent(done / total)}")
        return line
