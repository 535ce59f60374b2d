import json
import subprocess
import sys

import pytest

from tests.history.samples import EXAM, POST, logged


@pytest.fixture
def two_sessions():
    logged((POST, EXAM)).note(0, 0, "apt")
    logged(("[/bold] tea \x1b[2J\x9b", "[red]Milk?"))


def test_an_empty_history_says_so_and_makes_no_file(run, home):
    assert "No sessions yet" in run("sessions", "list").stderr
    assert run("sessions", "list", "--json").stdout == "[]\n"
    assert "no session" in run("sessions", "export", fails=True).stderr
    assert not home.exists()


def test_list_shows_the_latest_first_and_says_when_there_are_more(run, two_sessions):
    listed = json.loads(run("sessions", "list", "--json").stdout)
    assert [(session["id"], session["turns"]) for session in listed] == [(2, 1), (1, 1)]
    result = run("sessions", "list", "--limit", 1)
    assert "tea" in result.stdout and "exam" not in result.stdout
    assert "--limit 0" in result.stderr


def test_show_prints_replies_with_their_knowledge(run, two_sessions):
    shown = run("sessions", "show", 1).stdout
    assert f"sabart-plus: {EXAM.text}" in shown
    assert "focus: exam depends on study" in shown and "note: apt" in shown
    assert json.loads(run("sessions", "show", 1, "--json").stdout)["turns"] == [POST, EXAM.text]


def test_search_shows_the_words_around_a_match(run, two_sessions):
    (found,) = json.loads(run("sessions", "search", "STUDY", "lot", "--json").stdout)
    assert found["id"] == 1 and "study a lot" in found["match"]["excerpt"]
    assert "No session matches" in run("sessions", "search", "zebra").stderr


@pytest.mark.parametrize("command", ["list", "show 2", "search tea", "export", "export --format jsonl"])
def test_markup_and_escapes_stay_text(run, two_sessions, command):
    printed = run("sessions", *command.split()).stdout
    assert "[/bold" in printed
    assert "\x1b" not in printed and "\x9b" not in printed


def test_export_goes_to_stdout_or_to_a_file_by_its_suffix(run, two_sessions, tmp_path):
    run("sessions", "export", "-o", tmp_path / "all.jsonl")
    printed = run("sessions", "export", "--format", "jsonl").stdout
    written = (tmp_path / "all.jsonl").read_bytes()
    assert list(map(json.loads, printed.splitlines())) == list(map(json.loads, written.splitlines()))
    assert run("sessions", "export", 1).stdout.startswith(f"# {POST}\n")
    assert ".md or .jsonl" in run("sessions", "export", "-o", tmp_path / "all.pdf", fails=True).stderr


def test_rename_and_delete(run, two_sessions):
    run("sessions", "rename", 1, "Exams")
    run("sessions", "delete", 2)
    assert [session["title"] for session in json.loads(run("sessions", "list", "--json").stdout)] == ["Exams"]
    assert run("sessions", "show", 2, fails=True).stderr.startswith("Error: There is no session 2.")


def test_showing_a_session_loads_no_model_and_no_textual(two_sessions):
    command = [sys.executable, "-X", "importtime", "-m", "sabart_chat", "sessions", "show", "1"]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "sqlite3" in loaded
    assert not loaded & {"torch", "onnxruntime", "numpy", "textual"}
