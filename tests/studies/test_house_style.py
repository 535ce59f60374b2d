import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.text import printable
from sabart_chat.studies.house_style import matched, same_reply, tidy


@pytest.mark.parametrize(
    "other",
    [
        "i ' m 15 , and i do n't mind \" school \"",
        "\x1b[32mI’m\x1b[0m\xa015, and I don’t mind “school”.",
        "- I'm **15**, and I\n\ndon't mind \"school\".</s>",
    ],
)
def test_formatting_alone_makes_no_difference(other):
    first, second = matched("I'm 15, and I don't mind \"school\".", other)
    assert first == second


@pytest.mark.parametrize(
    ("replies", "shown"),
    [
        (("We went to Rome.", "Was it hot?"), ("We went to Rome.", "Was it hot?")),
        (("We went to Rome.", "was it hot ?"), ("we went to rome.", "was it hot?")),
        (("We went to Rome.", "Me too"), ("We went to Rome", "Me too")),
        (("It is 2*3*4 or my_long_name.", " "), ("It is 2*3*4 or my_long_name.", "(no reply)")),
    ],
)
def test_only_what_would_tell_them_apart_is_changed(replies, shown):
    assert matched(*replies) == shown


@given(st.text(), st.text())
def test_the_side_changes_nothing_and_the_text_is_one_safe_line(first, second):
    assert matched(first, second) == matched(second, first)[::-1]
    assert same_reply(first, f" {first}\n")
    assert tidy(first) == printable(tidy(first)) and "\n" not in tidy(first)
