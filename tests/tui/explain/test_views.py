import io
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len
from rich.console import Console

from sabart_chat.core.explanation import Effect, Explanation, Source, WordAttention
from sabart_chat.tui.explain.effects import effects_view
from sabart_chat.tui.explain.heat_map import HeatMap
from sabart_chat.tui.explain.pseudo_graph import pseudo_graph_view
from sabart_chat.tui.explain.views import explanation_views
from tests.history.samples import EXAM, EXPLAINED, FIVE_SYSTEMS, plain, subgraph


def printed(*views, width=80):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(*views)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


def test_effects_stand_beside_attention_and_what_would_have_been_said():
    rows = [" ".join(line.split()) for line in printed(effects_view(EXAM, EXPLAINED))[2:6]]
    assert rows == [
        "subgraph sleep 18% -0.90 ░ the same",
        "subgraph exam 82% +3.00 ████ Sleep well.",
        "★ exam depends on study 71% +2.25 ███ What is the exam on?",
        "the whole graph – +3.75 █████ Good luck!",
    ]


def test_the_heat_map_gives_the_split_in_numbers_and_the_words_in_shades():
    assert printed(HeatMap(EXPLAINED))[:10] == [
        "                 What study",
        "graph %          1    5",
        "focus %          9    40",
        "conversation %   20   5",
        "turn markers %   70   50",
        "",
        "graph            ·    ▒▒▒▒▒",
        "focus            ▓▓▓▓ █████",
        "“exam”           ████ ░░░░░",
        "“sleep.”         ░░░░ ░░░░░",
    ]


def test_a_long_conversation_keeps_its_most_attended_words():
    sources = tuple(Source("word", f"w{number}") for number in range(40))
    shares = tuple(0.61 if number == 33 else 0.01 for number in range(40))
    lines = printed(HeatMap(Explanation(0, sources, (WordAttention("Hi", shares),), ())))
    assert "“w33”            ███" in lines and "any of 39 more   ·" in lines


@given(st.lists(st.text("ab危", min_size=1, max_size=8), min_size=1, max_size=60), st.integers(40, 200))
def test_the_heat_map_shows_every_word_within_any_width(words, width):
    rows = tuple(WordAttention(word, (1.0,)) for word in words)
    lines = printed(HeatMap(Explanation(0, (Source("graph", "graph"),), rows, ())), width=width)
    assert [word for line in lines if line.startswith(" ") for word in line.split()] == words
    assert max(map(cell_len, lines)) <= width


def test_the_pseudo_graph_has_weighted_edges():
    assert printed(pseudo_graph_view(EXAM))[:7] == [
        "(root)─┬━━━82%━━(exam)──┬━━━86%━━ ★ exam depends on study ✓",
        "       │                ├────6%── test related to exam",
        "       │                ├╌╌╌╌3%╌╌ exam found at school",
        "       │                ├╌╌╌╌2%╌╌ exam leads to stress",
        "       │                └╌╌╌╌3%╌╌ 2 more",
        "       └───18%──(sleep)─┬━━━60%━━ bed used for sleep",
        "                        └━━━40%━━ sleep leads to dream",
    ]


def test_a_word_that_appears_is_never_folded_away():
    assert any(
        line.endswith("exam related to paper ✓")
        for line in printed(pseudo_graph_view(replace(EXAM, used=("paper",))))
    )


def test_no_weight_is_drawn_that_the_model_did_not_compute():
    *_, mean, no_graph = FIVE_SYSTEMS
    drawn = " ".join(printed(pseudo_graph_view(mean)))
    assert "(mean)" in drawn and "no attention" in drawn and "%" not in drawn
    assert "reads no knowledge graph" in printed(pseudo_graph_view(no_graph))[0]


@pytest.mark.parametrize("triples", [(), (("[/b] IsA \x1b[2J", 1.0),)], ids=["no triples", "one"])
def test_text_stays_text(triples):
    odd = "[/b]\x1b[2J"
    reply = plain(odd, subgraphs=(subgraph(odd, 1.0, *triples),))
    effects = (Effect("subgraph", odd, 1.0, 0.0, odd + "!"),)
    explanation = Explanation(0, (Source("word", odd),), (WordAttention(odd, (1.0,)),), effects)
    text = "".join(printed(*explanation_views(reply, explanation)))
    assert text.count("[/b]\ufffd[2J") == 5 and "\x1b" not in text


def test_the_views_import_no_textual():
    code = "import sys, sabart_chat.tui.explain.views; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
