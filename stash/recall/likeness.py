"""How likely two texts are to be about the same thing, and which of their sentences are."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from stash.domain.sentences import Sentence, split_sentences
from stash.providers.local_embedder import DIMENSIONS, LocalEmbedder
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


def likeness(old_tokens: bytes, new_tokens: bytes, cosine: float) -> float:
    """The mean of the texts' cosine, of how well all words match, and of the best few words."""
    old, new = (
        np.frombuffer(tokens, np.uint64).reshape(-1, DIMENSIONS // 64)
        for tokens in (old_tokens, new_tokens)
    )
    if not (len(old) and len(new)):
        return cosine
    differing = np.bitwise_count(new[:, None] ^ old).sum(axis=2)
    # The share of signs in which two vectors differ estimates the angle between them.
    of_new, of_old = (np.cos(differing.min(axis=axis) * (np.pi / DIMENSIONS)) for axis in (1, 0))
    best = np.sort(of_new)[-_BEST_WORDS:]
    return float(cosine + (of_new.mean() + of_old.mean()) / 2 + best.mean()) / 3


def between(old: Passage, new: Passage) -> float:
    assert old.vector is not None
    assert new.vector is not None
    return likeness(old.tokens or b"", new.tokens or b"", float(old.vector @ new.vector))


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
