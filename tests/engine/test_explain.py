import pytest
from msgspec.structs import replace

from sabart_chat import Request, SabartError, Steering

EXAM = "I have an exam tomorrow and I can't sleep."


@pytest.fixture(scope="module")
def explained(engine):
    reply = engine.reply(["Hi!", EXAM])
    return reply, engine.explain(["Hi!", EXAM], reply)


def test_each_words_attention_is_split_among_all_sources(explained):
    reply, explanation = explained
    assert [source.kind for source in explanation.sources[:2]] == ["graph", "focus"]
    assert [source.label for source in explanation.sources[2:-1]] == ["Hi!", *EXAM.split()]
    assert [word.word for word in explanation.words] == reply.text.split()
    assert [sum(word.shares) for word in explanation.words] == pytest.approx(
        [1] * len(reply.text.split()), abs=1e-3
    )


def test_taking_the_whole_graph_away_gives_no_kg(engine, explained):
    reply, explanation = explained
    assert [effect.kind for effect in explanation.effects] == ["subgraph"] * 3 + ["focus", "graph"]
    whole, turns = explanation.effects[-1], ("Hi!", EXAM)
    assert whole.reply_without == engine.reply(turns, "no-kg").text == engine.without_knowledge(turns, reply)
    bare = sum(next(engine.log_probs([(Request(turns, "no-kg"), reply.text)])))
    assert whole.log_prob_drop == pytest.approx(explanation.log_prob - bare, abs=1e-3)


def test_the_subgraph_of_the_focus_matters_most(explained):
    exam, tomorrow, *_ = explained[1].effects
    assert exam.log_prob_drop > 1 > abs(tomorrow.log_prob_drop)


def test_a_forced_word_goes_with_its_triple(engine):
    reply = engine.reply(EXAM, steering=Steering(pin="pillow"))
    without = {effect.label: effect.reply_without for effect in engine.explain(EXAM, reply).effects}
    assert "pillow" in without["exam"]
    assert "pillow" not in without["sleep"] + without["the whole graph"]


def test_a_reply_of_other_weights_is_not_explained(engine, explained):
    with pytest.raises(SabartError, match="have changed"):
        engine.explain(EXAM, replace(explained[0], checkpoint="0" * 12))
