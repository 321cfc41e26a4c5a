"""The local judge: a small cross-encoder with Stash's own adapter, which `training/` makes."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from stash.providers.conversion import WEIGHTS, Pretrained, converted
from stash.providers.onnx import Floats, OnnxModel

BASE = Pretrained(
    "cross-encoder/nli-deberta-v3-xsmall",
    "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
)
ADAPTER = Path(__file__).with_name("judge.safetensors")
MAX_TOKENS = 128
# The model's first output is for pairs. These are the others, for single sentences.
LABELS = ("none", "rule", "preference", "health", "identity")
_RETRY_SECONDS = 300

Given = TypeVar("Given")
Found = TypeVar("Found")


def _give_way() -> None:
    """The judge can wait while a server needs the cores. Only Linux has a priority per thread."""
    if sys.platform == "linux":
        os.nice(15)


class Judge:
    """It reads English. Its verdicts block, and raise SetupError if it cannot be downloaded."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._loading: Future[OnnxModel] | None = None
        self._retry_at = 0.0
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, 2), "judge", _give_way)

    async def each(self, read: Callable[[Given], Found], given: Iterable[Given]) -> list[Found]:
        """Run a function that asks for verdicts, on two texts at a time."""
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(self._threads, read, g) for g in given))

    def start_loading(self) -> Future[OnnxModel]:
        """Download, convert and load the model in a thread that does not hold up an exit."""
        loading = self._loading
        has_failed = loading and loading.done() and loading.exception()
        if loading is None or (has_failed and time.monotonic() > self._retry_at):
            self._loading = loading = Future()
            threading.Thread(target=self._load, args=[loading], daemon=True).start()
        return loading

    def load(self) -> OnnxModel:
        return self.start_loading().result()

    def _load(self, loading: Future[OnnxModel]) -> None:
        loading.set_running_or_notify_cancel()
        try:
            folder = converted(BASE, self._cache, ADAPTER)
            model = OnnxModel(folder, WEIGHTS, MAX_TOKENS, threads=1)
            model.tokenizer.encode("")  # It loads on first use, which two threads might both be.
            loading.set_result(model)
        except Exception as error:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            loading.set_exception(error)

    def outdates(self, old: str, new: str) -> float:
        """How likely it is that the older statement no longer holds, given the newer."""
        return float(0.5 + 0.5 * np.tanh(self._logits([old, new])[0] / 2))

    def classify(self, sentence: str) -> dict[str, float]:
        """How likely the sentence is to be each kind of standing statement, or none."""
        odds = np.exp(self._logits(sentence)[1:])
        return dict(zip(LABELS, (odds / odds.sum()).tolist(), strict=True))

    def _logits(self, texts: str | list[str]) -> Floats:
        model = self.load()
        encoding = model.tokenizer.encode(texts)
        return model.run(encoding.ids, encoding.type_ids)


@cache
def shared_judge(cache_folder: Path) -> Judge:
    """A process loads the model once, and only when it is first used."""
    return Judge(cache_folder)
