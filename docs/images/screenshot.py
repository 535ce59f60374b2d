"""Chat with the real model and save the screen as chat.png: `python docs/images/screenshot.py`."""

import asyncio
import os
import tempfile
from pathlib import Path

from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from sabart_chat.engine.engine import Engine
from sabart_chat.history.store import History
from sabart_chat.tui.app import SabartApp
from sabart_chat.tui.chat.screen import ChatScreen
from sabart_chat.tui.chat.settings import Settings
from sabart_chat.tui.widgets.progress import ProgressFeed

POSTS = ("I just bought a guitar.", "I have an exam tomorrow and I can't sleep.")
SIZE = (120, 26)
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 25, 15, 29, 14


def draw(app, path):
    """Paint the screen cell by cell, as a terminal does, in the monospaced font that matplotlib ships."""
    size = (app.size.width * CELL_WIDTH + 2 * MARGIN, app.size.height * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, app.current_theme.background)
    canvas = ImageDraw.Draw(image)
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for text, style, _ in strip:
            ink, paper = (
                colour.get_truecolor() if colour else None for colour in (style.color, style.bgcolor)
            )
            if style.reverse:
                ink, paper = paper, ink
            slant, weight = "oblique" if style.italic else "normal", "bold" if style.bold else "normal"
            face = FontProperties(family=["DejaVu Sans Mono"], style=slant, weight=weight)
            font = ImageFont.truetype(findfont(face), FONT_SIZE)
            right, bottom = x + cell_len(text) * CELL_WIDTH, y + CELL_HEIGHT
            canvas.rectangle((x, y, right, bottom), paper)
            if style.underline:
                canvas.line((x, bottom - 3, right, bottom - 3), ink, 2)
            for character in text:
                canvas.text((x, y), character, ink, font)
                x += cell_len(character) * CELL_WIDTH
    image.save(path, optimize=True)


async def main():
    screen = ChatScreen(Engine(), History().new(), Settings(), ProgressFeed())
    app = SabartApp(screen)
    async with app.run_test(size=SIZE) as pilot:
        for post in POSTS:
            screen.talk.input.put(post)
            await pilot.press("enter")
            while app.workers or "without knowledge: …" in screen.talk.panes.transcript.render().plain:
                await pilot.pause(0.2)
        await pilot.pause()
        draw(app, Path(__file__).with_name("chat.png"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SABART_CHAT_HOME"] = home
        asyncio.run(main())
