import csv
import gzip
import io
import json
import math
from pathlib import Path

import pytest

from sabart_chat.experiments.metrics import files

EXAMPLES = Path(__file__).parents[2] / "examples"
REPLIES, FIRST, SECOND = (EXAMPLES / f"{name}.txt" for name in ("replies", "references", "references-2"))


@pytest.fixture
def score(run):
    def scored(replies, *references):
        return json.loads(run("score", "--replies", replies, "--references", *references, "--json").stdout)

    return scored


@pytest.fixture
def compare(run):
    return lambda *options: run("score", "--replies", REPLIES, FIRST, "--references", SECOND, *options).stdout


def test_json_has_the_papers_metrics_at_its_top(score):
    found = score(REPLIES, FIRST)
    contract = [f"{name}_{n}" for name in ("bleu", "nist") for n in range(1, 5)]
    assert all(found[key] > 0 for key in (*contract, "meteor", "dist_1", "dist_2", "ent_4"))
    assert found["nist_4"] == pytest.approx(3.36168572)  # NLTK's corpus_nist
    assert found["details"]["bleu_4"]["interval"][0] < found["bleu_4"]
    assert "meteor:1.5-exact+stem" in found["signature"].split()


def test_several_references_follow_one_option_or_several(run, score):
    found = score(REPLIES, FIRST, SECOND)
    assert found["meteor"] == pytest.approx(0.27603710)  # meteor-1.5.jar with -r 2
    assert "refs:2" in found["signature"]
    assert score(REPLIES, FIRST, "--references", SECOND) == found
    assert (
        json.loads(run("score", f"--references={FIRST}", SECOND, "--json", "--replies", REPLIES).stdout)
        == found
    )


def test_a_file_reads_the_same_however_it_was_saved(score, tmp_path):
    text = "\ufeff" + "  \r\n".join(REPLIES.read_text(encoding="utf-8").splitlines())
    (tmp_path / "replies.gz").write_bytes(gzip.compress(text.encode()))
    assert score(tmp_path / "replies.gz", FIRST) == score(REPLIES, FIRST)


def test_json_lines_and_tables_are_scored_without_their_syntax(score, tmp_path):
    replies = REPLIES.read_text(encoding="utf-8").splitlines()
    records, rows = (json.dumps({"reply": r}) for r in replies), (f"{n};{r}" for n, r in enumerate(replies))
    for name, lines in ("replies.jsonl", records), ("replies.csv", ["Id;Reply", *rows]):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        assert score(tmp_path / name, FIRST) == score(REPLIES, FIRST)


def test_only_a_line_feed_ends_a_reply_and_a_blank_one_keeps_its_place(score, tmp_path):
    (tmp_path / "a.txt").write_text("\none\u2028two\x0cthree\n", encoding="utf-8")
    (tmp_path / "b.txt").write_text("zero\none two three\n", encoding="utf-8")
    assert score(tmp_path / "a.txt", tmp_path / "b.txt")["bleu_3"] == pytest.approx(math.exp(1 - 4 / 3))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"one\n\n", "has 2 lines, but"),
        ("a.txt", b"", "is empty"),
        ("a.txt", b"caf\xe9\n" * 12, "not UTF-8"),
        ("a.jsonl", b'{"text": "hi"}\n' * 12, 'line 1: expected "reply"'),
        ("a.json", b'[\n"hi"\n]', "line 1: it is a JSON list"),
        ("a.csv", b"hi\n" * 12, "no header row"),
        ("a.csv", b"prompt,reference,generated\n" + b"a,b,c\n" * 12, "two columns mean"),
        ("a.txt", b"hi\n" * 21, "Over the limit of 20 lines"),
    ],
)
def test_a_bad_file_gets_one_line(run, tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(files, "MAX_LINES", 20)
    (tmp_path / name).write_bytes(content)
    result = run("score", "--replies", tmp_path / name, "--references", FIRST, fails=True)
    assert message in result.stderr and name in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_table_fits_80_columns_without_folding(compare):
    lines = compare().splitlines()
    assert max(map(len, lines)) <= 80
    assert [line.count("±") for line in lines if line.startswith(" references ")] == [4, 4, 4, 1]
    assert "* differs from replies: paired test, p < 0.05, uncorrected." in lines


def test_every_format_holds_the_same_numbers(compare):
    _, second = map(json.loads, compare("--format", "json").splitlines())
    rows = {(r["system"], r["metric"]): r for r in csv.DictReader(io.StringIO(compare("--format", "csv")))}
    assert float(rows["references", "nist_2"]["value"]) == second["nist_2"]
    assert float(rows["references", "nist_2"]["difference"]) == second["details"]["nist_2"]["difference"]
    for form, mark in ("markdown", "| references"), ("latex", r"\toprule"), ("table", "─"):
        text = compare("--format", form)
        assert f"{second['nist_2']:.4f}±" in text and mark in text and "seed:0" in text


def test_a_star_marks_just_the_differences_that_pass_the_test(run):
    options = "score", "--replies", REPLIES, FIRST, "--references", FIRST
    details = json.loads(run(*options, "--json").stdout.splitlines()[1])["details"]
    rows = [line for line in run(*options).stdout.splitlines() if line.startswith(" references ")]
    stars = [cell.endswith("*") for row in rows for cell in row.split()[1:]]
    assert stars == [score["p_value"] < 0.05 for score in details.values()]
    assert any(stars) and not all(stars)


def test_no_resamples_gives_bare_scores(compare):
    assert not {"±", "*"} & set(compare("--resamples", 0))


def test_a_files_name_stays_text(run, tmp_path):
    named = tmp_path / "=a_[red]&b.txt"
    named.write_bytes(REPLIES.read_bytes())
    forms = {
        "table": "=a_[red]&b",
        "csv": "'=a_[red]&b",
        "latex": r"=a\_[red]\&b",
        "markdown": r"=a\_\[red\]\&b",
    }
    for form, expected in forms.items():
        assert expected in run("score", "--replies", named, "--references", FIRST, "--format", form).stdout


def test_files_of_one_name_are_told_apart():
    named = files.name_files(
        [Path("a/x.txt"), Path("b/x.txt"), Path("y.txt"), Path("no-kg")], taken=["no-kg"]
    )
    assert list(named) == [str(Path("a/x.txt")), str(Path("b/x.txt")), "y", "./no-kg"]
