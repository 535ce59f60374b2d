"""Changes to a conversation, written off the thread that draws and in the order in which they were made."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

from textual.message import Message
from textual.widget import Widget

from sabart_chat.core.errors import Stopped
from sabart_chat.history.conversation import Conversation
from sabart_chat.tui.background import in_background

T = TypeVar("T")

PATIENCE_SECONDS = 2.0

_queues: WeakKeyDictionary[Conversation, asyncio.Lock] = WeakKeyDictionary()


class SavedLate(Message):
    """A change was written although its worker had just been cancelled, so the screen is behind."""


async def save(widget: Widget, conversation: Conversation, change: Callable[[], T]) -> T:
    """Await it in a worker, and draw afterwards. Cancelling the worker drops a change that still waits."""

    def write(stop: threading.Event) -> T:
        conversation.wait_to_write()
        if stop.is_set():
            raise Stopped
        result = change()
        if stop.is_set():
            widget.post_message(SavedLate())
        return result

    async with _queues.setdefault(conversation, asyncio.Lock()):
        session = conversation.id
        slow = "Still saving. Another program may have locked the history."
        warning = widget.set_timer(PATIENCE_SECONDS, lambda: widget.notify(slow, severity="warning"))
        try:
            return await in_background(write)
        finally:
            warning.stop()
            if session and session != conversation.id:
                widget.notify(
                    f"Another window wrote to session {session}, so this chat goes on in a copy of it, "
                    f"session {conversation.id}.",
                    severity="warning",
                    timeout=12,
                )
