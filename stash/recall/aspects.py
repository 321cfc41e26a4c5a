"""Lining up a model's word pieces with the terms of a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stash.domain.english.search import STOPWORDS
from stash.providers.local_embedder import Embedding
from stash.providers.onnx import Floats
from stash.recall.query import STOPWORD_WEIGHT, Keywords
from stash.recall.terms import UNSPACED_RUN, stem, terms

# How much of a term's match is its exact presence; the rest is the likeness of token vectors.
EXACTNESS_OF_WORDS = 0.1
EXACTNESS_OF_CODES = 0.6

Words = list[tuple[str, list[int]]]


@dataclass(frozen=True, slots=True)
class View:
    """A query as one model reads it."""

    vector: Floats
    tokens: Floats
    # Aspects by tokens: each aspect is the mean of its word pieces.
    pooling: Floats
    exactness: Floats


@dataclass(frozen=True, slots=True)
class Query:
    """Each aspect is a term or a stopword. A passage matches the query by matching aspects."""

    keywords: Keywords
    # Each aspect's share. The terms come first.
    weights: Floats
    english: View
    multilingual: View | None
    # The share of the query that the English model has no word for.
    foreign: float


def understand(keywords: Keywords, english: Embedding, multilingual: Embedding | None) -> Query:
    words = _whole_words(english.pieces)
    weights = dict(keywords.weights)
    for word, _ in words:
        if word in STOPWORDS:
            weights.setdefault(word, STOPWORD_WEIGHT)
    is_known = [
        len(places) == 1 and word.isascii() and word.isalpha()
        for word, places in words
        if word.isalpha() or word == "[UNK]"
    ]
    shares = np.array(list(weights.values()), np.float32)
    return Query(
        keywords,
        shares / max(shares.sum(), 1e-9),
        _view(keywords, list(weights), english, knows_english_only=True),
        multilingual and _view(keywords, list(weights), multilingual, knows_english_only=False),
        is_known.count(False) / max(len(is_known), 1),
    )


def _view(
    keywords: Keywords, aspects: list[str], embedding: Embedding, *, knows_english_only: bool
) -> View:
    pieces_of: dict[str, list[int]] = {aspect: [] for aspect in aspects}
    for word, places in _whole_words(embedding.pieces):
        if knows_english_only:
            found = [word if word in STOPWORDS else stem(word)]
        else:
            found = [word.lower()] if word.lower() in STOPWORDS else terms(word)
        for aspect in pieces_of.keys() & found:
            pieces_of[aspect] += places

    pooling = np.zeros((len(aspects), len(embedding.pieces)), np.float32)
    exactness = np.zeros(len(aspects), np.float32)
    for row, (aspect, places) in enumerate(pieces_of.items()):
        if not places and not knows_english_only and UNSPACED_RUN.fullmatch(aspect):
            places = [place for letter in aspect for place in pieces_of.get(letter, ())]
        pooling[row, places] = 1 / max(len(places), 1)
        if not places:
            exactness[row] = 1
        elif aspect in keywords.counts:
            is_word = aspect.isascii() and aspect.isalpha()
            is_word |= not knows_english_only and not aspect.isascii()
            is_word &= aspect not in keywords.respelt and aspect not in STOPWORDS
            exactness[row] = EXACTNESS_OF_WORDS if is_word else EXACTNESS_OF_CODES
    return View(embedding.vector, embedding.tokens, pooling, exactness)


def _whole_words(pieces: Sequence[str]) -> Words:
    """Each word with the places of its pieces. Where no spaces mark words, a piece is one."""
    whole: Words = []
    for place, piece in enumerate(pieces):
        continues = piece.startswith("##") and whole
        if continues and not UNSPACED_RUN.search(whole[-1][0][-1:] + piece):
            word, places = whole.pop()
            whole.append((word + piece[2:], [*places, place]))
        else:
            whole.append((piece.removeprefix("##"), [place]))
    return whole
