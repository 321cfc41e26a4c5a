"""Models that read a query and a passage together, and give its relevance from 0 to 1."""

import asyncio
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np

from stash.domain.errors import SetupError, UnavailableError
from stash.providers import conversion
from stash.providers.onnx import TOKENIZER, OnnxModel, fetch
from stash.providers.openai_client import http_client
from stash.settings import Settings

DEFAULT = conversion.Pretrained(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
)
# Where publishers put the weights, the smallest first.
WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
MAX_TOKENS = 256
TIMEOUT_SECONDS = 10


class Reranker(Protocol):
    # How much it is given for one query, which is counted once for each passage.
    most_characters: int

    def load(self) -> object: ...

    async def score(self, query: str, passages: Sequence[str]) -> list[float]: ...


def open_reranker(settings: Settings) -> Reranker:
    name = settings.reranker or DEFAULT.name
    if name.startswith(("http://", "https://")):
        return RerankEndpoint(name, settings)
    return CrossEncoder(name, settings.cache)


class CrossEncoder:
    # Its time grows with the text, so it reads about 20 short passages or 6 long ones.
    most_characters = 4500

    def __init__(self, name: str, cache: Path) -> None:
        self._name = name
        self._cache = cache
        self._model: OnnxModel | None = None
        self._loading = threading.Lock()

    def load(self) -> OnnxModel:
        with self._loading:
            if self._model is None:
                self._model = OnnxModel(*self._find(), MAX_TOKENS)
            return self._model

    def _find(self) -> tuple[Path, str]:
        if self._name == DEFAULT.name:
            return conversion.converted(DEFAULT, self._cache), conversion.WEIGHTS
        for folder in (Path(self._name).expanduser(), self._cache / "models" / self._name):
            for weights in WEIGHTS:
                if (folder / weights).is_file() and (folder / TOKENIZER).is_file():
                    return folder, weights
        if not Path(self._name).expanduser().is_absolute():
            for weights in WEIGHTS:
                with suppress(SetupError):
                    return fetch(self._name, weights, self._cache), weights
        raise SetupError(
            f"STASH_RERANKER: found no ONNX weights and {TOKENIZER} for {self._name}. Name a "
            "folder that has both, or a model on huggingface.co that can be reached from here."
        )

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        def read(passage: str) -> float:
            model = self.load()
            encoding = model.tokenizer.encode([query, passage])
            return float(model.run(encoding.ids, encoding.type_ids)[-1])

        return _probabilities(await asyncio.to_thread(lambda: list(map(read, passages))))


class RerankEndpoint:
    """The protocol of Cohere, Jina, vLLM and llama.cpp, or that of Text Embeddings Inference."""

    most_characters = 30_000

    def __init__(self, url: str, settings: Settings) -> None:
        url = url.rstrip("/")
        self._url = url if url.endswith(("/rerank", "/reranking")) else f"{url}/rerank"
        self._model = {"model": settings.reranker_model} if settings.reranker_model else {}
        seconds = min(TIMEOUT_SECONDS, settings.provider_timeout.total_seconds())
        self._client = http_client(settings.reranker_api_key, seconds)
        self._field = "documents"

    def load(self) -> None:
        """It is not called at the start: recall works while it is down."""

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        import httpx2

        try:
            for field in dict.fromkeys((self._field, "documents", "texts")):
                body = {**self._model, "query": query, field: list(passages)}
                response = await self._client.post(self._url, json=body)
                if response.status_code != 422:
                    self._field = field
                    break
            reply = response.raise_for_status().json()
            results = reply if isinstance(reply, list) else reply.get("results") or reply["data"]
            scores = {r["index"]: float(r.get("relevance_score", r.get("score"))) for r in results}
            return _probabilities([scores[place] for place in range(len(passages))], keep=True)
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UnavailableError(
                f"The reranker gave no scores ({type(error).__name__}): check STASH_RERANKER."
            ) from None


def _probabilities(scores: Sequence[float], keep: bool = False) -> list[float]:
    """Logits are flattened, so that the order among poor matches still counts."""
    if keep and all(0 <= score <= 1 for score in scores):
        return list(scores)
    return [float(0.5 + 0.5 * np.tanh(score / 8)) for score in scores]
