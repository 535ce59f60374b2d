import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.history import search
from sabart_chat.history.store import History
from sabart_chat.history.turns import PackedTurn
from tests.history.samples import EXAM, POST, logged, plain


def found(text, limit=None):
    return [session.id for session in History().search(text, limit)]


def test_sessions_are_listed_by_last_use_and_titled_by_their_first_post():
    first = logged(("Tell me\nabout tea", "a"))
    logged(("word " * 30, "b"))
    first.add_turn("More", plain("c"))
    assert [(session.id, session.title, session.turns) for session in History().sessions()] == [
        (1, "Tell me about tea", 2),
        (2, "word " * 11 + "word…", 1),
    ]
    assert History().open().id == 1


def test_a_name_replaces_the_title_until_it_is_cleared():
    logged(("Hi", "a"))
    History().rename(1, " Tea\n talk ")
    assert (History().session(1).title, found("talk")) == ("Tea talk", [1])
    History().rename(1, "")
    assert (History().session(1).title, found("talk")) == ("Hi", [])
    with pytest.raises(SabartError, match="limit is 200"):
        History().rename(1, "x" * 201)


@pytest.mark.parametrize("id", [2, "two", "", "9" * 30, "1 OR 1", "\ud800"], ids=ascii)
def test_an_unknown_session_is_named_and_stops_the_whole_deletion(id):
    logged(("Hi", "a"))
    with pytest.raises(SabartError, match="no session"):
        History().delete(1, id)
    assert History().session().id == 1


def test_a_deleted_id_is_not_used_again():
    History().delete(logged(("Hi", "a")).id)
    assert logged(("Hi", "a")).id == 2


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("COFFEE", [2, 1]),
        ("cof", [2, 1]),
        ("cafe", [1]),
        ("sugar coffee", [1]),
        ("can't", [2]),
        ("doubtful", [2]),
        ("discarded", [2]),
        ("危险", [3]),
        ("[/", [3]),
        ("100%", [3]),
        ("%", [3]),
        ("coffee OR 危险", []),
        ("NOT", []),
        ("text:coffee", []),
    ],
)
def test_search_finds_posts_every_reply_and_notes(text, ids):
    logged(("Coffee at the café", "With sugar?"))
    second = logged(("I can't drink coffee", "A discarded reply"))
    second.add_reply(0, plain("Why?"), "retried")
    second.note(0, 1, "doubtful")
    logged(("这很危险 [/ 100%", "Oh"))
    assert found(text) == ids


def test_search_forgets_an_edited_message():
    logged(("tea", "a")).edit_last("milk", plain("b"))
    assert (found("tea"), found("milk")) == ([], [1])


def test_one_long_session_does_not_crowd_out_the_others(monkeypatch):
    monkeypatch.setattr(search, "PAGE_ROWS", 2)
    for turns in (1, 1, 5):
        logged(*[("tea", "a")] * turns)
    assert (found("tea", limit=2), found("tea")) == ([3, 2], [3, 2, 1])


def test_any_post_is_found_by_its_own_text():
    history = History()

    @given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip))
    def check(post):
        conversation = history.new()
        conversation.add_turn(post, plain(""))
        assert conversation.id in found(post)

    check()


@pytest.mark.parametrize("seed", range(3))
def test_deleted_text_is_in_no_file(home, seed):
    """Sessions are interleaved and rewritten, as that is what leaves stale copies in SQLite's pages."""
    draw, history = random.Random(seed), History()
    conversations = {f"zq{letter}xjk": history.new() for letter in "abcdefghijkl"}

    def words(mark):
        return " ".join(f"{mark}{draw.randrange(9999)}" for _ in range(draw.randrange(1, 30)))

    for mark in [*conversations, *draw.choices(list(conversations), k=200)]:
        conversation = conversations[mark]
        conversation.send(words(mark))
        conversation.add_turn(words(mark), plain(words(mark)))
        conversation.note(draw.randrange(len(conversation.turns)), 0, words(mark))
        if draw.random() < 0.2:
            conversation.edit_last(words(mark), plain(words(mark)))
            history.rename(conversation.id, f"{mark} name")

    def on_disk(text):
        return any(text in file.read_bytes() for file in home.iterdir())

    for mark, conversation in conversations.items():
        # The end of a compressed turn is its own. The start is a code table, which others may share.
        traces = mark.encode(), PackedTurn.of(conversation.turns[0]).packed[-12:]
        assert all(map(on_disk, traces))
        History().delete(conversation.id)  # while the first connection is still open
        assert not any(map(on_disk, traces))


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_format_opens(home, monkeypatch, version, writable):
    home.mkdir()
    shutil.copy(Path(__file__).parent / "fixtures" / f"history-v{version}.db", home / "history.db")
    monkeypatch.setattr("os.access", lambda path, mode: writable)  # root may write anywhere
    (session,) = History().search("study")
    conversation = History().open(session.id)
    (turn,) = conversation.turns
    assert (session.title, turn.post, turn.reply, conversation.unanswered) == ("Exams", POST, EXAM, "Maths.")
    assert (turn.answer.flagged, turn.answer.note, turn.answer.without_knowledge) == (
        True,
        "apt",
        "Good luck!",
    )
    assert [answer.origin for answer in turn.answers] == ["first", "retried"]
