import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import RELATION_WORDS, Triple
from sabart_chat.knowledge.naming import clean, relation_name, split_fact


@pytest.mark.parametrize(("name", "words"), RELATION_WORDS.items())
def test_a_known_relation_in_any_spelling(name, words):
    spellings = [name, name.lower(), name.upper(), f"/r/{name}", words, words.upper().replace(" ", "_")]
    assert {relation_name(spelling) for spelling in spellings} == {name}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("is used for", "UsedFor"),
        ("afraid of", "AfraidOf"),
        ("/r/dbpedia/genre", "DbpediaGenre"),
        ("notable for", "NotableFor"),
        ("NotIsA", "NotIsA"),
        ("notisa", "NotIsA"),
        ("is not a", "NotIsA"),
        ("isn’t used for", "NotUsedFor"),
        ("cannot", "NotCapableOf"),
        ("has no", "NotHasA"),
        ("doesn't like", "NotLike"),
        ("never eats", "NotEats"),
    ],
)
def test_other_relations(written, name):
    assert relation_name(written) == name
    assert Triple("a", name, "b").negated == (name.startswith("Not") and name != "NotableFor")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dog UsedFor herding", ("dog", "UsedFor", "herding")),
        ("A trash can is a bin.", ("trash can", "IsA", "bin")),
        ("hot dogs are made of meat", ("hot dogs", "MadeOf", "meat")),
        ("penguins can not fly", ("penguins", "NotCapableOf", "fly")),
        ("Rex, afraid of, loud thunder", ("rex", "AfraidOf", "loud thunder")),
    ],
)
def test_a_fact_as_a_person_writes_it(text, expected):
    assert clean(split_fact(text)) == Triple(*expected)


@pytest.mark.parametrize("text", ["dog is a", "dog used for", "dog", "big dog chases small cat"])
def test_an_unclear_fact_is_refused(text):
    with pytest.raises(SabartError, match="head, relation, tail"):
        split_fact(text)


@given(st.text(), st.text(), st.text())
def test_clean_names_are_inert_text(head, relation, tail):
    triple = clean(Triple(head, relation, tail))
    assert not {"\x1b", "\n", "\t", "\0"} & set(triple.head + triple.relation + triple.tail)
