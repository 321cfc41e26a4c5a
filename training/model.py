"""DeBERTa v3 with a low-rank adapter on every linear layer, for texts of up to 128 tokens.

Within that length every relative position has a bucket of its own, and only those in use are
projected, which makes a step on the CPU much quicker than in the general implementation.
"""

import torch
from torch import nn
from torch.nn import functional

RANK = 8
SCALE = 2.0
DROPOUT = 0.1
_PROJECTIONS = ("query_proj", "key_proj", "value_proj")


class AdaptedModel(nn.Module):
    def __init__(self, weights, config, outputs):
        super().__init__()
        self.weights = {name.removeprefix("deberta."): value for name, value in weights.items()}
        self.config = config
        self.adapted = [
            name.removesuffix(".weight")
            for name, value in self.weights.items()
            if value.dim() == 2 and name.startswith(("encoder.layer.", "pooler."))
        ]
        shapes = [self.weights[f"{name}.weight"].shape for name in self.adapted]
        self.downs = nn.ParameterList(
            nn.init.kaiming_uniform_(torch.empty(RANK, width), a=5**0.5) for _, width in shapes
        )
        self.ups = nn.ParameterList(torch.zeros(height, RANK) for height, _ in shapes)
        self.classifier = nn.Linear(config["hidden_size"], outputs)

    def forward(self, ids, mask):
        length, span = ids.shape[1], self.config["position_buckets"]
        words = self.weights["embeddings.word_embeddings.weight"][ids]
        states = self._normalised("embeddings", words)
        positions = self.weights["encoder.rel_embeddings.weight"][span - length + 1 : span + length]
        positions = self._normalised("encoder", positions)[None]
        padding = (~mask)[:, None, None] * -1e4
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states, positions, padding)
            if number == self.config["num_hidden_layers"] - 1:
                states, attended = states[:, :1], attended[:, :1]
            states = self._added(f"{layer}.attention.output", attended, states)
            inner = functional.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", inner, states)
        return self.classifier(functional.gelu(self._linear("pooler.dense", states[:, 0])))

    def adapter(self):
        """What conversion merges: each weight gains `up @ down`, and the classifier is replaced."""
        tensors = {f"classifier.{n}": value for n, value in self.classifier.named_parameters()}
        for name, down, up in zip(self.adapted, self.downs, self.ups, strict=True):
            tensors |= {f"{name}.down": down, f"{name}.up": up * SCALE}
        return {name: value.detach().half().contiguous() for name, value in tensors.items()}

    def _attend(self, name, states, positions, padding):
        def heads(projection, inputs):
            projected = self._linear(f"{name}.{projection}", inputs)
            return projected.unflatten(-1, (self.config["num_attention_heads"], -1)).transpose(1, 2)

        query, key, value = (heads(projection, states) for projection in _PROJECTIONS)
        steps = torch.arange(states.shape[1])
        offsets = (steps[:, None] - steps + len(steps) - 1).expand(*query.shape[:2], -1, -1)
        scores = (
            query @ key.mT
            + (query @ heads("key_proj", positions).mT).gather(-1, offsets)
            + (key @ heads("query_proj", positions).mT).gather(-1, offsets.mT).mT
        )
        attention = (scores / (3 * query.shape[-1]) ** 0.5 + padding).softmax(-1)
        return (attention @ value).transpose(1, 2).flatten(2)

    def _added(self, name, inputs, residual):
        added = functional.dropout(self._linear(f"{name}.dense", inputs), DROPOUT, self.training)
        return self._normalised(name, added + residual)

    def _linear(self, name, inputs):
        at = self.adapted.index(name)
        frozen = functional.linear(inputs, *self._parameters_of(name))
        return frozen + (inputs @ self.downs[at].T * SCALE) @ self.ups[at].T

    def _normalised(self, name, inputs):
        gain, bias = self._parameters_of(f"{name}.LayerNorm")
        return functional.layer_norm(inputs, gain.shape, gain, bias, self.config["layer_norm_eps"])

    def _parameters_of(self, name):
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
