"""Rounded layers, run by ONNX Runtime, against the layers that they stand for."""

import onnxruntime
import pytest
import torch
from transformers.models.bart.modeling_bart import BartAttention, BartConfig

from sabart_chat.model.export.calibration import Sample
from sabart_chat.model.export.rounding import ZERO, Evened, Rounded, even_values

# torch.export trips over its own deprecation.
pytestmark = pytest.mark.filterwarnings("ignore:.*LeafSpec:FutureWarning")


def error(layer, weight, bias, inputs):
    """Relative to how much the exact outputs vary."""
    graph = torch.onnx.export(layer.eval(), (inputs,), input_names=["x"], verbose=False).model_proto
    (result,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"x": inputs.numpy()})
    exact = inputs @ weight.T + bias
    return float((torch.from_numpy(result) - exact).square().mean().sqrt() / exact.std(0).mean())


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("width", [128, 40])
def test_a_rounded_layer_errs_as_8_bits_allow(width):
    weight, bias = torch.randn(50, width), torch.randn(50)
    weight[7] = 0
    assert error(Rounded(weight, bias, 32), weight, bias, torch.randn(20, width)) < 0.01


def test_evening_copes_with_channels_that_stand_out():
    weight, bias, inputs = torch.randn(50, 128), torch.randn(50), torch.randn(600, 128)
    inputs[:, 5] += 60
    inputs[:, 90] *= 40
    weight[:, 90] /= 40
    sample, unseen = Sample(inputs[:500], torch.ones(500), weight.square().sum(0)), inputs[500:]
    assert error(Rounded(weight, bias, 64), weight, bias, unseen) > 0.05
    assert error(Evened(weight, bias, sample, 64), weight, bias, unseen) < 0.015


def test_weights_make_up_for_each_other_where_inputs_move_together():
    weight, inputs = torch.randn(50, 128), torch.randn(600, 8) @ torch.randn(8, 128)

    def weights_error(layer):
        rounded = ((layer.levels.float() - ZERO) * layer.scales[..., None]).flatten(1)
        return (inputs[500:] @ (rounded - weight).T).std()

    nearest, guided = (Rounded(weight, torch.zeros(50), 64, sample) for sample in (None, inputs[:500]))
    assert weights_error(guided) < weights_error(nearest) / 2


@torch.no_grad()
def test_even_values_keep_what_an_attention_computes():
    attention, states = (
        BartAttention(64, 4, config=BartConfig(attn_implementation="eager")),
        torch.randn(1, 300, 64),
    )
    attention.v_proj.bias[5] += 60
    read = []
    attention.out_proj.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0][0]))
    before, _ = attention(states)
    even_values(attention, Sample(read[0], torch.ones(300), torch.rand(64)))
    assert torch.allclose(attention(states)[0], before, atol=1e-4)
    assert read[1].abs().max() < read[0].abs().max() / 50
