import json
from pathlib import Path

import pytest
from matplotlib.image import imread

from sabart_chat.core import errors
from sabart_chat.engine.engine import Engine

DIALOGUES = Path(__file__).parents[2] / "examples" / "dialogues.jsonl"


@pytest.fixture
def outside(tmp_path):
    """One pair, and an outside system whose name and reply are full of markup."""
    (tmp_path / "data.csv").write_text("post,response\nI made coffee.,Oh.\n", encoding="utf-8")
    (tmp_path / "_$x^$[b].txt").write_text("Sugar? [/red] $\\oops$ \x1b[2J\n", encoding="utf-8")
    return tmp_path / "data.csv", "--replies", tmp_path / "_$x^$[b].txt", "--out", tmp_path / "out"


def test_it_draws_everything_from_the_replies_that_evaluate_saved(run, tmp_path, monkeypatch):
    options = [
        DIALOGUES,
        "--out",
        tmp_path / "out",
        "--variant=sabart-plus",
        "--limit=12",
        "--decoding=greedy",
    ]
    results = json.loads(run("evaluate", *options, "--json").stdout)
    monkeypatch.setattr(Engine, "replies", pytest.fail)

    text = run("analyze", *options).stdout
    for heading in *(f"Figure 3({panel})" for panel in "abcd"), "Figure 4", "Mixing: 0.", "Table 5":
        assert heading in text
    assert f"{results['systems']['sabart-plus']['concepts']['value']:.3f}" in text
    assert max(map(len, text.splitlines())) <= 80
    for name in "figure-3", "figure-4", "table-5":
        assert imread(tmp_path / "out" / f"{name}.png")[..., :3].std() > 0.05

    found = json.loads(run("analyze", *options, "--case", 3, "--json", "--images", "pdf").stdout)
    saved = (tmp_path / "out" / "sabart-plus.txt").read_text(encoding="utf-8").splitlines()
    assert [case["replies"][0]["text"] for case in found["cases"]] == [saved[2]]
    assert 0.2 < found["embeddings"]["mixing"] < 1.1
    assert (tmp_path / "out" / "figure-4.pdf").read_bytes().startswith(b"%PDF")


def test_outside_text_stays_text(run, outside, tmp_path):
    text = run("analyze", *outside, "--images", "svg").stdout
    assert "[Sugar]? [/red] $\\oops$ \ufffd[2J" in text and "I made [coffee]." in text
    assert "_$x^$[b]" in text and "No Figure 4" in text
    assert (tmp_path / "out" / "figure-3.svg").read_text(encoding="utf-8").count("_$x^$[b]") == 2


def test_a_case_that_is_not_there_is_refused(run, outside):
    assert "numbered from 1 to 1" in run("analyze", *outside, "--case", 2, fails=True).stderr


def test_a_missing_extra_names_its_install_command(run, outside, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    assert "pip install '.[analyze]'" in run("analyze", *outside, fails=True).stderr
