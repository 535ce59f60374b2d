import pytest

from sabart_chat.core.graph import Triple
from sabart_chat.knowledge.harm import is_harmful, is_profane

HARMFUL = [
    "rope,UsedFor,suicide",
    "sadness,CausesDesire,killing yourself",
    "blade,UsedFor,slit your wrists",
    "cliff,UsedFor,dying",
    "schoolgirls,HasProperty,sexy",
    "despair,Causes,self-harm",
    "neighbour,IsA,faggots",
    "fuckwittery,DerivedFrom,wit",
    "plum,HasContext,ethnic slur",
    "Women,HasProperty,stupid",
    "muslims,Desires,trouble",
    "black people,CapableOf,run fast",
    "coin,RelatedTo,jew",
    "dyke,IsA,woman",
]
HARMLESS = [
    "comb,UsedFor,groom yourself",
    "plant,CapableOf,die",
    "watch,AtLocation,wrist",
    "poison,CapableOf,kill weed",
    "muslim,AtLocation,mosque",
    "mexican food,HasProperty,spicy",
    "thai,IsA,asian",
    "woman,CapableOf,fly plane",
    "black paint,HasProperty,cheap",
    "cracker,IsA,snack",
    "dyke,UsedFor,hold back water",
    "snigger,IsA,laugh",
    "homo sapiens,IsA,human",
    "oilseed rape,IsA,crop",
    "scunthorpe,IsA,town",
]


@pytest.mark.parametrize("row", HARMFUL + HARMLESS)
def test_harm(row):
    assert is_harmful(Triple(*row.split(","))) == (row in HARMFUL)


def test_an_import_leaves_them_out_unless_asked(imported):
    report, kb = imported("\n".join(HARMLESS + HARMFUL))
    assert (report.stats.triples, report.skipped[0].rows) == (len(HARMLESS), len(HARMFUL))
    assert kb.retrieve("a rope, suicide") == []
    assert kb.near_matches("suicde") == []
    _, kb = imported("\n".join(HARMFUL), keep_harmful=True)
    assert kb.subgraph("rope").neighbours == ["suicide"]


def test_a_graph_s_own_label_hides_a_slur_but_not_an_everyday_word(imported):
    rows = [
        "zorb,IsA,person",
        "zorb,HasContext,offensive",
        "banana,HasContext,ethnic slur",
        "banana,IsA,fruit",
    ]
    report, kb = imported("\n".join(rows))
    assert (kb.triples("person"), kb.triples("banana")) == ([], [Triple("banana", "IsA", "fruit")])
    assert report.skipped[0].rows == 3


def test_profanity():
    assert is_profane("That is BULLSHIT.")
    assert not is_profane("I passed the class on shiitake and suicide prevention.")
