import threading
from pathlib import Path

import msgspec
import pytest

from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History
from sabart_chat.history.turn import Turn
from sabart_chat.tui.chat.screen import ChatScreen
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.widgets.progress import ProgressFeed


@pytest.fixture
def chat(drive, bare_engine):
    """`async with chat() as user:` opens a new logged chat, which is `user.screen.talk.conversation`."""

    def start(conversation=None, engine=bare_engine, settings=None, feed=None, **options):
        screen = ChatScreen(
            engine, conversation or History().new(), settings or Settings(), feed or ProgressFeed()
        )
        return drive(screen, **{"size": (140, 40), **options})

    return start


@pytest.fixture
def recorded():
    """Three turns that the real model wrote. Its weights vary a little between processors; these do not."""
    return Conversation(
        msgspec.json.decode(Path(__file__).with_name("turns.json").read_bytes(), type=list[Turn])
    )


class Gate:
    """The real engine, with one method held up until the test opens the gate, as on a slow machine."""

    def __init__(self, engine, method):
        self._engine, self._method = engine, method
        self.reached, self.opened, self.passed = threading.Event(), threading.Event(), threading.Event()
        self.stops = []

    def __getattr__(self, name):
        return self._held if name == self._method else getattr(self._engine, name)

    def _held(self, *arguments, **options):
        arguments, stop = list(arguments), options.pop("stop", None)
        if isinstance(arguments[-1], threading.Event):
            stop = arguments.pop()
        self.stops.append(stop)
        self.reached.set()
        self.opened.wait()
        result = getattr(self._engine, self._method)(*arguments, **options)  # late, whatever `stop` says
        self.passed.set()
        return result


@pytest.fixture
def gated(bare_engine):
    gates = []
    yield lambda method: gates.append(Gate(bare_engine, method)) or gates[-1]
    for gate in gates:
        gate.opened.set()
