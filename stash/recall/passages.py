"""Cutting a text into passages short enough for an embedder to read whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntFlag, auto

import numpy as np

from stash.providers.local_embedder import Embedding
from stash.providers.onnx import Floats
from stash.recall.terms import STOPWORDS, terms

PASSAGE_BYTES = 640

_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！"), (" ",))


class Trait(IntFlag):
    """What ranking knows of a passage's wording. The values are stored."""

    ASKS = auto()
    TELLS_TIME = auto()
    NAMES = auto()
    PERSONAL = auto()
    RECOUNTS = auto()


_SIGNS = {
    Trait.ASKS: re.compile("[?？]"),
    Trait.TELLS_TIME: re.compile(
        r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|weekend|(?:week|month|year)s?"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july"
        r"|august|september|october|november|december|20\d\d)\b",
        re.IGNORECASE,
    ),
    # A capital in mid-sentence or a quoted title, but not "Thanks, Ada!" or "Hey Ada".
    Trait.NAMES: re.compile(r'\b[a-z]+ [A-Z][a-z]|"\w'),
    Trait.PERSONAL: re.compile(r"\b(?:i|im|ive|my|me|we|our)\b", re.IGNORECASE),
    Trait.RECOUNTS: re.compile(
        r"\b(?:i|we)(?:['’]?ve| have| just| recently| finally| also)* "
        r"(?:[a-z]+ed|got|went|had|made|took|bought|saw|met|won|found|been|did|lost|began)\b",
        re.IGNORECASE,
    ),
}


@dataclass(slots=True)
class Passage:
    """The vectors are None until an embedder has read the text."""

    start: int
    text: str
    terms: str = ""
    traits: int = 0
    vector: Floats | None = None
    tokens: bytes | None = None
    # The remote model that was asked, and its vector unless it refused the text.
    space: str = ""
    remote_vector: Floats | None = None

    def take(self, embedding: Embedding) -> None:
        """Stopwords and punctuation would double what is stored, and add nothing to recall."""
        telling = [piece not in STOPWORDS and piece[-1].isalnum() for piece in embedding.pieces]
        tokens = embedding.tokens[telling] if any(telling) else embedding.tokens
        self.vector = embedding.vector
        self.tokens = np.packbits(tokens > 0).tobytes()


def split(text: str) -> Iterator[Passage]:
    start = 0
    while start < len(text):
        window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES]
        piece = window.decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _last_break(piece)]
        if start == 0 or not piece.isspace():
            traits = sum(trait for trait, sign in _SIGNS.items() if sign.search(piece))
            yield Passage(start, piece, " ".join(terms(piece)), traits)
        start += len(piece)


def _last_break(piece: str) -> int:
    """The end of the last paragraph, line, sentence or word in the second half."""
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := piece.rfind(mark, len(piece) // 2)) > 0]
        if ends:
            return max(ends)
    return len(piece)
