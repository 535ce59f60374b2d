"""Plots for the terminal. plotext draws on one global figure, which these start and finish."""

import plotext
from rich.text import Text


def new_plot(width: int, height: int) -> None:
    """It is no wider than the terminal."""
    plotext.clear_figure()
    plotext.theme("clear")
    plotext.limit_size(True, False)
    plotext.plot_size(width, height)


def built_plot() -> Text:
    return Text.from_ansi(plotext.build().rstrip("\n"), no_wrap=True)
