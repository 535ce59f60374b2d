import json
import sys

import pytest

from sabart_chat.core.reply import Reply
from sabart_chat.core.request import Decoding
from sabart_chat.history.store import History
from sabart_chat.studies.store import Study

POSTS = [
    "My dog loves the beach.",
    "I have an exam tomorrow.",
    "We baked bread.",
    "It is raining.",
    "I play guitar.",
]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Options for five prompts and two outside systems, which agree on one."""
    monkeypatch.chdir(tmp_path)
    for name, lines in {"posts": POSTS, "left": "abcde", "right": "avwxy"}.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    return ["--prompts", "posts.txt", "--replies", "left.txt", "--replies", "ours=right.txt"]


def test_real_variants_a_decoding_of_its_own_and_the_control_are_frozen(run, files, engine):
    systems = ["--variant", "sabart-plus", "--variant", "sabart-plus@sample", "--control", "--against-first"]
    run("study", "create", "s", *files[:2], *systems, "--items", 1, "--reuse-prompts", "--seed", 3)
    study = Study.open("s")
    assert [(s.name, s.origin, s.decoding.strategy) for s in study.design.systems] == [
        ("sabart-plus", "variant", "beam"),
        ("sabart-plus@sample", "variant", "sample"),
        ("sabart-plus+other-graph", "control", "beam"),
    ]
    item = next(item for item in study.items() if item.kind == "compared")
    reply = engine.reply(item.turns, decoding=Decoding(seed=3))
    assert item.reply_a == reply.text != item.reply_b
    assert {system.digest for system in study.design.systems} == {reply.checkpoint}


def test_a_dry_run_shows_the_outlook_and_stores_nothing(run, files):
    result = run("study", "create", "s", *files, "--dry-run", "--json")
    assert json.loads(result.stdout)["pairs"][0]["differing"] == 4
    assert "prompts ran out" in result.stderr
    assert json.loads(run("study", "list", "--json").stdout) == []


def test_wording_and_rules_are_stored_and_a_script_can_vote_through_a_packet(run, files, tmp_path):
    (tmp_path / "consent.txt").write_text("May we?\n", encoding="utf-8")
    rules = ["--criterion", "Fun=Which is funnier?", "--consent", "consent.txt", "--annotators", 1]
    assert "Power: " in run("study", "create", "s", *files, "--items", 4, *rules).stdout
    run("study", "export", "s", "--format", "packet", "--annotator", "m", "--out", "p.json")
    packet = json.loads((tmp_path / "p.json").read_text(encoding="utf-8"))
    assert (packet["criteria"], packet["consent"]) == (
        [{"name": "fun", "question": "Which is funnier?"}],
        "May we?",
    )
    answers = [
        {"item": i["item"], "choices": {"fun": "ab"[i["reply_a"] < i["reply_b"]]}} for i in packet["items"]
    ]
    (tmp_path / "v.json").write_text(
        json.dumps({**packet["votes_file"], "answers": answers}), encoding="utf-8"
    )
    run("study", "import", "s", "v.json")

    (result,) = json.loads(run("study", "report", "s", "--json").stdout)["comparisons"]
    assert (result["system_b"], result["wins_a"], result["wins_b"]) == ("ours", 0, 4)
    assert "finished" in run("study", "list").stdout
    assert "model" in run("study", "show", "s").stdout
    run("study", "withdraw", "s", "m", input="n\n", fails=True)
    assert "Erased 4 votes" in run("study", "withdraw", "s", "m", "--yes").stderr


def test_logged_chats_are_masked_and_reviewed_before_they_are_used(run, tmp_path, monkeypatch):
    for post in ("Ask Ann at ann@example.org", "A secret"):
        History().new().add_turn(post, Reply(variant="sabart", system="sabart", text="Oh."))
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import sys; line = open(sys.argv[1]).readline(); open(sys.argv[1], 'w').write(line)",
        encoding="utf-8",
    )
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{editor}"')
    listed = run("study", "prompts", "--sessions", "--redact", "ann", "--review").stdout
    assert json.loads(listed) == {"study_conversation": "session 1", "turns": ["Ask [redacted] at [email]"]}


def test_a_dialogue_file_brings_its_own_reference(run, files, tmp_path):
    (tmp_path / "d.jsonl").write_text(json.dumps({"turns": [*POSTS, "Nice."]}), encoding="utf-8")
    run(
        "study", "create", "s", "--dialogues", "d.jsonl", "--reference", "--replies", "left.txt", "--items", 5
    )
    assert [item.reply_b for item in Study.open("s").items()] == [*POSTS[1:], "Nice."]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "needs at least 100 prompts, and there are 5"),
        (["--items", 5], "differ on 4 of 5 drawn"),
        (["--replies", "LEFT=right.txt"], "Two systems are named"),
        (["--replies", f"{'x' * 201}=right.txt"], "over 200 characters"),
        (["--criterion", f"fun={'?' * 301}"], "over 300 characters"),
        (["--items", 0], "from 1 to 10,000"),
        (["--votes-per-item", 4], "Votes per item"),
        (["--screening", 99], "only 12 screening"),
        (["--sessions"], "only one of"),
        (["--reference"], "--dialogues"),
        (["--replies", "left.txt"], "Two systems are named 'left'"),
        (["--replies", "x=missing.txt"], "Cannot read missing.txt"),
        (["--variant", "sabart@fast"], "'fast' is no decoding"),
        (["--variant", "no-kg", "--control"], "has a graph"),
        (["--criterion", "a", "--criterion", "A=Again?"], "name of its own"),
    ],
)
def test_a_mistake_is_one_line_and_stores_nothing(run, files, options, cause):
    assert cause in run("study", "create", "s", *files, *options, fails=True).stderr.splitlines()[-1]
    assert not Study.exists("s")
