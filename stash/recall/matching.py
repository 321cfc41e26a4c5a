"""How well a passage's own words match a query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stash.domain.english.search import Trait
from stash.providers.onnx import Floats
from stash.recall.aspects import Query, View
from stash.recall.candidates import Candidate

# A synonym is nearly as good as the word itself, so likeness is bent upwards by this much.
BEND = 0.6
# In English, the multilingual model is believed only where it is ahead by this much.
MULTILINGUAL_MARGIN = 0.15

# So many tokens, unpacked, stay in the processor's cache.
_SLICE = 192


class Scale(NamedTuple):
    """How a model's cosines become a likeness, so that scores mean the same in any language."""

    unrelated: float
    identical: float
    # The least likeness of a term that the passage holds, be it as a tag or in another inflection.
    held: float


ENGLISH = Scale(0, 1, 0.45)
MULTILINGUAL = Scale(0.08, 0.95, 0.7)


class Match(NamedTuple):
    # Aspects by candidates: how well each passage matches each, from 0 to 1.
    aspects: Floats
    # For each candidate, the weighted sum of those, and the cosine of its embedding.
    words: Floats
    meaning: Floats
    # The share of `words` that comes from the aspects, and not from a remote model.
    trust: float


def match(query: Query, candidates: Sequence[Candidate]) -> Match:
    """This is late interaction: each of the query's tokens finds the passage's most like it."""
    exact = _held_terms(query, candidates)
    aspects = _aspects(query.english, [c.tokens for c in candidates], exact, ENGLISH)
    words = query.weights @ aspects
    meaning = np.array([c.cosine for c in candidates], np.float32)
    meaning = np.where(np.isnan(meaning), words, meaning * (1 - query.foreign**2))
    cosines = np.array([c.second_cosine for c in candidates], np.float32)
    known = ~np.isnan(cosines)
    if not known.any():
        return Match(aspects, words, meaning, 1)
    if not query.multilingual:
        trust = 0.75 - 0.5 * min(1.5 * query.foreign, 1)
        return Match(aspects, np.where(known, _blend(words, cosines, trust), words), meaning, trust)

    tokens = [c.second_tokens for c in candidates]
    other = _aspects(query.multilingual, tokens, exact, MULTILINGUAL)
    is_foreign = np.array([c.traits for c in candidates]) & Trait.FOREIGN.value > 0
    is_ahead = query.weights @ other > words + MULTILINGUAL_MARGIN
    chosen = known & (is_foreign | query.keywords.is_foreign | is_ahead)
    aspects = np.where(chosen, other, aspects)
    return Match(aspects, query.weights @ aspects, np.where(chosen, cosines, meaning), 1)


def _held_terms(query: Query, candidates: Sequence[Candidate]) -> Floats:
    masks = np.array([c.matched for c in candidates])
    terms = len(query.keywords.counts)
    exact = np.zeros((len(query.weights), len(candidates)), np.float32)
    exact[:terms] = masks >> np.arange(terms)[:, None] & 1
    if (name := query.keywords.name) in query.keywords.counts:
        # What someone says is about them, whether or not it holds their name.
        own = [c.voice == query.keywords.voice for c in candidates]
        exact[list(query.keywords.counts).index(name), own] = 1
    return exact


def _aspects(view: View, tokens: Sequence[bytes | None], exact: Floats, scale: Scale) -> Floats:
    alike = exact.copy()
    if packed := {place: signs for place, signs in enumerate(tokens) if signs}:
        used = view.pooling.any(axis=0)
        highest = _best_products(view.tokens[used], list(packed.values()))
        cosines = view.pooling[:, used] @ highest.T
        alike[:, list(packed)] = (cosines - scale.unrelated) / (scale.identical - scale.unrelated)
    alike = np.clip(alike, scale.held * exact, 1)
    alike = alike * (1 + BEND * (1 - alike))
    exactness = view.exactness[:, None]
    blended: Floats = exactness * exact + (1 - exactness) * alike
    return blended


def _best_products(tokens: Floats, packed: Sequence[bytes]) -> Floats:
    """Passages by query tokens: the highest cosine with any of the passage's sign vectors."""
    dimensions = tokens.shape[1]
    # Signs keep 0.8 of a unit vector's length, so this brings their products back to cosines.
    tokens = tokens / np.float32(0.8 * dimensions**0.5)
    stored = np.frombuffer(b"".join(packed), np.uint8).reshape(-1, dimensions // 8)
    products = np.empty((len(stored), len(tokens)), np.float32)
    for at in range(0, len(stored), _SLICE):
        bits = np.unpackbits(stored[at : at + _SLICE], axis=1).astype(np.float32)
        np.matmul(bits, tokens.T, out=products[at : at + _SLICE])
    starts = np.cumsum([0, *map(len, packed[:-1])]) // (dimensions // 8)
    highest: Floats = 2 * np.maximum.reduceat(products, starts) - tokens.sum(axis=1)
    return highest


def _blend(local: Floats, cosines: Floats, trust: float) -> Floats:
    """The local match with a remote model's cosines blended in."""
    known = cosines[~np.isnan(cosines)]
    # Models differ in the cosine of unrelated texts: 0 for some, 0.7 for others.
    floor = float(np.clip(known.min(), 0, 0.75)) if len(known) > 3 else 0.0
    remote = np.clip((cosines - floor) / (1 - floor), 0, 1)
    blended: Floats = np.maximum(trust * local + (1 - trust) * remote, remote)
    return blended
