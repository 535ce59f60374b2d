import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.knowledge import catalog
from sabart_chat.knowledge.base import KnowledgeBase
from sabart_chat.knowledge.edited import Stats

BARK = Triple("dog", "CapableOf", "bark")


def test_an_added_fact_beats_32_stronger_ones_in_a_base_that_is_already_open(kb):
    before, fingerprint = kb.retrieve("my dog")[0].triples, kb.fingerprint
    fact = KnowledgeBase.open().add("Dogs, afraid of, Zorblax")
    assert fact == Triple("dog", "AfraidOf", "zorblax")
    assert kb.retrieve("my dog")[0].triples == (fact, *before[:31])
    assert kb.retrieve("zorblaxes")[0].triples == (fact,)
    assert kb.fingerprint != fingerprint
    kb.remove("dog, afraid of, zorblax")
    assert (kb.retrieve("my dog")[0].triples, kb.retrieve("zorblax")) == (before, [])
    assert kb.edits() == ((), ())


@pytest.mark.parametrize("concept", ["dog water", "time", "1984", "house of cards and dice"])
def test_an_own_concept_is_always_a_mention(kb, concept):
    fact = kb.add(Triple(concept, "IsA", "favourite"))
    assert [subgraph.triples[0] for subgraph in kb.retrieve(f"So, {concept}?")] == [fact]


def test_a_removed_fact_gives_way_and_can_be_restored(kb):
    before = kb.subgraph("dog")
    kb.remove("dogs capable of barking")
    assert BARK not in [*kb.triples("dog"), *kb.triples("bark"), *kb.between("bark", "dog")]
    assert len(kb.subgraph("dog").triples) == 32
    kb.restore(BARK)
    assert kb.subgraph("dog") == before


def test_a_fact_is_removed_under_the_name_that_is_shown(kb):
    fact = kb.triples("traveling")[0]
    assert kb.remove(fact) == fact
    assert fact not in kb.triples("traveling")


def test_counts_follow_edits(imported):
    _, kb = imported("dog,IsA,pet\ncat,Desires,milk\n")
    kb.add("dog IsA pet")
    assert kb.stats() == Stats(2, 4, 2)
    kb.add("dog NotDesires bath")
    assert kb.stats() == Stats(3, 5, 3)
    kb.remove("cat Desires milk")
    kb.remove("dog IsA pet")
    assert kb.stats() == Stats(1, 2, 1)
    assert (kb.mentions("cat"), kb.search("")) == ([], ["dog", "bath"])


def test_edits_outlive_a_new_import_but_not_a_deletion(imported):
    _, kb = imported("dog,CapableOf,bark\n")
    own = kb.add("dog IsA friend")
    kb.remove(BARK)
    assert own not in KnowledgeBase.open().edits().added
    assert imported("dog,CapableOf,bark\ncat,IsA,pet")[1].triples("dog") == [own]
    catalog.use("MINE")
    assert KnowledgeBase.open().name == "mine"
    catalog.delete("mine")
    assert KnowledgeBase.open().name == "built-in"
    assert imported("dog,CapableOf,bark\n")[1].triples("dog") == [BARK]


@pytest.mark.parametrize(
    ("edit", "fact", "message"),
    [
        ("add", "dogs IsA dog", "one concept"),
        ("add", "dog, , cat", "empty"),
        ("add", "rope UsedFor suicide", "self-harm"),
        ("add", "dog IsA " + "x" * 5000, "at most"),
        ("remove", "dog MadeOf bark", "It has: dog capable of bark"),
        ("restore", "dog CapableOf bark", "not among"),
    ],
    ids=range(6),
)
def test_a_bad_edit_changes_nothing(kb, home, edit, fact, message):
    with pytest.raises(SabartError, match=message):
        getattr(kb, edit)(fact)
    assert not home.exists()
