"""The scores of several systems, and their tables."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from msgspec import Struct

from sabart_chat.core.progress import Progress, silent
from sabart_chat.core.table import Table, escape_markdown
from sabart_chat.experiments.metrics.catalogue import METRICS, SIGNATURE, Metric
from sabart_chat.experiments.metrics.sample import Sample
from sabart_chat.experiments.metrics.scoring import (
    MIN_CONVERSATIONS,
    Resampling,
    Score,
    Scores,
    score_samples,
)

SIGNIFICANCE = 0.05
TERMINAL_COLUMNS = 4  # scores with their intervals that fit in 80 characters


class Results(Struct, frozen=True, kw_only=True):
    title: str
    signature: str
    """Scores are comparable only where these settings agree."""
    pairs: int
    conversations: int
    baseline: str | None
    systems: dict[str, Scores]

    @classmethod
    def measure(
        cls,
        title: str,
        samples: Mapping[str, Sample],
        resampling: Resampling,
        settings: Sequence[str] = (),
        progress: Progress = silent,
    ) -> "Results":
        first = next(iter(samples.values()))
        signature = (
            *settings,
            f"refs:{len(first.references)}",
            SIGNATURE,
            f"resamples:{resampling.resamples}",
            f"seed:{resampling.seed}",
            f"version:{version('sabart-chat')}",
        )
        return cls(
            title=title,
            signature=" ".join(signature),
            pairs=len(first.conversations),
            conversations=int(first.conversations.max()) + 1,
            baseline=resampling.baseline,
            systems=score_samples(samples, resampling, progress),
        )

    def flat(self) -> Iterator[dict[str, object]]:
        """For each system, its values under the metrics' keys."""
        for name, scores in self.systems.items():
            values = {key: score.value for key, score in scores.items()}
            yield {**values, "system": name, "signature": self.signature, "details": scores}

    def for_terminal(self) -> list[Table | str]:
        metrics = self._metrics()
        groups = (metrics[i : i + TERMINAL_COLUMNS] for i in range(0, len(metrics), TERMINAL_COLUMNS))
        return [self.title, *(self._table("", group) for group in groups), *self._notes()]

    def to_markdown(self) -> str:
        title, *notes = (escape_markdown(text) + "\n" for text in (self.title, *self._notes()))
        return "\n".join([title, *(table.to_markdown() for table in self._paper_tables()), *notes])

    def to_latex(self) -> str:
        note = " ".join([self.title, *self._notes()])
        return "\n".join(table.to_latex() for table in self._paper_tables(note))

    def to_csv(self) -> str:
        """A row for each system and metric, unrounded."""
        columns = "system metric value low high difference difference_low difference_high p_value"
        rows = [
            [name, key, *_numbers(score), self.baseline or "", self.signature]
            for name, scores in self.systems.items()
            for key, score in scores.items()
        ]
        return Table("", [*columns.split(), "baseline", "signature"], rows).to_csv()

    def _metrics(self) -> list[Metric]:
        return [metric for metric in METRICS if any(metric.key in scores for scores in self.systems.values())]

    def _paper_tables(self, note: str = "") -> list[Table]:
        tables: dict[str, list[Metric]] = {}
        for metric in self._metrics():
            tables.setdefault(metric.table, []).append(metric)
        return [self._table(title, metrics, note) for title, metrics in tables.items()]

    def _table(self, title: str, metrics: Sequence[Metric], note: str = "") -> Table:
        rows = {
            name: scores for name, scores in self.systems.items() if any(m.key in scores for m in metrics)
        }
        columns = [_cells(metric, [scores.get(metric.key) for scores in rows.values()]) for metric in metrics]
        header = ["System", *(metric.label for metric in metrics)]
        return Table(title, header, list(zip(rows, *columns, strict=True)), note)

    def _notes(self) -> list[str]:
        scores = [score for system in self.systems.values() for score in system.values()]
        notes = []
        if any(score.interval for score in scores):
            notes.append("± is half of a 95% bootstrap interval.")
        elif self.conversations < MIN_CONVERSATIONS:
            notes.append(f"Intervals need at least {MIN_CONVERSATIONS} conversations or lines.")
        if any(score.p_value for score in scores):
            notes.append(f"* differs from {self.baseline}: paired test, p < {SIGNIFICANCE}, uncorrected.")
        return [*notes, f"Signature: {self.signature}"]


def _cells(metric: Metric, scores: Sequence[Score | None]) -> list[str]:
    """One column, with its decimal points in line."""
    values = [format(score.value, metric.format) if score else "" for score in scores]
    cells = []
    for value, score in zip(values, scores, strict=True):
        cell = value.rjust(max(map(len, values)))
        if score and score.interval:
            cell += f"±{(score.interval[1] - score.interval[0]) / 2:{metric.format}}"
        cells.append(cell + "*" * bool(score and score.p_value and score.p_value < SIGNIFICANCE))
    return cells


def _numbers(score: Score) -> list[str]:
    interval, difference_interval = score.interval or (None, None), score.difference_interval or (None, None)
    numbers = score.value, *interval, score.difference, *difference_interval, score.p_value
    return ["" if number is None else repr(number) for number in numbers]
