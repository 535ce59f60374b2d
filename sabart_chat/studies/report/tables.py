"""The tables that every form of the report shows."""

from collections.abc import Callable

from sabart_chat.core.table import Table
from sabart_chat.studies.report.results import Comparison, Findings, Ranking, Share
from sabart_chat.studies.report.wording import NOT_KNOWN, coefficient, interval, p_value, percent

Cells = dict[str, Callable[[Comparison], str]]


def all_tables(findings: Findings) -> list[Table]:
    tables = [*pair_tables(findings), *map(ranking, findings.rankings), bias(findings), annotators(findings)]
    return [table for table in tables if table.rows]


def pair_tables(findings: Findings) -> list[Table]:
    """Each has a row for every comparison, and opens with the two systems and the criterion."""

    def table(title: str, note: str, cells: Cells) -> Table:
        rows = [
            [one.system_a, one.system_b, one.criterion, *(cell(one) for cell in cells.values())]
            for one in findings.comparisons
        ]
        return Table(title, ["System A", "System B", "Criterion", *cells], rows, note)

    preferences = table(
        "Preferences",
        "Items won by majority vote, and A's share (%) of those that had a winner, with an interval "
        "clustered by conversation. Kappa is Fleiss'; p is of an exact sign test, with Holm's correction.",
        {
            "A wins": lambda one: f"{one.wins_a:,}",
            "Ties": lambda one: f"{one.ties:,}",
            "B wins": lambda one: f"{one.wins_b:,}",
            "A share": lambda one: percent(one.preference.rate),
            "95% CI": lambda one: interval(one.preference),
            "Kappa": lambda one: coefficient(one.kappa),
            "Holm p": lambda one: p_value(one.p_holm),
        },
    )
    note = "The share of items that each system won, among those whose replies differ, ties included."
    rates: Cells = {"A %": lambda one: percent(one.win_rate_a), "B %": lambda one: percent(one.win_rate_b)}
    if any(one.overall_win_rate_a is not None for one in findings.comparisons):
        note += " Overall rates also count the items on which both gave the same reply."
        rates |= {
            "Identical": lambda one: f"{one.identical:,}",
            "A % overall": lambda one: percent(one.overall_win_rate_a),
            "B % overall": lambda one: percent(one.overall_win_rate_b),
        }
    agreement = table(
        "Agreement",
        "Raw is the chance that two votes on an item match. Raw and Krippendorff's alpha use all items with "
        "two or more votes. Kappa uses only the items with a full panel, and leaves out the rest.",
        {
            "Raw %": lambda one: percent(one.agreement),
            "Alpha": lambda one: coefficient(one.alpha),
            "Kappa": lambda one: coefficient(one.kappa),
            "Panel": lambda one: str(one.kappa_raters or NOT_KNOWN),
            "Items": lambda one: f"{one.kappa_items:,}",
            "Left out": lambda one: f"{one.items - one.kappa_items:,}",
        },
    )
    return [preferences, table("Win rates", note, rates), agreement]


def ranking(ranked: Ranking) -> Table:
    return Table(
        f"Ranking: {ranked.criterion}",
        ["System", "Rating", "95% CI", "Items"],
        [
            [
                one.system,
                f"{one.rating:.0f}",
                NOT_KNOWN if one.low is None else f"{one.low:.0f}–{one.high:.0f}",
                f"{one.items:,}",
            ]
            for one in ranked.ratings
        ],
        "Bradley-Terry ratings around a mean of 1000, from the items that were voted on. A lead of 100 "
        "means winning 64% of such items, with a tie as half a win.",
    )


def bias(findings: Findings) -> Table:
    def row(criterion: str, leaning: str, share: Share) -> list[str]:
        found = "no data" if share.rate is None else "uneven" if share.uneven else "none clear"
        return [criterion, leaning, f"{share.total:,}", percent(share.rate), interval(share), found]

    return Table(
        "Side and length bias",
        ["Criterion", "Share for", "Out of", "%", "95% CI", "Leaning"],
        [
            row(one.criterion, leaning, share)
            for one in findings.biases
            for leaning, share in (("the first shown", one.side), ("the longer", one.length))
        ],
        "Votes for the reply shown first, and items won by the reply with more words; ties are left out, "
        "and 50% is even. A longer reply may also be the better one.",
    )


def annotators(findings: Findings) -> Table:
    return Table(
        "Annotators",
        ["Annotator", "Votes", "Agrees %", "Ties %", "First %", "Seconds"],
        [
            [
                one.pseudonym + (" (model)" if one.judge == "model" else ""),
                f"{one.votes:,}",
                percent(one.agreement),
                percent(one.tie_rate),
                percent(one.first_rate),
                NOT_KNOWN if one.seconds is None else f"{one.seconds:.1f}",
            ]
            for one in findings.annotators
        ],
        "How often the others on an item chose the same, how often the annotator chose a tie or the reply "
        "shown first, and their median time on an item.",
    )
