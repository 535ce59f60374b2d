import random
from collections import Counter

import pytest

from sabart_chat.core.errors import SabartError
from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.request import Decoding
from sabart_chat.core.variants import VARIANTS
from sabart_chat.history.comparison import check_systems, draw_pair, lineup
from sabart_chat.history.conversation import Conversation
from tests.history.samples import plain


def test_systems_are_named_once_and_may_be_another_checkpoints():
    other = f"{shipped_checkpoint()}:sabart"
    assert check_systems([" SaBART", "sabart", other]) == ["sabart", other]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["sabart", "SABART"], "not 1"),
        ([*VARIANTS, "elsewhere:sabart"], "not 6"),
        (["sabart", "gpt"], "names no variant"),
        (["sabart", "nowhere:sabart"], "not a checkpoint"),
    ],
)
def test_systems_that_cannot_be_compared_are_refused(names, message):
    with pytest.raises(SabartError, match=message):
        check_systems(names)


def test_only_replies_made_with_the_chosen_ones_settings_stand_beside_it():
    conversation = Conversation()
    conversation.add_turn("Hi", plain("a", "sabart"), plain("b", "no-kg"), origin="compared")
    turn = conversation.add_reply(0, plain("c", "sabart", decoding=Decoding("sample")), "retried")
    assert lineup(turn, ["no-kg", "sabart"]) == {"no-kg": None, "sabart": 2}
    assert lineup(conversation.choose(0), ["no-kg", "sabart"]) == {"no-kg": 1, "sabart": 0}


def test_the_chosen_reply_always_has_one_of_five_columns():
    turn = Conversation().add_turn("Hi", plain("a", "mine:sabart"))
    assert list(lineup(turn, list(VARIANTS))) == ["mine:sabart", "sabart", "no-st-agg", "no-dy-agg", "no-kg"]


def differ(a, b):
    return a.text != b.text


def test_a_blind_pair_differs_and_every_system_is_as_often_on_each_side():
    replies, draw = [plain("a", "sabart"), plain("a", "no-kg"), plain("b", "sabart-plus")], random.Random(0)
    counts = Counter(tuple(reply.system for reply in draw_pair(replies, differ, draw)) for _ in range(2000))
    assert len(counts) == 4 and all("sabart-plus" in pair for pair in counts)
    assert all(440 < count < 560 for count in counts.values())
    assert set(draw_pair(replies[:2], differ, draw)) == set(replies[:2])
