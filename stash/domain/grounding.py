"""Checks quotes, names and numbers against an episode's own words, in any language.

Each index here is built in one pass over a text, and a lookup does not read the text again.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from stash.domain import english
from stash.domain.english import Word
from stash.domain.sentences import Sentence, split_sentences

_LONGEST_QUOTE = 2000
_SENTENCE_REACH = 400
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: each character counts as a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
)
_LETTERS = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_AROUND_NUMBERS = frozenset({"st", "nd", "rd", "th", "v", "t", "z"})


class Quote(NamedTuple):
    start: int
    # Exactly as the episode has it.
    text: str
    # With the rest of the sentences that it stands in.
    sentence: str


def locate(quote: str, text: str, since: int = 0) -> Quote | None:
    """Find a quote from a position on, or else anywhere, whatever its case and punctuation."""
    quote = quote.strip()[:_LONGEST_QUOTE]
    if not (words := re.findall(r"\w+", quote)):
        return None
    if (start := text.find(quote, since)) >= 0 or (start := text.find(quote)) >= 0:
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


def words_of(text: str) -> list[Word]:
    """Return the words of a short text that carry its meaning."""
    return english.content_words(english.split_words(_spaced(text)))


def is_unspaced(word: Word) -> bool:
    return _UNSPACED.match(word.text) is not None


class Vocabulary:
    """The words and numbers that a text has."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _words(self) -> Sequence[str]:
        words = set(_letters(self.text))
        # Arabic and Hebrew join "in" and "the" to the front of a word.
        joined = [word for word in words if "\u0590" <= word[0] <= "\u06ff"]
        return sorted(words.union(word[cut:] for word in joined for cut in (1, 2, 3)))

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset([*map(english.stem, self._words), *_numbers(self.text)])

    def has(self, word: str) -> bool:
        if english.stem(word.lower()) in self._terms:
            return True
        numbers = _numbers(word)
        letters = [run for run in _letters(word) if not (numbers and run in _AROUND_NUMBERS)]
        return self._terms.issuperset(numbers) and all(map(self._has_letters, letters))

    def _has_letters(self, run: str) -> bool:
        """Say whether the text has this word, perhaps with another ending."""
        if english.stem(run) in self._terms or len(run) < 4:
            return english.stem(run) in self._terms
        trunk = run[: max(len(run) - 2, 4)]
        at = bisect_left(self._words, trunk)
        return at < len(self._words) and self._words[at].startswith(trunk)


def missing(words: Iterable[Word], *known: Vocabulary) -> list[Word]:
    return [word for word in words if not any(each.has(word.text) for each in known)]


class SentenceIndex:
    """Finds the sentence, line of a table or line of code that has most of some words."""

    def __init__(self, text: str) -> None:
        self._sentences = list(split_sentences(text))
        self._by_key: dict[str, set[int]] = defaultdict(set)
        for number, sentence in enumerate(self._sentences):
            for key in _keys(sentence.text):
                self._by_key[key].add(number)

    def best(self, *wanted: str) -> Sentence | None:
        """Narrow the choice by each text in turn, beginning with its rarest word."""
        left: set[int] = set()
        for text in wanted:
            keys = sorted(_keys(" ".join(word.text for word in words_of(text))))
            for having in sorted(filter(None, map(self._by_key.get, keys)), key=len):
                left = (left & having or left) if left else having
        return self._sentences[min(left)] if left else None


def _keys(text: str) -> set[str]:
    return {english.stem(run)[:5] for run in _letters(text)}.union(_numbers(text))


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def _letters(text: str) -> list[str]:
    return _LETTERS.findall(_spaced(text).casefold())


def _numbers(text: str) -> list[str]:
    """Spell each number one way: 1,000 and 1.000 are 1000, 14:00 is 14, and 1,5 is 1.5."""
    plain = (re.sub(r"[.,](?=\d{3}\b)|:00\b", "", number) for number in _NUMBER.findall(text))
    return [".".join(run.lstrip("0") or "0" for run in re.split("[.,:]", one)) for one in plain]
