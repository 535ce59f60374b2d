from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.knowledge.base import KnowledgeBase


def concepts(kb, post):
    return [mention.concept for mention in kb.mentions(post)]


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        # A word is not read as a rare form of another.
        ("singing", ["sing"]),
        ("cola, dice, opera", ["cola", "dice", "opera"]),
        ("a stranger with a lighter", ["stranger", "lighter"]),
        ("weed, greed, slang", ["weed", "greed", "slang"]),
        ("I'm Maria", []),
        ("i'm maria", []),
        # Any form finds the one that the graph has.
        ("birds, mice, wolves", ["bird", "mouse", "wolf"]),
        ("fishing, playing, writing, hunting", ["fish", "play", "write", "hunt"]),
        ("clothes, sunglasses, pliers", ["clothe", "sunglasses", "pliers"]),
        ("movies, glasses, traveling", ["movie", "glass", "travel"]),
        ("saws", ["saw"]),
        ("café, CAFE\u0301, ｃａｆｅ", ["cafe"] * 3),
        ("my dog's food", ["dog food"]),
        # A phrase does not cross punctuation, and its words are not counted again.
        ("It is hot. Dog days", ["hot", "dog", "day"]),
        ("hot\ndog", ["hot", "dog"]),
        ("hot - dog", ["hot", "dog"]),
        ("hot dogs and ice-cream", ["hot dog", "ice cream"]),
        ("New York", ["new york"]),
        ("Harry Potter", ["harry potter"]),
        ("playing guitar", ["play guitar", "guitar"]),
        # Parts of a token, contractions and forms of stop words are no mentions.
        ("the 4th, 2nd or 80s", []),
        ("im cant wont dont", []),
        ("I don ’ t , ca n't and won't", []),
        ("https://www.dog.com/cat", []),
        ("I saw the best, finding better", []),
    ],
)
def test_mentions(kb, post, expected):
    assert concepts(kb, post) == expected


def test_spans_point_into_the_text_as_typed(kb):
    post = "İİ 危险 Hot  DOGS at the Cafe\u0301!"
    assert [post[m.start : m.end] for m in kb.mentions(post)] == ["Hot  DOGS", "Cafe\u0301"]


def test_retrieval_keeps_the_last_eight_distinct_mentions(kb):
    animals = ["dog", "cat", "horse", "cow", "pig", "bird", "fish", "mouse", "snake", "frog"]
    assert [s.concept for s in kb.retrieve(", ".join([*animals, "frogs"]))] == animals[2:]


@given(
    st.lists(
        st.sampled_from(["hot", "dog", "play", "guitar", " ", " ", "-", "'s", "."]) | st.text(max_size=3)
    )
)
def test_mentions_are_in_order_apart_and_in_the_graph(parts):
    kb, text = KnowledgeBase.open(), "".join(parts)
    mentions = kb.mentions(text)
    assert all(0 <= m.start < m.end <= len(text) and kb.subgraph(m.concept).triples for m in mentions)
    assert all(a.end <= b.start for a, b in pairwise(mentions))


def test_text_that_is_not_unicode_is_harmless(kb):
    assert concepts(kb, "dog \udc80 cat\0") == ["dog", "cat"]
    assert kb.resolve("\udc80") is None


def test_resolve_reads_a_concept_as_a_post_would(kb):
    texts = ["Dogs", " Ice_Cream ", "the café.", "/c/en/dog/n", "dog cat horse", ""]
    assert [kb.resolve(text) for text in texts] == ["dog", "ice cream", "cafe", "dog", None, None]


def test_near_matches(kb):
    assert kb.near_matches("choclate")[0] == "chocolate"
    assert [kb.near_matches(slip)[0] for slip in ("dgo", "ugitar", "xebra")] == ["dog", "guitar", "zebra"]
    assert "computer" in kb.near_matches("komputer")
    assert kb.near_matches("zzzzqqq") == []
