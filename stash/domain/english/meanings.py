"""Indexes the lists of meanings and kinds by stem."""

from collections.abc import Iterable, Mapping

from stash.domain.english.lexicon import KINDS, MEANINGS, VERBS
from stash.domain.english.words import stem

# Each word that has a synonym, and the word that stands for both.
SYNONYMS = {
    word: group.split("/")[0] for group in MEANINGS["synonyms"].split() for word in group.split("/")
}
_SENSES = {stem(word): stem(first) for word, first in SYNONYMS.items()}


def sense(word: str) -> str:
    """Return the stem of a word, or of the word that stands for its synonyms."""
    found = stem(word.lower())
    return _SENSES.get(found, found)


def key(words: Iterable[str]) -> str:
    """Return the form in which the tables below hold these words."""
    return "_".join(map(sense, words))


def senses(text: str) -> frozenset[str]:
    return frozenset(key(entry.split("_")) for entry in text.split())


def _names_by_entry(table: Mapping[str, str]) -> dict[str, str]:
    return {entry: name for name, text in table.items() for entry in senses(text)}


PROPERTIES, ROLES = (_names_by_entry(MEANINGS[table]) for table in ("properties", "roles"))
UNITS, THINGS = (_names_by_entry(KINDS[table]) for table in ("units", "things"))
_LISTS = {name: senses(text) for name, text in MEANINGS.items() if isinstance(text, str)}
ATTRIBUTES, SELECTORS, NEUTRAL = _LISTS["attributes"], _LISTS["selectors"], _LISTS["neutral"]
OPTIONAL, SYNONYMOUS = _LISTS["optional"], _LISTS["synonymous"]
DESCRIPTIONS, MANY, LINKING = _LISTS["descriptions"], _LISTS["many"], _LISTS["linking"]
OCCASIONS = _LISTS["periods"] | _LISTS["settings"]
CHANGING, ENDING, ONCE, TIMING = (
    frozenset(sense(entry.split("_")[0]) for entry in VERBS[name].split())
    for name in ("changing", "ending", "once", "timing")
)
# The properties and verbs that each verb of change can be about.
REACH = {
    sense(verb): frozenset(
        name if name in MEANINGS["properties"] else sense(name) for name in names
    )
    for verb, names in MEANINGS["reach"].items()
}

# For each word, the sets of opposites that hold it, and which member it is.
OPPOSITES: dict[str, dict[int, int]] = {}
for _index, _text in enumerate(MEANINGS["opposites"]):
    for _member, _words in enumerate(_text.split()):
        for _word in _words.split("/"):
            OPPOSITES.setdefault(sense(_word), {})[_index] = _member


def are_opposites(one: str, other: str) -> bool:
    sets = OPPOSITES.get(other, {})
    return any(sets.get(at, member) != member for at, member in OPPOSITES.get(one, {}).items())
