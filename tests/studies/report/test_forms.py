import csv
import io
import json

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from sabart_chat.studies.design import Criterion, Design, Plan, StudySystem

HOSTILE = "=1+1 <img src=x> [b]*a*[/] \x1b[2J 100% & _x_ | \\input{y}"


@pytest.fixture
def study(votes):
    """Interim and model-labelled, with live votes and a name that every format must disarm."""
    votes.add("aaa aaa", HOSTILE, "危险").add("aab tt -", "危险", "z").add("b", kind="live")
    systems = tuple(map(StudySystem, (HOSTILE, "危险", "z")))
    votes.store(Design(criteria=(Criterion("fit"),), systems=systems, plan=Plan()), models={"Person 0"})
    return "s"


@pytest.mark.parametrize("form", [None, "markdown", "latex", "csv", "json", "html"])
def test_every_form_is_marked_inert_and_nameless(run, study, form):
    text = run("study", "report", study, *(["--format", form] if form else [])).stdout
    assert "Interim" in text and "Model-labelled" in text and "live" in text
    assert "\x1b" not in text and "Person" not in text and "nan" not in text.lower()


def test_the_terminal_form_fits_80_columns(run, study, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = run("study", "report", study).stdout.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert "  fit  " + "█" * 18 + "░" * 18 + "  1 · 1 · 0" in lines
    assert ["fit", "2", "0", "0", "100.0", "15.8–100.0", "undefined", "1.000"] in map(str.split, lines)
    assert "…" not in "".join(lines) and "[b]*a*[/]" in "".join(lines)


def test_json_has_the_fields_that_scripts_depend_on(run, study):
    first = json.loads(run("study", "report", study, "--json").stdout)["comparisons"][0]
    assert first.items() >= {
        "system_a": HOSTILE, "system_b": "危险", "criterion": "fit", "items": 2,
        "wins_a": 2, "wins_b": 0, "ties": 0, "kappa": None, "p_value": 0.5,
    }.items()  # fmt: skip


def test_csv_has_a_row_for_each_comparison_and_no_formula(run, study):
    rows = list(csv.DictReader(io.StringIO(run("study", "report", study, "--format", "csv").stdout)))
    assert [(row["wins_a"], row["live"]) for row in rows] == [("2", "False"), ("1", "False"), ("0", "True")]
    assert rows[0]["system_a"].startswith("'=1+1")
    assert rows[1]["kappa"].startswith("-0.5")


def test_markdown_renders_names_as_text(run, study):
    markdown = run("study", "report", study, "--format", "markdown").stdout
    page = MarkdownIt().enable("table").render(markdown)
    assert "<td>=1+1 &lt;img src=x&gt; [b]*a*[/]" in page
    assert "<img" not in page and "<em>" not in page
    assert "Preferences (interim, model-labelled)" in page


def test_latex_escapes_names_everywhere(run, study):
    latex = run("study", "report", study, "--format", "latex").stdout
    assert "\\input" not in latex and "100% " not in latex
    assert latex.count("\\begin{tabular}") == latex.count("\\caption{") == latex.count("\\end{table*}") > 5
    assert latex.count("\\resizebox") == latex.count("\\caption{")


def test_the_page_stands_alone_in_a_browser(run, study, tmp_path, browser):
    run("study", "report", study, "--out", tmp_path / "report.html")
    page, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert requests == [(tmp_path / "report.html").as_uri()]
    assert page.locator("img, script").count() == 0
    assert page.locator("h3").first.inner_text().startswith("=1+1 <img src=x>")
    assert page.locator(".point").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_planned_study_without_votes_has_a_report(run, votes):
    votes.add("- -").store(
        Design(criteria=(Criterion("fit"),), systems=tuple(map(StudySystem, "xy")), plan=Plan())
    )
    for form in ([], *(["--format", name] for name in ("markdown", "latex", "csv", "html"))):
        assert "No votes yet." in run("study", "report", "s", *form).stdout


def test_mistakes_get_one_line(run, votes, tmp_path):
    assert "no study named 's'" in run("study", "report", "s", fails=True).stderr
    votes.store()
    assert run("study", "report", "s", fails=True).stderr == "Error: s has no votes to report.\n"
    assert "--format" in run("study", "report", "s", "--out", tmp_path / "x.pdf", fails=True).stderr
