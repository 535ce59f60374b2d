from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.history.differences import differing_spans, first_alike


def marked(texts, base):
    spans = differing_spans(texts, base)
    return [[text[start:end] for start, end in each] for text, each in zip(texts, spans, strict=True)]


def test_words_are_marked_against_the_base():
    texts = ["I like green tea.", "I like black coffee.", "I don't like green tea!", "I like green tea."]
    assert marked(texts, 0) == [[], ["black coffee"], ["don't", "!"], []]
    assert marked(texts, 1) == [["green tea"], ["black coffee"], ["don't", "green tea!"], ["green tea"]]


def test_identical_replies_have_no_marks_and_point_to_the_first():
    assert marked(["Hi there", "Hi there"], 1) == [[], []]
    assert first_alike(["a", "b", "a", "b", "c"]) == [0, 1, 0, 1, 4]


@given(st.lists(st.lists(st.sampled_from("abcd")).map(" ".join), min_size=2, max_size=2))
def test_what_is_left_unmarked_of_two_replies_is_the_same(texts):
    left = [
        [letter for at, letter in enumerate(text) if letter != " " and not any(a <= at < b for a, b in spans)]
        for text, spans in zip(texts, differing_spans(texts, 0), strict=True)
    ]
    assert left[0] == left[1]
