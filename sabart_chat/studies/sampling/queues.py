"""Deals items into annotators' queues, with order and sides drawn for each."""

import heapq
import random
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

from sabart_chat.studies.design import Plan
from sabart_chat.studies.votes import Assignment, Item, Side


def deal(items: Sequence[Item], plan: Plan) -> list[Assignment]:
    """Each compared item goes to `votes_per_item` queues, and each screening item to all.

    The items of one conversation must come in the order in which they were spoken.
    """
    draw = random.Random(plan.seed)
    spoken = {item.key: index for index, item in enumerate(items)}
    screening = [item for item in items if item.kind == "screening"]
    assignments = []
    for seat, share in enumerate(_share_out([i for i in items if i.kind == "compared"], plan, draw)):
        queue = _shuffled(sorted(share + screening, key=lambda item: spoken[item.key]), draw)
        sides = {pair: _even_sides(count, draw) for pair, count in Counter(map(_pair, queue)).items()}
        assignments += [
            Assignment(seat, position, item.key, next(sides[_pair(item)]))
            for position, item in enumerate(queue, 1)
        ]
    return assignments


def _share_out(items: list[Item], plan: Plan, draw: random.Random) -> list[list[Item]]:
    """Even shares, in which nobody meets a conversation again while someone else has yet to."""
    shares: list[list[Item]] = [[] for _ in range(plan.annotators)]
    met: Counter[tuple[int, str]] = Counter()
    for item in sorted(items, key=_pair):
        claims = [
            (met[seat, item.conversation], len(share), draw.random(), seat)
            for seat, share in enumerate(shares)
        ]
        for *_, seat in heapq.nsmallest(plan.votes_per_item, claims):
            shares[seat].append(item)
            met[seat, item.conversation] += 1
    return shares


def _shuffled(items: list[Item], draw: random.Random) -> list[Item]:
    """A conversation's items keep their order, as a later one shows which reply was really given."""
    conversations: defaultdict[str, deque[Item]] = defaultdict(deque)
    for item in items:
        conversations[item.conversation].append(item)
    return [conversations[item.conversation].popleft() for item in draw.sample(items, len(items))]


def _even_sides(count: int, draw: random.Random) -> Iterator[Side]:
    both: list[Side] = ["a", "b"]
    return iter(draw.sample(both * ((count + 1) // 2), count))


def _pair(item: Item) -> tuple[str, str]:
    return item.system_a, item.system_b
