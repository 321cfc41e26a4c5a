"""Builds the ONNX graph of a BERT-like model from its weights, rounded to 8 bits.

A cross-encoder gives its logits, and any other model a vector for each token. The graph takes one
text at a time, so it needs no mask. A DeBERTa model reads at most 128 tokens.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from stash.domain.errors import SetupError

Array = NDArray[Any]

_FAMILIES = ("bert", "roberta", "xlm-roberta", "deberta-v2")
_DEBERTA_TOKENS = 128
# Without VNNI instructions, products of full 8-bit weights overflow when they are added up.
_WEIGHT_LEVELS = 63
_OPERATORS = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]


def build(config: Mapping[str, Any], tensors: Path, adapter: str, target: Path) -> None:
    """The weights go in a file beside the graph, of which only what is used is read into memory."""
    if config.get("model_type") not in _FAMILIES:
        raise SetupError(f"Stash runs {', '.join(_FAMILIES)}, not {config.get('model_type')}.")
    prefixes = ("bert.", "roberta.", "deberta.")
    weights = {
        name.partition(".")[2] if name.startswith(prefixes) else name: value
        for name, value in load_file(tensors).items()
    }
    if adapter:
        _merge(weights, {name: v.astype(np.float32) for name, v in load_file(adapter).items()})
    model = helper.make_model(
        _Builder(config, weights).graph(), opset_imports=_OPERATORS, ir_version=10
    )
    onnx.save_model(model, target, save_as_external_data=True, location="weights.bin")


def _merge(weights: dict[str, Array], adapter: Mapping[str, Array]) -> None:
    for name, value in adapter.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            change = value @ adapter[f"{layer}.down"]
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + change
        elif part != "down":
            weights[name] = value


def _rounded(rows: Array, levels: int) -> tuple[Array, Array]:
    """Whole numbers, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8).astype(np.float32) / levels
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Builder:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array]) -> None:
        self._config, self._weights = config, weights
        self._is_deberta = config["model_type"] == "deberta-v2"
        self._heads = config["num_attention_heads"]
        self._width = config["hidden_size"] // self._heads
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._ids = self._op("Squeeze", "input_ids", [0])
        self._length = self._op("Size", self._ids)
        self._steps = self._op("Range", 0, self._length, 1)
        if self._is_deberta:
            # Only the relative positions that the text has are sliced out of those that may be.
            distances = self._op("Sub", self._op("Unsqueeze", self._steps, [1]), self._steps)
            offsets = self._op("Add", distances, self._op("Sub", self._length, 1))
            self._offsets = self._op("Expand", offsets, [self._heads, 1, 1])
            self._reversed = self._op("Transpose", self._offsets, perm=[0, 2, 1])
            self._window = (
                self._op("Sub", [_DEBERTA_TOKENS], self._length),
                self._op("Add", [_DEBERTA_TOKENS - 1], self._length),
                [2],
            )

    def graph(self) -> onnx.GraphProto:
        head = next((n for n in ("classifier", "classifier.out_proj") if self._has(n)), None)
        states = self._embedded()
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states)
            if head and number == self._config["num_hidden_layers"] - 1:
                states, attended = (self._op("Gather", each, [0]) for each in (states, attended))
            states = self._added(f"{layer}.attention.output", attended, states)
            inner = self._op("Gelu", self._linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", inner, states)
        if head:
            pooler = "classifier.dense" if self._has("classifier.dense") else "pooler.dense"
            pooled = self._op("Gelu" if self._is_deberta else "Tanh", self._exact(pooler, states))
            output = self._exact(head, pooled)
        else:
            output = self._op("Unsqueeze", states, [0])
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_graph(self._nodes, "model", inputs, outputs, self._constants)

    def _embedded(self) -> str:
        table, scales = _rounded(self._weights["embeddings.word_embeddings.weight"], 127)
        words = self._op("Cast", self._op("Gather", table, self._ids), to=TensorProto.FLOAT)
        states = self._op("Mul", words, self._op("Gather", scales[:, None], self._ids))
        # RoBERTa counts positions from after its padding token.
        first = self._config["pad_token_id"] + 1 if "roberta" in self._config["model_type"] else 0
        places = {
            "position": self._op("Add", self._steps, first),
            "token_type": self._op("Squeeze", "token_type_ids", [0]),
        }
        for name, place in places.items():
            if (added := self._weights.get(f"embeddings.{name}_embeddings.weight")) is not None:
                states = self._op("Add", states, self._op("Gather", added, place))
        return self._normalised("embeddings", states)

    def _attend(self, name: str, states: str) -> str:
        suffix = "_proj" if self._is_deberta else ""

        def heads(projection: str) -> str:
            projected = self._linear(f"{name}.{projection}{suffix}", states)
            split = self._op("Reshape", projected, [-1, self._heads, self._width])
            return self._op("Transpose", split, perm=[1, 0, 2])

        query, key = heads("query"), heads("key")
        scores = self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1]))
        if self._is_deberta:
            to_position = self._relative(query, f"{name}.key_proj", self._offsets)
            to_content = self._relative(key, f"{name}.query_proj", self._reversed)
            turned = self._op("Transpose", to_content, perm=[0, 2, 1])
            scores = self._op("Sum", scores, to_position, turned)
        scale = np.float32(((3 if self._is_deberta else 1) * self._width) ** -0.5)
        attention = self._op("Softmax", self._op("Mul", scores, scale))
        mixed = self._op("Transpose", self._op("MatMul", attention, heads("value")), perm=[1, 0, 2])
        return self._op("Flatten", mixed)

    def _relative(self, content: str, projection: str, offsets: str) -> str:
        """How each token's content meets each relative position. The positions are constant."""
        middle, reach = self._config["position_buckets"], _DEBERTA_TOKENS
        rows = self._weights["encoder.rel_embeddings.weight"][middle - reach + 1 : middle + reach]
        rows = rows - rows.mean(axis=1, keepdims=True)
        gain, shift = self._parameters("encoder.LayerNorm")
        rows = rows / np.sqrt(rows.var(axis=1, keepdims=True) + 1e-7) * gain + shift
        weight, bias = self._parameters(projection)
        positions = (rows @ weight.T + bias).reshape(-1, self._heads, self._width)
        window = self._op("Slice", positions.transpose(1, 2, 0), *self._window)
        return self._op("GatherElements", self._op("MatMul", content, window), offsets, axis=2)

    def _added(self, name: str, inputs: str, residual: str) -> str:
        added = self._op("Add", self._linear(f"{name}.dense", inputs), residual)
        return self._normalised(name, added)

    def _linear(self, name: str, inputs: str) -> str:
        weight, bias = self._parameters(name)
        rows, scales = _rounded(weight, _WEIGHT_LEVELS)
        given = (inputs, rows.T, scales, "", bias)
        return self._op("DynamicQuantizeMatMul", *given, domain="com.microsoft")

    def _exact(self, name: str, inputs: str) -> str:
        return self._op("Gemm", inputs, *self._parameters(name), transB=1)

    def _normalised(self, name: str, inputs: str) -> str:
        given = (inputs, *self._parameters(f"{name}.LayerNorm"))
        return self._op("LayerNormalization", *given, epsilon=self._config["layer_norm_eps"])

    def _has(self, name: str) -> bool:
        return f"{name}.weight" in self._weights

    def _parameters(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _op(self, operator: str, *inputs: object, **attributes: Any) -> str:
        """Add a node and return the name of its output. An input that is no name is a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: object) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
