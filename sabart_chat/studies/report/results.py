"""What a report holds. `study report --json` prints these values as they are; None means undefined."""

from msgspec import Struct

from sabart_chat.studies.votes import Judge

LEVEL = 0.05
"""Of every test; intervals cover the rest."""


class Share(Struct, frozen=True):
    """`count` of `total`, with a 95% interval that allows for clustering by conversation."""

    count: int
    total: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def uneven(self) -> bool:
        """Whether the interval leaves out one half."""
        return self.low is not None and self.high is not None and not self.low <= 0.5 <= self.high


class Comparison(Struct, frozen=True, kw_only=True):
    """One pair of systems on one criterion."""

    system_a: str
    system_b: str
    criterion: str
    items: int
    """Those with a vote: `wins_a + wins_b + ties`."""
    wins_a: int
    wins_b: int
    ties: int
    votes: int
    preference: Share
    """A's share of the items that had a winner, as in the paper's Table 4."""
    p_value: float
    """Of the exact two-sided sign test, before any correction."""
    p_holm: float
    identical: int
    """Sampled items on which both systems gave the same reply."""
    win_rate_a: float | None
    """Among the items whose replies differ."""
    win_rate_b: float | None
    overall_win_rate_a: float | None
    """Among all sampled items, the identical ones included."""
    overall_win_rate_b: float | None
    kappa: float | None
    kappa_items: int
    kappa_raters: int
    agreement: float | None
    alpha: float | None
    winner: str | None = None
    """The system that may be called preferred, if either may."""
    conclusion: str = ""


class Rating(Struct, frozen=True):
    system: str
    rating: float
    low: float | None
    high: float | None
    items: int


class Ranking(Struct, frozen=True):
    """Systems that comparisons link to one another, the strongest first."""

    criterion: str
    ratings: list[Rating]


class Bias(Struct, frozen=True):
    criterion: str
    side: Share
    """Of votes for either reply, those for the one shown first."""
    length: Share
    """Of items with a winner and replies of unequal length, those won by the longer."""


class AnnotatorSummary(Struct, frozen=True):
    pseudonym: str
    judge: Judge
    votes: int
    agreement: float | None
    """The share of others' votes on the same item that match, averaged over this annotator's votes."""
    tie_rate: float
    first_rate: float | None
    seconds: float | None
    """The median time on an item."""


class Findings(Struct, frozen=True, kw_only=True):
    """What one body of votes shows."""

    comparisons: list[Comparison]
    rankings: list[Ranking]
    biases: list[Bias]
    annotators: list[AnnotatorSummary]
    items: int
    votes: int

    @property
    def models(self) -> int:
        return sum(annotator.judge == "model" for annotator in self.annotators)


class Report(Findings, frozen=True, kw_only=True):
    study: str
    interim: bool
    planned_votes: int | None
    """None when the votes were imported, so that the plan is unknown."""
    missing_votes: int
    model_labelled: bool
    left_out: dict[str, int]
    methods: str = ""
    live: Findings | None
    """Votes from blind chats, which no other figure includes."""
