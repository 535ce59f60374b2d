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

LAYERS = 12
HEADS = 12
BLOCK = 128  # weights that share a scale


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
        roles = [self._linear(states, f"{layer}.attention.self.{role}") for role in ("query", "key", "value")]
        attended = self._add("MultiHeadAttention", *roles, domain="com.microsoft", num_heads=HEADS)
        attended = self._linear(attended, f"{layer}.attention.output.dense")
        states = self._normed_sum(states, attended, f"{layer}.attention.output")
        inner = self._add("Gelu", self._linear(states, f"{layer}.intermediate.dense"))
        return self._normed_sum(states, self._linear(inner, f"{layer}.output.dense"), f"{layer}.output")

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

    def _linear(self, states: str, name: str) -> str:
        """MatMulNBits, as dynamic quantisation overflows on processors without VNNI."""
        weights = self._weights
        matrix = (
            weights[f"{name}.weight"] + weights[f"{name}.lora_B.weight"] @ weights[f"{name}.lora_A.weight"]
        )
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, BLOCK)
        scales = np.abs(blocks).max(axis=-1) / 127
        levels = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        layout = {"N": rows, "K": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        product = self._add("MatMulNBits", states, levels, scales, domain="com.microsoft", **layout)
        return self._add("Add", product, weights[f"{name}.bias"])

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
