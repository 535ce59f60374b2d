import pytest

from sabart_chat.core.files import read_lines
from sabart_chat.core.graph import Triple
from sabart_chat.core.paths import shipped_triples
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


def test_the_built_in_graph_s_flagged_rows_are_out_of_reach(kb, run):
    shipped = (Triple(*line.split("\t")[:3]) for line in read_lines(shipped_triples()))
    flagged = list(filter(is_harmful, shipped))
    assert flagged
    for triple in flagged:
        assert triple not in kb.between(triple.head, triple.tail)
        for end in triple.head, triple.tail:
            assert triple not in (*kb.triples(end), *kb.subgraph(end).triples)
            if not kb.triples(end):  # it had no other fact
                assert end not in (kb.resolve(end), *kb.search(end), *kb.near_matches(end[:-1]))
    refusal = run("reply", "I saw a crash", "--pin", "crash MotivatedByGoal die", fails=True).stderr
    assert "is not in the knowledge base" in refusal


def test_profanity():
    assert is_profane("That is BULLSHIT.")
    assert not is_profane("I passed the class on shiitake and suicide prevention.")
