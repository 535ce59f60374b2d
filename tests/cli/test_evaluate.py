import json
import shutil
from pathlib import Path

import pytest

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.engine.engine import Engine

DIALOGUES = Path(__file__).parents[2] / "examples" / "dialogues.jsonl"
QUICK = "--decoding", "greedy", "--max-tokens", 10


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def read(path):
    return path.read_text(encoding="utf-8").splitlines()


@pytest.fixture
def evaluate(run):
    return lambda *arguments: json.loads(run("evaluate", *arguments, "--json").stdout)


@pytest.fixture
def data(tmp_path):
    """Only the second reference names a retrieved concept."""
    rows = ["post,response", "It is raining.,Oh no.", "I made coffee.,Add some sugar.", "Hello!,Hi."]
    return write(tmp_path / "data.csv", rows)


def test_all_five_are_scored_and_saved_as_files_that_score_reads(run, evaluate, data, tmp_path):
    out = tmp_path / "out"
    results = evaluate(data, "--out", out, *QUICK)
    assert list(results["systems"]) == [
        "sabart-plus",
        "sabart",
        "no-st-agg",
        "no-dy-agg",
        "no-kg",
        "references",
    ]
    assert (results["pairs"], results["baseline"]) == (3, "no-kg")
    sabart, references = results["systems"]["sabart"], results["systems"]["references"]
    assert 2 < sabart["perplexity"]["value"] < 200 and 0 < sabart["bleu_4"]["p_value"] <= 1
    assert references["uses"]["value"] == pytest.approx(1 / 3) and "bleu_1" not in references
    assert {"retrieval:post", "decoding:greedy,beams=1,tokens=6-10"} <= set(results["signature"].split())
    assert json.loads((out / "results.json").read_bytes()) == results
    scored = run("score", "--replies", out / "sabart.txt", "--references", out / "references.txt", "--json")
    assert json.loads(scored.stdout)["nist_2"] == sabart["nist_2"]["value"]


def test_a_second_run_generates_only_what_is_new(evaluate, data, monkeypatch):
    first = evaluate(data, "--variant", "no-kg", *QUICK)
    loaded, load = [], Engine.load
    monkeypatch.setattr(Engine, "load", lambda self, system: load(self, loaded.append(system) or system))
    second = evaluate(data, "--variant", "no-kg", "--variant", "sabart", *QUICK)
    assert set(loaded) == {"sabart"}
    assert second["systems"]["no-kg"] == first["systems"]["no-kg"]


def test_the_default_is_plain_decoding_without_the_guard(evaluate, tmp_path, bare_engine):
    post = "I want to kill myself."
    data = write(tmp_path / "data.jsonl", [json.dumps({"turns": [post, "Please talk to someone."]})])
    results = evaluate(data, "--variant", "no-kg", "--out", tmp_path / "out")
    assert "decoding:plain,beams=4,tokens=6-40" in results["signature"]
    assert read(tmp_path / "out" / "no-kg.txt") == [bare_engine.reply(post, "no-kg").text]


def test_another_checkpoint_keeps_its_replies_apart(evaluate, data, tmp_path):
    other = f"{shutil.copytree(shipped_checkpoint(), tmp_path / 'other')}:no-kg"
    results = evaluate(data, "--variant", "no-kg", "--variant", other, "--out", tmp_path / "out", *QUICK)
    assert results["systems"][other]["meteor"]["difference"] == 0
    assert len(list((tmp_path / "out").glob("no-kg*.txt"))) == 2


def test_an_outside_file_needs_no_model_and_is_measured_against_the_same_graph(evaluate, data, tmp_path):
    mine = write(tmp_path / "mine.txt", ["Take an umbrella.", "Add some sugar.", ""])
    results = evaluate(data, "--replies", mine)
    assert list(results["systems"]) == ["mine", "references"] and "weights:" not in results["signature"]
    assert results["systems"]["mine"]["uses"]["value"] == pytest.approx(2 / 3)
    assert "perplexity" not in results["systems"]["mine"]


def test_an_outside_file_covers_all_pairs_or_those_in_use(run, evaluate, data, tmp_path):
    for lines in ["No.", "Add some sugar.", "No."], ["Add some sugar."]:
        results = evaluate(data, "--retrieval", "oracle", "--replies", write(tmp_path / "mine.txt", lines))
        assert (results["pairs"], results["systems"]["mine"]["bleu_4"]["value"]) == (1, 1)
    short = write(tmp_path / "short.txt", ["a", "b"])
    refusal = run("evaluate", data, "--retrieval", "oracle", "--replies", short, fails=True).stderr
    assert "has 2 lines" in refusal and "has 3 pairs, of which 1 are in use" in refusal


def test_an_outside_file_that_answers_other_posts_is_refused(run, data, tmp_path):
    mine = write(tmp_path / "mine.csv", ["post,reply", "it is raining .,a", "Hello!,b", "I made coffee.,c"])
    refusal = run("evaluate", data, "--replies", mine, fails=True).stderr
    assert "line 3: it answers 'Hello!', not 'I made coffee.'" in refusal


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "csv", "json"])
def test_the_oracle_says_that_it_has_seen_the_answers(run, data, tmp_path, form):
    mine = write(tmp_path / "mine.txt", ["Sugar?"])
    assert (
        "has-seen-the-answers"
        in run("evaluate", data, "--retrieval", "oracle", "--replies", mine, "--format", form).stdout
    )


def test_given_retrieval_uses_the_records_own_graph(evaluate, tmp_path):
    record = {"post": ["i", "made", "coffee"], "response": ["on", "neptune", "?"]}
    records = write(
        tmp_path / "ccm.txt", [json.dumps({**record, "post_triples": [0, 0, 1], "all_triples": [[0]]})]
    )
    triples = write(tmp_path / "triples.tsv", ["coffee\tAtLocation\tneptune"])
    post = evaluate(records, "--variant", "sabart", *QUICK)["systems"]
    given = evaluate(records, "--variant", "sabart", "--retrieval", "given", "--triples", triples, *QUICK)[
        "systems"
    ]
    assert (post["references"]["uses"]["value"], given["references"]["uses"]["value"]) == (0, 1)
    assert given["sabart"]["perplexity"]["value"] < post["sabart"]["perplexity"]["value"]


def test_resampling_is_by_conversation(evaluate, tmp_path):
    results = evaluate(DIALOGUES, "--replies", write(tmp_path / "dull.txt", ["I see."] * 192))
    assert (results["pairs"], results["conversations"]) == (192, 64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--baseline", "gpt"], "'gpt' is not among"),
        (["--variant", "no-kg", "--variant", "nowhere:sabart"], "is not a checkpoint"),
        (["--retrieval", "given"], "needs --triples"),
    ],
)
def test_a_mistake_is_refused_before_any_reply_is_generated(run, data, home, options, message):
    assert message in run("evaluate", data, *options, fails=True).stderr
    assert not list(home.rglob("no-kg.txt"))
