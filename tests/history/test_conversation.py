import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.core.request import Steering
from sabart_chat.history.conversation import Conversation
from sabart_chat.history.store import History
from tests.history.samples import EXAM, POST, logged, plain


@pytest.fixture(params=["logged", "unlogged"])
def conversation(request):
    conversation = History().new() if request.param == "logged" else Conversation()
    yield conversation
    if conversation.id:
        resumed = History().open(conversation.id)
        assert (resumed.turns, resumed.unanswered) == (conversation.turns, conversation.unanswered)


def test_a_turn_keeps_its_whole_reply(conversation):
    conversation.add_turn(f"  {POST}\n", EXAM)
    assert conversation.turns[0].reply == EXAM
    assert conversation.utterances() == [POST, EXAM.text]


def test_the_conversation_goes_on_from_the_chosen_reply(conversation):
    conversation.add_turn("Hi", plain("One"))
    conversation.add_reply(-1, plain("Two"), "retried")
    assert conversation.utterances() == ["Hi", "Two"]
    conversation.choose(0)
    conversation.add_turn("And?", plain("Three"))
    assert conversation.context(1) == conversation.context(-1) == ["Hi", "One", "And?"]
    assert conversation.context(0) == ["Hi"]


def test_a_new_reply_to_an_old_turn_does_not_rewrite_what_later_turns_read(conversation):
    conversation.add_turn("Hi", plain("One"))
    conversation.add_turn("And?", plain("Two"))
    turn = conversation.add_reply(0, plain("Pinned"), "steered")
    assert [answer.reply.text for answer in turn.answers] == ["One", "Pinned"]
    assert conversation.utterances() == ["Hi", "One", "And?", "Two"]


def test_flags_and_notes_belong_to_one_reply(conversation):
    conversation.add_turn("Hi", plain("One"), plain("Two"), origin="compared")
    conversation.flag(0, 1)
    first, second = conversation.note(0, 1, " made up ").answers
    assert (first.flagged, first.note, second.flagged, second.note) == (False, "", True, "made up")


def test_a_late_result_for_an_edited_turn_is_dropped(conversation):
    conversation.add_turn("Hi", plain("Old"))
    conversation.edit_last("Hello", plain("New"))
    assert conversation.record_without_knowledge(0, plain("Old"), "x").answer.without_knowledge is None
    assert conversation.record_without_knowledge(0, plain("New"), "y").answer.without_knowledge == "y"
    assert conversation.utterances() == ["Hello", "New"]


def test_a_post_is_kept_until_it_is_answered(conversation):
    conversation.send("Hi")
    conversation.add_turn("Hi", plain("One"))
    assert conversation.unanswered == ""
    conversation.send("Still there?")
    conversation.flag(0, 0)
    assert conversation.unanswered == "Still there?"
    conversation.send("Still there?\nHello?")
    conversation.add_turn("Still there?", plain("Two"))
    assert conversation.unanswered == "Hello?"


@pytest.mark.parametrize("post", [" \n", "a\ud800", "x" * 20_001], ids=["blank", "surrogate", "long"])
def test_a_bad_post_is_refused_and_changes_nothing(conversation, post):
    with pytest.raises(SabartError):
        conversation.add_turn(post, plain("One"))
    assert conversation.turns == ()
    assert History().sessions() == []


@pytest.mark.parametrize(
    ("reply", "origin", "untouched"),
    [
        (plain("a"), "first", True),
        (plain("a"), "compared", True),
        (plain("a", steering=Steering(lookback=2)), "first", True),
        (plain("a"), "retried", False),
        (plain("a"), "steered", False),
        (plain("a", guarded=True), "first", False),
        (plain("a", steering=Steering(pin="tea")), "first", False),
        (plain("a", steering=Steering(ban=("tea",))), "first", False),
    ],
)
def test_studies_can_tell_which_turns_were_interfered_with(reply, origin, untouched):
    assert Conversation().add_turn("Hi", reply, origin=origin).untouched == untouched


def test_without_a_log_no_file_is_made(home):
    conversation = Conversation()
    conversation.send("Hi")
    conversation.add_turn("Hi", EXAM)
    conversation.note(0, 0, "secret")
    assert conversation.earlier_posts() == ["Hi"]
    assert History().sessions() == History().search("secret") == []
    assert not home.exists()


def test_resuming_without_a_log_leaves_the_session_as_it_was():
    session = logged(("Hi", "One"))
    private = History().open(log=False)
    private.add_turn("secret", plain("Two"))
    assert private.utterances() == ["Hi", "One", "secret", "Two"]
    assert History().open().turns == session.turns


def test_recall_reaches_earlier_sessions_without_repeats():
    logged(("tea", "a"), ("milk", "b"))
    assert logged(("tea", "c"), ("sugar", "d")).earlier_posts() == ["milk", "tea", "sugar"]


def test_two_windows_on_one_session_part_ways_and_lose_nothing():
    first = logged(("Hi", "One"))
    second = History().open()
    first.add_turn("tea", plain("a"))
    second.add_turn("milk", plain("b"))
    assert [each.utterances() for each in History().conversations()] == [
        ["Hi", "One", "tea", "a"],
        ["Hi", "One", "milk", "b"],
    ]


def test_a_window_that_only_looks_overtakes_no_other():
    first = logged(("Hi", "One"))
    used = History().session().updated
    History().open().record_without_knowledge(0, plain("One"), "Bare")
    assert (History().open().turns[0].answer.without_knowledge, History().session().updated) == ("Bare", used)
    looker = History().open()
    first.edit_last("Hello", plain("Two"))
    looker.record_without_knowledge(0, plain("One"), "Late")
    assert [each.utterances() for each in History().conversations()] == [["Hello", "Two"]]


def test_going_on_with_a_session_unpacks_only_the_turns_that_are_looked_at(monkeypatch):
    logged(*((f"post {number}", f"reply {number}") for number in range(20)))
    unpacked, decompress = [], zlib.decompress
    monkeypatch.setattr(zlib, "decompress", lambda packed: unpacked.append(packed) or decompress(packed))
    resumed = History().open()
    resumed.add_turn("More", plain("Sure"))
    assert resumed.utterances()[-4:] == ["post 19", "reply 19", "More", "Sure"]
    assert (resumed.earlier_posts()[0], unpacked) == ("post 0", [])
    assert resumed.turns[3] is resumed.turns[:5][3] and len(unpacked) == 1


def test_an_open_window_cannot_bring_a_deleted_session_back():
    conversation = logged(("Hi", "One"))
    History().delete(conversation.id)
    with pytest.raises(SabartError, match="was deleted"):
        conversation.add_turn("tea", plain("a"))
    assert History().sessions() == []


def test_any_text_comes_back_as_it_went_in():
    history = History()

    @given(st.text(min_size=1).filter(str.strip), st.text())
    def check(post, text):
        conversation = history.new()
        conversation.add_turn(post, plain(text))
        assert history.open(conversation.id).utterances() == [post.strip(), text]

    check()
