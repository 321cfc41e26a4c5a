"""ONNX text models: fetched once into the cache, then run without the network."""

import logging
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stash.domain.errors import SetupError

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

log = logging.getLogger(__name__)

Floats = NDArray[np.float32]

TOKENIZER = "tokenizer.json"


def fetch(repository: str, weights: str, cache: Path) -> Path:
    """The folder that holds a hub model's weights and tokenizer."""
    folder = cache / "models" / repository
    for name in (TOKENIZER, weights):
        if not (folder / name).exists():
            download(repository, name, folder)
    return folder


def download(repository: str, name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s of %s, once", name, repository)
    try:
        hf_hub_download(repository, name, local_dir=folder)
    except Exception as error:  # The hub's client raises its own, its transport's and the OS's.
        raise SetupError(
            f"Could not download {name} of {repository} ({type(error).__name__}): check that "
            f"huggingface.co can be reached and {folder} written, or put the file there yourself."
        ) from error


class OnnxModel:
    """Safe to call from several threads. A call uses up to `threads` cores, and none when idle."""

    def __init__(self, folder: Path, weights: str, max_tokens: int, threads: int = 2) -> None:
        import onnxruntime

        self._folder, self._max_tokens = folder, max_tokens
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(os.cpu_count() or 1, threads)
        # A helper that spins would take the core from PostgreSQL and from other calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # It would keep a plan of memory for every input length that it has seen.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            folder / weights, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]

    @cached_property
    def tokenizer(self) -> "CompiledTokenizer":
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(self._folder / TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=self._max_tokens)
        return tokenizer.compile()

    def run(self, ids: Sequence[int], type_ids: Sequence[int]) -> Floats:
        """One text at a time: a quantised model's output would depend on the rest of a batch."""
        inputs: dict[str, Any] = {
            "input_ids": ids,
            "token_type_ids": type_ids,
            "attention_mask": [1] * len(ids),
        }
        feed = {name: np.array([inputs[name]], np.int64) for name in self._inputs}
        output: Floats = self._session.run(None, feed)[0][0]
        return output


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
