import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Triple
from sabart_chat.core.reply import Reply
from sabart_chat.core.request import Steering
from sabart_chat.history.store import History
from sabart_chat.studies.design import Plan, StudySystem
from sabart_chat.studies.sampling import prompts
from sabart_chat.studies.sampling.contestants import Frozen
from sabart_chat.studies.sampling.draw import Sample
from sabart_chat.studies.sampling.prompts import Prompt, Prompts
from sabart_chat.studies.sampling.redaction import redact
from sabart_chat.studies.sampling.reply_files import read_replies
from sabart_chat.studies.sampling.screening import screening_items

THREE = Prompts("a test", [Prompt(post, (post,)) for post in ("Hi!", "Why?", "Bye.")])


def reply(text, **fields):
    return Reply(variant="sabart", system="sabart", text=text, **fields)


def test_touched_turns_are_left_out_and_a_guarded_one_is_not_even_context():
    chat = History().new()
    chat.add_turn("plain", reply("one"))
    chat.add_turn("private", reply("fixed", guarded=True))
    chat.add_turn("pinned", reply("two", steering=Steering(pin=Triple("a", "IsA", "b"))))
    chat.add_turn("retried", reply("three"))
    chat.add_reply(3, reply("four"), "retried")
    chat.add_turn("last", reply("five"))
    found = prompts.from_sessions(History().conversations())
    assert [prompt.turns for prompt in found.all] == [
        ("plain",),
        ("pinned", "two", "retried", "four", "last"),
    ]
    assert found.left_out == {"pinned, retried or guarded turns": 3}
    every = prompts.from_sessions(History().conversations(), all_turns=True).all
    assert len(every) == 5
    assert not any("fixed" in prompt.turns for prompt in every)


def test_a_fixed_answer_in_a_file_of_replies_is_not_shown_as_its_system_s(tmp_path):
    lines = [reply(text, guarded=text == "fixed").to_json() for text in ("one", "fixed", "three")]
    (path := tmp_path / "r.jsonl").write_text("\n".join(lines), encoding="utf-8")
    other = Frozen(StudySystem("other", "file"), ["a", "b", "c"])
    sample = Sample(THREE, [(Frozen.from_file("ours", path, THREE), other)], Plan(items=3))
    sample.draw(allow_fewer=True)
    assert {item.reply_a for _, item in sample.pairs[0].drawn} == {"one", "three"}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Mail jo.k+x@mail.example.org.", "Mail [email]."),
        ("Ring +44 (20) 7946-0000, or see https://example.org/me?a=1.", "Ring [number], or see [link]."),
        ("ANN  lee's cat met Anna in 2019, aged 12.", "[redacted]'s cat met Anna in 2019, aged 12."),
    ],
)
def test_redaction(text, masked):
    (prompt,) = redact(Prompts("", [Prompt("1", (text,), text)]), ["Ann", "Ann Lee"], contacts=True).all
    assert prompt == Prompt("1", (masked,), masked)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.builds(Prompt, st.text(), st.tuples(st.text().filter(str.strip)), st.none() | st.text()),
        min_size=1,
    )
)
def test_listed_prompts_read_back_exactly(tmp_path, listed):
    (path := tmp_path / "prompts.jsonl").write_text(Prompts("", listed).to_jsonl(), encoding="utf-8")
    assert prompts.from_prompt_file(path).all == listed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.txt", "\ufeffHello\r\n\r\nSee you, then \r\n\r\n"),
        ("r.csv", 'Our replies\nPrompt;Reply\nhi !;Hello\nWhy?;\n\nBye.;"See you, then"\n'),
        ("r.txt", "id\treply\n1\tHello\n2\t\n3\tSee you, then\n"),
        ("r.jsonl", "\n".join(json.dumps({"reply": text}) for text in ("Hello", "", "See you, then"))),
    ],
)
def test_replies_are_read_in_each_form_with_empty_ones_kept(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, encoding="utf-8", newline="")
    assert [row.reply for row in read_replies(path, THREE)] == ["Hello", "", "See you, then"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.txt", "one\ntwo\n", "2 replies for 3 prompts"),
        ("r.txt", "one\ntwo\nthree\n\nfive\n", "over 3 replies for 3 prompts"),
        ("r.csv", "post,reply\nHi!,a\nBye.,b\nWhy?,c\n", "line 3: it answers 'Bye.', not 'Why\\?'"),
        ("r.jsonl", '{"text": "a"}', 'line 1: expected "reply"'),
    ],
)
def test_replies_that_do_not_line_up_are_refused(tmp_path, name, text, cause):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(SabartError, match=cause):
        read_replies(path, THREE)


def test_outside_replies_are_redacted_like_their_prompts(tmp_path):
    (path := tmp_path / "r.csv").write_text("post,reply\nHi!,Hi you\nWhy?,So\nBye.,Bye\n", encoding="utf-8")
    assert [row.reply for row in read_replies(path, redact(THREE, ["hi"]))] == ["[redacted] you", "So", "Bye"]


def test_screening_items_come_from_a_table_that_must_have_enough(tmp_path):
    (path := tmp_path / "checks.csv").write_text("Prompt,Good,Bad\nHi,Hello,Fish\n", encoding="utf-8")
    (item,) = screening_items(Plan(screening=1), path)
    assert (item.prompt, item.reply_a, item.reply_b) == ("Hi", "Hello", "Fish")
    with pytest.raises(SabartError, match="only 1 screening"):
        screening_items(Plan(screening=2), path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "id\tpost\n1\tHi, you\n2\tWhy?\n"),
        ("p.csv", 'id, post\n1, "Hi, you"\n2, Why?\n'),
        ("p.txt", "Prompt\tTopic\nHi, you\tsmall talk\nWhy?\tquestions\n"),
        ("p.csv", '```csv\npost\n"Hi, you"\nWhy?\n```\n'),
        ("p.txt", "Hi, you\tHello\nWhy?\tBecause\n"),
    ],
)
def test_a_header_or_a_fence_is_never_a_prompt(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    assert [prompt.turns for prompt in prompts.from_prompt_file(path).all] == [("Hi, you",), ("Why?",)]


def test_two_columns_that_are_not_a_post_and_its_response_are_not_dialogues(tmp_path):
    (path := tmp_path / "d.tsv").write_text("id\tpost\n1\tHi\n", encoding="utf-8")
    with pytest.raises(SabartError, match="columns post and response"):
        prompts.from_dialogue_file(path)


def test_text_past_the_limit_is_refused_and_a_shared_context_counts_once(tmp_path, monkeypatch):
    monkeypatch.setattr(prompts, "MAX_CHARACTERS", 100)
    path = tmp_path / "d.jsonl"
    path.write_text(json.dumps({"turns": [f"Turn no. {n}" for n in range(10)]}), encoding="utf-8")
    assert len(prompts.from_dialogue_file(path).all) == 9
    path.write_text((json.dumps({"turns": ["x" * 60, "Hi"]}) + "\n") * 2, encoding="utf-8")
    with pytest.raises(SabartError, match="100 characters"):
        prompts.from_prompt_file(path)
