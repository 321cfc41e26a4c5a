"""Holds a statement's three parts while they are still words, and cuts words into phrases."""

from dataclasses import dataclass, replace

from stash.domain.english import lexicon
from stash.domain.english.clauses import Words
from stash.domain.english.lexicon import PARTICLES, PREPOSITIONS, Phrases
from stash.domain.english.words import lowered


@dataclass(frozen=True, slots=True)
class Triple:
    entity: Words
    property: str
    value: Words
    changed: bool = False
    former: Words = ()
    event: bool = False


def with_preposition(triple: Triple) -> Triple:
    name, value = triple.property, triple.value
    while len(value) > 1 and (value[0].text in PREPOSITIONS or value[0].text in PARTICLES):
        if value[0].text in ("about", "around", "over", "under") and value[1].text[0].isdigit():
            break
        name, value = f"{name}_{value[0].lower}", value[1:]
    return replace(triple, property=name, value=value)


def index_of(words: Words, word: str) -> int | None:
    return next((at for at, found in enumerate(words) if found.lower == word), None)


def cut(words: Words, marks: Phrases) -> tuple[Words, Words]:
    """The words before and after the first of the marks."""
    span = next(marks.spans(lowered(words)), None)
    return (words[: span.start], words[span.stop :]) if span else (words, ())


def cut_at_preposition(words: Words, keep: tuple[str, ...] = ("of",)) -> tuple[Words, Words]:
    stops = (PREPOSITIONS | lexicon.SUBORDINATORS | {",", "("}).difference(keep)
    at = next((at for at, word in enumerate(words) if word.lower in stops), len(words))
    return words[:at], words[at:]
