from types import SimpleNamespace

import pytest

from sabart_chat.core.explanation import WITHHELD
from sabart_chat.core.variants import VARIANTS
from sabart_chat.engine.guard.guard import Guard
from sabart_chat.tui.explain.screen import ExplainScreen
from tests.history.samples import EXAM, EXPLAINED, POST


@pytest.mark.parametrize("variant", VARIANTS)
async def test_every_variant_is_explained_by_the_real_model(drive, bare_engine, variant):
    reply = bare_engine.reply(POST, variant)
    async with drive(ExplainScreen(bare_engine, [POST], reply), (160, 80)) as user:
        views = user.read("#views")
    assert set(reply.text.split()) <= set(views.split())
    assert "conversation %" in views and "no proof" in views
    assert ("subgraph exam" in views) == ("(exam)" in views) == VARIANTS[variant].uses_graph
    assert ("focus %" in views) == bool(reply.focus)


async def test_a_reply_of_other_weights_gets_a_message(drive, bare_engine):
    async with drive(ExplainScreen(bare_engine, [POST], EXAM)) as user:
        assert "have changed since" in user.read("#views")


async def test_it_reads_and_scrolls_in_a_small_terminal(drive, snapshot):
    recorded = SimpleNamespace(explain=lambda *_: EXPLAINED)  # the model's figures differ by CPU
    async with drive(ExplainScreen(recorded, [POST], EXAM), (80, 24)) as user:
        snapshot(user, "explain_top")
        await user.press("end")
        await user.until(lambda: "(root)" in user.text)
        snapshot(user, "explain_end")


async def test_what_the_guard_would_replace_is_withheld_not_quoted(drive, engine, monkeypatch):
    reply = engine.reply(POST)
    monkeypatch.setattr(Guard, "check_reply", lambda *_: "cruel")
    assert engine.without_knowledge([POST], reply) == WITHHELD
    async with drive(ExplainScreen(engine, [POST], reply), (160, 48)) as user:
        assert user.text.count(WITHHELD) > len(reply.subgraphs) > 0
