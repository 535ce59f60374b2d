"""Slow work, off the thread that draws."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from textual.dom import DOMNode

from sabart_chat.core.errors import SabartError

T = TypeVar("T")

_THREAD_NAME = "sabart-background"


async def in_background(work: Callable[[threading.Event], T]) -> T:
    """Run `work(stop)` in a thread, which must touch no widget. Await it in an async `@work` method.

    Cancelling the worker, as closing its screen does, sets `stop` and drops a late result.
    Textual's own thread workers would do neither, and quitting would wait for them.
    """
    stop = threading.Event()
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=_THREAD_NAME, daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        stop.set()


def still_working() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


@contextmanager
def reporting_errors(node: DOMNode) -> Iterator[None]:
    """Show a failure that the user can act on as a notification, and carry on."""
    try:
        yield
    except SabartError as error:
        node.app.notify(str(error), severity="error", timeout=12)
