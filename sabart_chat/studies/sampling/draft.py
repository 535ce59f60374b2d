"""A study that is drawn and dealt but not yet stored."""

from collections.abc import Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.design import Design, Plan
from sabart_chat.studies.names import folded
from sabart_chat.studies.sampling.contestants import Contestant
from sabart_chat.studies.sampling.draw import Sample
from sabart_chat.studies.sampling.queues import deal
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Assignment, Item

MAX_SYSTEMS = 12
MAX_ASSIGNMENTS = 1_000_000


class Draft(Struct, frozen=True):
    design: Design
    plan: Plan
    items: list[Item]
    assignments: list[Assignment]

    @classmethod
    def of(
        cls, sample: Sample, design: Design, screening: Sequence[Item] = (), *, allow_fewer: bool = False
    ) -> "Draft":
        """With `allow_fewer`, prompts that ran out cut every pair to the shortest one's size."""
        size = sample.shortest.differing
        fills_queues = size * len(sample.pairs) * sample.plan.votes_per_item >= sample.plan.annotators
        if sample.shortfall and not (allow_fewer and fills_queues):
            remedies = sample.remedies(f"{size} for each pair" if fills_queues else None)
            raise SabartError(f"{sample.shortfall} {remedies}")
        plan = replace(sample.plan, items=size)
        drawn = [entry for pair in sample.pairs for entry in pair.until(size)]
        items = [item for _, item in sorted(drawn, key=lambda entry: entry[0])] + list(screening)
        names = dict.fromkeys(name for pair in sample.pairs for name in (pair.a.name, pair.b.name))
        design = replace(
            design,
            plan=plan,
            systems=tuple(sample.systems[name] for name in names),
            source=sample.prompts.source,
            left_out=dict(sample.left_out),
        )
        return cls(design, plan, items, deal(items, plan))

    def commit(self, name: str) -> Study:
        return Study.create(name, self.design, self.items, self.assignments)


def pair_up(
    contestants: Sequence[Contestant], plan: Plan, *, against_first: bool = False
) -> list[tuple[Contestant, Contestant]]:
    """Every pair, or only the first system against each of the others."""
    names = [contestant.name for contestant in contestants]
    if not 2 <= len(names) <= MAX_SYSTEMS:
        raise SabartError(f"A study needs from 2 to {MAX_SYSTEMS} systems, not {len(names)}.")
    if twice := [name for name in names if list(map(folded, names)).count(folded(name)) > 1]:
        raise SabartError(f"Two systems are named {twice[0]!r}. Give each its own name.")
    pairs = [(a, b) for a, b in combinations(contestants, 2) if a is contestants[0] or not against_first]
    if not plan.annotators <= (places := len(pairs) * plan.items * plan.votes_per_item) <= MAX_ASSIGNMENTS:
        raise SabartError(
            f"Queues would hold {places:,} items in all: use from {plan.annotators} to {MAX_ASSIGNMENTS:,}."
        )
    return pairs
