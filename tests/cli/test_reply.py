import itertools
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.errors import SabartError
from sabart_chat.core.posts import read_posts


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_text_goes_to_stdout_and_nothing_is_logged(run, home):
    assert run("reply", "hi").stdout == "Hello, how are you today?\n"
    assert not home.exists()


def test_json_keeps_the_contract(run):
    plus, *_, mean, bare = lines(
        run("reply", "I have an exam and I can't sleep.", "--variant", "all", "--json")
    )
    assert {"variant", "reply", "subgraphs", "focus", "used", "guarded", "seconds"} <= set(plus)
    assert plus["focus"] == {"head": "exam", "relation": "HasPrerequisite", "tail": "study"}
    assert set(plus["subgraphs"][0]) == {"concept", "weight", "triples"}
    assert set(plus["subgraphs"][0]["triples"][0]) == {"head", "relation", "tail", "weight"}
    assert (mean["subgraphs"][0]["weight"], mean["focus"], mean["guarded"]) == (None, None, False)
    assert bare["subgraphs"] == []


def test_a_file_gives_a_line_for_each_post_and_variant_in_order(run, tmp_path):
    file = tmp_path / "posts.jsonl"
    posts = '{"turns": ["Hi", "Hello", "Off to the beach"], "pin": "surf"}\r\n\r\n{"turns": ["I love pizza"]}'
    file.write_text(posts, encoding="utf-8-sig")
    replies = lines(
        run("reply", "--input", file, "--variant", "sabart", "--variant", "sabart-plus", "--json")
    )
    assert [(r["variant"], r["subgraphs"][-1]["concept"], "surf" in r["used"]) for r in replies] == [
        ("sabart", "beach", True),
        ("sabart-plus", "beach", True),
        ("sabart", "pizza", False),
        ("sabart-plus", "pizza", False),
    ]


def test_standard_input_is_one_post_or_one_a_line(engine):
    def piped(*options):
        command = [sys.executable, "-m", "sabart_chat", "reply", *options]
        return subprocess.run(
            command, input=b"hi\nbye\n", capture_output=True, check=True
        ).stdout.splitlines()

    assert [len(piped()), len(piped("--input", "-"))] == [1, 2]


def test_explain_as_text_and_json(run):
    explanation = lines(run("reply", "I love pizza", "--explain", "--json"))[0]["explanation"]
    assert (
        explanation["effects"][-1]["reply_without"].split()[0]
        in run("reply", "I love pizza", "--explain").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "blank"),
        (["hi", "--variant", "gpt"], "names no variant"),
        (["hi", "--beams", "0"], "Beams must"),
        (["hi", "--decoding", "best"], "--decoding"),
        (["hi", "--pin", "guittar"], "guitar"),
        (["hi", "--kb", "nothing"], "nothing"),
        (["--input", "missing.txt"], "does not exist"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, cause):
    result = run("reply", *arguments, fails=True)
    assert result.stdout == ""
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"turns": ["hi"]}\n{"turns": "hi"}', "line 2"),
        (b'{"turns": ["hi"]}\n{"turns": []}', "line 2: There is no turn"),
        (b'{"turns": ["hi"]}\n{"turns": ["\\ud83d"]}', "line 2"),
        (b'{"turns": ["hi"]}\n\n{"turns": ["hi"], "pin": "guittar"}', "Line 3: 'guittar'"),
        (b'// exported\n{"turns": ["hi"]}', "line 1: expected"),
        (b'[\n {\n  "turns": ["hi"]\n }\n]', "line 1: expected"),
        (b"caf\xe9", "not UTF-8"),
        (b"\n\n", "no posts"),
    ],
)
def test_a_bad_file_names_its_fault(run, tmp_path, content, cause):
    (tmp_path / "posts").write_bytes(content)
    assert cause in run("reply", "--input", tmp_path / "posts", fails=True).stderr


@given(
    st.lists(st.text() | st.from_regex(r'\{"turns": ?\[("[a-z ]*",?)*\](, "pin": .*)?\}?', fullmatch=True))
)
def test_any_lines_give_posts_or_a_message(text_lines):
    try:
        posts = list(read_posts(text_lines, "file"))
    except SabartError as error:
        assert str(error).startswith("file")
    else:
        assert len(posts) == sum(bool(line.strip()) for line in text_lines)


@pytest.mark.parametrize("line", ["Hello there.", "word " * 2_000, " " * 10_000])
def test_an_endless_input_is_refused(line):
    with pytest.raises(SabartError, match="Over the limit of 200,000 posts"):
        next(read_posts(itertools.repeat(line), "file"))
