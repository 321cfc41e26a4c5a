"""Cutting a text into passages short enough for an embedder to read whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stash.domain.english.periods import Mention, find_mentions
from stash.domain.english.search import STOPWORDS, Trait, traits_of
from stash.providers.local_embedder import Embedding
from stash.providers.onnx import Floats
from stash.recall.terms import FOREIGN, terms

PASSAGE_BYTES = 640

_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。", "？", "！"), (" ",))


@dataclass(slots=True)
class Passage:
    """The vectors are None until an embedder has read the text."""

    start: int
    text: str
    terms: str = ""
    traits: int = 0
    mentions: Sequence[Mention] = ()
    vector: Floats | None = None
    tokens: bytes | None = None
    # The second model that was asked, and its vector unless it refused the text. That is a remote
    # model, or the multilingual one, which gives the vectors of tokens too.
    space: str = ""
    second_vector: Floats | None = None
    second_tokens: bytes | None = None

    def take(self, embedding: Embedding) -> None:
        self.vector, self.tokens = embedding.vector, _token_signs(embedding)

    def take_second(self, embedding: Embedding, space: str) -> None:
        self.second_vector, self.second_tokens = embedding.vector, _token_signs(embedding)
        self.space = space


def _token_signs(embedding: Embedding) -> bytes:
    """Stopwords and punctuation would double what is stored, and add nothing to recall."""
    telling = [
        piece not in STOPWORDS and piece != "[UNK]" and any(map(str.isalnum, piece))
        for piece in embedding.pieces
    ]
    tokens = embedding.tokens[telling] if any(telling) else embedding.tokens
    return np.packbits(tokens > 0).tobytes()


def split(text: str) -> Iterator[Passage]:
    start = 0
    while start < len(text):
        window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES]
        piece = window.decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _last_break(piece)]
        if start == 0 or not piece.isspace():
            traits = traits_of(piece)
            found = [*terms(piece), FOREIGN] if traits & Trait.FOREIGN else terms(piece)
            # "What did I do yesterday?" tells nothing of yesterday.
            mentions = () if traits & Trait.ONLY_ASKS else find_mentions(piece)
            yield Passage(start, piece, " ".join(found), traits, mentions)
        start += len(piece)


def _last_break(piece: str) -> int:
    """The end of the last paragraph, line, sentence or word in the second half."""
    for marks in _BREAKS:
        ends = [at + len(mark) for mark in marks if (at := piece.rfind(mark, len(piece) // 2)) > 0]
        if ends:
            return max(ends)
    return len(piece)
