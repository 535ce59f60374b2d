"""Rounded layers, run by ONNX Runtime, against the layers that they stand for."""

import onnxruntime
import pytest
import torch

from sabart_chat.model.export.calibration import Sample
from sabart_chat.model.export.rounding import Evened, Rounded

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


@pytest.mark.parametrize(("width", "bits", "limit"), [(128, 8, 0.01), (40, 8, 0.01), (128, 4, 0.12)])
def test_a_rounded_layer_errs_as_its_bits_allow(width, bits, limit):
    weight, bias = torch.randn(50, width), torch.randn(50)
    weight[7] = 0
    assert error(Rounded(weight, bias, 32, bits), weight, bias, torch.randn(20, width)) < limit


def test_evening_copes_with_channels_that_stand_out():
    weight, bias, inputs = torch.randn(50, 128), torch.randn(50), torch.randn(600, 128)
    inputs[:, 5] += 60
    inputs[:, 90] *= 40
    weight[:, 90] /= 40
    sample, unseen = Sample(inputs[:500], torch.ones(500), weight.square().sum(0)), inputs[500:]
    assert error(Rounded(weight, bias, 64), weight, bias, unseen) > 0.05
    assert error(Evened(weight, bias, sample, 64), weight, bias, unseen) < 0.015


def test_weights_make_up_for_each_other_where_inputs_move_together():
    weight, bias = torch.randn(50, 128), torch.zeros(50)
    inputs = torch.randn(600, 8) @ torch.randn(8, 128)
    nearest, guided = (Rounded(weight, bias, 64, 4, sample) for sample in (None, inputs[:500]))
    assert error(guided, weight, bias, inputs[500:]) < error(nearest, weight, bias, inputs[500:]) / 2
