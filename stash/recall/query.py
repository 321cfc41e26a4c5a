"""Reading a query: its terms and their weights, whom and what time it names, what it asks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from stash.database.queries import Connection
from stash.domain.english import search as english
from stash.domain.english.search import STOPWORDS
from stash.providers.local_embedder import LocalEmbedder
from stash.recall.options import Options
from stash.recall.terms import FOREIGN, fold, other_spellings, quoted, stem, stem_all, terms, words
from stash.recall.times import Times, read_times

# Of a long query, this many terms are looked up, and the rarest of those are searched for.
MOST_LOOKED_UP = 1000
MOST_TERMS = 32
MOST_RESPELT = 3
# A word of another language in Latin letters matches those that begin alike: all but its ending.
SHORTEST_STEM = 5
LONGEST_ENDING = 3

# A term's weight is the root of its IDF. These stand in for it.
STOPWORD_WEIGHT = 0.3
DATE_WEIGHT = 0.2
# The 2, 10 and 1 of "2.10.1" say little beside the whole.
VERSION_PART_WEIGHT = 0.3

_VOICE = " voice "
# "tool" is a role, but a query that says it means something else.
_NO_NAMES = STOPWORDS | {"tool"}
_FOREIGN_STOPWORDS = frozenset(stem(fold(word)) for word in english.FOREIGN_WORDS)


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
    # For each term, the text-search expression that finds it in any of its spellings.
    expressions: dict[str, str]
    # The speaker that the query is about, and the term that names them.
    voice: str | None
    name: str | None
    times: Times
    # Whether it asks about a time and nothing else, as "What did I do yesterday?" does.
    asks_for_list: bool
    seeks: int
    asks_why: bool
    is_question: bool
    is_foreign: bool
    # Whether the namespaces hold any text that is not in English.
    meets_foreign: bool

    @property
    def searched(self) -> list[str]:
        return [self.respelt.get(term, term) for term in self.counts]


async def read_keywords(
    connection: Connection,
    namespace_ids: Sequence[int],
    text: str,
    options: Options,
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
    opening = text[:1000]
    spoken = words(opening)[:MOST_TERMS]
    capitalised = [word for word in spoken if word.title() in text]
    stored = await look_up(list({"", FOREIGN, *found, *(_VOICE + word for word in capitalised)}))
    size = stored.get("", 0)
    traits = english.traits_of(opening)
    is_foreign = bool(traits & english.Trait.FOREIGN)

    voices = sorted(term.removeprefix(_VOICE) for term in stored if term.startswith(_VOICE))
    named = _named_speaker(spoken, capitalised, voices, stored, local)
    respelt = {}
    if named and stem(named.word) not in stored:
        respelt[stem(named.word)] = stem(named.name)
    unknown = (word for word in spoken if stem(word) not in stored and stem(word) not in respelt)
    suspects = (word for word in unknown if not is_foreign and _may_be_misspelt(word, local))
    slips = {stem(word): _near_spellings(word) for word in islice(suspects, MOST_RESPELT)}
    if size and (unseen := set(respelt.values()).union(*slips.values()).difference(found)):
        stored |= await look_up(list(unseen))
    for term, spellings in slips.items():
        if known := sorted(spellings.intersection(stored)):
            respelt[term] = max(known, key=stored.__getitem__)

    others = {term: other_spellings(term) for term in found}
    if is_foreign or FOREIGN in stored:
        for word in spoken:
            if (
                stem(word) in others
                and _is_inflected(word)
                and (is_foreign or not local.knows(word))
            ):
                start = stem(word)[: max(SHORTEST_STEM, len(word) - LONGEST_ENDING)]
                others[stem(word)] = [f"{quoted(start)}:*"]
    counts = {term: stored.get(respelt.get(term, term), bool(others[term])) for term in found}
    # Absent terms are kept only while there is room, as they can match by meaning alone.
    kept = sorted(counts, key=lambda term: (not counts[term], counts[term]))[:MOST_TERMS]
    counts = {term: counts[term] for term in sorted(kept, key=counts.__getitem__)}

    times = await read_times(connection, namespace_ids, text, options)
    weights = {term: math.sqrt(_idf(count, size)) for term, count in counts.items()}
    versions = " ".join(term for term in counts if others[term] and "." in term)
    for lighter, weight in (
        (words(versions), VERSION_PART_WEIGHT),
        (_FOREIGN_STOPWORDS if is_foreign else (), STOPWORD_WEIGHT),
        (terms(" ".join(times.phrases)) if times.periods else (), DATE_WEIGHT),
    ):
        weights |= dict.fromkeys(weights.keys() & lighter, weight)

    subject = set(spoken).difference(words(" ".join(times.phrases)), STOPWORDS, english.FILLER)
    rewritten = english.in_first_person(text, named.word) if named else text
    is_personal = not english.FIRST_PERSON.isdisjoint(spoken)
    return Keywords(
        text=text if named and STOPWORDS.issuperset(words(rewritten)) else rewritten,
        size=size,
        counts=counts,
        weights=weights,
        respelt=respelt,
        expressions={
            term: "|".join([quoted(respelt.get(term, term)), *others[term]]) for term in counts
        },
        voice=named.voice if named else "user" if is_personal else None,
        name=stem(named.word) if named else None,
        times=times,
        asks_for_list=bool(times.listed)
        and len(spoken) < MOST_TERMS
        and subject <= ({named.word, *words(named.voice)} if named else set()),
        seeks=english.traits_sought(text),
        asks_why=bool(english.ASKS_WHY.search(text)),
        is_question=bool(traits & english.Trait.ASKS),
        is_foreign=is_foreign,
        meets_foreign=FOREIGN in stored,
    )


def _is_inflected(word: str) -> bool:
    return word.isascii() and word.isalpha() and len(stem(word)) >= SHORTEST_STEM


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
