import bz2
import gzip
import json
import lzma
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabart_chat.core.dialogues import json_document
from sabart_chat.core.dialogues.ccm import read_triples
from sabart_chat.core.dialogues.dialogue import MAX_CONTEXT_TURNS, Pair
from sabart_chat.core.dialogues.reader import read_pairs, read_prompts
from sabart_chat.core.dialogues.spacing import detokenise
from sabart_chat.core.errors import SabartError
from sabart_chat.core.graph import Subgraph, Triple

TEA = ["Tea, anyone?", "I don't mind.", "With milk?", "No, thanks."]
CAFE = ["Is the café open?", "It's shut."]
EVERY_TURN = [*(Pair(tuple(TEA[:n]), TEA[n], 0) for n in (1, 2, 3)), Pair((CAFE[0],), CAFE[1], 1)]
EXCHANGES = [Pair((TEA[0],), TEA[1], 0), Pair((CAFE[0],), CAFE[1], 1)]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def chat(*turns):
    return {"messages": [{"role": role, "content": content} for role, content in turns]}


TOPICAL = {
    name: {"config": "A", "content": [{"message": turn} for turn in turns]}
    for name, turns in (("a", TEA), ("b", CAFE))
}
FILES = {
    "turns": (lines({"id": 1, "turns": TEA}, {"turns": CAFE}), EVERY_TURN),
    "post and response": (lines(*({"post": t[0], "response": t[1]} for t in (TEA, CAFE))), EXCHANGES),
    "a JSON list": (json.dumps([{"turns": TEA}, CAFE]), EVERY_TURN),
    "Commonsense-Dialogues": (
        json.dumps({"1": {"context": "Tea.", "turns": TEA}, "2": {"turns": CAFE}}, indent=4),
        EVERY_TURN,
    ),
    "Topical-Chat on one line": (json.dumps(TOPICAL), EVERY_TURN),
    "CSV": (
        "user,post,response\n1,\"Tea, anyone?\",I don't mind.\n2,Is the café open?,It's shut.\n",
        EXCHANGES,
    ),
    "CSV from a spreadsheet": (
        "My pairs;\n\nReply;Prompt\nI don't mind.;Tea, anyone?\n;\nIt's shut.;Is the café open?\n",
        EXCHANGES,
    ),
    "TSV without a header": ("Tea, anyone?\tI don't mind.\nIs the café open?\tIt's shut.\n", EXCHANGES),
    "TSV from a spreadsheet": (
        '"Tea, anyone?"\tI don\'t mind.\nIs the café open?\t"It\'s shut."\n',
        EXCHANGES,
    ),
    "DailyDialog": (
        "Tea , anyone ? __eou__ I don ' t mind . __eou__ With milk ? __eou__ No , thanks . __eou__\n"
        "Is the café open ? __eou__ It's shut . __eou__\n",
        EVERY_TURN,
    ),
    "ParlAI, numbered": (
        "1 your persona: i like tea.\n"
        "2 Tea , anyone ?\tI don't mind .\t\tyes|no\n3 With milk ?\tNo , thanks .\n"
        "1 __SILENCE__\tIs the café open ?\n2 It's shut .\t__SILENCE__\n",
        EVERY_TURN,
    ),
    "ParlAI, with fields": (
        "text:your persona: i like tea.\\nTea, anyone?\tlabels:I don't mind.|Please.\n"
        "text:With milk?\tlabels:No, thanks.\tepisode_done:True\n"
        "id:x\ttext:Is the café open?\tlabels:It's shut.\n",
        EVERY_TURN,
    ),
    "CCM": (
        lines(
            {"post": ["Tea", ",", "anyone", "?"], "response": ["I", "do", "n't", "mind", "."]},
            {"post": ["Is", "the", "café", "open", "?"], "response": ["It", "'s", "shut", "."]},
        ),
        EXCHANGES,
    ),
}
SAVED_AS = {
    "plain": str.encode,
    "Windows": lambda text: ("\ufeff\n" + text + "\n\n").replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="data"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", FILES)
def test_content_alone_tells_each_format(file, name, saved_as):
    text, expected = FILES[name]
    assert list(read_pairs(file(SAVED_AS[saved_as](text)))) == expected


def test_only_the_assistant_of_a_chat_is_learnt_from(file):
    parts = [{"type": "text", "text": "Yes."}, {"type": "image"}]
    record = chat(
        ("system", "Be brief."), ("user", "Hi."), ("user", "Tea?"), ("Assistant", parts), ("user", "Good.")
    )
    assert list(read_pairs(file(lines(record)))) == [Pair(("Hi. Tea?",), "Yes.", 0)]


def test_pairs_that_share_a_post_or_go_on_from_each_other_are_one_conversation(file):
    text = "post,response\nTea?,Yes.\nTea?,No.\nNo.,Why not?\nIs it open?,Yes.\n"
    assert [pair.conversation for pair in read_pairs(file(text))] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "text",
    [
        f"text:{'a' * 999}\tlabels:b\n" * 1001,
        "1 a\tb\n" + f"2 {'a' * 999}\tb\n" * 1000,
        json.dumps([["a" * 1_000_000, "b"]]),
    ],
    ids=["fields", "numbered", "document"],
)
def test_a_conversation_over_several_lines_has_the_limit_of_one(file, text):
    with pytest.raises(SabartError, match="1: the conversation is over 1,000,000 characters"):
        list(read_pairs(file(text)))


def test_a_quotation_mark_in_plain_tsv_is_text(file):
    assert [pair.reply for pair in read_pairs(file('a\t"b\nc\td"\n'))] == ['"b', 'd"']


def test_a_long_conversation_costs_no_more_for_each_pair(file):
    *_, last = read_pairs(file(lines({"turns": [str(n) for n in range(1000)]})))
    assert (len(last.turns), last.turns[-1], last.reply) == (MAX_CONTEXT_TURNS, "998", "999")


TRIPLES = [Triple("tea", "IsA", "drink"), Triple("cow", "HasA", "milk"), Triple("cup", "UsedFor", "tea")]
RECORD = {
    "post": ["milk", "in", "tea"],
    "response": ["a", "cup"],
    "post_triples": [1, 0, 2],
    "all_triples": [[1], [2, 0]],
}
TRIPLES_TSV = "".join(f"{t.head}\t{t.relation}\t{t.tail}\n" for t in TRIPLES)


@pytest.mark.parametrize(
    "triples",
    [TRIPLES_TSV, json.dumps({"csk_triples": [f"{t.head}, {t.relation}, {t.tail}" for t in TRIPLES]})],
)
def test_a_ccm_record_brings_its_own_graph(file, triples):
    (pair,) = read_pairs(file(lines(RECORD)), file(triples, "triples"))
    assert pair.subgraphs == (Subgraph("milk", (TRIPLES[1],)), Subgraph("tea", (TRIPLES[2], TRIPLES[0])))


@pytest.mark.parametrize(
    ("data", "triples", "message"),
    [
        (
            lines(RECORD),
            "".join(sorted(TRIPLES_TSV.splitlines(keepends=True))),
            "line 1: its graph does not fit",
        ),
        (lines(RECORD), "tea\tIsA\tdrink\n", "line 1: its graph does not fit"),
        (lines(RECORD), "tea is a drink\n", "neither the corpus's resource.txt"),
        (lines({"turns": TEA}), TRIPLES_TSV, "does not hold CCM records"),
    ],
)
def test_the_wrong_triple_file_is_refused(file, data, triples, message):
    with pytest.raises(SabartError, match=message):
        list(read_pairs(file(data), file(triples, "triples")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "is empty"),
        ("Just some prose.\n", "no dialogue format"),
        (lines({"turns": ["Alone."]}), "holds no replies"),
        (lines({"turns": TEA}) + '{"turns": ["cut', "line 2"),
        (lines({"turns": TEA}, {"turns": ["a", 3]}), "line 2: Expected `str`"),
        (lines({"turns": TEA}, {"text": "a"}), 'line 2: expected "turns"'),
        (lines({"turns": ["a", "\ud800"]}), "line 1"),
        (lines({"post": "a", "response": "b"}, {"post": "c"}), "line 2: it has a post and no response"),
        ("post,response\na,b\nc,\n", "line 3: the response is blank"),
        ("a\tb\nc\td\te\n", "line 2: expected a post, one tab"),
        ('[{"turns": ["a", "b"]}, {}]', "conversation 2"),
        (gzip.compress(lines({"turns": TEA}).encode(), mtime=0)[:-9], "cut short"),
        ("post,response\ncafé,b\n".encode("latin-1"), "not UTF-8"),
    ],
)
def test_bad_input_names_its_place_and_cause(file, content, message):
    with pytest.raises(SabartError, match=message):
        list(read_pairs(file(content)))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_refused_since_its_opening_would_be_lost(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SabartError, match="not a regular file"):
        list(read_pairs(tmp_path / "pipe"))


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT_CHARACTERS", "MAX_COMMAS"])
def test_a_json_document_past_a_limit_is_refused(file, monkeypatch, limit):
    monkeypatch.setattr(json_document, limit, 2)
    with pytest.raises(SabartError, match="Save it as JSON Lines"):
        list(read_pairs(file(json.dumps([TEA]))))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("p.txt", "Tea, anyone?\n\n[laughs] Well.\n", [("Tea, anyone?",), ("[laughs] Well.",)]),
        ("p.csv", 'id,Prompt\n1,"Tea, anyone?"\n', [("Tea, anyone?",)]),
        ("p.jsonl", lines({"turns": TEA[:3]}, {"post": "Hi."}), [tuple(TEA[:3]), ("Hi.",)]),
        ("p.jsonl", lines({"post": "Hi.", "response": "Hello."}), [("Hi.",)]),
        ("p.jsonl", lines(chat(("user", "Hi."), ("assistant", "Hello."))), [("Hi.",)]),
        ("p.jsonl", lines(chat(("user", "A."), ("assistant", "B."), ("user", "C."))), [("A.", "B.", "C.")]),
    ],
)
def test_prompts_hold_no_answers(file, name, content, expected):
    assert list(read_prompts(file(content, name))) == expected


def test_broken_json_is_not_taken_for_plain_prompts(file):
    with pytest.raises(SabartError, match="line 1"):
        list(read_prompts(file("// mine\n" + lines({"turns": TEA}), "p.jsonl")))


@given(st.lists(st.lists(st.text().map(str.strip).filter(bool), min_size=2), min_size=1))
def test_any_text_survives_json_lines(tmp_path_factory, conversations):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text(
        "".join(json.dumps({"turns": t}, ensure_ascii=False) + "\n" for t in conversations), "utf-8"
    )
    assert [pair.reply for pair in read_pairs(path)] == [
        turn for turns in conversations for turn in turns[1:]
    ]


@given(st.sampled_from([text for text, _ in FILES.values()]), st.data())
def test_a_mangled_file_gives_whole_pairs_or_a_message(tmp_path_factory, text, data):
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 20))
    path = tmp_path_factory.getbasetemp() / "mangled"
    path.write_text(
        text[:start] + data.draw(st.text('\t\n",:[]{}1 a', max_size=3)) + text[start + length :], "utf-8"
    )
    try:
        assert all(pair.turns and all(pair.turns) and pair.reply for pair in read_pairs(path))
    except SabartError as error:
        assert str(path) in str(error)


@given(st.text("ab nts'’.,!?$()"))
def test_detokenising_removes_only_spaces(text):
    assert detokenise(text).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    "text",
    [
        '"dog"\t"IsA"\t"pet"\t\n \n\t\t\ncat\tIsA\tpet\n',
        "Our facts\nTail;Head;Relation\npet;dog;IsA\npet;cat;IsA\n",
    ],
)
def test_a_triple_file_keeps_its_places_however_it_was_saved(tmp_path, text):
    (tmp_path / "triples.txt").write_text(text, encoding="utf-8")
    assert read_triples(tmp_path / "triples.txt") == [
        Triple("dog", "IsA", "pet"),
        Triple("cat", "IsA", "pet"),
    ]
