"""What each system is shown under each retrieval, on the real weights."""

from pathlib import Path

import pytest

from sabart_chat.core.graph import Subgraph, Triple
from sabart_chat.core.request import Decoding, Request, Steering
from sabart_chat.experiments.evaluation.generation import generate
from sabart_chat.experiments.evaluation.items import Item, Setup

PLAIN = Decoding(strategy="plain", max_tokens=16)
POST = "I have an exam tomorrow and I can't sleep."
REFERENCE = "Lie in bed and dream that you study."


@pytest.fixture
def item(bare_engine):
    return Item(0, 0, (POST,), REFERENCE, tuple(bare_engine.knowledge.retrieve(POST)))


def generated(engine, system, item, retrieval):
    found = generate(engine, system, [item], Setup(Path(), retrieval, decoding=PLAIN))
    return found.replies[0], found.log_probs[0]


def direct(engine, system, **changes):
    request = Request((POST,), system, decoding=PLAIN, **changes)
    return next(engine.replies([request])).text, next(
        engine.log_probs([(request, REFERENCE)], own_focus=False)
    )


def test_post_retrieval_gives_the_engines_own_reply_and_a_perplexity_without_a_focus(bare_engine, item):
    text, log_probs = generated(bare_engine, "sabart-plus", item, "post")
    assert (text, log_probs) == direct(bare_engine, "sabart-plus")
    reply = bare_engine.reply(POST, decoding=PLAIN)
    assert item.used_by(text) == set(reply.used) != set()
    assert reply.focus and log_probs != next(bare_engine.log_probs([(Request((POST,)), REFERENCE)]))


def test_the_oracle_shows_a_paper_variant_only_the_linked_triples(bare_engine, item):
    assert {n for subgraph in item.linked for n in subgraph.neighbours} >= {"bed", "dream", "study"}
    oracle = generated(bare_engine, "sabart", item, "oracle")
    assert oracle == direct(bare_engine, "sabart", subgraphs=item.linked)
    assert sum(oracle[1]) > sum(direct(bare_engine, "sabart")[1])


def test_the_oracle_gives_sabart_plus_the_likeliest_linked_triple_as_an_unforced_focus(bare_engine, item):
    pin = Steering(pin=Triple("exam", "HasPrerequisite", "study"), force=False)
    assert generated(bare_engine, "sabart-plus", item, "oracle") == direct(
        bare_engine, "sabart-plus", steering=pin
    )


def test_the_oracle_tells_no_kg_nothing(bare_engine, item):
    assert generated(bare_engine, "no-kg", item, "oracle") == direct(bare_engine, "no-kg")


def test_an_oracle_focus_need_not_be_in_the_knowledge_base(bare_engine):
    graph = (Subgraph("exam", (Triple("exam", "Rhymes", "jam"), Triple("exam", "RelatedTo", "pizza"))),)
    text, _ = generated(bare_engine, "sabart-plus", Item(0, 0, (POST,), "Eat pizza.", graph), "oracle")
    pin = Steering(pin=graph[0].triples[1], force=False)
    assert text == direct(bare_engine, "sabart-plus", steering=pin, subgraphs=graph)[0]
