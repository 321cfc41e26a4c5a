"""The phrases in `cues.toml`, and a sentence prepared for looking them up."""

import tomllib
from functools import cached_property
from importlib.resources import files

from stash.domain.english import Form, Phrases, Word, content_words, denies, split_words, stem

_LISTS = tomllib.loads((files(__package__) / "cues.toml").read_text("utf-8"))


class Cue(Phrases):
    def __init__(self, name: str) -> None:
        super().__init__(_LISTS[name])
        self.terms = frozenset(stem(entry) for entry in _LISTS[name].split())


DONE = Cue("done")
PARTIAL = Cue("partial")
TROUBLE = Cue("trouble")
AGAIN = Cue("again")
RELIEF = Cue("relief")
ADVICE = Cue("advice")
VERIFIED = Cue("verified")
DENIED = Cue("denied")
INQUIRY = Cue("inquiry")
DOUBT = Cue("doubt")
CAUSING = Cue("causing")
RESULTING = Cue("resulting")
UNIVERSAL = Cue("universal")
DEPENDING = Cue("depending")


def is_past(word: Word) -> bool:
    return bool(word.form & (Form.PAST | Form.PARTICIPLE)) or word.lower.endswith("ed")


class AnalysedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[Word] = split_words(text)
        self.lower = [word.lower for word in self.words]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(stem(word.lower) for word in content_words(self.words))

    @cached_property
    def names(self) -> frozenset[str]:
        """Names, identifiers and numbers, except a first word, whose capital says nothing."""
        named = (word for word in self.words[1:] if word.is_name or word.text[0].isdigit())
        return frozenset(stem(word.lower) for word in named)

    @property
    def negated(self) -> bool:
        return denies(self.lower)

    def has(self, *cues: Cue) -> bool:
        return any(cue.occur_in(self.lower) for cue in cues)

    def adds(self, cue: Cue, other: "AnalysedText") -> bool:
        """Whether it has a phrase of the cue that the other text does not use itself."""
        return any(self.lower[span.start] not in other.lower for span in cue.spans(self.lower))

    def share_of(self, terms: frozenset[str]) -> float:
        return len(self.terms & terms) / len(terms) if terms else 0.0
