"""Training must compute what chat computes: the engine, one unpadded pair at a time, is the oracle."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from sabart_chat.core.dialogues.reader import read_pairs
from sabart_chat.core.graph_layout import pad
from sabart_chat.core.progress import silent
from sabart_chat.core.request import Request, Steering
from sabart_chat.core.variants import VARIANTS
from sabart_chat.engine.engine import Engine
from sabart_chat.experiments.data.linking import linked
from sabart_chat.experiments.training.batches import IGNORED, Batcher
from sabart_chat.experiments.training.job import Job, gather_inputs
from sabart_chat.experiments.training.learner import Learner
from sabart_chat.experiments.training.objective import Objective
from sabart_chat.experiments.training.processes import join_processes
from sabart_chat.experiments.training.recipe import make_recipe
from sabart_chat.experiments.training.ridge import ridge_start
from sabart_chat.experiments.training.sampling import Sampler
from sabart_chat.experiments.training.steps import Steps, backpropagate
from tests.experiments.training.tiny import EXAMPLES


def set_up(backbone, folder, data=EXAMPLES, **changes):
    inputs = gather_inputs(Job(data, folder, make_recipe(**changes), base=str(backbone)), silent)
    recipe = inputs.settings.recipe
    learner = Learner(inputs.origin, recipe, inputs.tokens.layout, silent)
    return inputs, learner, Batcher(inputs.training.tables, inputs.tokens, recipe.variants, 100_000)


@pytest.mark.parametrize(("family", "full"), [("bart", False), ("t5", True)])
def test_a_padded_batch_of_all_variants_costs_what_the_engine_says(
    family, full, request, tmp_path, monkeypatch
):
    monkeypatch.setitem(VARIANTS, "sixth", replace(VARIANTS["sabart-plus"], name="sixth"))  # a row is enough
    backbone = request.getfixturevalue(family)
    inputs, learner, batcher = set_up(
        backbone, tmp_path, variants=VARIANTS, full=full, batch_size=48, steps=58
    )
    with torch.no_grad():
        for weight in learner.model.parameters():
            weight += 0.1 * torch.randn_like(weight) * weight.requires_grad
    learner.save(tmp_path)
    draws = Sampler(inputs.training, inputs.settings.recipe, 1).draws(3)
    assert draws.hidden.any() and draws.linked_only.any() and draws.lowered.any() and draws.focus.max() >= 0

    engine, pairs, requests = Engine(backend="torch", guard=False), list(read_pairs(EXAMPLES)), []
    for number, context, variant, lowered, linked_only, hidden, focus in zip(*draws, strict=True):
        pair = pairs[number]
        turns = tuple(
            pair.turns[-1 - n].lower() if lowered[n] else pair.turns[-1 - n] for n in reversed(range(context))
        )
        graph = [] if hidden else engine.knowledge.retrieve(pair.turns[-1])
        graph = linked(pair.turns[-1], pair.reply, graph) if linked_only else graph
        steering = Steering(pin=batcher.tables.triples[focus] if focus >= 0 else None, force=False)
        system = f"{tmp_path}:{list(VARIANTS)[variant]}"
        requests.append((Request(turns, system, steering, subgraphs=tuple(graph)), pair.reply))
    expected = np.concatenate(list(engine.log_probs(requests, own_focus=False)))

    (batch,) = batcher.batches(draws)
    assert batcher.scored_tokens(draws) == (batch.labels != IGNORED).sum() == len(expected)
    assert Objective(learner.model).eval()(batch).reply.item() == pytest.approx(-expected.sum(), abs=0.01)


def test_a_reply_that_is_cut_does_not_teach_the_model_to_stop(bart, tmp_path):
    data = tmp_path / "long.tsv"
    data.write_text(
        "".join(f"{post * 500}\t{'It barks. ' * 500}\n" for post in ("My dog. ", "A dog. ")), "utf-8"
    )
    inputs, _, batcher = set_up(bart, tmp_path, data)
    (batch,) = batcher.batches(Sampler(inputs.training, inputs.settings.recipe, 0).draws(0))
    assert (batch.source.ids.shape[1], (batch.labels != IGNORED).sum()) == (66, 64)
    assert inputs.tokens.layout.end not in batch.labels
    assert inputs.tokens.layout.max_turns == 1


def test_a_token_counts_the_same_in_a_batch_of_short_replies_as_in_one_of_long(bart, tmp_path):
    inputs, learner, batcher = set_up(bart, tmp_path, preset="paper", variants=["no-kg"], batch_size=8)
    steps = Steps(Sampler(inputs.training, inputs.settings.recipe, 0), batcher, 0, 1)
    short, *_, long = sorted((steps[number] for number in range(23)), key=lambda step: step.tokens)
    assert long.tokens > 2 * short.tokens
    objective, weights = Objective(learner.model), []

    def watch(module, batch, losses):
        losses.reply.register_hook(lambda gradient: weights.append(gradient.item()))

    objective.register_forward_hook(watch)
    for step in short, long:
        backpropagate(join_processes("auto"), objective, step, 0)
    assert weights[0] == weights[1]


def test_the_second_stage_trains_only_heads_and_cross_attention(bart, t5, tmp_path):
    for backbone, cross in ((bart, "encoder_attn"), (t5, "EncDecAttention")):
        inputs, learner, _ = set_up(backbone, tmp_path)
        learner.parameter_groups(inputs.settings.recipe.stages[1])
        trained = [name for name, weight in learner.model.backbone.named_parameters() if weight.requires_grad]
        assert len(trained) == 8  # A and B of four matrices
        assert all(cross in name and "lora_" in name for name in trained)


def test_the_ridge_start_makes_slots_like_the_encoders_states(bart, tmp_path):
    inputs, learner, batcher = set_up(bart, tmp_path, variants=["sabart-plus", "no-dy-agg"])
    model, tables, tokens = learner.model.eval(), batcher.tables, inputs.tokens
    (slots,) = learner.unread_slots()
    fit = ridge_start(model, [slots], tables, tokens, silent)
    mapped, states = [], []
    for triple in tables.triples[::20]:
        words, fact = (
            [tokens.word_pieces(word) for word in triple.flatten()],
            torch.tensor([tokens.fact(triple)]),
        )
        spans = model.encode(fact, torch.ones_like(fact))[0, 1:-1].split([*map(len, words)])
        states.append(torch.stack([span.mean(0) for span in spans]))
        mapped.append(slots(model.embed_words(*map(torch.from_numpy, pad(words)))[None])[0])
    mapped, states = torch.stack(mapped), torch.stack(states)
    explained = 1 - (mapped - states).square().sum() / (states - states.mean(0)).square().sum()
    assert fit > 0.5
    assert explained.item() == pytest.approx(fit, abs=0.05)
