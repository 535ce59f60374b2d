"""Answers a batch of plans: the guard reads each post, the model writes, and the guard reads that too."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from threading import Event

from sabart_chat.core.reply import Reply
from sabart_chat.decoding.threads import share_out
from sabart_chat.engine.describe import describe, describe_guarded
from sabart_chat.engine.guard.guard import Guard
from sabart_chat.engine.memory import Memories
from sabart_chat.engine.plan import Plan
from sabart_chat.engine.runtime import Runtime
from sabart_chat.engine.writing import write

SHARE = 16  # plans that a worker answers in step


def answer(plans: Sequence[Plan], guard: Guard | None, stop: Event | None) -> list[Reply]:
    if len(plans) < 2 * SHARE or not all(plan.runtime.backend.shares_out for plan in plans):
        return _answer_in_step(plans, guard, stop)
    # Like lengths spare padding, and the longest go first so that the workers end together.
    order = sorted(range(len(plans)), key=lambda place: -len(plans[place].source.ids))
    shares = (
        [plans[place] for place in order[first : first + SHARE]] for first in range(0, len(order), SHARE)
    )
    answered = share_out(lambda share: _answer_in_step(share, guard, stop), shares)
    replies = dict(zip(order, chain.from_iterable(answered), strict=True))
    return [replies[place] for place in range(len(plans))]


def _answer_in_step(plans: Sequence[Plan], guard: Guard | None, stop: Event | None) -> list[Reply]:
    replies: dict[int, Reply] = {}
    for_model: dict[Runtime, list[int]] = defaultdict(list)
    for place, plan in enumerate(plans):
        if guard and (kind := guard.check_post(plan.turns[-1])):
            replies[place] = describe_guarded(plan, kind, guard.answer(kind, plan.turns))
        else:
            for_model[plan.runtime].append(place)
    for runtime, places in for_model.items():
        memories = Memories(runtime)
        settled = [memories.settle(plans[place]) for place in places]
        for place, plan, text in zip(places, settled, write(memories, settled, stop), strict=True):
            replies[place] = objection(guard, plan, text) or describe(plan, memories.reading(plan), text)
    return [replies[place] for place in range(len(plans))]


def objection(guard: Guard | None, plan: Plan, text: str) -> Reply | None:
    """The application's reply, if the model's text may not be shown."""
    if guard and (kind := guard.check_reply(plan.turns[-1], text)):
        return describe_guarded(plan, kind, guard.answer(kind, plan.turns))
    return None
