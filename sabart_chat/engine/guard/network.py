"""Merges the probe into the sentence encoder, and writes the two as one 8-bit ONNX graph.

The graph is spelled out here because exporting it would need torch, and the encoder's
published graph is slower to open than the guard's whole allowance.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.linalg import hadamard

LAYERS = 12
HEADS = 12
GROUP = 128  # channels that are rotated together
WEIGHT_LEVELS = 63  # with more, a pair of products would overflow on CPUs without VNNI


def write_network(encoder_file: Path, probe_file: Path, folder: Path) -> None:
    """`network.onnx` takes `ids` (1, tokens) and gives `chances` (1, labels)."""
    graph = _Graph(load_file(encoder_file), load_file(probe_file))
    states = graph.embed("ids")
    for layer in range(LAYERS):
        states = graph.transform(states, f"encoder.layer.{layer}")
    folder.mkdir()
    # Weights in a file of their own are mapped, so only the words that are met take up memory.
    onnx.save(
        graph.model(graph.classify(states)),
        folder / "network.onnx",
        save_as_external_data=True,
        location="weights",
    )


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, encoder: dict[str, NDArray[Any]], probe: dict[str, NDArray[Any]]) -> None:
        self._weights = encoder | {name: tensor.astype(np.float32) for name, tensor in probe.items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        # Without mixed signs, the rotation would gather a group's mean into one spike.
        signs = np.random.default_rng(0).choice([-1, 1], (GROUP, 1))
        self._rotation = (signs * hadamard(GROUP) / np.sqrt(GROUP)).astype(np.float32)

    def embed(self, ids: str) -> str:
        words, places, segments = (
            self._weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        meaning = self._add(
            "Cast", self._add("Gather", words.astype(np.float16), ids), to=onnx.TensorProto.FLOAT
        )
        place = self._add(
            "Slice", places + segments[0], np.zeros(1, np.int64), self._add("Shape", ids, start=1)
        )
        return self._normed_sum(meaning, place, "embeddings")

    def transform(self, states: str, layer: str) -> str:
        roles = self._linears(
            states, *(f"{layer}.attention.self.{role}" for role in ("query", "key", "value"))
        )
        attended = self._add("MultiHeadAttention", *roles, domain="com.microsoft", num_heads=HEADS)
        (attended,) = self._linears(attended, f"{layer}.attention.output.dense")
        states = self._normed_sum(states, attended, f"{layer}.attention.output")
        inner = self._add("Gelu", *self._linears(states, f"{layer}.intermediate.dense"))
        (fed,) = self._linears(inner, f"{layer}.output.dense")
        return self._normed_sum(states, fed, f"{layer}.output")

    def classify(self, states: str) -> str:
        mean = self._add("ReduceMean", states, np.ones(1, np.int64), keepdims=0)
        logits = self._add("Gemm", mean, self._weights["head.weight"], self._weights["head.bias"], transB=1)
        return self._add("Softmax", logits)

    def model(self, output: str) -> onnx.ModelProto:
        graph = onnx.helper.make_graph(
            self._nodes,
            "guard",
            [onnx.helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, [1, "tokens"])],
            [onnx.helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, "labels"])],
            self._constants,
        )
        opsets = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid("com.microsoft", 1)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _linears(self, states: str, *names: str) -> list[str]:
        """Layers that read the same states, as plain int8 products.

        A passage's inputs share one scale, which their largest sets, so a rotation first spreads any spike.
        """
        width = self._weights[f"{names[0]}.weight"].shape[1]
        groups = self._add("MatMul", self._add("Reshape", states, np.array([-1, GROUP])), self._rotation)
        rotated = self._add("Reshape", groups, np.array([1, -1, width]))
        return [
            self._add("DynamicQuantizeMatMul", rotated, *self._rounded(name), domain="com.microsoft")
            for name in names
        ]

    def _rounded(self, name: str) -> tuple[NDArray[Any], ...]:
        """A layer's merged and rotated weights: their levels, scales and zero point, and then its bias."""
        weights = self._weights
        matrix = (
            weights[f"{name}.weight"] + weights[f"{name}.lora_B.weight"] @ weights[f"{name}.lora_A.weight"]
        )
        rotated = (matrix.reshape(-1, GROUP) @ self._rotation).reshape(matrix.shape).T
        scales = np.abs(rotated).max(axis=0) / WEIGHT_LEVELS
        return (
            np.rint(rotated / scales).astype(np.int8),
            scales,
            np.zeros((), np.int8),
            weights[f"{name}.bias"],
        )

    def _normed_sum(self, first: str, second: str, name: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._add("LayerNormalization", self._add("Add", first, second), scale, shift, epsilon=1e-12)

    def _add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, value: NDArray[Any]) -> str:
        self._constants.append(onnx.numpy_helper.from_array(value, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
