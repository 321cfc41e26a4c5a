"""Cutting a text into passages short enough for an embedder to read whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from stash.providers.local_embedder import Embedding
from stash.providers.onnx import Floats
from stash.recall.terms import terms

PASSAGE_BYTES = 640

_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！"), (" ",))


@dataclass(slots=True)
class Passage:
    """The vectors are None until an embedder has read the text."""

    start: int
    text: str
    terms: str
    vector: Floats | None = None
    tokens: bytes | None = None
    remote_vector: Floats | None = None

    @classmethod
    def of(cls, text: str, start: int = 0) -> Self:
        return cls(start, text, " ".join(terms(text)))

    @property
    def asks(self) -> bool:
        return "?" in self.text

    def take(self, embedding: Embedding) -> None:
        self.vector = embedding.vector
        self.tokens = np.packbits(embedding.tokens > 0).tobytes()


def split(text: str) -> Iterator[Passage]:
    start = 0
    while start < len(text):
        window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES]
        piece = window.decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _last_break(piece)]
        if start == 0 or not piece.isspace():
            yield Passage.of(piece, start)
        start += len(piece)


def _last_break(piece: str) -> int:
    """The end of the last paragraph, line, sentence or word in the second half."""
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := piece.rfind(mark, len(piece) // 2)) > 0]
        if ends:
            return max(ends)
    return len(piece)
