"""A statement's value as parts, each with the kind of thing that it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stash.domain.english import lexicon, meanings
from stash.domain.english.meanings import sense
from stash.domain.english.words import Word, content_words, lowered, split_words

_AMOUNT = re.compile(r"(\d[\d.]*)-?([a-z]+)")
_NUMBER = re.compile(r"v?\d[\d.]*")
_TIME = re.compile(r"\d\d?(?::\d\d)+(?:[ap]m)?|\d\d?[ap]m|noon|midnight|[ap]\.?m|o'clock")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?/\d\d?(?:/\d+)?|q[1-4]")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_ORDINALS = {
    word: str(n) for n, word in enumerate(lexicon.KINDS["calendar"]["ordinals"].split(), 1)
}
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "%": "percent"}
_FREQUENCIES: dict[str, str] = lexicon.KINDS["frequencies"]
_PERIODS = {*_FREQUENCIES.values(), "morning", "evening", "minute", "second"}
_MONTHS = {*lexicon.MONTHS, *(month[:3] for month in lexicon.MONTHS)}
_WEEKDAYS = {sense(day) for day in [*lexicon.WEEKDAYS, "weekend", "weekday"]}
_SPLITTERS = lexicon.PREPOSITIONS - {"of", "per", "about", "around"} | {
    "when",
    "if",
    "while",
    "unless",
}
_ADJECTIVE_ENDINGS = ("ed", "able", "ible", "ive", "ous", "ful", "less", "ent", "ant", "ing")

TIMES = frozenset({"time", "date", "weekday", "frequency"})


@dataclass(frozen=True, slots=True)
class Part:
    """A phrase of the value, up to the next preposition."""

    preposition: str
    words: frozenset[str]
    # The last word, which says what the phrase is: "dark mode".
    head: str
    kinds: frozenset[str]
    # The words that are not a number, a unit or a date.
    nouns: frozenset[str]
    named: bool
    # It begins with "a": one of many.
    indefinite: bool
    describes: bool
    # It says when or for what the statement holds.
    confines: bool

    @property
    def measured(self) -> bool:
        return any(kind in TIMES or kind[0] == "#" for kind in self.kinds)


def opposite(was: Part, now: Part) -> bool:
    mine, theirs = was.words - now.words, now.words - was.words
    return len(mine) == len(theirs) == 1 and meanings.are_opposites(*mine, *theirs)


def comparable(was: Part, now: Part) -> bool:
    """Both are times, or both are numbers."""
    return was.measured and now.measured and bool(was.kinds & TIMES) == bool(now.kinds & TIMES)


def listed(part: Part) -> frozenset[str]:
    return frozenset(kind for kind in part.kinds if kind[0] != "#" and kind not in TIMES)


def of_a_kind(was: Part, now: Part) -> bool:
    shared_head = was.head == now.head and not (was.measured or now.measured)
    return bool(listed(was) & listed(now)) or shared_head


def alike(was: Part, now: Part) -> bool:
    """Whether nothing says that they are different kinds of thing."""
    if of_a_kind(was, now):
        return True
    return not (was.kinds or now.kinds or was.describes or now.describes) and was.named == now.named


def unlike(was: Part, now: Part) -> bool:
    if was.describes or now.describes or was.measured != now.measured:
        return True
    return bool(was.kinds and now.kinds and not was.kinds & now.kinds)


def read_value(text: str, preposition: str = "") -> list[Part]:
    parts: list[Part] = []
    for joint, words in _phrases(split_words(text), preposition):
        if part := _part(joint, words, first=not parts):
            parts.append(part)
    return parts


def _phrases(words: Sequence[Word], preposition: str) -> Iterator[tuple[str, list[Word]]]:
    phrase: list[Word] = []
    for at, word in enumerate(words):
        if word.text in _SPLITTERS and at + 1 < len(words):
            yield preposition, phrase
            preposition, phrase = word.lower, []
        elif word.lower in ("every", "twice") and phrase and not phrase[-1].text[0].isdigit():
            yield preposition, phrase
            preposition, phrase = "every", [word]
        elif word.text == "(" or (word.lower in ("named", "called") and phrase):
            yield preposition, phrase
            preposition, phrase = "as", []
        else:
            phrase.append(word)
    yield preposition, phrase


def _part(preposition: str, phrase: list[Word], first: bool) -> Part | None:
    plain = lowered(phrase)
    kept = content_words([Word("the", "the"), *phrase]) or phrase[-1:]
    kept = [word for word in kept if not word.is_mark]
    words = [piece for word in kept for piece in _senses(word.lower)]
    words += [sense(_SIGNS[word]) for word in plain if word in _SIGNS]
    if sense("-".join(plain)) in meanings.OPPOSITES:
        words = [sense("-".join(plain))]  # "open source"
    if not words:
        return None
    kinds, measures = _measures(preposition, plain, words)
    nouns = [word for word in words if word not in measures]
    kinds |= meanings.kinds_of(nouns) if kinds <= {"#label", "#count"} else set()
    named = any(word.is_name or word.text == "A" for word in kept)
    occasion = not meanings.OCCASIONS.isdisjoint(words) and preposition in ("on", "in", "at")
    purpose = preposition == "for" and "#duration" not in kinds
    adjective = words[-1] in meanings.DESCRIPTIONS or plain[-1].endswith(_ADJECTIVE_ENDINGS)
    if plain[-2:] == ["years", "old"]:
        words = words[:-2] or words
    return Part(
        preposition,
        frozenset(words),
        words[-1],
        frozenset(kinds),
        frozenset(nouns),
        named,
        indefinite=phrase[0].text in ("a", "an"),
        describes=adjective and not named and not kinds,
        confines=not first
        and (occasion or purpose or preposition in ("during", "when", "if", "while", "unless")),
    )


def _senses(word: str) -> list[str]:
    if word == "once":
        return []
    if word in _FREQUENCIES:
        return [sense(_FREQUENCIES[word])]
    if ordinal := _ORDINAL.fullmatch(word):
        return [ordinal[1]]
    found = sense(word)
    if (amount := _AMOUNT.fullmatch(found)) and (
        len(amount[2]) < 4 or sense(amount[2]) in meanings.UNITS
    ):
        return [amount[1], sense(amount[2])]
    return [_ORDINALS.get(word, found)]


def _measures(preposition: str, plain: list[str], words: list[str]) -> tuple[set[str], set[str]]:
    """The kinds of number or time in a phrase, and the words that spell them."""
    numbers = {word for word in words if _NUMBER.fullmatch(word)}
    clock = {word for word in words if _TIME.fullmatch(word)}
    if "am" in plain[1:] or clock or (preposition == "at" and numbers == set(words)):
        return {"time"}, numbers | clock | _WEEKDAYS | {"utc", "cet"}
    dates = {word for word in words if _DATE.fullmatch(word)}
    dates |= {sense(word) for word in plain if word in _MONTHS and (numbers or len(plain) < 3)}
    year = preposition in ("in", "since") and len(words) == 1 and re.fullmatch(r"\d{4}", words[0])
    if dates or year:
        return {"date"}, numbers | dates | _WEEKDAYS
    if not _WEEKDAYS.isdisjoint(words) and len(words) < 3:
        return {"weekday"}, set(words)
    units = {word for word in words if word in meanings.UNITS}
    repeats = {"every", "each", "twice", "once", "times"}.intersection(plain[:2])
    if (repeats and _PERIODS.intersection(word.rstrip("s") for word in plain)) or (
        len(plain) == 1 and plain[0] in _FREQUENCIES
    ):
        return {"frequency"}, numbers | units | {*map(sense, _PERIODS), "twice", "onc", "time"}
    if plain[-2:] == ["years", "old"]:
        return {"#age"}, set(words)
    at = next((at for at, word in enumerate(words) if word in numbers), None)
    if at is None:
        one = plain[0] in ("a", "an") and len(words) == 1 and units
        return ({f"#{meanings.UNITS[words[0]]}"}, units) if one else (set(), set())
    unit = None if _SIGNS.keys().isdisjoint(plain) else words[-1]
    unit = unit or next((word for word in words[at + 1 : at + 3][:1] if word in units), None)
    if plain[0] in ("a", "an") and len(words) > at + 2:
        return set(), set()  # "a 3 year old son" counts nothing.
    if unit and (at == 0 or at + 2 >= len(words) or "of" in plain):
        scale = {"k", "m", "million", "thousand"}
        return {f"#{meanings.UNITS[unit]}"}, numbers | {unit} | scale
    # A number counts what follows it and labels what comes before: "6 nodes", "node 6".
    counts = at + 1 < len(words) and (at == 0 or "of" in plain)
    return {"#count" if counts else "#label" if at else "#number"}, numbers
