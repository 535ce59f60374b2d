import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.knowledge.words import find_concepts, inflections, phrasings


@pytest.mark.parametrize(
    ("concept", "forms"),
    [
        ("eat", {"eat", "eats", "ate", "eaten", "eating"}),
        ("leave", {"left", "leaving", "leaves"}),
        ("mouse", {"mice"}),
        ("big", {"bigger", "biggest"}),
        ("movies", {"movie", "movies"}),
        ("painting", {"painting", "paintings"}),
        ("play guitar", {"playing guitar", "played guitars"}),
        ("zorblax", {"zorblax", "zorblaxes"}),
        ("C++", {"c++"}),
    ],
)
def test_inflections_are_all_found(concept, forms):
    assert forms <= inflections(concept)
    for form in inflections(concept):
        assert [m.concept for m in find_concepts(f"Well, {form.title()}!", [concept])] == [concept]


def test_a_lookalike_is_no_inflection():
    assert find_concepts("singing cola dice Maria catalog", ["singe", "colon", "die", "mare", "cat"]) == []


def test_the_longest_and_the_most_exact_concept_counts():
    names = ["dog", "hot dog", "good", "paint", "painting"]
    found = find_concepts("Hot dogs are good for dogs. I painted a painting.", names)
    assert [m.concept for m in found] == ["hot dog", "good", "dog", "paint", "painting"]


@given(st.from_regex(r"[a-zé]{1,9}( [a-z]{1,9}){0,2}", fullmatch=True))
def test_any_concept_is_found_in_each_of_its_forms(concept):
    assert concept in inflections(concept)
    assert all(find_concepts(form, [concept]) for form in inflections(concept))


@pytest.mark.parametrize("concept", ["wash dish", "fall love", "broken bones", "see her", "dog", "c++"])
def test_every_phrasing_of_every_inflection_is_found(concept):
    ways = phrasings(concept)
    for text in (phrasing for form in inflections(concept) for phrasing in phrasings(form)):
        assert find_concepts(text, ways), text


def test_only_small_words_may_stand_inside_a_phrase():
    assert {"walk rain", "walk the rain", "walk in rain", "walk in the rain"} <= set(phrasings("walk rain"))
    assert not find_concepts("I walk. The rain! Walk before rain.", phrasings("walk rain"))
