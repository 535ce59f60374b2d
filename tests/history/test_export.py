import json
import os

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
