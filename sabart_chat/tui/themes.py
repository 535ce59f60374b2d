"""The light and the dark theme, and which of them was last chosen."""

from contextlib import suppress
from pathlib import Path

from textual.theme import Theme

from sabart_chat.core.errors import SabartError
from sabart_chat.core.files import write_text
from sabart_chat.core.paths import data_dir


def _variables(*, muted: str, faint: str, cursor: str, accent: str, subgraphs: str) -> dict[str, str]:
    return {
        "muted": muted,  # secondary text
        "faint": faint,  # borders at rest
        "cursor": cursor,  # behind the highlighted row; light enough for coloured text to stay legible
        "border": accent,
        "border-blurred": faint,
        "block-cursor-background": cursor,
        "block-cursor-blurred-background": f"{cursor} 50%",
        "block-cursor-text-style": "none",
        "scrollbar": faint,
        "scrollbar-hover": muted,
        "scrollbar-active": accent,
        **{f"subgraph-{index}": colour for index, colour in enumerate(subgraphs.split())},
    }


def _theme(
    name: str, *, text: str, background: str, surface: str, panel: str, signals: str, **colours: str
) -> Theme:
    success, warning, error = signals.split()
    return Theme(
        name,
        dark=name == "dark",
        primary=colours["accent"],
        accent=colours["accent"],
        success=success,
        warning=warning,
        error=error,
        foreground=text,
        background=background,
        surface=surface,
        panel=panel,
        variables={
            "block-cursor-foreground": text,
            "scrollbar-background": background,
            **_variables(**colours),
        },
    )


DARK = _theme(
    "dark",
    text="#dfe2ea",
    muted="#9da4b6",
    faint="#3c4254",
    background="#14161d",
    surface="#1d2029",
    panel="#262a36",
    cursor="#303850",
    accent="#8fb0ff",
    signals="#86d993 #f0c674 #ff8f8f",
    subgraphs="#ffb866 #5fd4e8 #f59ad6 #9bdd7c #bba4ff #ff9484 #e8dc6e #6fdcb8",
)
LIGHT = _theme(
    "light",
    text="#22252e",
    muted="#5d6475",
    faint="#c3c7d1",
    background="#fcfcfa",
    surface="#f1f2f4",
    panel="#e6e8ed",
    cursor="#dbe4fa",
    accent="#2c55c7",
    signals="#1f7334 #875c00 #b92828",
    subgraphs="#9c4a00 #006c87 #ad2483 #357012 #6740cf #b8301f #726400 #00705a",
)
THEMES = {theme.name: theme for theme in (DARK, LIGHT)}
SUBGRAPH_COLOURS = 8


def chosen_theme() -> str:
    with suppress(OSError, UnicodeDecodeError):
        if (name := _choice_file().read_text(encoding="utf-8").strip()) in THEMES:
            return name
    return DARK.name


def remember_theme(name: str) -> None:
    with suppress(SabartError):  # it still applies to this run
        write_text(_choice_file(), name)


def _choice_file() -> Path:
    return data_dir() / "theme"
