"""The embedder that needs no key: all-MiniLM-L6-v2, quantised, on the CPU."""

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from stash.providers.onnx import Floats, OnnxModel, fetch, unit

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
DIMENSIONS = 384
MAX_TOKENS = 256


class Embedding(NamedTuple):
    """A text's vector, and a vector for each of its word pieces. All have length 1."""

    vector: Floats
    pieces: list[str]
    tokens: Floats


class LocalEmbedder:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._model: OnnxModel | None = None
        self._loading = threading.Lock()
        # Two lanes, so that a query or a short write never queues behind a large write.
        self.threads = min(os.cpu_count() or 1, 4)
        self.quick = ThreadPoolExecutor(self.threads, "embed-quick")
        self.bulk = ThreadPoolExecutor(self.threads, "embed-bulk")

    @property
    def ready(self) -> bool:
        return self._model is not None

    def load(self) -> OnnxModel:
        with self._loading:
            if self._model is None:
                self._model = OnnxModel(fetch(MODEL, WEIGHTS, self._cache), WEIGHTS, MAX_TOKENS)
            return self._model

    def knows(self, word: str) -> bool:
        """Whether the word is one of the model's 25,000 or so whole English words."""
        return self.load().tokenizer.token_to_id(word) is not None

    def encode(self, text: str) -> Embedding:
        """Blocks for about a millisecond a sentence. Reads the first `MAX_TOKENS` pieces."""
        model = self.load()
        encoding = model.tokenizer.encode(text)
        states = model.run(encoding.ids, encoding.type_ids)
        pieces = model.tokenizer.decode_tokens(encoding)
        return Embedding(unit(states.mean(axis=0)), pieces[1:-1], unit(states[1:-1]))

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """For a few short texts: each token's vector takes 1.5 KB."""
        return await asyncio.get_running_loop().run_in_executor(
            self.quick, lambda: [self.encode(text) for text in texts]
        )
