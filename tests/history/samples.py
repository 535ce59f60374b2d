"""Replies and sessions made up for tests that need no model."""

from msgspec.structs import replace

from sabart_chat.core.explanation import Effect, Explanation, Source, WordAttention
from sabart_chat.core.graph import Mention, Triple
from sabart_chat.core.reply import Appearance, Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.core.request import Decoding
from sabart_chat.history.store import History

POST = "I have an exam tomorrow and I can't sleep."
# Spelt out, so that stored fixtures and snapshots outlive a change of the defaults.
DECODING = Decoding("beam", beams=4, min_tokens=6, max_tokens=40, temperature=0.8, top_p=0.9, seed=0)


def plain(text, system="sabart-plus", decoding=DECODING, **fields):
    return Reply(variant=system.rpartition(":")[2], system=system, text=text, decoding=decoding, **fields)


def subgraph(concept, weight, *triples):
    return WeightedSubgraph(
        concept, weight, tuple(WeightedTriple(*fact.split(), share) for fact, share in triples)
    )


EXAM = plain(
    "What is the exam on? Do you have to study a lot?",
    subgraphs=(
        subgraph("sleep", 0.18, ("bed UsedFor sleep", 0.6), ("sleep Causes dream", 0.4)),
        subgraph(
            "exam",
            0.82,
            ("test RelatedTo exam", 0.06),
            ("exam HasPrerequisite study", 0.86),
            ("exam AtLocation school", 0.03),
            ("exam Causes stress", 0.02),
            ("exam RelatedTo grade", 0.02),
            ("exam RelatedTo paper", 0.01),
        ),
    ),
    focus=Triple("exam", "HasPrerequisite", "study"),
    no_triple_chance=0.09,
    mentions=(Mention("exam", 10, 14), Mention("sleep", 36, 41)),
    used=("study",),
    appearances=(Appearance("study", "exam", 36, 41),),
)


def logged(*exchanges):
    """A new session of (post, reply or its text) pairs."""
    conversation = History().new()
    for post, reply in exchanges:
        conversation.add_turn(post, plain(reply) if isinstance(reply, str) else reply)
    return conversation


def _reweighed(text, system, weights):
    subgraphs = tuple(
        replace(
            each, weight=weight, triples=tuple(replace(t, weight=weight and t.weight) for t in each.triples)
        )
        for each, weight in zip(EXAM.subgraphs, weights, strict=True)
    )
    return plain(text, system, subgraphs=subgraphs, mentions=EXAM.mentions)


FIVE_SYSTEMS = (
    EXAM,
    _reweighed("What is the exam on? I hope you pass.", "sabart", (0.55, 0.45)),
    _reweighed("What is the exam on? I hope you pass.", "no-st-agg", (0.7, 0.3)),
    _reweighed("Good luck!", "no-dy-agg", (None, None)),
    plain("Good luck!", "no-kg"),
)

EXPLAINED = Explanation(
    log_prob=-9.5,
    sources=(
        Source("graph", "graph"),
        Source("focus", "exam depends on study"),
        Source("word", "exam"),
        Source("word", "sleep."),
        Source("markers", "turn markers"),
    ),
    words=(
        WordAttention("What", (0.01, 0.09, 0.17, 0.03, 0.7)),
        WordAttention("study", (0.05, 0.4, 0.025, 0.025, 0.5)),
    ),
    effects=(
        Effect("subgraph", "sleep", 0.18, -0.9, EXAM.text),
        Effect("subgraph", "exam", 0.82, 3.0, "Sleep well."),
        Effect("focus", "exam depends on study", 0.71, 2.25, "What is the exam on?"),
        Effect("graph", "the whole graph", None, 3.75, "Good luck!"),
    ),
)
