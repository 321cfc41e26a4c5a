"""Whether an episode's own words bear out a statement, in any language."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from stash.domain.english import lexicon
from stash.domain.english.words import content_words, split_words, stem, terms
from stash.domain.statements import MENTIONED, Statement

_LONGEST_QUOTE = 2000
_SENTENCE_REACH = 400
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_CLAUSE_END = re.compile(
    r"[,;:] | [-–—] |\b(?:and|but|so|while|because|although|though)\b", re.IGNORECASE
)
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)(?:T[\d:.+Z-]+)?")
# Values that only say whether the property applies.
_SWITCHES = frozenset({"true", "false", "yes", "no", "none"})
_REFERRING = lexicon.PRONOUNS | {"my", "our", "his", "her", "its", "their", "this", "that"}
_STAND_IN = re.compile(r"\b(?:the user|the team|and others)\b(?:'s)?", re.IGNORECASE)
_CALENDAR = " ".join([*lexicon.MONTHS, *lexicon.WEEKDAYS, "day week month year"])


class Quote(NamedTuple):
    start: int
    # Exactly as the episode has it.
    text: str
    # With the rest of the sentences that it stands in.
    sentence: str


def locate(quote: str, text: str) -> Quote | None:
    """Find a quote, whatever its letter case, spacing and punctuation."""
    quote = quote.strip()[:_LONGEST_QUOTE]
    if not (words := re.findall(r"\w+", quote)):
        return None
    if (start := text.find(quote)) >= 0:
        end = start + len(quote)
    elif match := re.search(r"\W+".join(words), text, re.IGNORECASE):
        start, end = match.span()
    else:
        return None
    first = max(start - _SENTENCE_REACH, 0)
    first = max((stop.end() for stop in _SENTENCE_END.finditer(text, first, start)), default=first)
    stop = _SENTENCE_END.search(text, end - 1, end + _SENTENCE_REACH)
    last = stop.end() if stop else end + _SENTENCE_REACH
    return Quote(start, text[start:end], text[first:last].strip())


class Vocabulary:
    """The words and numbers that a text has."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _folded(self) -> str:
        return self.text.casefold()

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def _numbers(self) -> str:
        """Both as written and as stemmed, where "1,000" and "six" have become plain digits."""
        return " - ".join(filter(None, map(_numbers, [self.text, *self._terms])))

    def has(self, word: str) -> bool:
        term = stem(word.lower())
        if term in self._terms:
            return True
        if numbers := _numbers(term):
            letters = re.findall(r"[^\W\d_]{3,}", term)
            return f" {numbers} " in f" {self._numbers} " and all(
                part in self._folded for part in letters
            )
        if not word.isascii() or not word.isalpha():
            # A run of letters in a script without spaces is several words.
            return _trunk(word) in self._folded
        end = "" if len(word) > 3 else "(?![a-z])"
        return re.search(f"(?<![a-z]){_trunk(word)}{end}", self._folded) is not None


def states_value(statement: Statement, sentence: str, speaker: str) -> bool:
    """Every name and number of the value is in the sentence, and most of its other words."""
    said = Vocabulary(sentence)
    value = statement.value.strip()
    for date in _ISO_DATE.finditer(value):
        resolved = statement.date and date[0].startswith(f"{statement.date:%Y-%m-%d}")
        if not resolved and not said.has(date[3]):
            return False
    value = _ISO_DATE.sub("", value)
    if value.lower() in _SWITCHES or not terms(value):
        stated = statement.entity if statement.property == MENTIONED else statement.property
        words = stated.replace("_", " ").split()
        return any(map(said.has, words)) or not terms(" ".join(words))
    known = [said, _dates(statement.date)]
    # A pronoun may have been resolved to whom it stands for.
    return _mostly_in(value, known) or (
        _refers(sentence) and _mostly_in(value, [*known, _people(statement, speaker)])
    )


def names_entity(statement: Statement, episode: Vocabulary, speaker: str) -> bool:
    words = content_words(split_words(statement.entity.replace("_", " ")))
    known = [episode, Vocabulary(f"user team {speaker}")]
    missing = [word for word in words if not any(each.has(word.text) for each in known)]
    return len(missing) * 2 <= len(words) and not _numbers(" ".join(w.text for w in missing))


def is_about_another(statement: Statement, clause: str) -> bool:
    """The clause opens with a name that the statement lacks, and never refers to its entity."""
    said = Vocabulary(clause)
    if any(map(said.has, terms(statement.entity))) or _refers(clause):
        return False
    words = split_words(clause)
    own = Vocabulary(f"{statement.content} {statement.property} {statement.value}")
    return any(word.is_name and not own.has(word.text) for word in content_words(words)[:1])


def is_faithful(statement: Statement, episode: Vocabulary, speaker: str) -> bool:
    """The wording adds nothing to the episode but who is meant, a date, the property or a verb."""
    own = Vocabulary(f"{speaker} {statement.entity} {statement.property.replace('_', ' ')}")
    known = [episode, own, _dates(statement.date)]
    words = content_words(split_words(_STAND_IN.sub("", statement.content)))
    added = [word for word in words if not any(each.has(word.text) for each in known)]
    return len(added) <= 1 and all(word.form and not word.is_name for word in added)


def clause_of(statement: Statement, sentence: str) -> str:
    """The part of the sentence that has most of the value."""
    clauses = _CLAUSE_END.split(sentence)
    if len(clauses) == 1:
        return sentence
    wanted = set(terms(statement.value)) or set(terms(statement.content))
    rest = set(terms(statement.content))

    def likeness(clause: str) -> tuple[int, int]:
        held = set(terms(clause))
        return len(wanted & held), len(rest & held)

    return max(clauses, key=likeness)


def _mostly_in(text: str, vocabularies: Iterable[Vocabulary]) -> bool:
    words = content_words(split_words(text))
    missing = [word for word in words if not any(each.has(word.text) for each in vocabularies)]
    invented = any(word.is_name or word.text[0].isdigit() for word in missing)
    return not invented and len(missing) * 2 < max(len(words), 1)


def _refers(sentence: str) -> bool:
    return any(word.lower in _REFERRING for word in split_words(sentence))


def _people(statement: Statement, speaker: str) -> Vocabulary:
    return Vocabulary(f"user team others {speaker} {statement.entity}")


def _dates(date: datetime | None) -> Vocabulary:
    """The words in which a relative date may have been resolved."""
    return Vocabulary(f"{_CALENDAR} {date:%Y %m %d}" if date else "")


def _numbers(text: str) -> str:
    """The runs of digits in order, so that 2.1.3 is not 2.3.1 but 14:00 is 14."""
    runs = re.findall(r"\d+", re.sub(r"(?<=\d):00\b", "", text))
    return " ".join(digits.lstrip("0") or "0" for digits in runs)


def _trunk(word: str) -> str:
    """A word without what may be its ending."""
    folded = word.casefold().strip("`")
    inflects = folded.isalpha() and folded != folded.upper()
    return folded[: max(len(folded) - 2, 4)] if inflects else folded
