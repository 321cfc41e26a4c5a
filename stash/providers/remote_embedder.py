"""Any OpenAI-compatible embedder. Over plain HTTP: the SDK would add 45 MB to the server."""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stash.domain.errors import UnavailableError
from stash.providers.onnx import Floats, unit
from stash.providers.openai_client import OPENAI_URL, REFUSALS, http_client
from stash.settings import Settings

SKETCH_BITS = 768
MAX_DIMENSIONS = 16_000  # What pgvector can store.
LARGEST_BATCH = 64
CACHED_VECTORS = 256
# After a failure, callers who are waiting go without the provider for this many seconds.
REST = 5.0


class RefusedError(UnavailableError):
    """The provider is up, but will not take this request."""


class _DoubtfulError(UnavailableError):
    """An outage, or else one text: Ollama and llama.cpp answer 500 to what they cannot embed."""


_FAILURES = {403: _DoubtfulError, 500: _DoubtfulError} | dict.fromkeys(REFUSALS, RefusedError)


class RemoteEmbedder:
    def __init__(self, settings: Settings, model: str) -> None:
        self._settings = settings
        self._model = model
        base_url, key = settings.embedding_endpoint
        self._url = f"{(base_url or OPENAI_URL).rstrip('/')}/embeddings"
        self._client = http_client(key, settings.provider_timeout.total_seconds())
        self._send_dimensions = settings.vector_dim is not None
        self._cached: OrderedDict[bytes, Floats] = OrderedDict()
        self._failed_at = -REST
        self.batch_size = LARGEST_BATCH
        self.space = f"{model}@{settings.vector_dim}" if settings.vector_dim else model

    async def embed_within(self, texts: Sequence[str], seconds: float) -> list[Floats]:
        """Vectors for as many of the first texts as the provider gives in time."""
        vectors: list[Floats] = []
        if time.monotonic() - self._failed_at < REST:
            return vectors
        try:
            async with asyncio.timeout(seconds):
                while batch := texts[len(vectors) : len(vectors) + self.batch_size]:
                    vectors += await self.embed(batch)
        except RefusedError:
            pass
        except (TimeoutError, UnavailableError):
            if not vectors:
                self._failed_at = time.monotonic()
        return vectors

    async def embed_acceptable(self, texts: Sequence[str]) -> list[Floats | None]:
        """None for a text that the provider refuses, so that it cannot hold up the others."""
        # A last try after the test tells a bad text from a provider that has just come back.
        for _ in range(2 if len(texts) == 1 else 1):
            try:
                return [*await self.embed(texts)]
            except (RefusedError, _DoubtfulError):
                # If this fails too, the provider or the settings are at fault and not the text.
                await self._in_batches(["test"])
        if len(texts) == 1:
            return [None]
        half = len(texts) // 2
        return await self.embed_acceptable(texts[:half]) + await self.embed_acceptable(texts[half:])

    async def embed(self, texts: Sequence[str]) -> list[Floats]:
        """Unit vectors in order, or an `UnavailableError`."""
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        known = {key: self._cached[key] for key in keys if key in self._cached}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        known |= zip(missing, await self._in_batches(list(missing.values())), strict=True)
        for key, vector in known.items():
            self._cached[key] = vector
            self._cached.move_to_end(key)
        while len(self._cached) > CACHED_VECTORS:
            self._cached.popitem(last=False)
        return [known[key] for key in keys]

    async def _in_batches(self, texts: list[str]) -> list[Floats]:
        """A refusal is met by leaving out `dimensions`, then by halving the batch."""
        vectors: list[Floats] = []
        size, dimensions = self.batch_size, self._send_dimensions
        while batch := texts[len(vectors) : len(vectors) + size]:
            try:
                vectors += await self._request(batch, dimensions)
            except RefusedError:
                if dimensions:
                    dimensions = False
                elif len(batch) > 1:
                    size, dimensions = len(batch) // 2, self._send_dimensions
                else:
                    raise
        # Kept only now that it has worked, so that one bad text teaches nothing.
        self.batch_size, self._send_dimensions = size, dimensions
        return vectors

    async def _request(self, texts: list[str], dimensions: bool) -> list[Floats]:
        import httpx2

        body: dict[str, object] = {"model": self._model, "input": texts}
        if dimensions:
            body["dimensions"] = self._settings.vector_dim
        try:
            response = await self._client.post(self._url, json=body)
        except httpx2.TimeoutException:
            raise UnavailableError(self._problem("did not answer in time")) from None
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise UnavailableError(self._problem("cannot be reached")) from None
        if not response.is_success:
            # Never the provider's own message, which may quote the text that it was sent.
            failure = _FAILURES.get(response.status_code, UnavailableError)
            raise failure(self._problem(f"answered HTTP {response.status_code}"))
        try:
            items = sorted(response.json()["data"], key=lambda item: item.get("index") or 0)
            vectors = np.array([item["embedding"] for item in items], np.float32)
            count, length = vectors.shape
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnavailableError(self._problem("sent something other than vectors")) from None
        if (
            count != len(texts)
            or not 0 < length <= MAX_DIMENSIONS
            or not np.isfinite(vectors).all()
        ):
            raise UnavailableError(self._problem("sent vectors that cannot be used"))
        return list(unit(vectors))

    def _problem(self, what: str) -> str:
        return (
            f"The embedding model {self._model} {what}: "
            "check the provider and the STASH_EMBEDDING_ settings."
        )


def sketch(vector: Floats) -> bytes:
    """The vector's side of fixed random planes, so that one index serves models of any size."""
    return np.packbits(np.einsum("bd,d->b", _planes(len(vector)), vector) > 0).tobytes()


@cache
def _planes(dimensions: int) -> NDArray[np.int8]:
    # A hash, because stored sketches must outlive any change to a library's random numbers.
    noise = hashlib.shake_128(b"stash planes").digest(SKETCH_BITS * dimensions // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8)).astype(np.int8)
    return (2 * bits - 1).reshape(SKETCH_BITS, dimensions)
