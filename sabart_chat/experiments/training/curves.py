"""A run's record as a person reads it: a line for each validation, the loss curves and the result."""

import math

import numpy as np

from sabart_chat.core.table import Table
from sabart_chat.experiments.training.record import Record

CURVE_POINTS = 50
CURVE_LINES = 16


def status(record: Record) -> str:
    latest, step = record.validations[-1], len(record.losses)
    if not step:
        sizes = f"{record.training_pairs:,} training and {record.validation_pairs:,} validation pairs"
        return f"{sizes}. Perplexity before training: {latest.perplexity:,.2f}"
    since = max(each.step for each in record.validations if each.step < step)
    line = f"step {step:,}/{record.steps:,}  loss {np.mean(record.losses[since:]):.3f}"
    if latest.step < step:
        return line
    line += f"  validation {latest.loss:.3f}  perplexity {latest.perplexity:,.2f}"
    return line + "  kept" * (latest is record.best)


def loss_curves(record: Record, width: int) -> str:
    """With ANSI colours."""
    import plotext

    spans = np.array_split(np.arange(len(record.losses)), min(CURVE_POINTS, len(record.losses)))
    losses = np.array(record.losses)
    plotext.clear_figure()
    plotext.theme("clear")
    plotext.limit_size(False, False)
    plotext.plot_size(width, CURVE_LINES)
    plotext.title("Loss on a token, by step: training (line) and validation (o)")
    plotext.plot(
        [span[-1] + 1 for span in spans],
        [losses[span].mean() for span in spans],
        marker="braille",
        color="blue",
    )
    points = record.validations
    plotext.scatter(
        [each.step for each in points], [each.loss for each in points], marker="o", color="orange"
    )
    ticks = sorted({round(record.steps * quarter / 4) for quarter in range(5)})
    plotext.xticks(ticks, [f"{tick:,}" for tick in ticks])
    return str(plotext.build())


def result_table(record: Record) -> Table:
    before, best = record.validations[0], record.best
    rows = [
        [name, *(f"{math.exp(min(each.losses[name], 700)):,.2f}" for each in (before, best))]
        for name in best.losses
    ]
    return Table("Validation perplexity", ["variant", "before", f"kept (step {best.step:,})"], rows)
