"""Cuts a statement's value into phrases, and says what kind of thing each one is."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from stash.domain.english import lexicon, meanings
from stash.domain.english.meanings import sense
from stash.domain.english.periods import MONTHS, WEEKDAYS
from stash.domain.english.words import Word, content_words, split_words

WHERE = frozenset({"in", "at", "on"})

_AMOUNT = re.compile(r"(?<![\w./:-])(\d[\d.]*)-?([A-Za-z]{1,3})(?![\w./:-])")
_NUMBER = re.compile(r"[-+v]?\d[\d.]*")
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "%": "percent"}
_TIMES = {
    "frequency": re.compile(rf"(?:every|each|twice|once) .*|{lexicon.KINDS['frequencies']}"),
    "time": re.compile(r"(?:.* )?(?:\d\d?:\d\d\w*|\d\d? [ap]m|noon|midnight)(?: .*)?"),
    "date": re.compile(rf"(?:.* )?(?:\d{{4}}-\d\d-\d\d|{'|'.join(MONTHS)})(?: \d.*)?"),
    "weekday": re.compile(rf"(?:{'|'.join(WEEKDAYS)})s?"),
}
_SPLITTING = lexicon.PREPOSITIONS - {"of", "per", "about", "around"} | {"when", "if", "unless"}
_UNSAID = lexicon.entries("a an the \" “ ” ' ‘ ’")
_ADJECTIVES = ("ed", "able", "ible", "ive", "ous", "ful", "less", "ent", "ant", "ing")


class Phrase(NamedTuple):
    """A value's words up to the next preposition."""

    preposition: str
    # As written, without articles. Only these decide whether two values are the same.
    words: tuple[str, ...]
    senses: tuple[str, ...]
    # A listed kind such as "database", a kind of time, "#" for a number, or nothing.
    kind: str
    # What a number measures or labels: {"size"} for 40 GB, {"rack"} for rack 4.
    measure: frozenset[str]
    named: bool
    # It begins with "a", so it is one of many.
    indefinite: bool

    @property
    def is_time(self) -> bool:
        return self.kind in _TIMES

    @property
    def describes(self) -> bool:
        """It is an adjective, which says something of a property without giving its value."""
        listed = self.senses[-1] in meanings.DESCRIPTIONS or self.senses[-1] in meanings.OPPOSITES
        return (listed or self.words[-1].endswith(_ADJECTIVES)) and not (self.named or self.kind)

    @property
    def confines(self) -> bool:
        """After the first phrase, it says when or what for: "on Fridays", "in staging"."""
        if self.preposition in WHERE:
            return not meanings.OCCASIONS.isdisjoint(self.senses)
        purpose = self.preposition == "for" and "duration" not in self.measure
        return purpose or self.preposition in ("during", "when", "if", "unless")


def read_value(text: str, preposition: str = "") -> tuple[Phrase, ...]:
    return tuple(_phrases(split_words(_AMOUNT.sub(r"\1 \2", text)), preposition))


def _phrases(words: list[Word], preposition: str) -> Iterator[Phrase]:
    start = 0
    for at, word in enumerate(words[:-1]):
        if word.text in _SPLITTING and at == start:
            preposition, start = f"{preposition} {word.text}".strip(), at + 1
        elif word.text in _SPLITTING:
            yield _phrase(preposition, words[start:at])
            preposition, start = word.text, at + 1
    if words:
        yield _phrase(preposition, words[start:])


def _phrase(preposition: str, words: list[Word]) -> Phrase:
    said = [word for word in words if word.text not in _UNSAID] or words
    meant = [word for word in said if word.text in _SIGNS]
    meant += content_words([Word("the", "the"), *said]) or said
    senses = tuple(sense(_SIGNS.get(word.text, word.text)) for word in meant)
    written = tuple(
        sense(word.text) if _NUMBER.fullmatch(sense(word.text)) else word.text.strip("`")
        for word in said
    )
    indefinite = words[0].text in ("a", "an")
    # A letter labels a thing as a number does: "rack A".
    numbers = {one for one in senses if _NUMBER.fullmatch(one)}
    numbers |= {one.lower() for one in written[1:][-1:] if len(one) == 1 and one.isupper()}
    kind = _time(preposition, " ".join(written).lower()) or ("#" * bool(numbers and not indefinite))
    measure = {meanings.UNITS.get(one, one) for one in senses if one not in numbers}
    listed = (meanings.THINGS.get(one) for one in [*map("_".join, pairwise(senses)), *senses])
    return Phrase(
        preposition,
        written,
        senses,
        kind or next(filter(None, listed), ""),
        frozenset(measure if kind == "#" else ()),
        any(word.is_name for word in said),
        indefinite,
    )


def _time(preposition: str, text: str) -> str:
    if text.isdigit():
        year = preposition in ("in", "since") and len(text) == 4
        return "date" if year else "time" if preposition == "at" else ""
    return next((kind for kind, pattern in _TIMES.items() if pattern.fullmatch(text)), "")
