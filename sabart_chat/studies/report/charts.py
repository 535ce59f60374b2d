"""What the charts of the terminal and of the web page show, apart from how they are drawn."""

from itertools import groupby

from sabart_chat.studies.report.results import Comparison, Findings, Ranking


def by_pair(findings: Findings) -> list[tuple[tuple[str, str], list[Comparison]]]:
    grouped = groupby(findings.comparisons, lambda one: (one.system_a, one.system_b))
    return [(pair, list(comparisons)) for pair, comparisons in grouped]


def whiskers(ranking: Ranking) -> list[tuple[float, ...]]:
    """Each system's low end, rating and high end, on an axis from 0 to 1."""
    points = [
        (one.rating,) * 3 if one.low is None or one.high is None else (one.low, one.rating, one.high)
        for one in ranking.ratings
    ]
    least, most = min(map(min, points)), max(map(max, points))
    return [tuple((point - least) / (most - least or 1) for point in three) for three in points]
