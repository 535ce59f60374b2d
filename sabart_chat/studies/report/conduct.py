"""How the judging went: leanings to a side or to length, and each annotator's agreement and pace."""

import math
from collections.abc import Sequence

from sabart_chat.studies.report.inference import clustered_share
from sabart_chat.studies.report.results import AnnotatorSummary, Bias
from sabart_chat.studies.report.tally import TIE, Tally
from sabart_chat.studies.votes import Annotator


def bias(tally: Tally, criterion: str) -> Bias:
    votes, items = tally.votes, tally.verdicts
    votes = votes[(votes["criterion"] == criterion) & (votes["outcome"] != TIE) & (votes["first"] != TIE)]
    items = items[(items["criterion"] == criterion) & (items["winner"] != TIE) & (items["longer"] != TIE)]
    conversations = tally.items["conversation"].to_numpy()[votes["item"]]
    return Bias(
        criterion,
        side=clustered_share(votes["outcome"] == votes["first"], conversations),
        length=clustered_share(items["winner"] == items["longer"], items["conversation"]),
    )


def summarise(tally: Tally, annotators: Sequence[Annotator]) -> list[AnnotatorSummary]:
    """Those who voted, the busiest first."""
    votes = tally.votes
    others = votes.groupby(["item", "criterion"])["item"].transform("size") - 1
    alike = votes.groupby(["item", "criterion", "outcome"])["item"].transform("size") - 1
    tied = votes["outcome"] == TIE
    first = (votes["outcome"] == votes["first"]).astype(float).where(~tied & (votes["first"] != TIE))
    by_annotator = votes.assign(agreement=alike / others, tied=tied, first=first).groupby("annotator")
    seconds = votes.groupby(["annotator", "item"])["seconds"].sum(min_count=1).groupby("annotator").median()
    table = (
        by_annotator[["agreement", "tied", "first"]].mean().assign(votes=by_annotator.size(), pace=seconds)
    )
    rows = table.to_dict("index")
    summaries = [
        AnnotatorSummary(
            annotator.pseudonym,
            annotator.judge,
            row["votes"],
            _defined(row["agreement"]),
            row["tied"],
            _defined(row["first"]),
            _defined(row["pace"]),
        )
        for annotator in annotators
        if (row := rows.get(annotator.pseudonym))
    ]
    return sorted(summaries, key=lambda summary: -summary.votes)


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value
