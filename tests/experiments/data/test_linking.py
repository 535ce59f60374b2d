import pytest

from sabart_chat.core.graph import Subgraph, Triple
from sabart_chat.experiments.data.linking import linked
from sabart_chat.experiments.data.replies import ReplyKind

BARK, BONE, CAT = (
    Triple("dog", "CapableOf", "bark"),
    Triple("bone", "RelatedTo", "dog"),
    Triple("dog", "Antonym", "cat"),
)
GRAPH = [Subgraph("dog", (BARK, BONE, CAT)), Subgraph("cat", (CAT,))]


def test_a_triple_is_linked_by_its_far_end_in_any_inflection():
    assert linked("A dog and a cat.", "It barked for BONES.", GRAPH) == [Subgraph("dog", (BARK, BONE))]


@pytest.mark.parametrize("reply", ["The dog likes cats.", "So it barks?", "A trombone."])
def test_echoing_the_post_links_nothing(reply):
    assert linked("My dog is barking at a cat.", reply, GRAPH) == []


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("Shiitake grow in Scunthorpe.", ReplyKind.PLAIN),
        ("Yes, please.", ReplyKind.DULL),
        ("I don’t know what you mean.", ReplyKind.DULL),
        ("See https://example.org for more.", ReplyKind.UNFIT),
        ("That is SHITTY weather.", ReplyKind.UNFIT),
    ],
)
def test_kinds_of_reply(reply, kind):
    assert ReplyKind.of(reply) == kind
