"""What a drawn study yields, can detect and will cost, for the researcher to see before it is stored."""

import math
from collections import Counter

from msgspec import Struct

from sabart_chat.core.table import Table
from sabart_chat.studies.sampling import forecast
from sabart_chat.studies.sampling.draft import Draft

EXAMPLE_WIN_RATE = 0.65


class Yield(Struct, frozen=True):
    system_a: str
    system_b: str
    drawn: int
    differing: int


class Outlook(Struct, frozen=True):
    pairs: list[Yield]
    left_out: dict[str, int]
    power: float
    """For a true win rate of `EXAMPLE_WIN_RATE`."""
    detectable_win_rate: float | None
    annotators: int
    longest_queue: int
    hours_each: float
    hours: float
    conversations_met_again: int
    """How often, in the worst queue, an item comes from a conversation that was met before."""

    def table(self) -> Table:
        rows = [
            [p.system_a, p.system_b, f"{p.drawn:,}", f"{p.differing:,}", f"{p.differing / p.drawn:.0%}"]
            for p in self.pairs
        ]
        return Table("", ["System", "Against", "Drawn", "Differ", "Yield"], rows)

    def sentences(self) -> list[str]:
        rate = self.detectable_win_rate
        found = (
            f"{forecast.WANTED_POWER:.0%} for one of {rate:.0%}"
            if rate
            else "too few items to be sure of any"
        )
        lines = [
            f"Power: {self.power:.0%} for a true win rate of {EXAMPLE_WIN_RATE:.0%}; {found}.",
            f"Work: up to {self.longest_queue:,} items and about {math.ceil(self.hours_each * 60):,} min "
            f"for each annotator; {self.hours:,.1f} h for all {self.annotators}.",
        ]
        if self.left_out:
            lines.append(f"Left out: {'; '.join(f'{what} ({n:,})' for what, n in self.left_out.items())}.")
        if self.conversations_met_again:
            lines.append(
                f"Items from a conversation that the annotator has met already: up to "
                f"{self.conversations_met_again:,}. More conversations or annotators would avoid that."
            )
        return lines


def outlook(draft: Draft) -> Outlook:
    design, plan = draft.design, draft.plan
    items = {item.key: item for item in draft.items}
    seconds = [0.0] * plan.annotators
    queues: list[Counter[str]] = [Counter() for _ in range(plan.annotators)]
    for place in draft.assignments:
        item = items[place.item]
        seconds[place.seat] += forecast.seconds_to_judge(item, len(design.criteria), plan.reason_required)
        queues[place.seat][item.conversation] += 1
    drawn = Counter((item.system_a, item.system_b) for item in draft.items if item.kind != "screening")
    tests = len(drawn) * len(design.criteria)
    return Outlook(
        pairs=[Yield(*pair, count, plan.items) for pair, count in sorted(drawn.items())],
        left_out=design.left_out,
        power=forecast.power(plan.items, EXAMPLE_WIN_RATE, tests),
        detectable_win_rate=forecast.detectable(plan.items, tests),
        annotators=plan.annotators,
        longest_queue=max(queue.total() for queue in queues),
        hours_each=max(seconds) / 3600,
        hours=sum(seconds) / 3600,
        conversations_met_again=max(queue.total() - len(queue) for queue in queues),
    )
