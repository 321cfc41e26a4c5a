"""The embedders that need no key, quantised and on the CPU: one for English, one for the rest."""

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from stash.providers import conversion
from stash.providers.onnx import TOKENIZER, Floats, OnnxModel, fetch, unit
from stash.providers.unigram import Unigram

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
DIMENSIONS = 384
MAX_TOKENS = 256
MULTILINGUAL = conversion.Pretrained(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)


class Embedding(NamedTuple):
    """A text's vector, and a vector for each of its word pieces. All have length 1."""

    vector: Floats
    # A piece that continues a word begins with "##".
    pieces: list[str]
    tokens: Floats


class LocalEmbedder:
    """all-MiniLM-L6-v2, which knows English and embeds every passage."""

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
                self._model = self._open()
            return self._model

    def _open(self) -> OnnxModel:
        model = OnnxModel(fetch(MODEL, WEIGHTS, self._cache), WEIGHTS, MAX_TOKENS)
        model.tokenizer.encode("")  # It is made on first use, which `knows` must not wait for.
        return model

    def _split(self, model: OnnxModel, text: str) -> tuple[list[int], list[str]]:
        encoding = model.tokenizer.encode(text)
        return encoding.ids, model.tokenizer.decode_tokens(encoding)[1:-1]

    def knows(self, word: str) -> bool:
        """Whether the word is one of the model's 25,000 or so whole English words."""
        return self.load().tokenizer.token_to_id(word) is not None

    def encode(self, text: str) -> Embedding:
        """Blocks for about a millisecond a sentence. Reads the first `MAX_TOKENS` pieces."""
        model = self._model or self.load()
        ids, pieces = self._split(model, text)
        states = model.run(ids, [0] * len(ids))
        return Embedding(unit(states.mean(axis=0)), pieces, unit(states[1:-1]))

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """For a few short texts: each token's vector takes 1.5 KB."""
        return await asyncio.get_running_loop().run_in_executor(
            self.quick, lambda: [self.encode(text) for text in texts]
        )


class MultilingualEmbedder(LocalEmbedder):
    """A model that `load` fetches and converts, which takes minutes the first time."""

    def __init__(self, name: str, cache: Path) -> None:
        super().__init__(cache)
        self._source = MULTILINGUAL if name == MULTILINGUAL.name else conversion.Pretrained(name)
        self._unigram: Unigram | None = None
        # `stash.unembedded` tells a local model from a remote one by this prefix.
        self.space = f"local:{name}"

    @property
    def is_fetched(self) -> bool:
        return self.ready or conversion.folder_of(self._source, self._cache).exists()

    def _open(self) -> OnnxModel:
        folder = conversion.converted(self._source, self._cache)
        self._unigram = Unigram.read(folder / TOKENIZER)
        return OnnxModel(folder, conversion.WEIGHTS, MAX_TOKENS)

    def _split(self, model: OnnxModel, text: str) -> tuple[list[int], list[str]]:
        if not self._unigram:
            return super()._split(model, text)
        ids, pieces = self._unigram.encode(text, MAX_TOKENS)
        # SentencePiece marks the starts of words, and not their continuations.
        return ids, [piece[1:] if piece.startswith("▁") else f"##{piece}" for piece in pieces]
