"""Reading a query: its terms and their weights, whom and what time it names, what it asks for."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from stash.database.queries import Connection
from stash.providers.local_embedder import Embedding, LocalEmbedder
from stash.providers.onnx import Floats
from stash.recall.dates import Period, find_dates
from stash.recall.passages import Trait
from stash.recall.terms import STOPWORDS, stem, stem_all, terms, words

# Of a long query, this many terms are looked up, and the rarest of those are searched for.
MOST_LOOKED_UP = 1000
MOST_TERMS = 32
MOST_RESPELT = 3

# A term's weight is the root of its IDF. These stand in for it.
STOPWORD_WEIGHT = 0.3
DATE_WEIGHT = 0.2

# How much of a term's match is its exact presence; the rest is the likeness of token vectors.
EXACTNESS_OF_WORDS = 0.1
EXACTNESS_OF_CODES = 0.6

_VOICE = " voice "
_FIRST_PERSON = frozenset({"i", "me", "my"})
# "tool" is a role, but a query that says it means something else.
_NO_NAMES = STOPWORDS | {"tool"}
_WHY = re.compile(r"\b(?:why|how come|reasons?|caused?)\b", re.IGNORECASE)
_SEEKS = {
    Trait.TELLS_TIME: re.compile(
        r"^\W*when\b|\bhow (?:long|many (?:day|week|month|year))"
        r"|\b(?:what|which) (?:year|month|day|date)\b"
    ),
    Trait.NAMES: re.compile(
        r"^\W*(?:who|where|which)\b"
        r"|\b(?:names?|called|titles?|cit(?:y|ies)|countr(?:y|ies)|books?|movies?|films?)\b"
    ),
}


class _Named(NamedTuple):
    word: str
    name: str
    voice: str


@dataclass(frozen=True, slots=True)
class Keywords:
    """What the text and the namespaces' statistics say, before any model has read it."""

    # As the local model should read it.
    text: str
    size: int
    # The rarest first, with how many passages hold each.
    counts: dict[str, int]
    weights: dict[str, float]
    # A misspelt term and the stored one that stands in for it.
    respelt: dict[str, str]
    # The speaker that the query is about, and the term that names them.
    voice: str | None
    name: str | None
    periods: list[Period]
    seeks: int
    asks_why: bool

    @property
    def searched(self) -> list[str]:
        return [self.respelt.get(term, term) for term in self.counts]


@dataclass(frozen=True, slots=True)
class Query:
    """Each aspect is a term or a stopword. A passage matches the query by matching aspects."""

    keywords: Keywords
    vector: Floats
    tokens: Floats
    # Aspects by tokens: each aspect is the mean of its word pieces. The terms come first.
    pooling: Floats
    weights: Floats
    exactness: Floats
    # The share of the query that the local model, which knows English, has no word for.
    foreign: float


async def read_keywords(
    connection: Connection,
    namespace_ids: Sequence[int],
    text: str,
    now: datetime,
    local: LocalEmbedder,
) -> Keywords:
    async def look_up(wanted: Sequence[str]) -> dict[str, int]:
        rows = await connection.rows(
            "search.term_statistics", namespace_ids=namespace_ids, terms=wanted
        )
        return {row["term"]: row["passages"] for row in rows}

    found = terms(text)
    if len(found) > MOST_LOOKED_UP:
        found = found[: MOST_LOOKED_UP // 2] + found[-MOST_LOOKED_UP // 2 :]
    spoken = words(text[:1000])[:MOST_TERMS]
    capitalised = [word for word in spoken if word.title() in text]
    stored = await look_up(list({"", *found, *(_VOICE + word for word in capitalised)}))
    size = stored.get("", 0)

    voices = sorted(term.removeprefix(_VOICE) for term in stored if term.startswith(_VOICE))
    named = _named_speaker(spoken, capitalised, voices, stored, local)
    respelt = {}
    if named and stem(named.word) not in stored:
        respelt[stem(named.word)] = stem(named.name)
    unknown = (word for word in spoken if stem(word) not in stored and stem(word) not in respelt)
    suspects = islice((word for word in unknown if _may_be_misspelt(word, local)), MOST_RESPELT)
    slips = {stem(word): _near_spellings(word) for word in suspects}
    if size and (unseen := set(respelt.values()).union(*slips.values()).difference(found)):
        stored |= await look_up(list(unseen))
    for term, spellings in slips.items():
        if known := sorted(spellings.intersection(stored)):
            respelt[term] = max(known, key=stored.__getitem__)

    counts = {term: stored.get(respelt.get(term, term), 0) for term in found}
    # Absent terms are kept only while there is room, as they can match by meaning alone.
    kept = sorted(counts, key=lambda term: (not counts[term], counts[term]))[:MOST_TERMS]
    counts = {term: counts[term] for term in sorted(kept, key=counts.__getitem__)}
    dated = find_dates(text, now)
    of_dates = set(terms(" ".join(dated.phrases)))
    weights = {
        term: DATE_WEIGHT if term in of_dates else math.sqrt(_idf(count, size))
        for term, count in counts.items()
    }
    seeks = sum(trait for trait, sign in _SEEKS.items() if sign.search(text.lower()))
    return Keywords(
        text=_in_first_person(text, named.word) if named else text,
        size=size,
        counts=counts,
        weights=weights,
        respelt=respelt,
        voice=named.voice if named else "user" if _FIRST_PERSON.intersection(spoken) else None,
        name=stem(named.word) if named else None,
        periods=dated.periods,
        seeks=seeks,
        asks_why=bool(_WHY.search(text)),
    )


def _idf(count: int, size: int) -> float:
    # The extra passages keep weights steady in a namespace that holds only a few.
    return math.log((size + 50) / (max(count, 1) + 0.5))


def _named_speaker(
    spoken: Sequence[str],
    capitalised: Sequence[str],
    voices: Sequence[str],
    stored: Mapping[str, int],
    local: LocalEmbedder,
) -> _Named | None:
    """The first speaker that the query names, however it spells them."""
    names = {name: voice for voice in voices for name in words(voice) if name not in _NO_NAMES}
    for word in spoken:
        if word in names:
            return _Named(word, word, names[word])
        if word in STOPWORDS or len(word) < 3 or not word.isalpha():
            continue
        # A word that is in use, here or in English, is more likely meant as it stands.
        is_english = local.knows(word) and (word not in capitalised or len(word) > 5)
        if is_english or stored.get(stem(word), 0) > 2:
            continue
        for name, voice in names.items():
            if name[0] == word[0] and OSA.distance(name, word) <= max(len(name) // 2 - 1, 1):
                return _Named(word, name, voice)
    return None


def _in_first_person(text: str, name: str) -> str:
    """People say "I" of themselves, so "Where is Ada's car?" is nearest as "Where is my car?"."""
    pattern = rf"\b{re.escape(name.title())}(['’]s)?\b"
    rewritten = re.sub(pattern, lambda found: "my" if found[1] else "I", text)
    return text if STOPWORDS.issuperset(words(rewritten)) else rewritten


def _may_be_misspelt(word: str, local: LocalEmbedder) -> bool:
    plain = word.isascii() and word.isalpha() and 4 < len(word) < 20
    return plain and not local.knows(word) and not local.knows(stem(word))


def _near_spellings(word: str) -> set[str]:
    """The terms one slip away, with the same first letter."""
    near = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return set(stem_all(near))


def understand(keywords: Keywords, embedding: Embedding) -> Query:
    """Line up the model's word pieces with the terms."""
    weights = dict(keywords.weights)
    pieces_of: dict[str, list[int]] = {term: [] for term in weights}
    foreign = known = 0
    for word, places in _whole_words(embedding.pieces):
        if word in STOPWORDS and word not in weights:
            weights[word], pieces_of[word] = STOPWORD_WEIGHT, []
        aspect = word if word in STOPWORDS else stem(word)
        if aspect in pieces_of:
            pieces_of[aspect] += places
        if word.isalpha() or word == "[UNK]":
            is_known = len(places) == 1 and word.isascii() and word.isalpha()
            known, foreign = known + is_known, foreign + (not is_known)

    pooling = np.zeros((len(weights), len(embedding.pieces)), np.float32)
    exactness = np.zeros(len(weights), np.float32)
    for row, (aspect, places) in enumerate(pieces_of.items()):
        pooling[row, places] = 1 / max(len(places), 1)
        if not places:
            exactness[row] = 1
        elif aspect in keywords.counts:
            is_word = aspect.isascii() and aspect.isalpha()
            is_word &= aspect not in keywords.respelt and aspect not in STOPWORDS
            exactness[row] = EXACTNESS_OF_WORDS if is_word else EXACTNESS_OF_CODES
    shares = np.array(list(weights.values()), np.float32)
    return Query(
        keywords,
        embedding.vector,
        embedding.tokens,
        pooling,
        shares / max(shares.sum(), 1e-9),
        exactness,
        foreign / max(foreign + known, 1),
    )


def _whole_words(pieces: Sequence[str]) -> list[tuple[str, list[int]]]:
    whole: list[tuple[str, list[int]]] = []
    for place, piece in enumerate(pieces):
        word, places = whole.pop() if piece.startswith("##") and whole else ("", [])
        whole.append((word + piece.removeprefix("##"), [*places, place]))
    return whole
