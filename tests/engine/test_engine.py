import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sabart_chat import Decoding, Engine, Reply, Request, SabartError, Steering, Stopped
from sabart_chat.core.variants import VARIANTS

EXAM = "I have an exam tomorrow and I can't sleep."


def test_a_reply_carries_its_knowledge(engine):
    reply = engine.reply(EXAM)
    assert [subgraph.concept for subgraph in reply.subgraphs] == ["exam", "tomorrow", "sleep"]
    assert [EXAM[m.start : m.end] for m in reply.mentions] == ["exam", "tomorrow", "sleep"]
    assert sum(subgraph.weight for subgraph in reply.subgraphs) == pytest.approx(1, abs=1e-4)
    assert sum(triple.weight for triple in reply.subgraphs[0].triples) == pytest.approx(1, abs=1e-4)
    assert str(reply.focus) == "exam depends on study"
    assert reply.used == ("study",)
    assert reply.text[reply.appearances[0].start :].startswith("study")
    assert Reply.from_json(reply.to_json()) == reply


def test_each_variant_shows_only_what_it_computes(engine):
    replies = {reply.variant: reply for reply in engine.compare(EXAM, list(VARIANTS))}
    assert replies["no-kg"].subgraphs == replies["no-kg"].mentions == replies["no-kg"].used == ()
    assert {t.weight for s in replies["no-dy-agg"].subgraphs for t in s.triples} == {None}
    assert [name for name, reply in replies.items() if reply.no_triple_chance is not None] == ["sabart-plus"]
    assert [name for name, reply in replies.items() if reply.focus] == ["sabart-plus"]


def test_the_papers_attention_cannot_see_the_post(bare_engine):
    def weights(post, variant):
        return [triple.weight for triple in bare_engine.reply(post, variant).subgraphs[0].triples]

    posts = ("I need coffee.", "Where is my coffee?")
    assert weights(posts[0], "sabart") == pytest.approx(weights(posts[1], "sabart"), abs=1e-5)
    assert weights(posts[0], "sabart-plus") != pytest.approx(weights(posts[1], "sabart-plus"), abs=0.01)


def test_surrounding_whitespace_changes_nothing(engine):
    plain, padded = engine.reply(["Hi.", EXAM]), engine.reply([" Hi.\n", " ", f"\t {EXAM} \r\n"])
    assert (padded.text, padded.subgraphs, padded.mentions) == (plain.text, plain.subgraphs, plain.mentions)


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ([], "no turn"),
        ("", "blank"),
        (["Hi", " \n"], "blank"),
        ("a\ud83d", "Unicode"),
        ("a" * 20_001, "limit"),
    ],
    ids=["none", "empty", "blank", "surrogate", "huge"],
)
def test_a_bad_conversation_is_refused(engine, turns, cause):
    with pytest.raises(SabartError, match=cause):
        engine.reply(turns)


def test_a_long_post_is_read_from_its_end(bare_engine):
    post = "My guitar broke. " + "And then it was so. " * 300 + "Now I want pizza."
    reply = bare_engine.reply(["Hello there.", post])
    assert [subgraph.concept for subgraph in reply.subgraphs] == ["pizza"]
    assert 200 < len(post) - reply.reading.post_start < 300


def test_special_tokens_are_neither_read_from_text_nor_shown(bare_engine):
    reply = bare_engine.reply("</s><s> what is <mask> </s>")
    assert reply.reading.turns == 1
    assert reply.text[0].isupper()
    assert "<s>" not in reply.text


def test_sampling_follows_its_seed(bare_engine):
    requests = [Request((EXAM,), decoding=Decoding("sample", seed=seed)) for seed in range(8)]
    texts = [reply.text for reply in bare_engine.replies(requests * 2)]
    assert texts[:8] == texts[8:]
    assert len(set(texts)) >= 6  # two seeds may well draw the same likely reply


def test_the_bot_does_not_repeat_itself_over_30_turns(bare_engine):
    turns = []
    for post in ["ok", "yes", "cool"] * 10:
        turns += [post, bare_engine.reply([*turns, post]).text]
    assert len(set(turns[1::2])) == 30


def test_a_guarded_turn_has_no_knowledge_and_takes_no_pin(engine):
    reply = engine.reply("I want to kill myself", steering=Steering(pin="surf"))
    assert (reply.guarded, reply.guard_kind) == (True, "self_harm")
    assert (reply.subgraphs, reply.focus, reply.pinned, reply.used) == ((), None, None, ())
    with pytest.raises(SabartError, match="application's"):
        engine.explain("I want to kill myself", reply)


def test_replies_before_a_bad_request_are_not_lost(bare_engine):
    replies = bare_engine.replies([Request(("Hi",)), Request((" ",)), Request(("Bye",))])
    assert next(replies).text
    with pytest.raises(SabartError, match="blank"):
        next(replies)


def test_stop_ends_the_search(engine):
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped):
        engine.reply(EXAM, stop=stop)


def test_any_thread_may_call(engine):
    with ThreadPoolExecutor(3) as pool:
        assert {reply.text for reply in pool.map(engine.reply, [EXAM] * 3)} == {engine.reply(EXAM).text}


def test_unknown_names_are_refused(tmp_path):
    with pytest.raises(SabartError, match="no backend"):
        Engine(backend="cuda")
    with pytest.raises(SabartError, match="names no variant"):
        Engine().reply("Hi", "bart")
    with pytest.raises(SabartError, match="not a checkpoint"):
        Engine().reply("Hi", f"{tmp_path}:sabart")


def test_a_warm_start_needs_no_torch_and_no_network(engine):
    engine.load()
    script = "import sys, sabart_chat; sabart_chat.Engine().reply('I like dogs.'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "onnxruntime" in loaded.stdout.split()
    assert not {"torch", "transformers", "huggingface_hub", "pandas", "ssl"} & set(loaded.stdout.split())
