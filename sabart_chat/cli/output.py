"""Results go to stdout; progress and messages go to stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from sabart_chat.core.progress import Progress
from sabart_chat.core.text import printable

if TYPE_CHECKING:
    import rich.progress
    from rich.console import RenderableType

QUIET_SECONDS = 0.5  # quicker work shows no bar, and does not pay for importing one


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)  # unlike click.echo, it goes above a live bar


def show(*renderables: "RenderableType") -> None:
    """Draw results. A string is plain text, never markup."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    for renderable in renderables:
        console.print(printable(renderable) if isinstance(renderable, str) else renderable)


def show_json(value: Any) -> None:
    """One line. JSON escapes the C0 controls; the C1 ones, which terminals also obey, are escaped here."""
    import msgspec

    click.echo(msgspec.json.encode(value).decode().translate({c: f"\\u{c:04x}" for c in range(0x7F, 0xA0)}))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws a bar on a terminal, and prints each task once anywhere else."""
    bar = _Bar()
    try:
        yield bar.update
    finally:
        bar.close()


class _Bar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._label: str | None = None
        self._live: rich.progress.Progress | None = None

    def update(self, label: str, done: int, total: int | None) -> None:
        # A task of unknown length may not call again, so it cannot wait to be shown.
        if total is not None and self._label is None and time.monotonic() - self._started < QUIET_SECONDS:
            return
        if label != self._label:
            self.close()
            self._label = label
            self._open(label)
        if self._live:
            self._live.update(self._live.task_ids[0], completed=done, total=total)
        if done == total:
            self.close()

    def _open(self, label: str) -> None:
        if not sys.stderr.isatty():
            return say(f"{label}…")
        from rich import progress
        from rich.console import Console

        self._live = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            speed_estimate_period=3600,  # a training step on a CPU can take a minute
            transient=True,
            redirect_stdout=False,
        )
        self._live.add_task(printable(label), total=None)
        return self._live.start()

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
