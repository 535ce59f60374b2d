"""Drive a screen by keys and mouse, read it as text, and compare it with a snapshot.

`UPDATE_SNAPSHOTS=1 pytest tests/tui` rewrites the snapshots, and `SCREENSHOTS=folder` also saves
each of them there as an SVG picture.
"""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from rich.cells import cell_len
from textual import events

from sabart_chat.tui.app import SabartApp
from sabart_chat.tui.background import still_working

SNAPSHOTS = Path(__file__).parent / "snapshots"
PATIENCE_SECONDS = 120
# Timings, dates and times of day.
UNSTABLE = re.compile(r"\d+\.\d+ s\b|\d{4}-\d\d-\d\d|\b\d\d:\d\d\b")


class User:
    """Each action waits for the work that it starts, unless `wait=False`."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return self.app.screen

    @property
    def strips(self):
        return self.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.lines)

    @property
    def notifications(self):
        return [notification.message for notification in self.app._notifications]

    def read(self, selector):
        """The visible words of one widget, with its line breaks undone."""
        region = self.screen.query_one(selector).content_region
        rows = self.strips[region.y : region.bottom]
        words = " ".join(row.crop(region.x, region.right).text for row in rows).split()
        return " ".join(word for word in words if word != "▎")  # the selection's mark on a further line

    def find(self, text, nth=0):
        """The cell where `text` starts."""
        places = [
            (cell_len(line[: match.start()]), y)
            for y, line in enumerate(self.lines)
            for match in re.finditer(re.escape(text), line)
        ]
        assert places, f"{text!r} is not on the screen:\n{self.text}"
        return places[nth]

    def style_of(self, text, nth=0):
        return self.screen.get_style_at(*self.find(text, nth))

    async def press(self, *keys, wait=True):
        for key in keys:
            self.app.post_message(events.Key(key, {"space": " "}.get(key, key if len(key) == 1 else None)))
            await (self.settle() if wait else self.pilot.pause(0))

    async def type(self, text):
        """Insert text as a paste does, which is far quicker than a key for each letter."""
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)

    async def say(self, text, wait=True):
        await self.type(text)
        await self.press("enter", wait=wait)

    async def click(self, text, nth=0):
        await self.pilot.click(offset=self.find(text, nth))
        await self.settle()

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting:\n{self.text}"
            await asyncio.sleep(0.01)

    async def settle(self):
        """Wait until no worker runs and every message has been handled and drawn."""
        quiet_rounds = 0
        while quiet_rounds < 3:
            await self.pilot.pause(0)
            quiet_rounds = quiet_rounds + 1 if self._quiet() else 0
            await self.until(self._quiet)

    def _quiet(self):
        waiting_for_an_answer = self.screen.is_modal
        return (waiting_for_an_answer or all(worker.is_finished for worker in self.app.workers)) and not (
            self.screen._callbacks or self.screen._layout_required
        )


@pytest.fixture(scope="session", autouse=True)
def _let_background_work_end():
    """Python aborts if it shuts down around a thread that is inside the model."""
    yield
    deadline = time.monotonic() + PATIENCE_SECONDS
    while still_working() and time.monotonic() < deadline:
        time.sleep(0.05)


@pytest.fixture
def drive(monkeypatch):
    """`async with drive(screen, size=(80, 24)) as user:`"""
    monkeypatch.delenv("NO_COLOR", raising=False)

    @asynccontextmanager
    async def start(screen, size=(100, 30), theme="dark", wait=True):
        app = SabartApp(screen)
        app.theme = theme
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await (user.settle() if wait else pilot.pause(0))
            yield user

    return start


@pytest.fixture
def snapshot():
    """`snapshot(user, "name", *more patterns to mask)` compares the screen's text with snapshots/name.txt."""

    def compare(user, name, *unstable):
        text = user.text + "\n"
        for pattern in (UNSTABLE, *unstable):
            text = re.sub(pattern, lambda match: "#" * len(match[0]), text)
        path = SNAPSHOTS / f"{name}.txt"
        if folder := os.environ.get("SCREENSHOTS"):
            user.app.save_screenshot(f"{name}.svg", folder)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")

    return compare
