import json
import os
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from sabart_chat.core.dialogues.reader import read_pairs
from sabart_chat.core.errors import SabartError
from sabart_chat.core.explanation import WITHHELD
from sabart_chat.core.files import MAX_LINE_CHARACTERS
from sabart_chat.core.reply import Reply
from sabart_chat.history.export import export
from sabart_chat.history.store import History
from tests.history.samples import EXAM, POST, logged, plain


@pytest.fixture
def exported(tmp_path):
    def write(name):
        export(History(), History().sessions(), tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def annotated():
    conversation = logged((POST, "Good luck!"))
    conversation.add_reply(0, EXAM, "retried")
    conversation.flag(0, 1)
    conversation.note(0, 1, "apt")
    conversation.record_without_knowledge(0, EXAM, "Good luck!")
    conversation.send("Maths.")


def test_markdown_carries_knowledge_flags_notes_and_other_replies(annotated, exported):
    title, _, *body = exported("chat.md").read_text(encoding="utf-8").strip().split("\n\n")
    assert title == f"# {POST}"
    assert body == [
        f"**you:** {POST}",
        f"**sabart-plus:** {EXAM.text}\n- retried\n- focus: exam depends on study\n"
        "- concepts that appear: study\n- without knowledge: “Good luck!”\n- flagged\n- note: apt",
        "> **sabart-plus (not chosen):** Good luck!",
        "**you:** Maths.\n- got no reply",
    ]


def test_text_stays_text_in_markdown(exported):
    text = "<script>x</script> [a](b) *c* \x1b[2J\n# d\n```"
    logged((text, plain(text, system="<i>:sabart"))).note(0, 0, text)
    html = MarkdownIt().render(exported("chat.md").read_text(encoding="utf-8"))
    assert html.count("&lt;script&gt;") == 4
    assert html.count("<h1>") == 1
    assert not any(tag in html for tag in ("<script", "<a ", "<em", "<i>", "<code", "\x1b"))


def test_json_lines_hold_plain_turns_beside_whole_replies(annotated, exported):
    line = json.loads(exported("chat.jsonl").read_text(encoding="utf-8"))
    assert line["turns"] == [POST, EXAM.text]
    answer = line["exchanges"][0]["answers"][1]
    assert Reply.from_json(json.dumps(answer.pop("reply"))) == EXAM
    assert answer == {"origin": "retried", "flagged": True, "note": "apt", "without_knowledge": "Good luck!"}


def test_the_dialogue_readers_take_a_session_too_long_for_one_line(exported):
    exchanges = [(f"{number} {'x' * 19_000}", f"Reply {number}") for number in range(40)]
    logged(*exchanges)
    path = exported("chat.jsonl")
    assert path.stat().st_size > MAX_LINE_CHARACTERS
    assert set(exchanges) <= {(pair.turns[-1], pair.reply) for pair in read_pairs(path)}


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_an_export_is_private_even_where_it_replaces_a_public_file(annotated, exported, tmp_path):
    (tmp_path / "chat.md").touch(mode=0o644)
    assert exported("chat.md").stat().st_mode & 0o777 == 0o600


def test_an_export_cannot_replace_the_history(annotated):
    with pytest.raises(SabartError, match="history itself"):
        export(History(), History().sessions(), History().path, "jsonl")
    assert History().session().turns == 1


def test_nothing_of_the_guard_s_is_put_in_the_model_s_mouth(run):
    conversation = logged((POST, EXAM), ("Help", plain("A fixed answer.", guarded=True)))
    conversation.record_without_knowledge(0, EXAM, WITHHELD)
    shown = run("sessions", "show", 1).stdout
    assert "app for sabart-plus: A fixed answer." in shown
    assert f"without knowledge: {WITHHELD}" in " ".join(shown.split())


def test_the_guard_s_answers_are_exported_but_never_as_turns_to_learn(exported, run):
    fixed = plain("A fixed answer.", guarded=True)
    logged(("Grave.", fixed), ("a", "b"), ("Grave.", fixed), ("Graver.", fixed), ("c", "d"))
    path = exported("chat.jsonl")
    lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    assert [(line["first_exchange"], line["turns"]) for line in lines] == [
        (0, []), (1, ["a", "b"]), (4, ["c", "d"]),
    ]  # fmt: skip
    posts = [exchange["post"] for line in lines for exchange in line["exchanges"]]
    assert posts == ["Grave.", "a", "Grave.", "Graver.", "c"]
    assert [(*pair.turns, pair.reply) for pair in read_pairs(path)] == [("a", "b"), ("c", "d")]
    assert json.loads(run("sessions", "show", 1, "--json").stdout)["turns"] == ["a", "b", "c", "d"]


def test_an_export_of_version_1_is_read_without_the_guard_s_answers():
    pairs = read_pairs(Path(__file__).parent / "fixtures" / "export-v1.jsonl")
    assert [(*pair.turns, pair.reply) for pair in pairs] == [
        ("Hello.", "Hi there."),
        ("Thanks.", "You are welcome."),
    ]


def test_a_fixed_answer_is_not_scored_as_the_model_s(run, tmp_path):
    (path := tmp_path / "r.jsonl").write_text(plain("Fixed.", guarded=True).to_json(), encoding="utf-8")
    assert "--no-guard" in run("score", "--replies", path, "--references", path, fails=True).stderr
