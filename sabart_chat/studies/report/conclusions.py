"""What may be concluded, in plain sentences."""

from typing import Literal

from msgspec.structs import replace

from sabart_chat.studies.report import wording
from sabart_chat.studies.report.results import LEVEL, Comparison, Findings, Report

Stage = Literal["final", "interim", "live"]

LIVE_TITLE = "Live votes, reported apart"


def conclude(comparison: Comparison, stage: Stage, *, model_labelled: bool) -> Comparison:
    """Name a winner only in a finished study, and only if both the test and the interval allow it."""
    leader, other = comparison.system_a, comparison.system_b
    if comparison.wins_b > comparison.wins_a:
        leader, other = other, leader
    most, fewest = sorted((comparison.wins_a, comparison.wins_b), reverse=True)
    standing = f"{leader} {'leads' if most > fewest else 'is level with'} {other}, {most:,} to {fewest:,}"
    p = wording.p_value(comparison.p_holm)
    corrected = f"corrected p {'< ' + p[1:] if p[0] == '<' else '= ' + p}"
    winner = None
    if not comparison.items:
        sentence = "No votes yet."
    elif stage == "interim":
        sentence = f"Interim: {standing}. Conclude nothing yet."
    elif stage == "live":
        sentence = (
            f"In live chats {standing}. The voter chose the prompts and when to stop, so this is no test."
        )
    elif comparison.p_holm >= LEVEL:
        sentence = f"No clear preference: {standing} ({corrected}). That does not show that they are equal."
    elif not comparison.preference.uneven:
        sentence = f"No clear preference: {standing} ({corrected}), but in too few separate conversations."
    else:
        winner = leader
        sentence = f"{leader} was preferred to {other}, {most:,} items to {fewest:,} ({corrected})."
    mark = "Model-labelled. " if model_labelled and comparison.items else ""
    return replace(comparison, winner=winner, conclusion=mark + sentence)


def summary(findings: Findings) -> str:
    return " · ".join(
        wording.counted(number, noun)
        for number, noun in (
            (findings.votes, "vote"),
            (findings.items, "item"),
            (len(findings.annotators), "annotator"),
            (len(findings.comparisons), "comparison"),
        )
    )


def cautions(report: Report) -> list[str]:
    """What a reader must know before any number."""
    found = []
    if report.interim:
        found.append(
            f"Interim: {report.missing_votes:,} of {report.planned_votes:,} planned votes are still missing. "
            "Stopping when a result looks good makes its p-value meaningless."
        )
    if report.model_labelled:
        whose = "the votes" if report.models == len(report.annotators) else "some of the votes"
        found.append(f"Model-labelled: a model cast {whose}, so this is not a human evaluation.")
    return found
