"""Which systems a comparison holds, and which of a turn's replies are its columns."""

import random
from collections.abc import Callable, Iterable, Sequence
from itertools import permutations

from sabart_chat.core.checkpoint import Checkpoint
from sabart_chat.core.errors import SabartError
from sabart_chat.core.reply import Reply
from sabart_chat.core.variants import System
from sabart_chat.history.turn import Turn

FEWEST_SYSTEMS, MOST_SYSTEMS = 2, 5


def check_systems(names: Iterable[str]) -> list[str]:
    """The distinct systems that `names` mean, or an error that says why they cannot be compared."""
    systems = {system.name: system for system in map(System.parse, names)}
    if not FEWEST_SYSTEMS <= len(systems) <= MOST_SYSTEMS:
        raise SabartError(
            f"Compare {FEWEST_SYSTEMS} to {MOST_SYSTEMS} different systems, not {len(systems)}."
        )
    for system in systems.values():
        if system.variant.name not in Checkpoint.open(system.checkpoint).config.variants:
            raise SabartError(f"The checkpoint in {system.checkpoint} has no {system.variant.name}.")
    return list(systems)


def lineup(turn: Turn, systems: Sequence[str]) -> dict[str, int | None]:
    """Each system's answer in `turn`, or None where it has none yet.

    The chosen reply is always among them, and only replies made with its settings stand beside it.
    """
    chosen = turn.reply
    if chosen.system not in systems:
        systems = [chosen.system, *systems[1 - MOST_SYSTEMS :]]
    alike = {
        answer.reply.system: index
        for index, answer in enumerate(turn.answers)
        if (answer.reply.decoding, answer.reply.steering) == (chosen.decoding, chosen.steering)
    }
    alike[chosen.system] = turn.chosen
    return {system: alike.get(system) for system in systems}


def draw_pair(
    replies: Sequence[Reply], votable: Callable[[Reply, Reply], bool], draw: random.Random
) -> tuple[Reply, Reply]:
    """Two replies in a random order, which are worth a vote if any two are."""
    pairs = list(permutations(replies, 2))
    return draw.choice([pair for pair in pairs if votable(*pair)] or pairs)
