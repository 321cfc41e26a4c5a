"""Turns a model's safetensors into a cached int8 ONNX folder, once, and without PyTorch."""

import hashlib
import json
import logging
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stash.database.child import run_in_child, serve_parent
from stash.domain.errors import SetupError

logger = logging.getLogger(__name__)

WEIGHTS = "model.onnx"
_CONFIG, _TOKENIZER, _TENSORS = "config.json", "tokenizer.json", "model.safetensors"


class Pretrained(NamedTuple):
    """A BERT, XLM-RoBERTa or DeBERTa model: a cross-encoder, or else an encoder of tokens."""

    # Its name on the hub, or a folder.
    name: str
    # What its safetensors must hash to, if Stash chose the model.
    sha256: str = ""


def folder_of(model: Pretrained, cache: Path, adapter: Path | None = None) -> Path:
    """Where the converted model is kept. The folder exists once it is complete."""
    identity = repr(tuple(model)).encode() + (adapter.read_bytes() if adapter else b"")
    name = f"{Path(model.name).name}-{hashlib.sha256(identity).hexdigest()[:12]}"
    return cache / "models" / "converted" / name


def converted(model: Pretrained, cache: Path, adapter: Path | None = None) -> Path:
    """The folder with `WEIGHTS` and the tokenizer. It blocks while they are fetched and made."""
    folder = folder_of(model, cache, adapter)
    if not folder.exists():
        logger.info("Fetching and converting %s, once", model.name)
        # The weights at full precision would stay in this process's memory.
        run_in_child(__name__, **model._asdict(), folder=str(folder), adapter=str(adapter or ""))
    return folder


def _convert(name: str, sha256: str, folder: str, adapter: str) -> None:
    from stash.providers.graph import build

    target = Path(folder)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            source = _source(name, sha256, Path(scratch, "download"))
            (made := Path(scratch, "made")).mkdir()
            config = json.loads((source / _CONFIG).read_text("utf-8"))
            build(config, source / _TENSORS, adapter, made / WEIGHTS)
            (made / _TOKENIZER).write_bytes((source / _TOKENIZER).read_bytes())
            with suppress(OSError):  # Another process got there first.
                made.rename(target)
    except OSError as error:
        raise SetupError(f"Could not convert {name}: {error}.") from None


def _source(name: str, sha256: str, scratch: Path) -> Path:
    from stash.providers.onnx import download

    if not (source := Path(name).expanduser()).is_absolute():
        source = scratch
        for file in (_CONFIG, _TOKENIZER, _TENSORS):
            download(name, file, source)
    with (source / _TENSORS).open("rb") as tensors:
        if sha256 and hashlib.file_digest(tensors, "sha256").hexdigest() != sha256:
            raise SetupError(f"The weights of {name} are not those that Stash was tested with.")
    return source


if __name__ == "__main__":
    serve_parent(_convert)
