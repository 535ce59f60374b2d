"""A run as a person reads it: its size and pace, a line for each validation, its curves and its result."""

from collections.abc import Callable

import numpy as np
from rich.text import Text

from sabart_chat.core.table import Table
from sabart_chat.experiments.training.record import Record, perplexity

CURVE_POINTS = 50
CURVE_WIDTH, CURVE_LINES = 100, 12  # with the result and the next command, it fills 24 lines
UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}

Report = Callable[[str], None]
"""Takes each line of news about a run."""


def size(record: Record) -> str:
    pairs = f"{record.training_pairs:,} training and {record.validation_pairs:,} validation pairs"
    return f"{pairs}. Steps: {record.steps:,}."


def forecast(seconds: float) -> str:
    unit = next((unit for unit, length in UNITS.items() if seconds >= 2 * length), None)
    length = f"roughly {seconds / UNITS[unit]:,.0f} {unit}" if unit else "a minute or two at most"
    advice = " Use a GPU, or fewer --steps." if seconds > UNITS["hours"] else ""
    return f"On this CPU it will take {length}.{advice}"


def status(record: Record) -> str:
    latest, step = record.validations[-1], len(record.losses)
    if not step:
        return f"Perplexity before training: {latest.perplexity:,.2f}"
    since = record.validations[-2].step
    line = f"step {step:,}/{record.steps:,}  loss {np.mean(record.losses[since:]):.3f}"
    line += f"  validation {latest.loss:.3f}  perplexity {latest.perplexity:,.2f}"
    return line + "  kept" * (latest is record.best)


def loss_curves(record: Record) -> Text:
    import plotext  # from the extra, which `train` must be able to ask for first

    from sabart_chat.experiments.plots import built_plot, new_plot

    losses, points = np.array(record.losses), record.validations
    spans = np.array_split(np.arange(len(losses)), min(CURVE_POINTS, len(losses)))
    new_plot(CURVE_WIDTH, CURVE_LINES)
    plotext.title("Loss on a token, by step: training (line) and validation (o)")
    steps, means = [span[-1] + 1 for span in spans], [losses[span].mean() for span in spans]
    plotext.plot(steps, means, marker="braille", color="blue")
    plotext.scatter([p.step for p in points], [p.loss for p in points], marker="o", color="orange")
    ticks = sorted({round(record.steps * quarter / 4) for quarter in range(5)})
    plotext.xticks(ticks, [f"{tick:,}" for tick in ticks])
    return built_plot()


def result_table(record: Record) -> Table:
    before, best = record.validations[0], record.best
    rows = [
        [name, *(f"{perplexity(each.losses[name]):,.2f}" for each in (before, best))] for name in best.losses
    ]
    return Table("Validation perplexity", ["variant", "before", f"kept (step {best.step:,})"], rows)
