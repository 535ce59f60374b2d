import pytest
from textual.color import Color
from textual.screen import Screen
from textual.widgets import Static

from sabart_chat.tui.app import SabartApp
from sabart_chat.tui.themes import THEMES
from sabart_chat.tui.widgets.dialogs import Confirm, Prompt


class Blank(Screen):
    def compose(self):
        yield Static()


def contrast(first, second):
    """WCAG 2's ratio."""

    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in Color.parse(colour).normalized
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_every_text_colour_is_legible_also_under_the_cursor(theme):
    inks = [
        theme.foreground,
        theme.accent,
        theme.success,
        theme.warning,
        theme.error,
        theme.variables["muted"],
    ]
    inks += [colour for name, colour in theme.variables.items() if name.startswith("subgraph")]
    for paper in (theme.background, theme.surface, theme.variables["cursor"]):
        assert [ink for ink in inks if contrast(ink, paper) < 4.5] == []


async def test_the_theme_is_remembered_and_a_damaged_choice_ignored(drive, home):
    async with drive(Blank()) as user:
        await user.press("ctrl+t")
    assert SabartApp(Blank()).theme == "light"
    (home / "theme").write_bytes(b"\xff")
    assert SabartApp(Blank()).theme == "dark"


async def test_a_notification_is_never_markup(drive):
    async with drive(Blank()) as user:
        user.screen.notify("[/ \x1b")
        await user.settle()
        (notification,) = user.app._notifications
        assert (notification.message, notification.markup) == ("[/ \ufffd", False)


async def test_a_stray_enter_confirms_nothing_and_a_prompt_keeps_a_whole_paste(drive):
    answers = []
    async with drive(Blank()) as user:
        for keys in (["enter"], ["y"], ["escape"]):
            user.app.push_screen(Confirm("Delete [/?"), answers.append)
            await user.settle()
            await user.press(*keys)
        user.app.push_screen(Prompt("Name"), answers.append)
        await user.settle()
        await user.say("two\nlines")
    assert answers == [False, True, None, "two lines"]
