"""Replies and sessions made up for tests that need no model."""

from sabart_chat.core.graph import Mention, Triple
from sabart_chat.core.reply import Appearance, Reply, WeightedSubgraph, WeightedTriple
from sabart_chat.history.store import History

POST = "I have an exam tomorrow and I can't sleep."


def plain(text, system="sabart-plus", **fields):
    return Reply(variant=system.rpartition(":")[2], system=system, text=text, **fields)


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
