"""Building the encoder's ONNX graph from its weights."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# Without VNNI, x86 adds two products of uint8 and int8 in 16 bits. 2 × 255 × 64 still fits.
LARGEST_WEIGHT = 64
RUNTIME, OPSET, IR_VERSION = "com.microsoft", 17, 8
END = np.iinfo(np.int64).max


def build(weights: Mapping[str, np.ndarray], depth: int, heads: int, quantised: bool) -> bytes:
    """The graph from `mel` (1, frames, bands) to each layer's output (1, frames / 2, width).

    Unlike Whisper's own, it takes any length up to 30 s, so no time goes on padding.
    """
    graph = _Graph(weights, quantised)
    state = graph.convolution(graph.convolution("mel", "conv1", stride=1), "conv2", stride=2)
    frames = graph.node("Shape", state, start=1, end=2)
    positions = graph.node("Slice", weights["embed_positions.weight"], [0], frames)
    states = [graph.node("Add", state, positions)]
    for layer in range(depth):
        attended = graph.attention(states[-1], f"layers.{layer}.", heads)
        states.append(graph.feed_forward(attended, f"layers.{layer}."))

    width, bands, _ = weights["conv1.weight"].shape
    declare = partial(helper.make_tensor_value_info, elem_type=TensorProto.FLOAT)
    inputs = [declare("mel", shape=[1, "frames", bands])]
    outputs = [declare(name, shape=[1, "states", width]) for name in states[1:]]
    return helper.make_model(
        helper.make_graph(graph.nodes, "whisper", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME, 1)],
        ir_version=IR_VERSION,
    ).SerializeToString()


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, np.ndarray], quantised: bool) -> None:
        self.weights, self.quantised = weights, quantised
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def convolution(self, state: str, name: str, stride: int) -> str:
        """Three taps and GELU, as a matrix product so that it can be quantised too."""
        padded = self.node("Pad", state, [0, 1, 0, 0, 1, 0])
        taps = [
            self.node("Slice", padded, [start], [end], [1], [stride])
            for start, end in enumerate((-2, -1, END))
        ]
        product = self._linear(self.node("Concat", *taps, axis=2), name, exact=name == "conv1")
        return self.node("Gelu", product, domain=RUNTIME)

    def attention(self, state: str, layer: str, heads: int) -> str:
        normalised = self._normalised(state, f"{layer}self_attn_layer_norm")
        parts = [self._linear(normalised, f"{layer}self_attn.{part}_proj") for part in "qkv"]
        mixed = self.node("MultiHeadAttention", *parts, num_heads=heads, domain=RUNTIME)
        return self.node("Add", state, self._linear(mixed, f"{layer}self_attn.out_proj"))

    def feed_forward(self, state: str, layer: str) -> str:
        hidden = self._linear(self._normalised(state, f"{layer}final_layer_norm"), f"{layer}fc1")
        hidden = self.node("Gelu", hidden, domain=RUNTIME)
        return self.node("Add", state, self._linear(hidden, f"{layer}fc2"))

    def _normalised(self, state: str, name: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.node("LayerNormalization", state, gain, bias)

    def _linear(self, state: str, name: str, exact: bool = False) -> str:
        weight = self.weights[f"{name}.weight"]
        matrix = weight.T.reshape(-1, len(weight))
        bias = self.weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        if exact or not self.quantised:
            return self.node("Add", self.node("MatMul", state, matrix), bias)
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / LARGEST_WEIGHT
        integers = np.rint(matrix / scales).astype(np.int8)
        if not name.endswith("fc2"):
            return self.node(
                "DynamicQuantizeMatMul", state, integers, scales, "", bias, domain=RUNTIME
            )
        # A few frames have huge activations, which would leave the others only a few of 256 steps.
        peaks = self.node("Max", self.node("ReduceMax", state, axes=[2]), np.float32(0.1))
        levelled = self.node("Div", state, peaks)
        product = self.node("DynamicQuantizeMatMul", levelled, integers, scales, domain=RUNTIME)
        return self.node("Add", self.node("Mul", product, peaks), bias)

    def _constant(self, values: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name
