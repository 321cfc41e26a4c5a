"""How likely two texts are to be about the same thing, and which of their sentences are."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from stash.domain.sentences import Sentence, split_sentences
from stash.providers.local_embedder import DIMENSIONS, LocalEmbedder
from stash.providers.onnx import Floats
from stash.recall.passages import Passage
from stash.recall.terms import terms

# Of the notes that outdate another, about 19 in 20 are at least this like it.
NEAR = 0.27
# A second sentence of the older text is paired too if it is this nearly as alike as the best.
_AS_ALIKE = 0.9
# A change often shares only a name or two with what it outdates.
_BEST_WORDS = 3
# A sentence is read with its neighbours, up to this many characters.
_CONTEXT = 220
# Of a long text, only so many sentences are embedded: those that share most words with the other.
_MOST_SENTENCES = 16

Embed = Callable[[str], Passage]


class Pairing(NamedTuple):
    old: Sentence
    new: Sentence
    # The newer sentence with those around it, which often say what "it" is.
    context: str
    likeness: float


def embedder(local: LocalEmbedder) -> Embed:
    """Embeds each text once, for as long as the function is kept."""

    @cache
    def embed(text: str) -> Passage:
        passage = Passage(0, text)
        passage.take(local.encode(text))
        return passage

    return embed


def likeness(others: Sequence[bytes], tokens: bytes, cosines: Sequence[float]) -> list[float]:
    """For each other text, the mean of its cosine, how well all words match, and the best few.

    A text's tokens are the packed signs of their vectors.
    """
    own = _signs(tokens)
    counts = np.array([len(other) for other in others]) // (DIMENSIONS // 8)
    if not (len(own) and counts.all()):
        return list(cosines)
    starts = counts.cumsum() - counts
    # The share of signs in which two vectors differ estimates the angle between them.
    differing = (1 - _signs(b"".join(others)) @ own.T / DIMENSIONS) / 2
    of_own = np.cos(np.pi * np.minimum.reduceat(differing, starts))
    of_others = np.add.reduceat(np.cos(np.pi * differing.min(axis=1)), starts) / counts
    best = np.sort(of_own)[:, -_BEST_WORDS:].mean(axis=1)
    return [*map(float, (cosines + (of_own.mean(axis=1) + of_others) / 2 + best) / 3)]


def _signs(tokens: bytes) -> Floats:
    bits = np.unpackbits(np.frombuffer(tokens, np.uint8)).view(np.int8)
    return (2 * bits - 1).astype(np.float32).reshape(-1, DIMENSIONS)


def between(old: Passage, new: Passage) -> float:
    assert old.vector is not None
    assert new.vector is not None
    return likeness([old.tokens or b""], new.tokens or b"", [float(old.vector @ new.vector)])[0]


def statements(text: str) -> list[Sentence]:
    """The sentences that can hold or stop holding, which a question cannot."""
    return [each for each in split_sentences(text) if not each.text.endswith(("?", "？"))]


def pairings(old_text: str, new_text: str, embed: Embed) -> list[Pairing]:
    """The one or two older statements that the newer text is most about, best first."""
    older, newer = _likeliest(old_text, new_text), _likeliest(new_text, old_text)
    if len(older) * len(newer) <= 1:
        return [Pairing(old, new, context(new_text, new), 1) for old in older for new in newer]
    scored = []
    for old in older:
        alike, new = max((between(embed(old.text), embed(new.text)), new) for new in newer)
        scored.append((alike, old, new))
    best = sorted(scored, reverse=True)[:2]
    return [
        Pairing(old, new, context(new_text, new), alike)
        for alike, old, new in best
        if alike >= min(_AS_ALIKE * best[0][0], best[0][0])
    ]


def _likeliest(text: str, other: str) -> list[Sentence]:
    if len(found := statements(text)) > _MOST_SENTENCES:
        wanted = set(terms(other))
        found.sort(key=lambda sentence: -len(wanted.intersection(terms(sentence.text))))
    return found[:_MOST_SENTENCES]


def context(text: str, sentence: Sentence) -> str:
    sentences = list(split_sentences(text))
    place = sentences.index(sentence)
    start, end = sentence.start, sentence.end
    for other in (*sentences[max(place - 1, 0) : place], *sentences[place + 1 : place + 3]):
        if max(end, other.end) - min(start, other.start) <= _CONTEXT:
            start, end = min(start, other.start), max(end, other.end)
    return text[start:end]
