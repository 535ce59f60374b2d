"""Both backends against outputs of a plain fp32 implementation of the weights."""

import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from sabart_chat import Decoding, Engine, Request, Steering, Subgraph, Triple
from sabart_chat.decoding.onnx_cache import export_folder
from sabart_chat.engine.answering import SHARE
from sabart_chat.engine.memory import FOCUS_THRESHOLD

LINES = (Path(__file__).parents[1] / "fixtures/goldens.jsonl").read_text(encoding="utf-8").splitlines()
GOLDENS = [json.loads(line) for line in LINES]
CASES = [
    (
        Request(
            tuple(golden["turns"]),
            variant,
            decoding=Decoding("plain"),
            subgraphs=tuple(
                Subgraph(s["concept"], tuple(Triple(*t) for t in s["triples"])) for s in golden["subgraphs"]
            ),
        ),
        expected,
    )
    for golden in GOLDENS
    for variant, expected in golden["variants"].items()
]
REQUESTS = [request for request, _ in CASES]


@pytest.fixture(scope="module")
def exact():
    return Engine(backend="torch", guard=False)


@pytest.fixture(scope="module")
def exact_replies(exact):
    return list(exact.replies(REQUESTS))


def focus_of(expected):
    return expected["focus"] and Triple(*expected["focus"])


def is_borderline(expected):
    """Whether the likeliest triple is so near the threshold that rounding decides if it is the focus."""
    shares = (b * max(within) for b, within in zip(expected["between"], expected["within"], strict=True))
    return abs(max(shares) * (1 - expected["p_none"]) - FOCUS_THRESHOLD) < 0.005


def weight_errors(reply, expected):
    errors = [abs(s.weight - weight) for s, weight in zip(reply.subgraphs, expected["between"], strict=True)]
    for subgraph, weights in zip(reply.subgraphs, expected["within"], strict=True):
        errors += [abs(t.weight - weight) for t, weight in zip(subgraph.triples, weights, strict=False)]
    if "p_none" in expected:
        errors.append(abs(reply.no_triple_chance - expected["p_none"]))
    return errors


def test_torch_gives_the_same_replies_and_focus(exact_replies):
    for reply, (_, expected) in zip(exact_replies, CASES, strict=True):
        assert reply.text == expected["reply"]
        assert reply.focus == focus_of(expected)


def test_torch_gives_the_same_weights(exact_replies):
    for reply, (_, expected) in zip(exact_replies, CASES, strict=True):
        if expected.get("between"):
            assert max(weight_errors(reply, expected)) < 1e-3
        else:
            assert all(subgraph.weight is None for subgraph in reply.subgraphs)


def test_torch_gives_the_same_token_log_probabilities(exact):
    scored = exact.log_probs((request, expected["reply"]) for request, expected in CASES)
    for log_probs, (_, expected) in zip(scored, CASES, strict=True):
        assert log_probs == pytest.approx(expected["token_log_probs"], abs=1e-2)


def test_a_torch_reply_does_not_depend_on_its_batch(exact, exact_replies):
    for place in (5, 31):
        assert next(exact.replies([REQUESTS[place]])).text == exact_replies[place].text


def test_both_backends_give_the_same_cross_attention(exact, exact_replies, bare_engine):
    turns, reply = REQUESTS[20].turns, exact_replies[20]
    slow, fast = exact.explain(turns, reply), bare_engine.explain(turns, reply)
    assert fast.sources == slow.sources
    assert np.allclose([w.shares for w in fast.words], [w.shares for w in slow.words], atol=0.01)


def test_onnx_weights_stay_near(bare_engine):
    errors = []
    for reply, (_, expected) in zip(bare_engine.replies(REQUESTS), CASES, strict=True):
        assert reply.backend == "onnx"
        assert reply.focus == focus_of(expected) or is_borderline(expected)
        errors += weight_errors(reply, expected) if expected.get("between") else []
    assert np.mean(errors) < 0.01
    assert max(errors) < 0.05


def test_onnx_log_probabilities_stay_near(bare_engine):
    under_the_same_focus = (
        (replace(request, steering=Steering(pin=focus_of(expected), force=False)), expected["reply"])
        for request, expected in CASES
    )
    scored = bare_engine.log_probs(under_the_same_focus, own_focus=False)
    golden = np.concatenate([expected["token_log_probs"] for _, expected in CASES])
    assert np.abs(np.concatenate(list(scored)) - golden).mean() < 0.03


@pytest.mark.parametrize(
    "decoding", [Decoding("plain"), Decoding(beams=3), Decoding("greedy"), Decoding("sample")]
)
def test_an_onnx_reply_does_not_depend_on_its_batch(bare_engine, decoding):
    requests = [replace(request, decoding=decoding) for request in REQUESTS[::2]]
    together = [reply.text for reply in bare_engine.replies(requests)]
    assert [next(bare_engine.replies([request])).text for request in requests] == together


def test_an_onnx_reply_does_not_depend_on_threads_or_workers(bare_engine, monkeypatch):
    def timeless(replies):
        return [replace(reply, seconds=0) for reply in replies]

    alone = timeless(next(bare_engine.replies([request])) for request in REQUESTS)
    monkeypatch.setenv("SABART_CHAT_THREADS", "2")
    threaded = Engine(guard=False)
    assert timeless(threaded.replies(REQUESTS[:10])) == alone[:10]
    assert len(REQUESTS) >= 2 * SHARE
    assert timeless(threaded.replies(REQUESTS)) == alone


def test_the_host_program_can_still_open_sessions_of_its_own(bare_engine):
    from onnxruntime import InferenceSession

    graph = export_folder(bare_engine.reply("hi").checkpoint) / "words.onnx"
    assert InferenceSession(graph).get_inputs()[0].name == "table"
