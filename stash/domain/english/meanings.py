"""The lists of meanings and kinds, indexed by stem."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

from stash.domain.english.lexicon import KINDS, MEANINGS, VERBS
from stash.domain.english.words import stem

_SYNONYMS = {
    stem(word): stem(group.split("/")[0])
    for group in MEANINGS["synonyms"].split()
    for word in group.split("/")
}


def sense(word: str) -> str:
    """The stem of a lower-case word, or of the word that stands for its synonyms."""
    found = stem(word)
    return _SYNONYMS.get(found, found)


def senses(text: str) -> frozenset[str]:
    return frozenset(map(_phrase, text.split()))


def _phrase(entry: str) -> str:
    return "_".join(map(sense, entry.split("_")))


def stems(words: Iterable[str]) -> str:
    return "_".join(map(stem, words))


def _by_entry(table: Mapping[str, str]) -> dict[str, str]:
    return {stems(entry.split("_")): key for key, text in table.items() for entry in text.split()}


class Values(Enum):
    """How many values a property takes."""

    ONE = auto()
    SLOT = auto()
    MANY = auto()


_PROPERTIES = MEANINGS["properties"]
VALUES = {name: Values[group.upper()] for group, names in _PROPERTIES.items() for name in names}
CONCEPTS = _by_entry({name: text for group in _PROPERTIES.values() for name, text in group.items()})
CONTRARIES = _by_entry(MEANINGS["contraries"])
ROLES = _by_entry(MEANINGS["roles"])
UNITS = _by_entry(KINDS["units"])
REACH, HINTS = (
    {stem(verb): frozenset(text.split()) for verb, text in MEANINGS[table].items()}
    for table in ("reach", "hints")
)
DENIALS = {senses(word.replace("_", " ")): text for word, text in MEANINGS["denials"].items()}

ATTRIBUTES, SELECTORS, SEVERAL, NEUTRAL, PERIODS, SETTINGS, DESCRIPTIONS = (
    senses(MEANINGS[name])
    for name in (
        "attributes",
        "selectors",
        "several",
        "neutral",
        "periods",
        "settings",
        "descriptions",
    )
)
OCCASIONS = PERIODS | SETTINGS
LIGHT, ACTIVE = (senses(MEANINGS["groups"][name]) for name in ("light", "active"))
HELD, TECHNICAL = (frozenset(MEANINGS["groups"][name].split()) for name in ("held", "technical"))
CHANGING, ENDING, RESULTING, ONCE = (
    frozenset(stem(entry.split("_")[0]) for entry in VERBS[name].split())
    for name in ("changing", "ending", "resulting", "once")
)

_KINDS: dict[str, set[str]] = {}
for _kind, _text in KINDS["things"].items():
    for _entry in senses(_text):
        _KINDS.setdefault(_entry, set()).add(_kind)

# For each word, the sets of opposites that hold it, and which member it is.
OPPOSITES: dict[str, dict[int, int]] = {}
for _index, _text in enumerate(MEANINGS["opposites"]):
    for _member, _words in enumerate(_text.split()):
        for _word in _words.split("/"):
            OPPOSITES.setdefault(sense(_word), {})[_index] = _member


def kinds_of(words: Sequence[str]) -> set[str]:
    """The listed kinds of the senses, alone or in pairs. A version does not hide a name."""
    pairs = map("_".join, itertools.pairwise(words))
    found = {kind for pair in pairs for kind in _KINDS.get(pair, ())}
    alone = {kind for word in words for kind in _KINDS.get(word, ())}
    # "Google Meet" is a product, not the firm.
    return found or (alone - {"firm"} if len(words) > 1 else alone)


def are_opposites(one: str, other: str) -> bool:
    sets = OPPOSITES.get(other, {})
    if any(sets.get(index, member) != member for index, member in OPPOSITES.get(one, {}).items()):
        return True
    return one != other and unprefixed(one) == unprefixed(other)


def unprefixed(word: str) -> str:
    """A word without the prefix that would reverse it."""
    for prefix in ("non-", "non", "un", "dis", "in", "im", "ir", "il"):
        if word.startswith(prefix) and len(word) > len(prefix) + 3:
            return sense(word.removeprefix(prefix)) if "-" in prefix else word.removeprefix(prefix)
    return word
