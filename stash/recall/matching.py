"""How well a passage's own words match a query."""

from collections.abc import Sequence

import numpy as np

from stash.providers.local_embedder import DIMENSIONS
from stash.providers.onnx import Floats
from stash.recall.candidates import Candidate
from stash.recall.query import Query

# A synonym is nearly as good as the word itself, so likeness is bent upwards by this much.
BEND = 0.6

# Signs keep 0.8 of a unit vector's length, so this brings their products back to cosines.
_SIGN_SCALE = 1 / (0.8 * DIMENSIONS**0.5)
_TOKEN_BYTES = DIMENSIONS // 8
# So many tokens, unpacked, stay in the processor's cache.
_SLICE = 192


def match_aspects(query: Query, candidates: Sequence[Candidate]) -> Floats:
    """Aspects by candidates: how well each passage matches each, from 0 to 1.

    This is late interaction: each of the query's tokens finds the passage's token most like it.
    """
    masks = np.array([c.matched for c in candidates])
    terms = len(query.keywords.counts)
    exact = np.zeros((len(query.weights), len(candidates)), np.float32)
    exact[:terms] = masks >> np.arange(terms)[:, None] & 1
    if (name := query.keywords.name) in query.keywords.counts:
        # What someone says is about them, whether or not it holds their name.
        own = [c.voice == query.keywords.voice for c in candidates]
        exact[list(query.keywords.counts).index(name), own] = 1

    alike = exact.copy()
    if packed := {place: c.tokens for place, c in enumerate(candidates) if c.tokens}:
        used = query.pooling.any(axis=0)
        highest = _best_products(query.tokens[used] * _SIGN_SCALE, list(packed.values()))
        alike[:, list(packed)] = query.pooling[:, used] @ highest.T
    alike = np.clip(alike, 0, 1)
    alike = alike * (1 + BEND * (1 - alike))
    exactness = query.exactness[:, None]
    blended: Floats = exactness * exact + (1 - exactness) * alike
    return blended


def _best_products(tokens: Floats, packed: Sequence[bytes]) -> Floats:
    """Passages by query tokens: the highest product with any of the passage's sign vectors."""
    stored = np.frombuffer(b"".join(packed), np.uint8).reshape(-1, _TOKEN_BYTES)
    products = np.empty((len(stored), len(tokens)), np.float32)
    for at in range(0, len(stored), _SLICE):
        bits = np.unpackbits(stored[at : at + _SLICE], axis=1).astype(np.float32)
        np.matmul(bits, tokens.T, out=products[at : at + _SLICE])
    starts = np.cumsum([0, *map(len, packed[:-1])]) // _TOKEN_BYTES
    highest: Floats = 2 * np.maximum.reduceat(products, starts) - tokens.sum(axis=1)
    return highest


def with_remote(
    query: Query, candidates: Sequence[Candidate], local: Floats
) -> tuple[Floats, float]:
    """The match with a remote model's view blended in, and the share left to the local one."""
    cosines = np.array([c.remote_cosine for c in candidates], np.float32)
    known = ~np.isnan(cosines)
    if not known.any():
        return local, 1.0
    # Models differ in the cosine of unrelated texts: 0 for some, 0.7 for others.
    floor = float(np.clip(cosines[known].min(), 0, 0.75)) if known.sum() > 3 else 0.0
    remote = np.clip((cosines - floor) / (1 - floor), 0, 1)
    trust = 0.75 - 0.5 * min(1.5 * query.foreign, 1)
    blended = np.maximum(trust * local + (1 - trust) * remote, remote)
    return np.where(known, blended, local), trust
