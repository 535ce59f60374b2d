"""The concepts that a misspelt or unknown name may have meant."""

import difflib
from collections.abc import Iterator
from string import ascii_lowercase

from sabart_chat.knowledge.edited import EditedGraph
from sabart_chat.knowledge.mentions import find_mentions

MOST = 5
POOL = 3000
LONGEST_SLIP_SEARCH = 30


def near_matches(name: str, graph: EditedGraph) -> list[str]:
    """Those one slip of the finger away, best connected first, then those that look alike, then its parts."""
    slips = set(_slips(name)) if len(name) <= LONGEST_SLIP_SEARCH else ()
    slipped = {concept for slip in slips if (concept := graph.look_up(slip)[0])}
    pool = {found for start in ("", name[:1], name[:3]) for found in graph.containing(start, POOL)}
    found = [
        *(concept.name for concept in sorted(slipped, key=lambda each: (-each.degree, each.name))),
        *difflib.get_close_matches(name, pool, MOST, cutoff=0.65),
        *(mention.concept for mention in find_mentions(name, graph)),
    ]
    return list(dict.fromkeys(found))[:MOST]


def _slips(name: str) -> Iterator[str]:
    """Each spelling with one letter dropped, swapped, changed or added."""
    for at in range(len(name) + 1):
        before, after = name[:at], name[at:]
        yield from (before + after[1:], before + after[1::-1] + after[2:])
        yield from (before + letter + rest for letter in ascii_lowercase for rest in (after, after[1:]))
