"""What pins, bans and relations do: `python -m benchmarks.steering [DIALOGUES] [--posts N]`.

Each post gets a triple drawn at random from its graph. Concepts are matched by their Snowball stems,
which the search does not use, so an irregular form ("ate" for "eat") counts as a miss. A phrase may have
one or two stop words inside it ("wash the dishes"); the "Unbroken" column does not allow that.
"""

import random
import re
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
from msgspec.structs import replace
from Stemmer import Stemmer

from sabart_chat import Decoding, Engine, Request, Steering, Triple
from sabart_chat.cli.output import progress_bar, show
from sabart_chat.core.graph import RELATION_WORDS, Subgraph
from sabart_chat.core.table import Table
from sabart_chat.core.variants import DEFAULT_VARIANT, VARIANTS
from sabart_chat.knowledge.words import is_stop_word
from sabart_chat.studies.sampling.prompts import built_in, from_dialogue_file

STEMMER = Stemmer("english")
AFFIRMED = [relation for relation in RELATION_WORDS if not relation.startswith("Not")]


class Case(NamedTuple):
    turns: tuple[str, ...]
    subgraphs: tuple[Subgraph, ...]
    home: Subgraph
    triple: Triple

    @property
    def concept(self):
        return self.triple.far_end(self.home.concept)

    def focused_on(self, triple):
        """An unforced pin on `triple`, which takes the drawn one's place in the graph."""
        home = replace(self.home, triples=tuple(triple if t == self.triple else t for t in self.home.triples))
        subgraphs = tuple(home if subgraph == self.home else subgraph for subgraph in self.subgraphs)
        return Request(self.turns, steering=Steering(triple, force=False), subgraphs=subgraphs)


def draw(engine, prompts, count, suits=lambda triple: not triple.negated):
    chance, cases = random.Random(0), []
    for prompt in chance.sample(prompts, len(prompts)):
        subgraphs = tuple(engine.knowledge.retrieve(prompt.turns[-1]))
        if options := [(home, triple) for home in subgraphs for triple in home.triples if suits(triple)]:
            cases.append(Case(prompt.turns, subgraphs, *chance.choice(options)))
        if len(cases) == count:
            break
    return cases


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def names(text, concept):
    stems, wanted = (f" {' '.join(STEMMER.stemWords(words(phrase)))} " for phrase in (text, concept))
    return wanted in stems


def names_loosely(text, concept):
    said = words(text)
    gaps = [(at, at + size) for at in range(1, len(said)) for size in (1, 2)]
    closed = (said[:a] + said[b:] for a, b in gaps if all(map(is_stop_word, said[a:b])))
    return any(names(" ".join(kept), concept) for kept in (said, *closed))


def pins(write, cases):
    rows = []
    for system in (name for name, variant in VARIANTS.items() if variant.uses_graph):
        row = [system]
        for force in (True, False):
            started = time.process_time()
            texts = write([Request(case.turns, system, Steering(case.triple, force)) for case in cases])
            milliseconds = 1e3 * (time.process_time() - started) / len(cases)
            for matcher in (names_loosely, names) if force else (names_loosely,):
                row.append(f"{mean(map(matcher, texts, (case.concept for case in cases))):.1%}")
            row.append(f"{milliseconds:.0f}")
        rows.append(row)
    columns = ("Variant", "Forced", "Unbroken", "CPU ms", "Unforced", "CPU ms")
    return Table("Pins", columns, rows, f"{len(cases)} posts.")


def bans(write, cases):
    """Bans a content word of the plain reply, and lists what is left with its stem, to be read."""
    chance, requests = random.Random(0), [Request(case.turns, decoding=Decoding("plain")) for case in cases]
    banning = [
        replace(request, steering=Steering(ban=(chance.choice(used),)))
        for request, text in zip(requests, write(requests), strict=True)
        if (used := [word for word in re.findall(r"[a-z']+", text.lower()) if not is_stop_word(word)])
    ]
    written = zip((request.steering.ban[0] for request in banning), write(banning), strict=True)
    left = [(word, text) for word, text in written if names(text, word)]
    return Table("Bans", ("Banned", "Reply"), left, f"{len(left)} of {len(banning)} replies have the stem.")


def other_relation(case, chance):
    return replace(case.triple, relation=chance.choice([r for r in AFFIRMED if r != case.triple.relation]))


def negation(case, _):
    return replace(case.triple, relation=f"Not{case.triple.relation}")


def other_concept(case, chance):
    end = "tail" if case.triple.head == case.home.concept else "head"
    others = [neighbour for neighbour in case.home.neighbours if neighbour != case.concept]
    return replace(case.triple, **{end: chance.choice(others or [case.home.concept])})


def swaps(engine, write, cases, changes):
    def log_probs(requests):
        return map(sum, engine.log_probs(zip(requests, texts, strict=True)))

    chance, focused = random.Random(0), [case.focused_on(case.triple) for case in cases]
    texts = write(focused)
    before, rows = list(log_probs(focused)), []
    for change in changes:
        swapped = [case.focused_on(change(case, chance)) for case in cases]
        changed = mean(old != new for old, new in zip(texts, write(swapped), strict=True))
        fall = mean(old - new for old, new in zip(before, log_probs(swapped), strict=True))
        rows.append((change.__name__.replace("_", " "), f"{changed:.0%}", f"{fall:.2f}"))
    columns = ("Swapped for", "Reply changes", "Log-probability falls")
    return Table(f"The focus of {DEFAULT_VARIANT}", columns, rows, f"{len(cases)} posts; mean nats.")


@click.command(help=__doc__)
@click.argument("dialogues", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--posts", default=100, show_default=True)
def main(dialogues, posts):
    prompts = (from_dialogue_file(dialogues) if dialogues else built_in()).all
    engine = Engine(guard=False)
    engine.load()

    def write(requests):
        with progress_bar() as progress:
            texts = []
            for reply in engine.replies(requests):
                texts.append(reply.text)
                progress("Replying", len(texts), len(requests))
        return texts

    cases = draw(engine, prompts, posts)
    show(pins(write, cases))
    show(bans(write, cases))
    negatable = draw(engine, prompts, posts, lambda triple: f"Not{triple.relation}" in RELATION_WORDS)
    show(swaps(engine, write, negatable, [negation, other_relation, other_concept]))


if __name__ == "__main__":
    main()
